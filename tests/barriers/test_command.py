"""The `barriers` command as a user meets it: its table, its cases, and the faults it proves."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

NMREPLAY = os.path.abspath(sys.argv.pop(1))
HERE = Path(__file__).resolve().parent
SETTER = Path(os.environ["NMREPLAY_SOURCE"], "scenarios/examples/dumps/setter.txt")
NUMBERS = SETTER.with_name("numbers.txt")
REFERENCE = Path(os.environ.get("NMREPLAY_SHARED", "/nonexistent"), "reference/g1-setter.txt")
TRUE_CONSTANTS = ("--vm", "region_shift=22", "--vm", "young_card=32")


class Base(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)

    def nmreplay(self, status, *words):
        done = subprocess.run([NMREPLAY, *map(str, words)], cwd=self.folder, capture_output=True,
                              encoding="utf-8", check=False)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done

    def document(self, status, *words):
        return json.loads(self.nmreplay(status, *words, "--json").stdout)

    def run_case(self, status, dump, case):
        (self.folder / "case.json").write_text(json.dumps(case))
        return self.document(status, "run", dump, "--case", "case.json")

    def assert_proved(self, original, pattern, replacement, *options):
        """Seeds a fault, and gives the paths that it breaks."""
        text, count = re.subn(pattern, replacement, original.read_text())
        self.assertEqual(count, 1)
        (self.folder / "seeded.txt").write_text(text)
        report = self.document(1, "barriers", "seeded.txt", *options)
        finding = next(f for f in report["findings"] if f["rule"] == "barrier")
        self.assertEqual(finding["grade"], "proved")
        again = self.run_case(1, "seeded.txt", finding["case"])
        self.assertIn(finding["message"], [f["message"] for f in again["findings"]])
        broken = [p for p in report["accesses"][0]["paths"] if p["verdict"] == "broken"]
        self.assertTrue(broken)
        return broken


class Exchange(Base):
    def test_a_barrier_that_follows_its_exchange_is_driven_like_one_before_a_store(self):
        report = self.document(0, "barriers", HERE / "exchange.txt")
        self.assertEqual(len(report["accesses"][0]["paths"]), 24)
        self.assertEqual(report["unreached_blocks"], [])


class Example(Base):
    def test_the_table_has_a_row_for_each_path_and_names_what_it_trusts(self):
        out = self.nmreplay(0, "barriers", SETTER).stdout
        self.assertEqual(len(re.findall(r"^ +\d+  ok ", out, re.M)), 24)
        self.assertRegex(out, r"Taken on trust\n(.*\n)*.*region_shift=21")
        self.assertEqual(out, self.nmreplay(0, "barriers", SETTER).stdout)

    def test_a_pinned_constant_is_no_longer_taken_on_trust(self):
        report = self.document(0, "barriers", SETTER, "--vm", "region_shift=21")
        self.assertNotIn("region_shift", json.dumps(report["trusted"]))

    def test_the_saved_case_of_each_path_takes_its_blocks(self):
        (access,) = self.document(0, "barriers", SETTER, "--out", "cases")["accesses"]
        for number, path in enumerate(access["paths"], 1):
            case = f"cases/{access['offset']:#x}-{number}.json"
            blocks = [b["name"] for b in self.document(0, "run", SETTER, "--case", case)["blocks"]]
            self.assertEqual(blocks[:len(path["blocks"])], path["blocks"])

    def test_given_nulls_are_varied_like_invented_values(self):
        report = self.document(0, "barriers", SETTER, "-a", "{item=null}", "-a", "null")
        self.assertEqual(len(report["accesses"][0]["paths"]), 24)

    def test_a_store_that_leaves_the_card_clean_breaks_only_the_paths_of_clean_cards(self):
        broken = self.assert_proved(SETTER, r"4488 \| 27", "9090 | 90")
        self.assertEqual([p["conditions"]["card"] for p in broken], ["clean"] * 8)

    def test_a_path_is_unchecked_without_the_rule(self):
        (access,) = self.document(0, "barriers", SETTER, "--skip-rules", "barrier")["accesses"]
        self.assertEqual({p["verdict"] for p in access["paths"]}, {"unchecked"})

    def test_a_method_without_references_says_so(self):
        out = self.nmreplay(0, "barriers", NUMBERS, "-m", "Numbers::gcd").stdout
        self.assertIn("No access is known to need a barrier", out)
        self.assertIn("give it an object with -a", out)

    def test_bad_inputs_are_refused_with_their_cause(self):
        for options, cause in [(("-a", "null"), "the receiver cannot be null"),
                               (("--runs", "0"), "--runs"),
                               (("--from", "+0x39"), "from the entry"),
                               (("--out", "no/such/folder"), "cannot make the folder")]:
            self.assertIn(cause, self.nmreplay(2, "barriers", SETTER, *options).stderr)


class Search(Base):
    DUMP = HERE / "guarded.txt"

    def test_numbers_lengths_elements_and_results_of_calls_are_found(self):
        for method in ["byNumbers", "byLength", "byElements", "byCall"]:
            report = self.document(0, "barriers", self.DUMP, "-m", f"Guarded::{method}")
            self.assertEqual([a["reached"] for a in report["accesses"]], [True], method)

    def test_an_access_that_given_values_bar_is_listed_with_its_blocks(self):
        options = ("barriers", self.DUMP, "-m", "Guarded::byNumbers", "-a", "?", "-a", "0")
        report = self.document(0, *options)
        self.assertEqual([(a["reached"], a["paths"]) for a in report["accesses"]], [(False, [])])
        self.assertTrue(report["unreached_blocks"])
        self.assertRegex(self.nmreplay(0, *options).stdout, r"Not reached\n.*no input was found")

    def test_the_second_store_to_an_object_gets_clean_cards_and_full_queues_too(self):
        report = self.document(0, "barriers", self.DUMP, "-m", "Guarded::both")
        self.assertEqual([len(a["paths"]) for a in report["accesses"]], [24, 24])
        self.assertEqual(report["unreached_blocks"], [])

    def test_an_exchange_is_driven_to_succeed_and_to_fail(self):
        report = self.document(0, "barriers", self.DUMP, "-m", "Guarded::exchange")
        (access,) = report["accesses"]
        self.assertEqual({p["conditions"]["exchange"] for p in access["paths"]},
                         {"succeeds", "fails"})
        self.assertEqual(report["unreached_blocks"], [])

    def test_an_exchange_succeeds_under_shenandoah_though_a_stale_slot_fails_its_first_try(self):
        dump = HERE.parent / "rules/load_barriers/shenandoah-17-c2.txt"
        (access,) = self.document(0, "barriers", dump, "-m", "Moved::trade")["accesses"]
        self.assertLessEqual({"succeeds", "fails"},
                             {p["conditions"].get("exchange") for p in access["paths"]})


class Copies(Base):
    DUMP = HERE / "swaps.txt"
    OBJECTS = ("-a", "{@16={}}", "-a", "{@16={}}")

    def test_swapped_fields_that_are_given_objects_are_accesses_and_the_ints_beside_them_not(self):
        report = self.document(0, "barriers", self.DUMP, "-m", "Swaps::swapBoth", *self.OBJECTS)
        self.assertEqual([{p["verdict"] for p in a["paths"]} for a in report["accesses"]],
                         [{"ok"}, {"ok"}])
        self.assertEqual(report["findings"], [])

    def test_a_missing_card_mark_of_a_swap_is_proved(self):
        text = self.DUMP.read_text().replace("4788 2410", "9090 9090")
        (self.folder / "seeded.txt").write_text(text)
        report = self.document(1, "barriers", "seeded.txt", "-m", "Swaps::swapItems", *self.OBJECTS)
        self.assertEqual([(f["rule"], f["grade"]) for f in report["findings"]],
                         [("barrier", "proved")])
        self.assertEqual(report["unchecked"], [])

    def test_copies_into_marked_objects_are_listed_as_not_checked_without_objects(self):
        out = self.nmreplay(0, "barriers", self.DUMP, "-m", "Swaps::swapItems").stdout
        self.assertRegex(out, r"Not checked\n.*store at \+0x34.*\n.*store at \+0x38")

    def test_a_swap_of_ints_has_nothing_to_check(self):
        for options in [(), ("-a", "{@12=1}", "-a", "{@12=2}")]:
            report = self.document(0, "barriers", self.DUMP, "-m", "Swaps::swapCounts", *options)
            self.assertEqual(report["accesses"] + report["findings"] + report["unchecked"], [])


@unittest.skipUnless(REFERENCE.exists(), "NMREPLAY_SHARED does not lead to the G1 setter")
class Reference(Base):
    def test_the_scenario_finds_the_24_paths(self):
        out = self.nmreplay(0, "test", "-D", f"reference={REFERENCE.parent}",
                            HERE / "g1-setter.lua").stdout
        self.assertIn("25 passed", out)

    def test_a_missing_card_store_is_proved(self):
        self.assert_proved(REFERENCE, r"125\s+movb\s.*?byte 0", "125 nop")

    def test_a_missing_satb_store_is_proved(self):
        self.assert_proved(REFERENCE, r"213\s+movq\s.*?# ptr", "213 nop")

    def test_a_missing_marking_branch_is_proved(self):
        self.assert_proved(REFERENCE, r"03a\s+jne\s.*?C=-1.000000", "03a nop")

    def test_a_missing_decode_shift_is_proved(self):
        self.assert_proved(REFERENCE, r"decode_heap_oop\s+RDI,R11", "movq RDI, R11")

    def test_a_missing_fence_is_proved(self):
        self.assert_proved(REFERENCE, r"116\s+lock\s.*?membar_volatile", "116 nop")

    def test_a_wrong_region_shift_is_proved_against_the_true_one(self):
        self.assert_proved(REFERENCE, r"R11, #22", "R11, #23", *TRUE_CONSTANTS)

    def test_a_wrong_young_card_is_proved_against_the_true_one(self):
        self.assert_proved(REFERENCE, r"R10, #32", "R10, #4", *TRUE_CONSTANTS)


result = unittest.main(exit=False).result
SKIPPED = 77
sys.exit(1 if not result.wasSuccessful() else SKIPPED if result.skipped else 0)
