/* Decoding, the names of forms, and disassembly. The encodings are from the Intel manual. */
#include "tests/unit.h"

#include <string.h>

#include "base/arena.h"
#include "emu/disassemble.h"
#include "emu/forms/form.h"

#define BYTES(text) (const uint8_t *)(text), sizeof(text) - 1

enum {
    AT = 0x1000,
};

static nmr_instruction decode(const uint8_t *bytes, size_t size) {
    nmr_instruction instruction;
    assert_true(nmr_decode(bytes, size, AT, &instruction));
    assert_int_equal(instruction.length, size);
    return instruction;
}

static void a_register_is_named_by_its_size(void **state) {
    (void)state;
    assert_string_equal(nmr_gpr_name(NMR_RAX, 8), "rax");
    assert_string_equal(nmr_gpr_name(NMR_R10, 4), "r10d");
    assert_string_equal(nmr_gpr_name(NMR_RSI, 1), "sil");
}

static void a_memory_operand_gives_its_address_and_reads_its_registers(void **state) {
    (void)state;
    nmr_instruction add =
        decode(BYTES("\xf0\x43\x01\x44\x9a\xf0")); /* lock add [r10+r11*4-16], eax */
    const nmr_operand *memory = nmr_memory_operand(&add);
    nmr_cpu cpu = {.gpr = {[NMR_R10] = 1000, [NMR_R11] = 3}};
    assert_int_equal(nmr_operand_address(memory, &cpu), 996);
    assert_true(memory->read && memory->written && add.locked && add.writes_flags);
    assert_int_equal(memory->size, 4);
    assert_int_equal(add.gprs_read, 1 << NMR_RAX | 1 << NMR_R10 | 1 << NMR_R11);
    assert_int_equal(add.gprs_written, 0);
}

static void what_is_relative_to_rip_becomes_absolute(void **state) {
    (void)state;
    nmr_instruction load = decode(BYTES("\x48\x8b\x05\xf0\xff\xff\xff"));
    assert_int_equal(load.operands[1].base, NMR_NO_REGISTER);
    assert_int_equal(load.operands[1].value, AT + 7 - 16);
    nmr_instruction branch = decode(BYTES("\x75\xfc"));
    assert_true(branch.direct && branch.reads_flags && branch.flow == NMR_FLOW_BRANCH);
    assert_int_equal(branch.target, AT - 2);
    assert_false(decode(BYTES("\x41\xff\xd2")).direct); /* call r10 */
}

static void the_operands_are_those_that_intel_syntax_shows(void **state) {
    (void)state;
    assert_int_equal(decode(BYTES("\xd3\xe0")).operands[1].reg, NMR_RCX); /* shl eax, cl */
    assert_int_equal(decode(BYTES("\xd1\xe0")).operands[1].value, 1);     /* shl eax, 1 */
    assert_int_equal(decode(BYTES("\xa8\x01")).operands[0].reg, NMR_RAX); /* test al, 1 */
    assert_true(decode(BYTES("\x88\xe1")).operands[1].high_byte);         /* mov cl, ah */
    assert_int_equal(decode(BYTES("\x55")).operand_count, 1);             /* push rbp */
    nmr_instruction masked =
        decode(BYTES("\x62\xe1\x7f\x49\x6f\x00")); /* vmovdqu8 zmm16{k1}, [rax] */
    assert_int_equal(masked.operand_count, 2);
    assert_int_equal(masked.operands[0].reg, 16);
    assert_int_equal(masked.write_mask, 1);
    nmr_instruction clear = decode(BYTES("\xf3\x48\xab")); /* rep stosq */
    assert_true(clear.repeated && clear.operands[0].written && !clear.operands[0].read);
    assert_int_equal(clear.gprs_written, 1 << NMR_RCX | 1 << NMR_RDI);
}

static void an_immediate_is_extended_as_its_instruction_extends_it(void **state) {
    (void)state;
    assert_int_equal(decode(BYTES("\x48\x83\xc0\xff")).operands[1].value, -1);
    assert_int_equal(decode(BYTES("\xb8\xff\xff\xff\xff")).operands[1].value, UINT32_MAX);
}

static void hints_touch_neither_memory_nor_vectors(void **state) {
    (void)state;
    nmr_instruction nop = decode(BYTES("\x0f\x1f\x44\x00\x00"));
    assert_int_equal(nop.operands[0].kind, NMR_OPERAND_ADDRESS);
    assert_int_equal(nop.gprs_read, 0);
    assert_int_equal(decode(BYTES("\x0f\x18\x00")).operands[0].kind, NMR_OPERAND_ADDRESS);
    assert_int_equal(decode(BYTES("\x0f\x0d\x08")).operands[0].kind, NMR_OPERAND_ADDRESS);
    assert_int_equal(decode(BYTES("\x48\x8d\x03")).operands[1].kind, NMR_OPERAND_ADDRESS);
    nmr_instruction vzeroupper = decode(BYTES("\xc5\xf8\x77"));
    assert_int_equal(vzeroupper.vectors_read | vzeroupper.vectors_written, 0);
}

