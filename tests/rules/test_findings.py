"""What `run` and `test` make of findings, and the faults that are seeded by editing a dump."""
import json
import os
import pathlib
import shlex
import subprocess
import sys
import tempfile
import unittest

NMREPLAY = os.path.abspath(sys.argv.pop(1))
HERE = pathlib.Path(__file__).resolve().parent
SEEDED = HERE / "scripts/seeded.txt"
MOVE = ["-aint[]{1,2,3,4}", "-a-1000000000", "-aint[]{0,0,0,0}", "-a1", "-atrue"]

# OptoAssembly and the code that it stands for, as a debug JVM prints them.
NOTED = """\
============================= C2-compiled nmethod ==============================
----------------------------------- OptoAssembly for compile_id = 1 -----------------------
#
#  int ( Box *, int )
#
000     B1: #\tout( B3 B2 ) <- BLOCK HEAD IS JUNK  Freq: 1
000     pushq   rbp
001     subq    rsp, #16\t# Create frame
005     testl   RDX, RDX
007     jl,s   B3  P=0.000001 C=-1.000000
009     B2: #\tout( N1 ) <- in( B1 )  Freq: 0.999999
009     movl    RAX, [RSI + #12 (8-bit)]\t# int ! Field: Box.count
00c     addq    rsp, 16\t# Destroy frame
010     popq    rbp
011     ret
012     B3: #\tout( N1 ) <- in( B1 )  Freq: 1e-06
012     movl    RSI, #-28\t# int
017     call,static  wrapper for: uncommon_trap(reason='range_check' action='make_not_entrant')
        # Box::get @ bci:1  L[0]=_ L[1]=_
        # OopMap {off=28/0x1c}
--------------------------------------------------------------------------------
----------------------------------- Assembly -----------------------------------

Compiled method (c2) 1 1 Box::get (9 bytes)
 total in heap  [0x00007f000000ff00,0x00007f000001001c] = 284
 main code      [0x00007f0000010000,0x00007f000001001c] = 28

[Disassembly]
[Verified Entry Point]
  # {method} {0x00007f0000000400} 'get' '(LBox;I)I' in 'Box'
  0x00007f0000010000: push %rbp
  0x00007f0000010001: sub $0x10,%rsp
  0x00007f0000010005: test %edx,%edx
  0x00007f0000010007: jl 0x00007f0000010012
  0x00007f0000010009: mov 0xc(%rsi),%eax
  0x00007f000001000c: add $0x10,%rsp
  0x00007f0000010010: pop %rbp
  0x00007f0000010011: ret
  0x00007f0000010012: mov $0xffffffe4,%esi
  0x00007f0000010017: call 0x00007f0000200000  ; ImmutableOopMap {}
                                               ;*iaload {reexecute=0 rethrow=0 return_oop=0}
                                               ; - Box::get@1 (line 1)
                                               ;   {runtime_call UncommonTrapBlob}
[/Disassembly]
"""


def nmreplay(*words):
    return subprocess.run([NMREPLAY, *map(str, words)], capture_output=True, text=True, check=False)


def findings(*words):
    found = json.loads(nmreplay("run", "--json", *words).stdout)["findings"]
    return [(each["rule"], each["grade"], each["offset"]) for each in found]


