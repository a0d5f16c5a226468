/* Comparing and testing integer lanes: into lanes, into a mask register, or into the flags. */
#include "base/arena.h"
#include "emu/vector/lanes.h"

/* How two lanes are related. A form's parameter is the set of relations that count as true. */
enum {
    LESS = 1 << 0,
    EQUAL = 1 << 1,
    GREATER = 1 << 2,
    OVERLAPPING = 1 << 3,
    DISJOINT = 1 << 4,
    BY_IMMEDIATE = 0,
};

static const uint8_t PREDICATES[] = {
    EQUAL, LESS, LESS | EQUAL, 0, LESS | GREATER, EQUAL | GREATER, GREATER, LESS | EQUAL | GREATER,
};

static uint64_t unsigned_order(uint64_t left, uint64_t right, uint32_t bits) {
    (void)bits;
    if (left == right) {
        return EQUAL;
    }
    return left < right ? LESS : GREATER;
}

static uint64_t signed_order(uint64_t left, uint64_t right, uint32_t bits) {
    uint64_t sign = UINT64_C(1) << (bits - 1);
    return unsigned_order(left ^ sign, right ^ sign, bits);
}

static uint64_t overlap(uint64_t left, uint64_t right, uint32_t bits) {
    (void)bits;
    return (left & right) != 0 ? OVERLAPPING : DISJOINT;
}

static void compare(const nmr_execution *execution) {
    const nmr_form *form = execution->form;
    uint32_t size = form->element;
    uint8_t wanted = form->parameter == BY_IMMEDIATE
                         ? PREDICATES[nmr_immediate(execution) % NMR_COUNT(PREDICATES)]
                         : form->parameter;
    nmr_vector value = nmr_source(execution, 1);
    nmr_vector right = nmr_source(execution, 2);
    uint64_t lanes = 0;
    for (uint32_t i = nmr_lane_count(execution); i-- > 0;) {
        uint64_t relation =
            form->operation(nmr_lane(&value, size, i), nmr_lane(&right, size, i), 8 * size);
        bool holds = (relation & wanted) != 0;
        lanes = lanes << 1 | holds;
        nmr_set_lane(&value, size, i, holds ? UINT64_MAX : 0);
    }
    if (nmr_operand_at(execution, 0)->kind == NMR_OPERAND_MASK) {
        nmr_write_mask_result(execution, lanes);
    } else {
        nmr_write_result(execution, &value);
    }
}

/* A form with an element looks only at the signs of its lanes. */
static void test_bits(const nmr_execution *execution) {
    uint64_t common = 0;
    uint64_t only_right = 0;
    if (execution->form->element != 0) {
        common = nmr_sign_bits(execution, 0) & nmr_sign_bits(execution, 1);
        only_right = ~nmr_sign_bits(execution, 0) & nmr_sign_bits(execution, 1);
    } else {
        nmr_vector left = nmr_source(execution, 0);
        nmr_vector right = nmr_source(execution, 1);
        for (size_t i = 0; i < NMR_COUNT(left.u64); i++) {
            common |= left.u64[i] & right.u64[i];
            only_right |= ~left.u64[i] & right.u64[i];
        }
    }
    nmr_set_status(execution->cpu,
                   (common == 0 ? NMR_FLAG_ZERO : 0U) | (only_right == 0 ? NMR_FLAG_CARRY : 0U));
}

#define INTO_EITHER .operands = {NMR_V_ANY | NMR_OPMASK, NMR_V_ANY, NMR_VM_ANY}
#define INTO_MASK .operands = {NMR_OPMASK, NMR_V_ANY, NMR_VM_ANY}
#define INTO_MASK_IMMEDIATE .operands = {NMR_OPMASK, NMR_V_ANY, NMR_VM_ANY, NMR_IMMEDIATE}