static void a_conditional_move_reads_its_destination_and_a_narrow_move_does_not(void **state) {
    (void)state;
    assert_int_equal(decode(BYTES("\x0f\x44\xc1")).gprs_read, 1 << NMR_RAX | 1 << NMR_RCX);
    assert_int_equal(decode(BYTES("\x88\xc8")).gprs_read, 1 << NMR_RCX);
}

static void bytes_that_are_no_instruction_are_refused(void **state) {
    (void)state;
    nmr_instruction instruction;
    assert_false(nmr_decode(BYTES("\x48\x8b"), AT, &instruction));
    assert_false(nmr_decode(BYTES("\x06"), AT, &instruction));
    assert_false(nmr_decode(BYTES("\xc4\xc1\xfa\xbc\xdf"), AT, &instruction));
}

static void what_depends_on_the_host_has_a_name_and_no_form(void **state) {
    (void)state;
    static const struct {
        const uint8_t *bytes;
        size_t size;
        const char *name;
    } CASES[] = {
        {BYTES("\x0f\x05"), "syscall"},
        {BYTES("\xcd\x80"), "int imm"},
        {BYTES("\x0f\x31"), "rdtsc"},
        {BYTES("\x0f\xa2"), "cpuid"},
        {BYTES("\x0f\xc7\xf0"), "rdrand r32"},
        {BYTES("\x8c\xd8"), "mov r32, reg"},
        {BYTES("\x64\x48\x8b\x00"), "mov r64, m64 with an fs or gs segment"},
        {BYTES("\x67\x8b\x00"), "mov r32, m32 with 32-bit addressing"},
        {BYTES("\xcb"), "ret with a far target"},
        {BYTES("\x66\x6a\x01"), "push imm with an operand-size prefix"},
        {BYTES("\x48\x66\x89\xc8"), "mov r16, r16 with a reserved encoding"},
    };
    for (size_t i = 0; i < NMR_COUNT(CASES); i++) {
        nmr_instruction instruction = decode(CASES[i].bytes, CASES[i].size);
        char name[NMR_STOP_REASON_SIZE];
        nmr_form_name(&instruction, name);
        assert_string_equal(name, CASES[i].name);
        assert_null(nmr_form_of(&instruction));
    }
}

static void disassembly_comes_in_both_syntaxes_and_knows_evex(void **state) {
    (void)state;
    char text[NMR_DISASSEMBLY_SIZE];
    nmr_disassembler *att = nmr_disassembler_new(false);
    nmr_disassembler *intel = nmr_disassembler_new(true);
    assert_int_equal(nmr_disassemble(att, BYTES("\x8b\x46\x0c\x90"), AT, text), 3);
    assert_string_equal(text, "movl 0xc(%rsi), %eax");
    assert_int_equal(nmr_disassemble(intel, BYTES("\x8b\x46\x0c"), AT, text), 3);
    assert_string_equal(text, "mov eax, dword ptr [rsi + 0xc]");
    assert_int_equal(nmr_disassemble(intel, BYTES("\x62\xa1\x7d\x40\xef\xc1"), AT, text), 6);
    assert_string_equal(text, "vpxord zmm16, zmm16, zmm17");
    assert_int_equal(nmr_disassemble(att, BYTES("\x8b\x46"), AT, text), 0);
    nmr_disassembler_free(att);
    nmr_disassembler_free(intel);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_register_is_named_by_its_size),
        cmocka_unit_test(a_memory_operand_gives_its_address_and_reads_its_registers),
        cmocka_unit_test(what_is_relative_to_rip_becomes_absolute),
        cmocka_unit_test(the_operands_are_those_that_intel_syntax_shows),
        cmocka_unit_test(an_immediate_is_extended_as_its_instruction_extends_it),
        cmocka_unit_test(hints_touch_neither_memory_nor_vectors),
        cmocka_unit_test(a_conditional_move_reads_its_destination_and_a_narrow_move_does_not),
        cmocka_unit_test(bytes_that_are_no_instruction_are_refused),
        cmocka_unit_test(what_depends_on_the_host_has_a_name_and_no_form),
        cmocka_unit_test(disassembly_comes_in_both_syntaxes_and_knows_evex),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
