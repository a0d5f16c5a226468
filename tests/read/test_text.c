/* Disassembly text, and the tables of a debug JVM. */
#include <string.h>

#include "emu/cpu.h"
#include "tests/read/reading.h"

#define ROW(offset) "  0x00007f00000010" #offset ":   "

static const nmr_nmethod *with_gap(const char *instruction, uint32_t length) {
    return read_one(
        listing(length + 2, format_text("[Disassembly]\n" ROW(00) "%s\n"
                                                                  "  0x00007f00000010%02x: hlt\n"
                                                                  "  0x00007f00000010%02x: hlt\n",
                                        instruction, length, length + 1)));
}

/* The bytes are those of the Intel manual. */
static const struct {
    const char *text;
    const char *hex;
} encodings[] = {
    {"subq $0x18, %rsp", "4883ec18"},
    {"subq $0x18, %rsp", "4881ec18000000"},
    {"cmpl $0, 0x20(%r15)", "41817f2000000000"},
    {"cmpl $0x80000000, %eax", "3d00000080"},
    {"cmpl $0x80000000, %eax", "81f800000080"},
    {"andl $4294966272, %r8d", "4181e000fcffff"},
    {"movb $0xff, (%rax)", "c600ff"},
    {"movq 8(%rax), %rbx", "488b9808000000"},
    {"movabsq $5, %r10", "49ba0500000000000000"},
    {"movsbl (%r11, %rbx), %edx", "410fbe141b"},
    {"leaq 0x10(, %rcx, 8), %rax", "488d04cd10000000"},
    {"movq %rax, %xmm1", "66480f6ec8"},
    {"jle 0x7f0000001010", "7e0e"},
    {"jle 0x7f0000001010", "0f8e0a000000"},
    {"callq *%r10", "41ffd2"},
    {"jmpq *8(%rbx)", "ff6308"},
    {"cmovael (%rsi), %eax", "0f4306"},
    {"cmovl %edx, %eax", "0f4cc2"},
    {"shlq %rax", "48d1e0"},
    {"shlq $1, %rax", "48c1e001"},
    {"cltd", "99"},
    {"lock addl $0, -0x40(%rsp)", "f0834424c000"},
    {"rep stosq %rax, %es:(%rdi)", "f348ab"},
    {"repne scasq %es:(%rdi), %rax", "f248af"},
    {"nopl 0x100022c(%rax, %rax)", "0f1f84002c020001"},
    {"vmulsd -0x48(%rip), %xmm0, %xmm0 # 0x7f0000000fc0", "c5fb5905b8ffffff"},
    {"vaddsd %xmm1, %xmm0, %xmm0", "c4e17b58c1"},
    {"vcvtsi2sdq (%rax), %xmm0, %xmm0", "c4e1fb2a00"},
    {"vpshufd $0xee, %xmm1, %xmm0", "c5f970c1ee"},
    {"vcmpltps %ymm2, %ymm1, %ymm0", "c5f4c2c201"},
    {"vblendvps %xmm3, %xmm2, %xmm1, %xmm0", "c4e3714ac230"},
    {"vpaddd %zmm2, %zmm1, %zmm0 {%k1} {z}", "62f175c9fec2"},
    {"vmovdqu64 %ymm0, (%rdi) {%k7}", "62f1fe2f7f07"},
    {"vpaddd (%rax){1to16}, %zmm1, %zmm0", "62f17558fe00"},
    {"mov    DWORD PTR [rsp-0x14000],eax", "89842400c0feff"},
    {"add    edx,0xfffffffffffffffd", "83c2fd"},
    {"mov    rdi,0x386fa527", "48bf27a56f3800000000"},
    {"mov     dword ptr [rsp+0ffffffffffffa000h],eax", "89842400a0ffff"},
    {"test    dword ptr [7f0000001100h],eax", "8505fa000000"},
    {"vpaddd\t\tzmm0 , zmm0, zmmword ptr [r11 + rbp*4 + 0x50]", "62d17d48fe84ab50000000"},
    {"jmpq Stub::copy+72 0x00007f0000001105", "e900010000"},
};

static void an_instruction_is_encoded_to_the_length_that_its_addresses_leave(void **state) {
    (void)state;
    for (size_t i = 0; i < NMR_COUNT(encodings); i++) {
        const uint32_t length = (uint32_t)strlen(encodings[i].hex) / 2;
        const nmr_nmethod *nmethod = with_gap(encodings[i].text, length);
        const char *hex = "";
        for (uint32_t j = 0; j < length; j++) {
            hex = format_text("%s%02x", hex, nmethod->code[j]);
        }
        assert_string_equal(hex, encodings[i].hex);
    }
}

static void text_that_cannot_be_the_code_is_a_hole(void **state) {
    (void)state;
    assert_contains(nmr_hole_at(with_gap("(bad)", 1), 0)->reason, "(bad)");
    assert_non_null(nmr_hole_at(with_gap("inc (%rax)", 2), 0));
    assert_non_null(nmr_hole_at(with_gap("movb $0x100, (%rax)", 3), 0));
    assert_non_null(nmr_hole_at(with_gap("jmp 0x7f0000002000", 2), 0));
    /* As when the one-byte push after it has been deleted. */
    const nmr_nmethod *nmethod = with_gap("movl %eax, -0x14000(%rsp)", 8);
    assert_contains(nmr_hole_at(nmethod, 7)->reason, "no encoding");
    assert_null(nmr_hole_at(nmethod, 8));
}

static void a_prefix_on_its_own_row_joins_the_next(void **state) {
    (void)state;
    const nmr_nmethod *nmethod = read_one(
        listing(4, "[Disassembly]\n" ROW(00) "lock\n" ROW(01) "incl (%rax)\n" ROW(03) "retq\n"));
    assert_memory_equal(nmethod->code, "\xf0\xff\x00\xc3", 4);
}

static void a_long_gap_makes_the_listing_incomplete(void **state) {
    (void)state;
    assert_contains(with_gap("retq", 40)->info.defect, "lacks the code");
    assert_contains(read_one(listing(3, "[Disassembly]\n" ROW(00) "cltd\n"))->info.defect,
                    "cut short");
}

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
        cmocka_unit_test(an_instruction_is_encoded_to_the_length_that_its_addresses_leave),
        cmocka_unit_test(text_that_cannot_be_the_code_is_a_hole),
        cmocka_unit_test(a_prefix_on_its_own_row_joins_the_next),
        cmocka_unit_test(a_long_gap_makes_the_listing_incomplete),
        cmocka_unit_test(a_debug_listing_reads_the_same_with_and_without_line_breaks),
        cmocka_unit_test(with_no_opto_assembly_a_small_long_is_not_guessed),
        cmocka_unit_test(the_segment_loop_has_its_known_code_and_values),
    };
    return cmocka_run_group_tests(tests, NULL, free_texts);
}
