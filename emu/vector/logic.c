/* Bitwise logic on lanes, and counts of their bits. */
#include "base/arena.h"
#include "emu/vector/lanes.h"

static uint64_t count_ones(uint64_t value, uint64_t unused, uint32_t bits) {
    (void)unused;
    (void)bits;
    return (uint64_t)__builtin_popcountll(value);
}

static uint64_t count_leading_zeros(uint64_t value, uint64_t unused, uint32_t bits) {
    (void)unused;
    return value == 0 ? bits : (uint64_t)__builtin_clzll(value) - (64 - bits);
}

/* The immediate is a truth table, indexed by the bits of the destination and the two sources. */
static void ternary(const nmr_execution *execution) {
    nmr_vector inputs[] = {nmr_source(execution, 2), nmr_source(execution, 1),
                           nmr_source(execution, 0)};
    uint32_t table = nmr_immediate(execution);
    nmr_vector result = {{0}};
    for (uint32_t entry = 0; entry < 8; entry++) {
        for (size_t i = 0; (table >> entry & 1) != 0 && i < NMR_COUNT(result.u64); i++) {
            uint64_t fitting = UINT64_MAX;
            for (size_t input = 0; input < NMR_COUNT(inputs); input++) {
                fitting &= (entry >> input & 1) != 0 ? inputs[input].u64[i] : ~inputs[input].u64[i];
            }
            result.u64[i] |= fitting;
        }
    }
    nmr_write_result(execution, &result);
}

/* Each lane gets a bit for every lower lane that equals it. */
static void find_conflicts(const nmr_execution *execution) {
    uint32_t size = execution->form->element;
    nmr_vector source = nmr_source(execution, 1);
    nmr_vector result = {{0}};
    for (uint32_t i = nmr_lane_count(execution); i-- > 0;) {
        uint64_t equals = 0;
        for (uint32_t lower = 0; lower < i; lower++) {
            equals |= (uint64_t)(nmr_lane(&source, size, lower) == nmr_lane(&source, size, i))
                      << lower;
        }
        nmr_set_lane(&result, size, i, equals);
    }
    nmr_write_result(execution, &result);
}

