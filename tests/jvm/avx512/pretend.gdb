# Makes a JVM on any AVX2 host compile and print for AVX-512, and go on interpreting all the same.
# Usage: gdb -batch-silent -x pretend.gdb --args java -XX:UseAVX=2 -Xbatch \
#            -XX:-TieredCompilation -XX:-UseOnStackReplacement ...
# It needs the symbols of libjvm, and fits JDK 17, 21 and 25.

set breakpoint pending on
set language c
handle SIGSEGV SIGUSR2 SIGFPE nostop noprint pass

# When C2 starts, the interpreter and its stubs have been made for the real CPU.
tbreak C2Compiler::initialize
run

python
def address(*names):
    """Of the first of these symbols that this libjvm has."""
    for name in names:
        try:
            return int(gdb.parse_and_eval("(long) &" + name))
        except gdb.error:
            pass
    raise gdb.GdbError("libjvm has no symbol " + names[0])

memory = gdb.selected_inferior()
memory.write_memory(address("UseAVX"), bytes([3]))
memory.write_memory(address("MaxVectorSize"), bytes([64]))

# The bits of HotSpot's features for an Ice Lake server.
AVX512 = dict(f=27, dq=28, cd=31, bw=32, vl=33, vpopcntdq=37, vnni=40, vbmi2=44, vbmi=45)
features = address("_ZN10VM_Version9_featuresE", "_ZN19Abstract_VM_Version9_featuresE")
bits = int.from_bytes(memory.read_memory(features, 8), "little")
memory.write_memory(features, (bits | sum(1 << n for n in AVX512.values())).to_bytes(8, "little"))

# A method then notes its nmethod in Method::_code, but keeps the interpreter's entry points:
# mov rax, [rdi]; mov [rax+0x48], rsi; ret
set_code = address("_ZN6Method8set_codeERK12methodHandleP7nmethod",
                   "_ZN6Method8set_codeERK12methodHandleP14CompiledMethod")
memory.write_memory(set_code, bytes.fromhex("488b07 48897048 c3"))
end

continue
quit $_exitcode
