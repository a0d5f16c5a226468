/* The text of instructions, in each dialect, and the text that must not be taken for code. */
#include <string.h>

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
    {"vpcmpltd %zmm1,%zmm0,%k7", "62f37d481ff901"},
    {"vpcmpeqd %zmm1,%zmm0,%k7", "62f37d481ff900"},
    {"vpcmpeqd %zmm1,%zmm0,%k7", "62f17d4876f9"},
    {"vmovdqu64 %ymm0, (%rdi) {%k7}", "62f1fe2f7f07"},
    {"vpaddd (%rax){1to16}, %zmm1, %zmm0", "62f17558fe00"},
    {"mov    DWORD PTR [rsp-0x14000],eax", "89842400c0feff"},
    {"add    edx,0xfffffffffffffffd", "83c2fd"},
    {"mov    rdi,0x386fa527", "48bf27a56f3800000000"},
    {"mov     dword ptr [rsp+0ffffffffffffa000h],eax", "89842400a0ffff"},
    {"test    dword ptr [7f0000001100h],eax", "8505fa000000"},
    {"vpaddd\t\tzmm0 , zmm0, zmmword ptr [r11 + rbp*4 + 0x50]", "62d17d48fe84ab50000000"},
    {"jmpq Stub::copy+72 0x00007f0000001105", "e900010000"},
    {"call   0x7f0000001105 <copy+72>", "e800010000"},
    {"jne\t-53", "75cb"},
    {"callq\t0x100", "e800010000"},
    {"nop    DWORD PTR [rax+rax*1+0x0]", "0f1f440000"},
    {"data32 xchg ax,ax", "66666690"},
    {"data16 data16 nopw 0x0(%rax,%rax,1)", "6666660f1f840000000000"},
    {"rep rex.W stos %al,%es:(%rdi)", "f348aa"},
    {"rep stos QWORD PTR es:[rdi],rax", "f348ab"},
    {"rep rex", "f348aa"},
    {"rex.W push 0x8(%rsp)", "48ff742408"},
    {"cs cs sub %r8d,%r9d", "2e2e4529c1"},
    {"2e 2e 45 2b c8    subl %r8d, %r9d", "2e2e452bc8"},
    {"66 66 66 66 66 66 2e 0f 1f 84  nopw %cs:(%rax,%rax)", "666666666666660f1f840000000000"},
    {"addb $1, (%rax)", "800001"},
    {"pushf", "9c"},
    {"fldl   (%rsp)", "dd0424"},
    {"fstp   QWORD PTR [rsp]", "dd1c24"},
    {"fsubrp %st,%st(1)", "dee9"},
    {"fsubp  st(1),st", "dee9"},
    {"vpaddd zmm0,zmm1,DWORD BCST [rax]", "62f17558fe00"},
    {"vaddps {rz-sae},%zmm2,%zmm1,%zmm0", "62f1747858c2"},
    {"vaddps zmm0,zmm1,zmm2{rz-sae}", "62f1747858c2"},
    {"vpaddd\t\tzmm0, zmm16, zmmword ptr [rax + xmm1]", "62f17d40fe0408"},
    {"vmulsd  0xffffffb8(%rip),%xmm0,%xmm0", "c5fb5905b8ffffff"},
    {"idivl   %r8d,%eax", "41f7f8"},
    {"imul    eax,ecx", "f7e9"},
    {"imul    eax,ecx", "0fafc1"},
    {"setne   r9l", "410f95c1"},
    {"call indirect r10", "41ffd2"},
    {"mov    0x17,%ecx", "8b0c2517000000"},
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

static void text_that_a_disassembler_is_known_to_misprint_is_a_hole(void **state) {
    (void)state;
    /* These stand for `0x17(,%r9,4)`, `[rbx+r12*8]` and `vpmovm2d ymm0, k7`. */
    assert_contains(nmr_hole_at(with_gap("lea     0x17,%rdi", 8), 0)->reason, "FCML");
    assert_contains(nmr_hole_at(with_gap("lea     rdi,[abs 17h]", 8), 0)->reason, "FCML");
    assert_contains(nmr_hole_at(with_gap("mov     rax,qword ptr [rbx]", 4), 0)->reason, "FCML");
    assert_contains(nmr_hole_at(with_gap("vpmovm2d\t\tymm7, k0", 6), 0)->reason, "Capstone");
    assert_contains(nmr_hole_at(with_gap("ff c8  incl %eax", 2), 0)->reason, "bytes");
}

static void a_call_to_a_bare_name_leaves_the_code_under_that_name(void **state) {
    (void)state;
    const char *const rows[] = {"callq  Stub::jshort_arraycopy",
                                "call Stub::jshort_arraycopy ; {runtime_call StubRoutines (2)}"};
    for (size_t i = 0; i < NMR_COUNT(rows); i++) {
        const nmr_nmethod *nmethod = with_gap(rows[i], 5);
        assert_int_equal(nmethod->holes.count, 0);
        assert_int_equal(nmethod->code[0], 0xe8);
        assert_string_equal(nmr_relocation_at(nmethod, 0)->name, "jshort_arraycopy");
    }
}

