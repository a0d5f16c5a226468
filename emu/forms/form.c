/* Finding an instruction's form in the tables, and naming it. */
#include "emu/forms/form.h"

#include <stdio.h>
#include <string.h>

#include "base/arena.h"

static const nmr_form_family *const FAMILIES[] = {
    &nmr_integer_forms,
    &nmr_control_forms,
    &nmr_bit_forms,
    &nmr_string_forms,
    /* The vector unit, in emu/vector/. */
    &nmr_float_arithmetic_forms,
    &nmr_float_compare_forms,
    &nmr_float_conversion_forms,
    &nmr_float_fused_forms,
    &nmr_vector_move_forms,
    &nmr_vector_compare_forms,
    &nmr_vector_logic_forms,
    &nmr_vector_shift_forms,
    &nmr_vector_width_forms,
    &nmr_vector_arithmetic_forms,
    &nmr_vector_gather_forms,
    &nmr_vector_shuffle_forms,
    &nmr_vector_insert_forms,
    &nmr_vector_permute_forms,
    &nmr_vector_compress_forms,
    &nmr_vector_mask_forms,
    &nmr_vector_text_forms,
    &nmr_vector_polynomial_forms,
    &nmr_vector_aes_forms,
    &nmr_vector_sha_forms,
};

static const struct {
    nmr_operand_kind kind;
    uint8_t size; /* 0 for any */
    uint32_t bit;
    const char *name;
} CLASSES[] = {
    {NMR_OPERAND_GPR, 1, NMR_R8BIT, "r8"},
    {NMR_OPERAND_GPR, 2, NMR_R16BIT, "r16"},
    {NMR_OPERAND_GPR, 4, NMR_R32BIT, "r32"},
    {NMR_OPERAND_GPR, 8, NMR_R64BIT, "r64"},
    {NMR_OPERAND_MEMORY, 1, NMR_M8, "m8"},
    {NMR_OPERAND_MEMORY, 2, NMR_M16, "m16"},
    {NMR_OPERAND_MEMORY, 4, NMR_M32, "m32"},
    {NMR_OPERAND_MEMORY, 8, NMR_M64, "m64"},
    {NMR_OPERAND_MEMORY, 16, NMR_M128, "m128"},
    {NMR_OPERAND_MEMORY, 32, NMR_M256, "m256"},
    {NMR_OPERAND_MEMORY, 64, NMR_M512, "m512"},
    {NMR_OPERAND_MEMORY, 0, NMR_UNCLASSIFIED, "m"},
    {NMR_OPERAND_VECTOR, 16, NMR_XMM, "xmm"},
    {NMR_OPERAND_VECTOR, 32, NMR_YMM, "ymm"},
    {NMR_OPERAND_VECTOR, 64, NMR_ZMM, "zmm"},
    {NMR_OPERAND_MASK, 0, NMR_OPMASK, "k"},
    {NMR_OPERAND_IMMEDIATE, 0, NMR_IMMEDIATE, "imm"},
    {NMR_OPERAND_ADDRESS, 0, NMR_ADDRESS, "m"},
    {NMR_OPERAND_OTHER, 0, NMR_UNCLASSIFIED, "reg"}, /* last: it takes what is left */
};

static size_t class_index(const nmr_operand *operand) {
    size_t i = 0;
    while (i + 1 < NMR_COUNT(CLASSES) &&
           (CLASSES[i].kind != operand->kind ||
            (CLASSES[i].size != 0 && CLASSES[i].size != operand->size))) {
        i++;
    }
    return i;
}

uint32_t nmr_operand_class(const nmr_operand *operand) {
    return operand->index_size != 0 ? NMR_VSIB : CLASSES[class_index(operand)].bit;
}

const nmr_form_family *nmr_form_family_at(size_t index) {
    return index < NMR_COUNT(FAMILIES) ? FAMILIES[index] : NULL;
}

static bool has_features(const nmr_form *form, const nmr_instruction *instruction) {
    uint32_t needed = (instruction->write_mask != 0 ? NMR_TRAIT_MASKABLE : 0) |
                      (instruction->broadcast ? NMR_TRAIT_BROADCASTS : 0) |
                      (instruction->rounding != NMR_ROUNDING_DEFAULT ? NMR_TRAIT_ROUNDS : 0);
    return (form->traits & needed) == needed &&
           ((form->traits & NMR_TRAIT_STRING) != 0) == instruction->string;
}

static bool has_operands(const nmr_form *form, const nmr_instruction *instruction) {
    size_t skipped = nmr_omits_first_source(form, instruction);
    for (size_t i = 0; i < instruction->operand_count; i++) {
        const nmr_operand *operand = &instruction->operands[i];
        bool is_broadcast = instruction->broadcast && operand->kind == NMR_OPERAND_MEMORY;
        uint32_t class = is_broadcast ? NMR_M128 | NMR_M256 | NMR_M512 : nmr_operand_class(operand);
        if ((form->operands[i == 0 ? 0 : i + skipped] & class) == 0) {
            return false;
        }
    }
    size_t count = instruction->operand_count + skipped;
    return count == NMR_MAX_OPERANDS || form->operands[count] == 0;
}

/* An instruction is looked up once, when it is decoded, and most rows cost two comparisons. */
const nmr_form *nmr_form_of(const nmr_instruction *instruction) {
    ZydisMnemonic mnemonic = instruction->mnemonic;
    if (instruction->peculiarity != NULL) {
        return NULL;
    }
    for (size_t i = 0; i < NMR_COUNT(FAMILIES); i++) {
        const nmr_form *end = FAMILIES[i]->forms + FAMILIES[i]->count;
        for (const nmr_form *form = FAMILIES[i]->forms; form < end; form++) {
            if ((form->mnemonic == mnemonic || form->legacy == mnemonic) &&
                has_features(form, instruction) && has_operands(form, instruction)) {
                return form;
            }
        }
    }
    return NULL;
}

static void append(char name[NMR_STOP_REASON_SIZE], const char *first, const char *second) {
    size_t length = strlen(name);
    snprintf(name + length, NMR_STOP_REASON_SIZE - length, "%s%s", first, second);
}

void nmr_form_name(const nmr_instruction *instruction, char name[NMR_STOP_REASON_SIZE]) {
    name[0] = '\0';
    append(name, instruction->repeated ? "rep " : "",
           ZydisMnemonicGetString(instruction->mnemonic));
    for (size_t i = 0; i < instruction->operand_count; i++) {
        const nmr_operand *operand = &instruction->operands[i];
        append(name, i == 0 ? " " : ", ", CLASSES[class_index(operand)].name);
        if (i == 0 && instruction->write_mask != 0) {
            append(name, " {k}", instruction->zeroing ? "{z}" : "");
        }
        if (operand->kind == NMR_OPERAND_MEMORY && instruction->broadcast) {
            append(name, " ", "{broadcast}");
        }
    }
    if (instruction->rounding != NMR_ROUNDING_DEFAULT) {
        append(name, " with ", "embedded rounding");
    }
    if (instruction->peculiarity != NULL) {
        append(name, " with ", instruction->peculiarity);
    }
}
