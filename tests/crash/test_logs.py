"""The crash command on public logs, and written ones whose faults the x86-64 manual gives."""

import json
import os
import pathlib
import re
import subprocess
import sys
import unittest

NMREPLAY = sys.argv.pop(1)
PC = 0x7F0000001000
STACK = 0x7F1000000000
HEAP = 0x700000000
NATIVE = 0x7F2000000000
GPRS = "RAX RBX RCX RDX RSP RBP RSI RDI R8 R9 R10 R11 R12 R13 R14 R15".split()
MAP = f"Dynamic libraries:\n{NATIVE:x}-{NATIVE + 4096:x} rw-p 00000000 00:00 0\n\nVM Arguments:\n"
ARRAY = (f"RSI={HEAP:#018x} is an oop: [J\n"
         f"{{{HEAP:#018x}}} - klass: {{type array long}}\n - length: 3\n")
LOAD = "48 8b 06"  # mov rax, [rsi]


def write_log(code, address, *, before="", signal="SIGSEGV", system="linux-amd64", siginfo=None,
              frame="J 7 c2 p.A.f()V (9 bytes)", thread='JavaThread "main"', notes="", tail="",
              **registers):
    values = dict.fromkeys(GPRS, 0) | {"RSP": STACK + 0x80000, "RIP": PC} | registers
    lead = ["90"] * (32 - len(before.split())) + before.split()
    data = lead + code.split() + ["90"] * (32 - len(code.split()))
    rows = [f"{PC - 32 + at:#018x}:   {' '.join(data[at:at + 16])}" for at in range(0, 64, 16)]
    return "\n".join([
        "# A fatal error has been detected by the Java Runtime Environment:",
        f"#  {signal} (0xb) at pc={PC:#018x}, pid=1, tid=2",
        "# JRE version: OpenJDK Runtime Environment (21.0.1+1) (build 21.0.1+1)",
        f"# Java VM: VM (21.0.1+1, compressed oops, compressed class ptrs, g1 gc, {system})",
        "# Problematic frame:", f"# {frame}",
        f"Current thread (0x0000000000001000):  {thread} [id=2]",
        f"Stack: [{STACK:#018x},{STACK + 0x100000:#018x}]",
        f"siginfo: {siginfo or 'si_addr:'} {address:#018x}",
        "Registers:", *(f"{name:3}={value:#018x}" for name, value in values.items()),
        "Register to memory mapping:", notes, f"Instructions: (pc={PC:#018x})", *rows,
        f"Heap address: {HEAP:#018x}, size: 64 MB, Compressed Oops mode: Zero based, "
        "Oop shift amount: 3", tail])


def run(log, *options):
    data = log if isinstance(log, bytes) else log.encode()
    return subprocess.run([NMREPLAY, "crash", "-", *options], input=data, capture_output=True,
                          check=False, timeout=60)


class CrashTest(unittest.TestCase):
    def explain(self, log, status=0):
        done = run(log, "--json")
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return json.loads(done.stdout)

    def reproduces(self, log, kind, address):
        crash = self.explain(log)
        self.assertTrue(crash["reproduced"])
        self.assertEqual(crash["kind"], kind, crash["explanation"])
        self.assertEqual(crash["fault"]["address"], None if address is None else hex(address))
        return crash

    def does_not_reproduce(self, log):
        crash = self.explain(log, 3)
        self.assertEqual((crash["reproduced"], crash["kind"]), (False, "unknown"))
        return crash