static const nmr_form FORMS[] = {
    {NMR_SSE_AVX(PCMPEQB), INTO_EITHER, compare, .operation = signed_order, .element = 1,
     .parameter = EQUAL, .traits = NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(PCMPGTB), INTO_EITHER, compare, .operation = signed_order, .element = 1,
     .parameter = GREATER, .traits = NMR_TRAIT_MASKABLE},
    {ZYDIS_MNEMONIC_VPCMPB, INTO_MASK_IMMEDIATE, compare, .operation = signed_order, .element = 1,
     .parameter = BY_IMMEDIATE, .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPCMPUB, INTO_MASK_IMMEDIATE, compare, .operation = unsigned_order,
     .element = 1, .parameter = BY_IMMEDIATE, .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPTESTMB, INTO_MASK, compare, .operation = overlap, .element = 1,
     .parameter = OVERLAPPING, .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPTESTNMB, INTO_MASK, compare, .operation = overlap, .element = 1,
     .parameter = DISJOINT, .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_NO_TWIN},

    {NMR_SSE_AVX(PCMPEQW), INTO_EITHER, compare, .operation = signed_order, .element = 2,
     .parameter = EQUAL, .traits = NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(PCMPGTW), INTO_EITHER, compare, .operation = signed_order, .element = 2,
     .parameter = GREATER, .traits = NMR_TRAIT_MASKABLE},
    {ZYDIS_MNEMONIC_VPCMPW, INTO_MASK_IMMEDIATE, compare, .operation = signed_order, .element = 2,
     .parameter = BY_IMMEDIATE, .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPCMPUW, INTO_MASK_IMMEDIATE, compare, .operation = unsigned_order,
     .element = 2, .parameter = BY_IMMEDIATE, .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPTESTMW, INTO_MASK, compare, .operation = overlap, .element = 2,
     .parameter = OVERLAPPING, .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPTESTNMW, INTO_MASK, compare, .operation = overlap, .element = 2,
     .parameter = DISJOINT, .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_NO_TWIN},

    {NMR_SSE_AVX(PCMPEQD), INTO_EITHER, compare, .operation = signed_order, .element = 4,
     .parameter = EQUAL, .traits = NMR_TRAIT_LANES},
    {NMR_SSE_AVX(PCMPGTD), INTO_EITHER, compare, .operation = signed_order, .element = 4,
     .parameter = GREATER, .traits = NMR_TRAIT_LANES},
    {ZYDIS_MNEMONIC_VPCMPD, INTO_MASK_IMMEDIATE, compare, .operation = signed_order, .element = 4,
     .parameter = BY_IMMEDIATE, .traits = NMR_TRAIT_LANES | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPCMPUD, INTO_MASK_IMMEDIATE, compare, .operation = unsigned_order,
     .element = 4, .parameter = BY_IMMEDIATE, .traits = NMR_TRAIT_LANES | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPTESTMD, INTO_MASK, compare, .operation = overlap, .element = 4,
     .parameter = OVERLAPPING, .traits = NMR_TRAIT_LANES | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPTESTNMD, INTO_MASK, compare, .operation = overlap, .element = 4,
     .parameter = DISJOINT, .traits = NMR_TRAIT_LANES | NMR_TRAIT_NO_TWIN},

    {NMR_SSE_AVX(PCMPEQQ), INTO_EITHER, compare, .operation = signed_order, .element = 8,
     .parameter = EQUAL, .traits = NMR_TRAIT_LANES},
    {NMR_SSE_AVX(PCMPGTQ), INTO_EITHER, compare, .operation = signed_order, .element = 8,
     .parameter = GREATER, .traits = NMR_TRAIT_LANES},
    {ZYDIS_MNEMONIC_VPCMPQ, INTO_MASK_IMMEDIATE, compare, .operation = signed_order, .element = 8,
     .parameter = BY_IMMEDIATE, .traits = NMR_TRAIT_LANES | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPCMPUQ, INTO_MASK_IMMEDIATE, compare, .operation = unsigned_order,
     .element = 8, .parameter = BY_IMMEDIATE, .traits = NMR_TRAIT_LANES | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPTESTMQ, INTO_MASK, compare, .operation = overlap, .element = 8,
     .parameter = OVERLAPPING, .traits = NMR_TRAIT_LANES | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPTESTNMQ, INTO_MASK, compare, .operation = overlap, .element = 8,
     .parameter = DISJOINT, .traits = NMR_TRAIT_LANES | NMR_TRAIT_NO_TWIN},

    {NMR_SSE_AVX(PTEST), NMR_UNARY, test_bits},
    {ZYDIS_MNEMONIC_VTESTPS, NMR_UNARY, test_bits, .element = 4},
    {ZYDIS_MNEMONIC_VTESTPD, NMR_UNARY, test_bits, .element = 8},
};

const nmr_form_family nmr_vector_compare_forms = {"vector integer compare", FORMS,
                                                  NMR_COUNT(FORMS)};