static void assert_holes(const nmr_nmethod *nmethod, const char *expected) {
    const char *ranges = "";
    for (size_t i = 0; i < nmethod->holes.count; i++) {
        const nmr_hole *hole = &nmethod->holes.items[i];
        ranges = format_text("%s[%x,%x)", ranges, hole->offset, hole->offset + hole->size);
    }
    assert_tiled(nmethod);
    assert_string_equal(ranges, expected);
}

/* The garbage has a branch into the middle of the sound `sub`, which only a later jump leads to. */
static void rows_after_undecoded_bytes_are_a_hole_until_sound_code_leads_there(void **state) {
    (void)state;
    /* clang-format off */
    assert_holes(read_one(listing(0x10, "[Disassembly]\n"
        ROW(00) "je 0x7f000000100d\n"
        ROW(02) ".byte 0x62\n"
        ROW(03) "xchg eax, ecx\n"
        ROW(04) "jle 0x7f0000001009\n"
        ROW(06) "inc eax\n"
        ROW(08) "sub rsp, 0x18\n"
        ROW(0c) "ret\n"
        ROW(0d) "jmp 0x7f0000001008\n"
        ROW(0f) "hlt\n")), "[2,8)");
    /* clang-format on */
}

static void a_patch_site_is_a_hole_even_when_its_stub_is_not_printed(void **state) {
    (void)state;
    /* clang-format off */
    const nmr_nmethod *nmethod = read_one(listing(0x40, "[Disassembly]\n"
        ROW(00) "jmp     7f0000001030h\n"
        ROW(05) "add     byte ptr [rax],al\n"
        ROW(07) "add     byte ptr [rsi+0fh],ah\n"
        ROW(0a) "Fatal error: Disassembling failed with error code: 15\n"));
    /* clang-format on */
    assert_holes(nmethod, "[5,40)");
    assert_contains(nmr_hole_at(nmethod, 5)->reason, "patch site");
}

/* `sub` has a form of seven bytes too, which would hide the three that are missing. */
static void a_row_is_not_stretched_over_what_is_left_out(void **state) {
    (void)state;
    const char *const lines[] = {"...",        "  :",     "    mov %rdx,%rax", "[snip]",
                                 "// ...",     "  ; ...", "(2 lines omitted)", "<...>",
                                 "--- cut ---"};
    for (size_t i = 0; i < NMR_COUNT(lines); i++) {
        const nmr_nmethod *nmethod = with_gap(format_text("sub $0x18,%%rsp\n%s", lines[i]), 7);
        assert_holes(nmethod, "[4,7)");
        assert_false(nmethod->info.complete);
    }
    assert_holes(with_gap("sub $0x18,%rsp\nadd 3 items", 7), "");
    assert_holes(with_gap("vmovsd 8(%rip),%xmm0\n...", 12), "[0,c)");
}

static void a_readers_marks_on_a_row_are_not_part_of_it(void **state) {
    (void)state;
    const char *const rows[] = {"mov %esi,%eax <--- here", "mov %esi,%eax /* here */",
                                "mov %esi,%eax \u2190 here", "**mov %esi,%eax**"};
    for (size_t i = 0; i < NMR_COUNT(rows); i++) {
        const nmr_nmethod *nmethod = with_gap(rows[i], 2);
        assert_holes(nmethod, "");
        assert_memory_equal(nmethod->code, with_gap("mov %esi,%eax", 2)->code, 2);
    }
}

static void a_last_row_is_kept_unless_it_may_be_cut(void **state) {
    (void)state;
    assert_holes(read_one(listing(9, "[Disassembly]\n" ROW(00) "retq")), "[1,9)");
    assert_holes(read_one(listing(9, "[Disassembly]\n" ROW(00) "mov 8(%rsi),%r10")), "[0,9)");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_instruction_is_encoded_to_the_length_that_its_addresses_leave),
        cmocka_unit_test(text_that_cannot_be_the_code_is_a_hole),
        cmocka_unit_test(a_prefix_on_its_own_row_joins_the_next),
        cmocka_unit_test(a_long_gap_makes_the_listing_incomplete),
        cmocka_unit_test(text_that_a_disassembler_is_known_to_misprint_is_a_hole),
        cmocka_unit_test(a_call_to_a_bare_name_leaves_the_code_under_that_name),
        cmocka_unit_test(rows_after_undecoded_bytes_are_a_hole_until_sound_code_leads_there),
        cmocka_unit_test(a_patch_site_is_a_hole_even_when_its_stub_is_not_printed),
        cmocka_unit_test(a_row_is_not_stretched_over_what_is_left_out),
        cmocka_unit_test(a_readers_marks_on_a_row_are_not_part_of_it),
        cmocka_unit_test(a_last_row_is_kept_unless_it_may_be_cut),
    };
    return cmocka_run_group_tests(tests, NULL, free_texts);
}