class Faults(CrashTest):
    def test_an_access_that_straddles_faults_on_the_next_page(self):
        for tail in MAP, "":
            log = write_log(LOAD, NATIVE + 4096, RSI=NATIVE + 4092, tail=tail)
            self.reproduces(log, "native_memory", NATIVE + 4096)

    def test_an_access_to_mapped_memory_does_not_fault(self):
        crash = self.does_not_reproduce(write_log(LOAD, NATIVE + 4096, RSI=NATIVE, tail=MAP))
        self.assertIsNone(crash["fault"])

    def test_a_string_move_faults_at_whichever_side_is_unmapped(self):
        for source, target in (NATIVE, NATIVE + 8192), (NATIVE + 8192, NATIVE):
            log = write_log("f3 a4", NATIVE + 8192, RSI=source, RDI=target, RCX=9, tail=MAP)
            self.reproduces(log, "native_memory", NATIVE + 8192)

    def test_a_non_canonical_address_is_reported_as_each_system_does(self):
        wild = 0x1122334455667788
        self.reproduces(write_log(LOAD, 0, RSI=wild), "native_memory", wild)
        windows = {"signal": "EXCEPTION_ACCESS_VIOLATION", "system": "windows-amd64",
                   "siginfo": "ExceptionCode=0xc0000005, reading address", "RSI": wild}
        self.reproduces(write_log(LOAD, 2**64 - 1, **windows), "native_memory", wild)
        self.does_not_reproduce(write_log(LOAD, 0, **windows))
        self.does_not_reproduce(write_log("48 89 06", NATIVE, **windows | {"RSI": NATIVE}))

    def test_a_bus_error_means_a_mapped_file_except_on_macos(self):
        far = {"signal": "SIGBUS", "RSI": HEAP, "RDX": 1 << 20, "notes": ARRAY}
        code, address = "48 8b 44 d6 10", HEAP + 16 + (8 << 20)  # mov rax, [rsi+rdx*8+16]
        self.reproduces(write_log(code, address, **far), "mapped_file", address)
        self.reproduces(write_log(code, address, system="bsd-amd64", **far), "out_of_bounds",
                        address)

    def test_an_aligned_move_faults_at_an_odd_address(self):
        log = write_log("0f 28 06", 0, RSI=NATIVE + 8, tail=MAP)
        self.reproduces(log, "misaligned", NATIVE + 8)

    def test_a_stack_bang_in_the_guard_zone_is_an_overflow(self):
        log = write_log("89 84 24 00 c0 fe ff", STACK + 0x1000, RSP=STACK + 0x15000)
        self.reproduces(log, "stack_overflow", STACK + 0x1000)

    def test_a_division_faults_only_by_zero(self):
        self.reproduces(write_log("f7 f9", PC, signal="SIGFPE"), "division", None)
        self.does_not_reproduce(write_log("f7 f9", PC, signal="SIGFPE", RCX=3))

    def test_a_divisor_that_the_log_lacks_is_not_taken_as_zero(self):
        self.does_not_reproduce(write_log("f7 3e", PC, signal="SIGFPE", RSI=NATIVE))

    def test_halts_and_bad_bytes_raise_their_own_signals(self):
        self.reproduces(write_log("f4", 0), "halt", None)
        self.reproduces(write_log("0f 0b", PC, signal="SIGILL"), "halt", None)
        self.reproduces(write_log("06", PC, signal="SIGILL"), "illegal_instruction", None)
        self.does_not_reproduce(write_log("0f 0b", 0))

    def test_a_signal_that_was_sent_is_no_fault(self):
        self.does_not_reproduce(write_log(LOAD, 0, siginfo="si_code: 0 (SI_USER), si_addr:"))


class Causes(CrashTest):
    def test_an_index_is_counted_in_elements_and_its_check_is_found(self):
        index = 1 << 28
        address = HEAP + 16 + 8 * index
        log = write_log("48 8b 44 d6 10", address, before="3b 56 0c 72 40", RSI=HEAP, RDX=index,
                        notes=ARRAY)
        crash = self.reproduces(log, "out_of_bounds", address)
        self.assertEqual((crash["object"]["class"], crash["object"]["index"]), ("long[]", index))
        self.assertRegex(crash["guards"][0]["condition"], rf"{index} >= the length of .* \(3\)")

    def test_a_compressed_oop_is_null_or_a_non_oop_by_its_value(self):
        code = "41 8b 44 cc 0c"  # mov eax, [r12 + rcx * 8 + 12]
        self.reproduces(write_log(code, 12), "null", 12)
        self.reproduces(write_log(code, 0x8000000C, RCX=0x10000000), "non_oop", 0x8000000C)

    def test_a_bad_class_pointer_blames_the_object_that_it_came_from(self):
        log = write_log("48 8b 40 40", 0x40, before="8b 46 08", RSI=HEAP + 64)
        self.assertIn(hex(HEAP + 64), self.reproduces(log, "non_oop", 0x40)["explanation"])


