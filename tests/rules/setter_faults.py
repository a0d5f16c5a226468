#!/usr/bin/env python3
"""Seeds faults into the G1 setter of $NMREPLAY_SHARED, and checks that `run` proves each."""
import json
import os
import subprocess
import sys
import unittest

SKIPPED = 77
PROGRAM = sys.argv.pop(1)
SETTER = os.path.join(os.environ.get("NMREPLAY_SHARED", ""), "reference", "g1-setter.txt")
STATES = [
    [*marking, *queues, "--cards", card]
    for marking in ([], ["--marking"])
    for queues in ([], ["--satb-queue-full", "--card-queue-full"])
    for card in ("clean", "dirty", "young")
]
PINS = ["--vm", "region_shift=22", "--vm", "young_card=32", "--vm", "card_shift=9"]


def edited(offset, replacement):
    """The setter with the instruction at an offset replaced. The next offset ends it."""
    with open(SETTER, encoding="utf-8") as file:
        text = file.read()
    if offset is None:
        return text
    start = text.rindex(f" {offset[0]} ", 0, text.index(f" {offset[1]} ", text.index(" 020 B1")))
    end = text.index(f" {offset[1]} ", start)
    return f"{text[:start]} {offset[0]} {replacement}{text[end:]}"


def run(text, *options):
    command = [PROGRAM, "run", "-", "--json", "-a", "{o={}}", "-a", "{}", *options]
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


class SetterFaults(unittest.TestCase):
    def proves(self, offset, replacement, words, *options):
        findings = run(edited(offset, replacement), *options)["findings"]
        proved = [f for f in findings if f["rule"] == "barrier" and f["grade"] == "proved"]
        self.assertTrue(any(words in f["message"] for f in proved), findings)

    def test_the_setter_is_quiet_in_every_state(self):
        for state in STATES:
            result = run(edited(None, None), *state, *PINS)
            self.assertEqual((result["outcome"], result["findings"]), ("return", []), state)

    def test_its_constants_are_taken_on_trust(self):
        trusted = [caveat["text"] for caveat in run(edited(None, None))["trusted"]]
        self.assertLessEqual({"region_shift=22", "young_card=32", "card_shift=9"}, set(trusted))

    def test_no_card_store(self):
        self.proves(("125", "128"), "nop", "is not dirty")

    def test_no_card_entry(self):
        self.proves(("142", "147"), "nop", "not put in the dirty card queue")

    def test_no_step_of_the_card_index(self):
        self.proves(("147", "14b"), "nop", "not put in the dirty card queue")

    def test_no_satb_store(self):
        self.proves(("213", "218"), "nop", "not logged", "--marking")

    def test_no_step_of_the_satb_index(self):
        self.proves(("218", "21c"), "nop", "not logged", "--marking")

    def test_no_branch_on_marking(self):
        self.proves(("03a", "03a 040"), "nop", "not logged", "--marking")

    def test_no_test_for_a_full_queue(self):
        self.proves(("20a", "20a 20c"), "nop", "which is full", "--marking", "--satb-queue-full")

    def test_no_decode_shift(self):
        self.proves(("178", "207"), "movl RDI, R11", "address of no object", "--marking")

    def test_no_fence(self):
        self.proves(("116", "11c"), "nop", "fence")

    def test_a_region_shift_that_is_too_large(self):
        self.proves(("0df", "0e3"), "shrq R11, #23", "region", *PINS)

    def test_a_wrong_young_value(self):
        self.proves(("102", "106"), "cmpl R10, #4", "young", *PINS)
        self.proves(("102", "106"), "cmpl R10, #4", "young", *PINS, "--place", "this=young")

    def test_a_wrong_card_shift(self):
        self.proves(("0ed", "0f1"), "shrq R10, #10", "is not dirty", *PINS)


if __name__ == "__main__":
    if not os.path.exists(SETTER):
        sys.exit(SKIPPED)
    unittest.main()
