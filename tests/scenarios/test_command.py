"""The `test` command as a user meets it: exit codes, failure output and each format."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

NMREPLAY = os.path.abspath(sys.argv.pop(1))
NUMBERS = Path(os.environ["NMREPLAY_SOURCE"], "scenarios/examples/dumps/numbers.txt")

LOAD = 'local gcd = nmr.load("numbers.txt", { method = "Numbers::gcd" })\n'
MIXED = LOAD + r"""test("passes", function() print("a <b>\n\1\255") end)
test("fails # <&>\n\"", function()
  expect(gcd:run(1071, 462).value, 22)
end)
test("skips", function() skip("not today") end)
"""


class Command(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        shutil.copy(NUMBERS, self.folder)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def nmreplay(self, status, *words):
        done = subprocess.run([NMREPLAY, "test", *words], cwd=self.folder, capture_output=True,
                              encoding="utf-8", check=False)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done

    def script(self, status, text, *options):
        self.write("s.lua", text)
        return self.nmreplay(status, "s.lua", *options)

    def test_a_failure_shows_its_line_both_values_and_the_last_instructions(self):
        out = self.script(1, MIXED).stdout
        self.assertRegex(out, r's\.lua:4: .*\n +expected +22\n +actual +"21"\n')
        self.assertRegex(out, r"last run +Numbers::gcd: return(.*\n +\+0x[0-9a-f]+ ){8} *ret")
        self.assertTrue(out.endswith("\n1 passed, 1 failed, 1 skipped\n"))
        self.assertNotIn("\033", out)

    def test_a_failure_says_why_a_run_did_not_finish(self):
        script = LOAD + 'test("t", function() expect(gcd:run(1071, 462).outcome, "return") end)'
        self.script(0, script)
        self.assertRegex(self.script(1, script, "--max-instructions", "9").stdout, r"because +\S")

    def test_a_failure_does_not_show_the_run_of_another_test(self):
        out = self.script(1, LOAD + 'test("a", function() gcd:run(4, 2) end)\n'
                                    'test("b", function() expect(1, 2) end)').stdout
        self.assertNotIn("last run", out)

    def test_an_action_that_is_never_run_fails_at_its_line(self):
        out = self.script(1, LOAD + 'test("t", function()\n gcd:at_poll(1, nmr.arm())\n'
                                    ' gcd:run(4, 2) end)').stdout
        self.assertIn("s.lua:3: at_poll gives a new method", out)

    def test_an_error_outranks_a_failure_and_the_other_scripts_still_run(self):
        self.write("a.lua", LOAD + 'test("t", function()\n gcd:run("12x", 1) end)')
        self.write("b.lua", MIXED)
        done = self.nmreplay(2, "absent.lua", "a.lua", "b.lua")
        self.assertRegex(done.stderr, r"absent\.lua: .*No such file.*\nnmreplay: a\.lua:3: .*12x")
        self.assertIn("1 passed, 3 failed, 1 skipped", done.stdout)

    def test_an_error_in_an_included_script_names_that_script(self):
        self.write("lib/bad.lua", "\nreturn nmr.load('none.txt')")
        done = self.script(2, 'nmr.include("lib/bad.lua")')
        self.assertIn("lib/bad.lua:2: cannot open lib/none.txt", done.stderr)

    def test_a_folder_is_searched_in_sorted_order(self):
        for name in "t/b.lua", "t/a/z.lua", "t/B.lua", "t/.hidden/x.lua", "t/c.txt":
            self.write(name, 'test("t", function() end)')
        scripts = json.loads(self.nmreplay(0, "t/", "--json").stdout)["scripts"]
        self.assertEqual([each["path"] for each in scripts], ["t/B.lua", "t/a/z.lua", "t/b.lua"])

    def test_finding_no_test_is_an_error(self):
        self.assertIn("no tests found", self.nmreplay(2, ".").stderr)
        self.assertIn("no tests found", self.script(2, "return {}").stderr)
        self.assertIn("--filter", self.script(2, MIXED, "--filter", "nothing").stderr)

    def test_options_reach_the_script(self):
        self.assertIn("\n1 passed, 0 failed\n", self.script(0, MIXED, "--filter", "pass").stdout)
        self.script(0, LOAD + 'expect(nmr.defines.a, "b=c") expect(gcd:settings().jdk, 21)',
                    "--define", "a=b=c", "--vm", "jdk=21")
        self.assertIn("warp", self.script(2, MIXED, "--engine", "warp").stderr)
        self.assertIn("NAME=VALUE", self.script(2, MIXED, "--define", "a").stderr)

    def test_tap_has_a_line_for_each_test_and_a_plan(self):
        lines = self.script(1, MIXED, "--tap").stdout.splitlines()
        self.assertEqual([line for line in lines if not line.startswith("#")], [
            "TAP version 13", "ok 1 - passes", r'not ok 2 - fails \# <&>\n"',
            "ok 3 - skips # SKIP not today", "1..3"])
        self.assertIn("# s.lua:4: expectation failed", lines)

    def test_junit_is_well_formed_whatever_the_script_wrote(self):
        self.script(2, MIXED + "error('late')", "--junit", "out.xml")
        suite = ElementTree.parse(self.folder / "out.xml").find("testsuite")
        self.assertEqual(suite.attrib, {"name": "s.lua", "tests": "4", "failures": "1",
                                        "errors": "1", "skipped": "1"})
        failed = suite.findall("testcase")[1]
        self.assertEqual(failed.get("name"), 'fails # <&>\n"')
        self.assertIn("s.lua:4:", failed.find("failure").text)
        self.assertIn("a <b>\n", suite.find("system-out").text)

    def test_junit_does_not_overwrite_a_script_or_fail_quietly(self):
        self.script(2, MIXED, "--junit", "s.lua")
        self.assertEqual((self.folder / "s.lua").read_text(), MIXED)
        self.assertIn("cannot write", self.script(2, MIXED, "--junit", "no/out.xml").stderr)

    def test_json_holds_every_detail(self):
        document = json.loads(self.script(1, MIXED, "--json").stdout)
        self.assertEqual([document[key] for key in ("format", "passed", "failed", "skipped")],
                         [1, 1, 1, 1])
        failed = document["scripts"][0]["tests"][1]
        self.assertEqual([failed[key] for key in ("status", "file", "line", "expected", "actual")],
                         ["failed", "s.lua", 4, "22", '"21"'])
        self.assertEqual(len(failed["last_run"]["instructions"]), 8)

    def test_output_is_the_same_in_every_process(self):
        script = MIXED + """local t = { [{}] = 1, [print] = 2, [math.sin] = 3, a = 4, b = 5 }
                            for key in pairs(t) do print(key, math.random(0)) end"""
        for options in [], ["--tap"], ["--json"]:
            outputs = {self.script(1, script, *options).stdout for _ in range(3)}
            self.assertEqual(len(outputs), 1)


if __name__ == "__main__":
    unittest.main()
