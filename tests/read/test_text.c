/* The tables that a debug JVM prints around its disassembly. */
#include <string.h>

#include "emu/cpu.h"
#include "tests/read/reading.h"

#define ROW(offset) "  0x00007f00000010" #offset ":   "

static const char opto[] =
    "------ OptoAssembly for Compile_id = 7 ------\n"
    "000     B1: #\tout( N1 ) <- BLOCK HEAD IS JUNK  Freq: 1\n"
    "000     movl    RAX, [RSI + #12 (8-bit)]\t# int ! Field: volatile p/T.count\n"
    "003     call,static  wrapper for: uncommon_trap(reason='unstable_if' action='reinterpret')\n"
    "        # p.T::m @ bci:4 (line 2) L[0]=#5 L[1]=_ L[2]=#0 L[3]=#7 STK[0]=RAX STK[1]=_\n"
    "        # OopMap {off=8/0x8}\n";

static const char *debug_listing(void) {
    /* clang-format off */
    return listing(9,
        "[Disassembly]\n"
        ROW(00) "movl 0xc(%rsi), %eax\n"
        ROW(03) "callq 0x7f0000000000 ; ImmutableOopMap {}\n"
        "                             ;*ifeq {reexecute=1 rethrow=0 return_oop=0}\n"
        "                             ; - (reexecute) p.T::m@4 (line 2)\n"
        "                             ;   {runtime_call UncommonTrapBlob}\n"
        ROW(08) "hlt\n"
        "[/Disassembly]\n"
        "PcDesc(pc=0x00007f0000001008 offset=8 bits=1):\n"
        "   p.T::m@4 (line 2)  reexecute=true\n"
        "   Locals\n    - l0: 0\n    - l1: 5\n    - l2: 0\n    - l3: 7\n"
        "   Expression stack\n    - @0: 0\n    - @1: reg rax [0],long\n"
        "   Monitor stack\n    - @0: monitor{reg rsi [12],oop,stack[8]}\n"
        "PcDesc(pc=0x00007f000000100a offset=a bits=0):\n");
    /* clang-format on */
}

static void check_debug_listing(const nmr_nmethod *nmethod) {
    assert_true(nmethod->info.complete);
    assert_string_equal(nmr_field_note_at(nmethod, 0)->holder, "p.T");
    assert_string_equal(nmr_field_note_at(nmethod, 0)->name, "count");
    assert_string_equal(nmr_trap_note_at(nmethod, 3)->reason, "unstable_if");
    assert_string_equal(nmr_block_note_at(nmethod, 0)->name, "B1");
    assert_string_equal(nmr_scope_at(nmethod, 8)->bytecode, "ifeq");
    const nmr_scope_frame *frame = nmr_scope_at(nmethod, 8)->frames.items;
    const nmr_scope_value *locals = frame->locals.items;
    assert_true(locals[0].type == NMR_SCOPE_LONG && locals[0].bits == 5);
    assert_int_equal(locals[1].kind, NMR_SCOPE_DEAD);
    assert_true(locals[2].kind == NMR_SCOPE_CONSTANT && locals[2].type == NMR_SCOPE_INT);
    assert_true(locals[3].type == NMR_SCOPE_INT && locals[3].bits == 7);
    assert_int_equal(frame->stack.count, 2);
    assert_int_equal(frame->stack.items[0].kind, NMR_SCOPE_LOCATION);
    assert_int_equal(frame->stack.items[0].type, NMR_SCOPE_LONG);
}

static void a_debug_listing_reads_the_same_with_and_without_line_breaks(void **state) {
    (void)state;
    const char *text = format_text("%s%s", opto, debug_listing());
    check_debug_listing(read_one(text));
    check_debug_listing(read_one(flattened(text)));
}

static void with_no_opto_assembly_a_small_long_is_not_guessed(void **state) {
    (void)state;
    const char *text = format_text("%s%s", replaced(opto, "id = 7", "id = 8"), debug_listing());
    const nmr_nmethod *nmethod = read_one(text);
    assert_int_equal(nmethod->field_notes.count, 0);
    assert_int_equal(nmr_scope_at(nmethod, 8)->frames.items[0].locals.items[0].kind,
                     NMR_SCOPE_OPAQUE);
}

static void the_segment_loop_has_its_known_code_and_values(void **state) {
    (void)state;
    const nmr_nmethod *nmethod = read_one(file_text(shared_path("reference/segment-loop.txt")));
    assert_true(nmethod->info.complete);
    assert_int_equal(nmethod->info.address, 0x7fc918a257c0);
    assert_int_equal(nmethod->info.code_size, 480);
    assert_int_equal(nmethod->instructions.count, 139);
    assert_int_equal(nmethod->holes.count, 0);
    assert_non_null(nmr_implicit_check_at(nmethod, 0x30));
    assert_string_equal(nmr_field_note_at(nmethod, 0x60)->name, "state");
    assert_int_equal(nmr_oop_map_at(nmethod, 0xaf)->entries.items[0].location.index, NMR_R10);
    assert_int_equal(nmr_scope_at(nmethod, 0xaf)->frames.items[0].bci, 39);
    assert_int_equal(nmethod->trap_notes.count, 4);
    const nmr_trap_note *range_check = &nmethod->trap_notes.items[0];
    const nmr_trap_note *class_check = &nmethod->trap_notes.items[1];
    assert_string_equal(range_check->reason, "range_check");
    assert_int_equal(nmr_scope_after(nmethod, range_check->offset)->frames.count, 10);
    assert_string_equal(class_check->reason, "class_check");
    const nmr_scope_frame *frame = nmr_scope_after(nmethod, class_check->offset)->frames.items;
    assert_int_equal(frame->locals.items[1].type, NMR_SCOPE_INT);
    assert_int_equal(frame->locals.items[2].kind, NMR_SCOPE_CONSTANT);
    assert_int_equal(frame->stack.items[0].type, NMR_SCOPE_LONG);
    assert_int_equal(frame->stack.items[1].kind, NMR_SCOPE_DEAD);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_debug_listing_reads_the_same_with_and_without_line_breaks),
        cmocka_unit_test(with_no_opto_assembly_a_small_long_is_not_guessed),
        cmocka_unit_test(the_segment_loop_has_its_known_code_and_values),
    };
    return cmocka_run_group_tests(tests, NULL, free_texts);
}