class Places(CrashTest):
    def test_a_crash_outside_generated_code_is_named_and_not_replayed(self):
        vm = "V  [libjvm.so+0x10]"
        task = "Current CompileTask:\nC2:  10  5  4  p.A::g (9 bytes)\n"
        logs = {
            "native": write_log(LOAD, 0, frame="C  [libz.so+0x10]"),
            "vm": write_log(LOAD, 0, frame=vm),
            "gc": write_log(LOAD, 0, frame=vm, thread='WorkerThread "GC Thread#0"'),
            "compiler": write_log(LOAD, 0, frame=vm, tail=task),
            "out_of_memory": "# There is insufficient memory for the Java Runtime Environment.\n",
            "internal_error": "# A fatal error has been detected by the Java Runtime Environment:\n"
                              "#  Internal Error (a.cpp:1), pid=1\n#  guarantee(x) failed\n",
        }
        for place, log in logs.items():
            crash = self.explain(log)
            self.assertEqual((crash["place"], crash["method"], crash["fault"]), (place, None, None))
            self.assertTrue(crash["advice"])
        self.assertIn("exclude,p.A::g", self.explain(logs["compiler"])["advice"][0])

    def test_other_machines_and_other_files_are_refused(self):
        for log, cause in [(write_log(LOAD, 0, system="linux-aarch64"), b"AArch64"),
                           (write_log(LOAD, 0, system="windows-x86"), b"32-bit"),
                           ("Registers:\nEAX=0x00000001, EBX=0x00000002\n", b"32-bit"),
                           ("hello\n", b"not a HotSpot crash log"), ("", b"")]:
            done = run(log)
            self.assertEqual(done.returncode, 2)
            self.assertIn(cause, done.stderr)

    def test_a_log_cut_anywhere_gives_its_own_fault_or_none(self):
        log = write_log(LOAD, NATIVE + 8192, RSI=NATIVE + 8192, tail=MAP)
        for end in range(100, len(log), 37):
            done = run(log[:end], "--json")
            self.assertIn(done.returncode, (0, 3))
            self.assertIn(json.loads(done.stdout)["fault"],
                          (None, {"pc": hex(PC), "address": hex(NATIVE + 8192)}))


@unittest.skipUnless(os.environ.get("NMREPLAY_SHARED"), "NMREPLAY_SHARED is not set")
class PublicLogs(CrashTest):
    @staticmethod
    def read(pattern):
        return next(pathlib.Path(os.environ["NMREPLAY_SHARED"]).glob(pattern)).read_text("latin-1")

    def test_a_load_above_its_range_check_is_out_of_bounds(self):
        log = self.read("miscompiled/JDK-8323274/hs_err.log")
        crash = self.reproduces(log, "out_of_bounds", 0x9B0562F2C)
        self.assertEqual((crash["object"]["length"], crash["object"]["index"]), (4, -999999999))
        self.assertEqual([guard["condition"] for guard in crash["guards"]],
                         ["parm1 (-1000000000) < parm3 (1)"])
        self.assertIn("No range check", crash["explanation"])

    def test_a_changed_register_or_code_byte_is_not_reproduced(self):
        log = self.read("miscompiled/JDK-8323274/hs_err.log")
        moved = self.does_not_reproduce(log.replace("c4653600\nRSP", "c4653601\nRSP"))
        self.assertEqual(moved["fault"]["address"], hex(0x9B0562F2C + 4))
        dumped = log.replace("8b 5c 96 14", "8b 5c 96 18")
        listed = log.replace("5c96 1445", "5c96 1845")
        self.does_not_reproduce(dumped)
        self.does_not_reproduce(listed)
        both = self.does_not_reproduce(dumped.replace("5c96 1445", "5c96 1845"))
        self.assertEqual(both["fault"]["address"], hex(0x9B0562F2C + 4))

    def test_a_direct_buffer_on_windows_is_native_memory_however_it_is_saved(self):
        log = self.read("dumps/34-*")
        crash = self.reproduces(log, "native_memory", 0x219A5B6B080)
        self.assertIn("DirectByteBuffer", crash["explanation"])
        self.assertEqual(crash["frames"][-1]["method"], crash["method"])
        prefixed = re.sub(r"(?m)^", "2024-01-02T03:04:05.0000000Z ", log)
        for saved in log.replace("\n", "\r\n").encode("utf-16"), prefixed:
            self.assertEqual(self.explain(saved), crash)

    def test_a_log_whose_lines_were_run_together_is_explained_as_the_clean_one(self):
        for name in "dumps/34-*", "dumps/40-*", "dumps/42-*", "miscompiled/*/hs_err.log":
            log = self.read(name)
            paragraphs = re.sub(r"(?<=.)\n(?=.)", " ", log)
            for saved in log.replace("\n", " "), " ".join(log.split()), paragraphs:
                self.assertEqual(self.explain(saved), self.explain(log))

    def test_a_log_without_a_listing_replays_from_its_instruction_bytes(self):
        crash = self.reproduces(self.read("dumps/42-*"), "non_oop", 0x5D85AD688)
        self.assertIsNone(crash["frames"][0]["bci"])

    def test_the_listings_of_callers_are_not_blamed(self):
        crash = self.explain(self.read("dumps/40-*"))
        self.assertEqual((crash["place"], crash["method"]), ("native", None))

    def test_console_output_gives_the_place_but_no_fault(self):
        crash = self.does_not_reproduce(self.read("dumps/21-*"))
        self.assertEqual((crash["id"], crash["fault"]), (451, None))


unittest.main()