static const nmr_form FORMS[] = {
    {NMR_SSE_AVX(PAND), NMR_BINARY, nmr_binary_lanes, .operation = nmr_lane_and, .element = 8},
    {ZYDIS_MNEMONIC_VPANDD, NMR_BINARY, nmr_binary_lanes, .operation = nmr_lane_and, .element = 4,
     .traits = NMR_TRAIT_LANES},
    {ZYDIS_MNEMONIC_VPANDQ, NMR_BINARY, nmr_binary_lanes, .operation = nmr_lane_and, .element = 8,
     .traits = NMR_TRAIT_LANES},
    {NMR_SSE_AVX(ANDPS), NMR_BINARY, nmr_binary_lanes, .operation = nmr_lane_and, .element = 4,
     .traits = NMR_TRAIT_LANES},
    {NMR_SSE_AVX(ANDPD), NMR_BINARY, nmr_binary_lanes, .operation = nmr_lane_and, .element = 8,
     .traits = NMR_TRAIT_LANES},

    {NMR_SSE_AVX(PANDN), NMR_BINARY, nmr_binary_lanes, .operation = nmr_lane_and_not, .element = 8},
    {ZYDIS_MNEMONIC_VPANDND, NMR_BINARY, nmr_binary_lanes, .operation = nmr_lane_and_not,
     .element = 4, .traits = NMR_TRAIT_LANES},
    {ZYDIS_MNEMONIC_VPANDNQ, NMR_BINARY, nmr_binary_lanes, .operation = nmr_lane_and_not,
     .element = 8, .traits = NMR_TRAIT_LANES},
    {NMR_SSE_AVX(ANDNPS), NMR_BINARY, nmr_binary_lanes, .operation = nmr_lane_and_not, .element = 4,
     .traits = NMR_TRAIT_LANES},
    {NMR_SSE_AVX(ANDNPD), NMR_BINARY, nmr_binary_lanes, .operation = nmr_lane_and_not, .element = 8,
     .traits = NMR_TRAIT_LANES},

    {NMR_SSE_AVX(POR), NMR_BINARY, nmr_binary_lanes, .operation = nmr_lane_or, .element = 8},
    {ZYDIS_MNEMONIC_VPORD, NMR_BINARY, nmr_binary_lanes, .operation = nmr_lane_or, .element = 4,
     .traits = NMR_TRAIT_LANES},
    {ZYDIS_MNEMONIC_VPORQ, NMR_BINARY, nmr_binary_lanes, .operation = nmr_lane_or, .element = 8,
     .traits = NMR_TRAIT_LANES},
    {NMR_SSE_AVX(ORPS), NMR_BINARY, nmr_binary_lanes, .operation = nmr_lane_or, .element = 4,
     .traits = NMR_TRAIT_LANES},
    {NMR_SSE_AVX(ORPD), NMR_BINARY, nmr_binary_lanes, .operation = nmr_lane_or, .element = 8,
     .traits = NMR_TRAIT_LANES},

    {NMR_SSE_AVX(PXOR), NMR_BINARY, nmr_binary_lanes, .operation = nmr_lane_xor, .element = 8},
    {ZYDIS_MNEMONIC_VPXORD, NMR_BINARY, nmr_binary_lanes, .operation = nmr_lane_xor, .element = 4,
     .traits = NMR_TRAIT_LANES},
    {ZYDIS_MNEMONIC_VPXORQ, NMR_BINARY, nmr_binary_lanes, .operation = nmr_lane_xor, .element = 8,
     .traits = NMR_TRAIT_LANES},
    {NMR_SSE_AVX(XORPS), NMR_BINARY, nmr_binary_lanes, .operation = nmr_lane_xor, .element = 4,
     .traits = NMR_TRAIT_LANES},
    {NMR_SSE_AVX(XORPD), NMR_BINARY, nmr_binary_lanes, .operation = nmr_lane_xor, .element = 8,
     .traits = NMR_TRAIT_LANES},

    {ZYDIS_MNEMONIC_VPTERNLOGD, NMR_BINARY_IMMEDIATE, ternary, .element = 4,
     .traits = NMR_TRAIT_LANES | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPLZCNTD, NMR_UNARY, nmr_unary_lanes, .operation = count_leading_zeros,
     .element = 4, .traits = NMR_TRAIT_LANES | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPCONFLICTD, NMR_UNARY, find_conflicts, .element = 4,
     .traits = NMR_TRAIT_LANES | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPTERNLOGQ, NMR_BINARY_IMMEDIATE, ternary, .element = 8,
     .traits = NMR_TRAIT_LANES | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPLZCNTQ, NMR_UNARY, nmr_unary_lanes, .operation = count_leading_zeros,
     .element = 8, .traits = NMR_TRAIT_LANES | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPCONFLICTQ, NMR_UNARY, find_conflicts, .element = 8,
     .traits = NMR_TRAIT_LANES | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPOPCNTB, NMR_UNARY, nmr_unary_lanes, .operation = count_ones, .element = 1,
     .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPOPCNTW, NMR_UNARY, nmr_unary_lanes, .operation = count_ones, .element = 2,
     .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPOPCNTD, NMR_UNARY, nmr_unary_lanes, .operation = count_ones, .element = 4,
     .traits = NMR_TRAIT_LANES | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPOPCNTQ, NMR_UNARY, nmr_unary_lanes, .operation = count_ones, .element = 8,
     .traits = NMR_TRAIT_LANES | NMR_TRAIT_NO_TWIN},
};

const nmr_form_family nmr_vector_logic_forms = {"vector integer logic", FORMS, NMR_COUNT(FORMS)};