class Scratch(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = pathlib.Path(folder.name)

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return self.folder / name


class Run(Scratch):
    def test_the_early_load_of_jdk_8323274_is_proved(self):
        bad = HERE / "JDK-8323274/bad.txt"
        self.assertEqual(findings(bad, *MOVE), [("bounds", "proved", 0x23)])
        printed = nmreplay("run", bad, *MOVE)
        self.assertEqual(printed.returncode, 1)
        self.assertIn("bounds (proved): read of int[4] at index -999999999", printed.stdout)

    def test_its_correct_compile_is_quiet(self):
        self.assertEqual(findings(HERE / "JDK-8323274/good.txt", *MOVE), [])

    def test_a_poll_that_is_overwritten_with_nops_is_missed_though_its_notes_remain(self):
        good = HERE / "../loops/JDK-8381505/good.txt"
        edited = self.write("edited.txt", good.read_text().replace("0041 8502", "0090 9090"))
        count = ["-a100000", "-a0", "-a2147483647"]
        self.assertEqual(findings(good, *count), [])
        self.assertEqual(findings(edited, *count), [("poll", "proved", 0x157)])

    def test_a_pinned_collector_that_the_code_contradicts_is_not_said_to_hold(self):
        setter = HERE / "../../scenarios/examples/dumps/setter.txt"
        self.assertIn("a barrier of gc=g1", nmreplay("run", setter, "--vm", "gc=z").stdout)
        self.assertNotIn("a barrier of", nmreplay("run", setter, "--vm", "gc=g1").stdout)

    def test_a_fault_that_proves_nothing_exits_3(self):
        bad = HERE / "JDK-8323274/bad.txt"
        self.assertEqual(nmreplay("run", bad, *MOVE, "--skip-rules", "bounds").returncode, 3)
        self.assertEqual(nmreplay("run", bad, *MOVE, "--rules", "null,frame").returncode, 3)
        suspect = nmreplay("run", SEEDED, "-mBounds::unsafe", "-aint[2]", "-a99")
        self.assertEqual(suspect.returncode, 3)
        self.assertIn("rests on a guess", suspect.stdout)

    def test_a_rule_that_does_not_exist_is_refused(self):
        refused = nmreplay("run", SEEDED, "--rules", "bound")
        self.assertEqual(refused.returncode, 2)
        self.assertIn("there is no rule 'bound'; there are bounds, null", refused.stderr)

    def test_the_printed_command_repeats_the_finding_with_nothing_invented(self):
        first = nmreplay("run", SEEDED, "-mBounds::widened", "-a?", "-a4", "--settled").stdout
        command = first.split("To reproduce\n")[1].splitlines()[0]
        again = nmreplay(*shlex.split(command)[1:])
        self.assertIn("Invented", first)
        self.assertNotIn("Invented", again.stdout)
        self.assertEqual(again.returncode, 1)

    def test_a_saved_case_keeps_the_signature_the_pins_and_the_grade(self):
        code = self.folder / "load.bin"
        code.write_bytes(bytes.fromhex("8b449610c3"))  # mov eax, [rsi + rdx * 4 + 16]; ret
        case = self.folder / "case.json"
        for options, grade in (
            (["--sig", "([II)I", "--vm", "gc=serial", "-aint[3]", "-a3"], "proved"),
            (["-aint[0]", "-a?", "--settled"], "suspect"),
        ):
            first = nmreplay("run", "--raw", code, "--json", "--save-case", case, *options)
            again = nmreplay("run", "--raw", code, "--json", "--case", case)
            first, again = json.loads(first.stdout), json.loads(again.stdout)
            self.assertEqual(first["findings"][0]["grade"], grade)
            self.assertEqual(again["findings"], first["findings"])
            self.assertEqual(again["value"], first["value"])
            self.assertEqual(again["case"]["vm"], ["gc=serial"] if grade == "proved" else [])


class Notes(Scratch):
    def edited(self, old, new, index):
        self.assertIn(old, NOTED)
        return findings(self.write("noted.txt", NOTED.replace(old, new)), "-a{}", f"-a{index}")

    def test_code_that_agrees_with_its_notes_is_quiet(self):
        self.assertEqual(self.edited("", "", 0) + self.edited("", "", -1), [])

    def test_an_edge_must_be_in_the_printed_graph(self):
        found = self.edited("out( B3 B2 )", "out( B2 )", -1)
        self.assertEqual(found, [("annotation", "proved", 7)])

    def test_a_field_must_be_at_its_printed_offset(self):
        found = self.edited("mov 0xc(%rsi)", "mov 0x10(%rsi)", 0)
        self.assertEqual(found, [("annotation", "proved", 9)])

    def test_a_trap_must_request_its_printed_reason_and_action(self):
        for request in ("$0xfffffff4", "$0xffffffe6"):
            found = self.edited("$0xffffffe4", request, -1)
            self.assertEqual(found, [("annotation", "proved", 0x17)])


class Scripts(Scratch):
    def passes(self, body, outside=False):
        """`run` breaks bounds, and `sound` breaks nothing but leaves bounds unchecked."""
        body = f"local run = widened:run('int[3]', 3)\n{body}"
        script = f"""
            local widened = nmr.load("{SEEDED}", {{ method = "Bounds::widened" }})
            local sound = nmr.load("{SEEDED}", {{ method = "Bounds::offHeap" }}):run("?", 5000)
            {body if outside else f"test('t', function() {body} end)"}"""
        status = nmreplay("test", self.write("script.lua", script)).returncode
        self.assertIn(status, (0, 1))
        return status == 0

    def test_a_proved_finding_fails_a_test_that_does_not_expect_it(self):
        for body in (
            "expect(run.outcome, 'return')",
            "expect(run.findings, {})",
            "expect(run, nmr.holds('null'))",
            "expect(run, nmr.finding('null'))",
            "expect(run.findings, nmr.is_not(nmr.contains { rule = 'null' }))",
            "expect(run, nmr.finding('bounds')); widened:run('int[1]', 1)",
        ):
            self.assertFalse(self.passes(body), body)
        self.assertFalse(self.passes("expect(run.outcome, 'return')", outside=True))

    def test_any_plain_way_of_expecting_it_passes(self):
        for body in (
            "expect(run, nmr.finding('bounds'))",
            "expect(run.findings, nmr.finding { offset = 10 })",
            "expect(run.findings[1], nmr.finding('bounds'))",
            "expect(run.findings, { { rule = 'bounds' } })",
            "expect(run, { findings = nmr.contains { rule = 'bounds' } })",
            "expect(#run.findings, 1)",
            "for _, each in ipairs(run.findings) do assert(each.grade == 'proved') end",
        ):
            self.assertTrue(self.passes(body), body)

    def test_a_rule_that_was_not_checked_does_not_hold(self):
        self.assertFalse(
            self.passes("expect(#run.findings, 1); expect(sound, nmr.holds('bounds'))"))


unittest.main()
