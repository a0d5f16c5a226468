/* Shifts and rotates of lanes. A count beyond the width shifts everything out. */
#include "base/arena.h"
#include "emu/vector/lanes.h"

static uint64_t shift_left(uint64_t value, uint64_t count, uint32_t bits) {
    return count < bits ? value << count : 0;
}

static uint64_t shift_right(uint64_t value, uint64_t count, uint32_t bits) {
    return count < bits ? value >> count : 0;
}

static uint64_t shift_right_signed(uint64_t value, uint64_t count, uint32_t bits) {
    uint64_t sign = nmr_signed(value, bits) < 0 ? nmr_low_bits(bits) : 0;
    return shift_right(value ^ sign, count, bits) ^ sign;
}

static uint64_t rotate_left(uint64_t value, uint64_t count, uint32_t bits) {
    return shift_left(value, count % bits, bits) | shift_right(value, bits - count % bits, bits);
}

static uint64_t rotate_right(uint64_t value, uint64_t count, uint32_t bits) {
    return rotate_left(value, 0 - count, bits);
}

/* One count for all lanes: an immediate, or the low 64 bits of a vector. */
static void shift_all(const nmr_execution *execution) {
    uint32_t size = execution->form->element;
    bool is_immediate = nmr_operand_at(execution, 2)->kind == NMR_OPERAND_IMMEDIATE;
    uint64_t count = is_immediate ? nmr_immediate(execution) : nmr_source(execution, 2).u64[0];
    nmr_vector value = nmr_source(execution, 1);
    for (uint32_t i = nmr_lane_count(execution); i-- > 0;) {
        nmr_set_lane(&value, size, i,
                     execution->form->operation(nmr_lane(&value, size, i), count, 8 * size));
    }
    nmr_write_result(execution, &value);
}

static const nmr_form FORMS[] = {
    {NMR_SSE_AVX(PSLLW), .operands = {NMR_V_ANY, NMR_VM_ANY, NMR_VM128 | NMR_IMMEDIATE}, shift_all,
     .operation = shift_left, .element = 2, .traits = NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(PSLLD), .operands = {NMR_V_ANY, NMR_VM_ANY, NMR_VM128 | NMR_IMMEDIATE}, shift_all,
     .operation = shift_left, .element = 4, .traits = NMR_TRAIT_LANES},
    {NMR_SSE_AVX(PSLLQ), .operands = {NMR_V_ANY, NMR_VM_ANY, NMR_VM128 | NMR_IMMEDIATE}, shift_all,
     .operation = shift_left, .element = 8, .traits = NMR_TRAIT_LANES},
    {ZYDIS_MNEMONIC_VPSLLVW, NMR_BINARY, nmr_binary_lanes, .operation = shift_left, .element = 2,
     .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPSLLVD, NMR_BINARY, nmr_binary_lanes, .operation = shift_left, .element = 4,
     .traits = NMR_TRAIT_LANES},
    {ZYDIS_MNEMONIC_VPSLLVQ, NMR_BINARY, nmr_binary_lanes, .operation = shift_left, .element = 8,
     .traits = NMR_TRAIT_LANES},

    {NMR_SSE_AVX(PSRLW), .operands = {NMR_V_ANY, NMR_VM_ANY, NMR_VM128 | NMR_IMMEDIATE}, shift_all,
     .operation = shift_right, .element = 2, .traits = NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(PSRLD), .operands = {NMR_V_ANY, NMR_VM_ANY, NMR_VM128 | NMR_IMMEDIATE}, shift_all,
     .operation = shift_right, .element = 4, .traits = NMR_TRAIT_LANES},
    {NMR_SSE_AVX(PSRLQ), .operands = {NMR_V_ANY, NMR_VM_ANY, NMR_VM128 | NMR_IMMEDIATE}, shift_all,
     .operation = shift_right, .element = 8, .traits = NMR_TRAIT_LANES},
    {ZYDIS_MNEMONIC_VPSRLVW, NMR_BINARY, nmr_binary_lanes, .operation = shift_right, .element = 2,
     .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPSRLVD, NMR_BINARY, nmr_binary_lanes, .operation = shift_right, .element = 4,
     .traits = NMR_TRAIT_LANES},
    {ZYDIS_MNEMONIC_VPSRLVQ, NMR_BINARY, nmr_binary_lanes, .operation = shift_right, .element = 8,
     .traits = NMR_TRAIT_LANES},

    {NMR_SSE_AVX(PSRAW), .operands = {NMR_V_ANY, NMR_VM_ANY, NMR_VM128 | NMR_IMMEDIATE}, shift_all,
     .operation = shift_right_signed, .element = 2, .traits = NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(PSRAD), .operands = {NMR_V_ANY, NMR_VM_ANY, NMR_VM128 | NMR_IMMEDIATE}, shift_all,
     .operation = shift_right_signed, .element = 4, .traits = NMR_TRAIT_LANES},
    {ZYDIS_MNEMONIC_VPSRAQ, .operands = {NMR_V_ANY, NMR_VM_ANY, NMR_VM128 | NMR_IMMEDIATE},
     shift_all, .operation = shift_right_signed, .element = 8,
     .traits = NMR_TRAIT_LANES | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPSRAVW, NMR_BINARY, nmr_binary_lanes, .operation = shift_right_signed,
     .element = 2, .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPSRAVD, NMR_BINARY, nmr_binary_lanes, .operation = shift_right_signed,
     .element = 4, .traits = NMR_TRAIT_LANES},
    {ZYDIS_MNEMONIC_VPSRAVQ, NMR_BINARY, nmr_binary_lanes, .operation = shift_right_signed,
     .element = 8, .traits = NMR_TRAIT_LANES | NMR_TRAIT_NO_TWIN},

    {ZYDIS_MNEMONIC_VPROLD, NMR_UNARY_IMMEDIATE, nmr_unary_lanes, .operation = rotate_left,
     .element = 4, .traits = NMR_TRAIT_LANES | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPROLVD, NMR_BINARY, nmr_binary_lanes, .operation = rotate_left, .element = 4,
     .traits = NMR_TRAIT_LANES | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPROLQ, NMR_UNARY_IMMEDIATE, nmr_unary_lanes, .operation = rotate_left,
     .element = 8, .traits = NMR_TRAIT_LANES | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPROLVQ, NMR_BINARY, nmr_binary_lanes, .operation = rotate_left, .element = 8,
     .traits = NMR_TRAIT_LANES | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPRORD, NMR_UNARY_IMMEDIATE, nmr_unary_lanes, .operation = rotate_right,
     .element = 4, .traits = NMR_TRAIT_LANES | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPRORVD, NMR_BINARY, nmr_binary_lanes, .operation = rotate_right, .element = 4,
     .traits = NMR_TRAIT_LANES | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPRORQ, NMR_UNARY_IMMEDIATE, nmr_unary_lanes, .operation = rotate_right,
     .element = 8, .traits = NMR_TRAIT_LANES | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPRORVQ, NMR_BINARY, nmr_binary_lanes, .operation = rotate_right, .element = 8,
     .traits = NMR_TRAIT_LANES | NMR_TRAIT_NO_TWIN},

};

const nmr_form_family nmr_vector_shift_forms = {"vector integer shift", FORMS, NMR_COUNT(FORMS)};
