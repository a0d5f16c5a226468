/* An input with no x86-64 code is refused with its cause, and one that has some never is. */
#include <string.h>

#include "base/map.h"
#include "tests/read/reading.h"

static const char *refusal(const char *text) {
    return format_text("%s", read_error(text, NULL).message);
}

static const char *hex(const char *bytes) {
    return listing(16, format_text("[MachCode]\n[Verified Entry Point]\n"
                                   "  0x00007f0000001000: %s \n[/MachCode]\n",
                                   bytes));
}

static const char *disassembly(const char *first, const char *second, const char *third) {
    return format_text("Decoding compiled method 0x01b3b608:\nCode:\n[Verified Entry Point]\n"
                       "  0x01b3b700: %s\n  0x01b3b704: %s\n  0x01b3b708: %s\n",
                       first, second, third);
}

static const char aarch64_bytes[] = "1f20 03d5 | fd7b bfa9 | fd7b c1a8 | c003 5fd6";

static void a_processor_is_told_from_bytes_alone(void **state) {
    (void)state;
    assert_contains(refusal(hex(aarch64_bytes)), "AArch64");
    assert_contains(refusal(hex("1301 01fe | 233c 1100 | 1301 0102 | 6780 0000")), "RISC-V");
    assert_contains(refusal(hex("a602 087c | 1000 01f8 | 0000 0060 | 2000 804e")), "PowerPC");
    assert_contains(refusal(hex("8984 2400 | 80ff ff55 | 83ec 1883 | c418 5dc3")), "32-bit x86");
}

static void a_processor_is_told_from_text_alone(void **state) {
    (void)state;
    assert_contains(refusal(disassembly("stp\tx29, x30, [sp,#-16]!", "add\tw0, w1, w2", "ret")),
                    "AArch64");
    assert_contains(refusal(disassembly("push %ebp", "sub $0x18,%esp", "ret")), "32-bit x86");
    assert_contains(refusal(disassembly("push ebp", "mov eax,DWORD PTR [ecx+0x8]", "ret")),
                    "32-bit x86");
    assert_contains(refusal(disassembly("mflr r20", "stdu r1,-32(r1)", "blr")), "PowerPC");
}

static void short_addresses_and_32_bit_operands_are_no_reason_to_refuse(void **state) {
    (void)state;
    const nmr_nmethod *nmethod =
        read_one(disassembly("imul $0x3,%r8d,%eax", "imul $0x3,%r8d,%ebp", "retq"));
    assert_int_equal(nmethod->info.address, 0x01b3b700);
    assert_false(nmethod->info.damaged);
    /* A constant may spell another processor's instruction. */
    assert_true(read_one(hex("9090 90b8 | c003 5fd6 | 9090 9090 | 9090 90c3"))->info.complete);
}

static void foreign_code_does_not_cost_the_x86_64_code_beside_it(void **state) {
    (void)state;
    const char *native = hex("5548 83ec | 108b c648 | 83c4 105d | 9090 90c3");
    assert_int_equal(read_one(format_text("%s%s", hex(aarch64_bytes), native))->info.index, 1);
    const char *log = format_text("%s%s", native, hex(aarch64_bytes));
    assert_int_equal(read_one(log)->info.index, 0);
    assert_contains(read_error(log, &(nmr_selector){.by_index = true, .index = 1}).message,
                    "AArch64");
}

static void a_bytecode_listing_is_answered_with_the_command_for_its_class(void **state) {
    (void)state;
    assert_contains(refusal("Compiled from \"Box.java\"\npublic final class p.Box<T> {\n"),
                    "'-XX:CompileCommand=print,p.Box::*'");
    assert_contains(refusal("// class version 61.0 (61)\npublic class p/Outer$In {\n"),
                    "a bytecode listing of p.Outer$In,");
    assert_contains(refusal("    Code:\n       0: iload_1\n       1: ireturn\n"), "bytecode");
}

static void a_log_with_no_code_is_refused_with_the_flags_that_print_some(void **state) {
    (void)state;
    static const char *const causes[][2] = {
        {"", "empty"},
        {" \n\n", "empty"},
        {"hello\n", "no nmethod found"},
        {"Decoding compiled method 0x1000:\n  push   %rbp\n", "addresses of these"},
        {"  0x...f40: sub    $0x18,%rsp\n", "addresses of these"},
        {"Could not load hsdis-amd64.so; library not loadable\n", "could not load hsdis"},
        {"CompileCommand: print A.b bool print = true\n", "matched nothing"},
        {"Error: VM option 'PrintAssembly' is diagnostic\n", "rejected an option"},
        {"     41    1       3       java.lang.Object::<init> (1 bytes)\n", "records compilations"},
        {"#\n# A fatal error has been detected by the Java Runtime", "nmreplay crash"},
    };
    for (size_t i = 0; i < NMR_COUNT(causes); i++) {
        assert_contains(refusal(causes[i][0]), causes[i][1]);
        assert_contains(refusal(causes[i][0]), "-XX:CompileCommand=print");
    }
    const nmr_error error = read_error(format_text("hello\n%s", listing(8, "")), NULL);
    assert_contains(error.message, "none of their code");
    assert_int_equal(error.line, 2);
}

static void a_file_that_is_not_text_is_named(void **state) {
    (void)state;
    assert_contains(refusal("\xca\xfe\xba\xbe"), "class file");
    assert_contains(refusal("PK\x03\x04"), "zip");
    assert_contains(refusal("BZh91AY&SY"), "bzcat");
    char noise[1 << 16];
    for (size_t i = 0; i < sizeof(noise); i++) {
        noise[i] = (char)nmr_mix(i + 1);
    }
    nmr_error error;
    nmr_program *program = nmr_program_open_text("noise", noise, sizeof(noise), &error);
    assert_null(nmr_program_select(program, NULL, NULL, &error));
    nmr_program_close(program);
    assert_contains(error.message, "binary file");
}

static void public_files_are_refused_for_the_right_reason(void **state) {
    (void)state;
    static const char *const causes[][2] = {
        {"dumps/42-hserr-jdk7-jframe-nocode.log", "crash log holds no listing"},
        {"dumps/43-refuse-aarch64-machcode.log", "AArch64"},
        {"dumps/44-refuse-x86-32.txt", "32-bit x86"},
        {"reference/bytecode-oop-map-set.txt",
         "print,sun.jvm.hotspot.compiler.ImmutableOopMapSet::"},
        {"reference/bytecode-shadow-stack.txt", "ShadowStack$ThreadLocalStack::"},
        {"reference/bytecode-specialization.txt", "$ReadArrayElement::"},
    };
    for (size_t i = 0; i < NMR_COUNT(causes); i++) {
        assert_contains(refusal(file_text(shared_path(causes[i][0]))), causes[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_processor_is_told_from_bytes_alone),
        cmocka_unit_test(a_processor_is_told_from_text_alone),
        cmocka_unit_test(short_addresses_and_32_bit_operands_are_no_reason_to_refuse),
        cmocka_unit_test(foreign_code_does_not_cost_the_x86_64_code_beside_it),
        cmocka_unit_test(a_bytecode_listing_is_answered_with_the_command_for_its_class),
        cmocka_unit_test(a_log_with_no_code_is_refused_with_the_flags_that_print_some),
        cmocka_unit_test(a_file_that_is_not_text_is_named),
        cmocka_unit_test(public_files_are_refused_for_the_right_reason),
    };
    return cmocka_run_group_tests(tests, NULL, free_texts);
}
