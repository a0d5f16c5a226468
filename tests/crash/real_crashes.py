"""Prints TAP: each log of a real crash must replay to the fault that the JVM itself reported."""

import json
import os
import pathlib
import re
import subprocess
import sys

NMREPLAY, JAVA, WORK = sys.argv[1:]

C1 = ("-XX:TieredStopAtLevel=1",)
C2 = ("-XX:-TieredCompilation",)
INTERPRETER = ("-Xint",)
SHIFTED = ("-XX:HeapBaseMinAddress=8g",)
BASED = ("-XX:HeapBaseMinAddress=40g",)
WIDE = ("-XX:-UseCompressedOops",)
COMPACT = ("-XX:+UseCompactObjectHeaders",)

# What Crashes.java does for each argument: the method at fault, and the kind of fault.
TRUTH = {
    "freed": ("Crashes::peek", "native_memory"),
    "baseless": ("Crashes::get", "native_memory"),
    "zero": ("Crashes::peek", "null"),
    "wild": ("Crashes::peek", "native_memory"),
    "bounds": ("Crashes::poke", "out_of_bounds"),
    "forged": ("Crashes::follow", "non_oop"),
    "loop": ("Crashes::loop", "native_memory"),
    "copy": (None, "native_memory"),
    "truncated": (None, "mapped_file"),
}
QUICK = [("freed", C1), ("bounds", C2), ("forged", C2 + SHIFTED), ("wild", C2), ("loop", C2),
         ("truncated", C1), ("forged", INTERPRETER)]
LONG = QUICK + [(name, tier) for name in TRUTH for tier in (C1, C2)] + [
    (name, tier + heap) for name in ("bounds", "forged", "baseless") for tier in (C1, C2)
    for heap in (SHIFTED, BASED, WIDE, COMPACT)]


def explain(log):
    done = subprocess.run([NMREPLAY, "crash", "--json", "-"], input=log.encode("latin-1"),
                          capture_output=True, check=False)
    return json.loads(done.stdout)


def check(name, flags):
    path = pathlib.Path(WORK, "hs_err.log")
    path.unlink(missing_ok=True)
    subprocess.run([JAVA, "-XX:+IgnoreUnrecognizedVMOptions", "-XX:-CreateCoredumpOnCrash",
                    "-Xmx64m", "-Xbatch", f"-XX:ErrorFile={path}", *flags, "-cp", WORK, "Crashes",
                    name], cwd=WORK, capture_output=True, check=False)
    log = path.read_text("latin-1")
    crash = explain(log)
    pc = int(re.search(r"at pc=(\w+)", log)[1], 16)
    address = int(re.search(r"si_addr[:=] ?(\w+)", log)[1], 16)
    if name == "wild":  # The kernel has no address for it; this one is in the source.
        address = 0x123456789abcdef0 + 8
    if name == "copy" and "# V  [libjvm" in log:  # Older JDKs copy inside the JVM, not in a stub.
        assert crash["place"] == "vm" and crash["fault"] is None, crash
        return
    assert crash["fault"] == {"pc": hex(pc), "address": hex(address)}, crash
    assert crash["reproduced"], crash
    method, kind = TRUTH[name]
    assert crash["method"] == (None if flags == INTERPRETER else method), crash
    # A whole reference that is forged looks like an address, unless the code shows its type.
    alike = (name == "forged" and (WIDE[0] in flags or "[MachCode]" not in log)
             and any("off-heap address" in doubt for doubt in crash["unknown"]))
    assert crash["kind"] == ("native_memory" if alike else kind), crash
    assert crash["osr"] == (name == "loop"), crash
    assert not any("contradict" in (guard["condition"] or "") for guard in crash["guards"]), crash
    if name == "bounds":
        seen = crash["object"]
        assert (seen["class"], seen["length"], seen["index"]) == ("int[]", 4, -1 << 36), crash
    if name != "wild":
        moved = re.sub(r"(R[A-D]X|R[SD]I|RBP|R[89] |R1[0134])=0x(\w{16})",
                       lambda hit: f"{hit[1]}=0x{(int(hit[2], 16) + 0x100) % 2**64:016x}", log)
        assert not explain(moved)["reproduced"], "reproduced with other registers"


def main():
    cases = LONG if os.environ.get("NMREPLAY_LONG") == "1" else QUICK
    print(f"1..{len(cases)}")
    for number, (name, flags) in enumerate(cases, 1):
        try:
            check(name, flags)
            print(f"ok {number} - {name} {' '.join(flags)}")
        except (AssertionError, OSError, ValueError) as failure:
            print(f"not ok {number} - {name} {' '.join(flags)}\n# {failure}")


main()
