/* Integer arithmetic on lanes. */
#include "base/arena.h"
#include "emu/vector/lanes.h"

enum {
    IFMA_BITS = 52,
};

static uint64_t add(uint64_t left, uint64_t right, uint32_t bits) {
    (void)bits;
    return left + right;
}

static uint64_t subtract(uint64_t left, uint64_t right, uint32_t bits) {
    (void)bits;
    return left - right;
}

static uint64_t add_signed(uint64_t left, uint64_t right, uint32_t bits) {
    return nmr_saturate_signed(nmr_signed(left, bits) + nmr_signed(right, bits), bits);
}

static uint64_t subtract_signed(uint64_t left, uint64_t right, uint32_t bits) {
    return nmr_saturate_signed(nmr_signed(left, bits) - nmr_signed(right, bits), bits);
}

static uint64_t add_unsigned(uint64_t left, uint64_t right, uint32_t bits) {
    return left + right > nmr_low_bits(bits) ? UINT64_MAX : left + right;
}

static uint64_t subtract_unsigned(uint64_t left, uint64_t right, uint32_t bits) {
    (void)bits;
    return left > right ? left - right : 0;
}

static uint64_t average(uint64_t left, uint64_t right, uint32_t bits) {
    (void)bits;
    return (left + right + 1) >> 1;
}

static uint64_t minimum_signed(uint64_t left, uint64_t right, uint32_t bits) {
    return nmr_signed(left, bits) < nmr_signed(right, bits) ? left : right;
}

static uint64_t maximum_signed(uint64_t left, uint64_t right, uint32_t bits) {
    return nmr_signed(left, bits) > nmr_signed(right, bits) ? left : right;
}

static uint64_t minimum_unsigned(uint64_t left, uint64_t right, uint32_t bits) {
    (void)bits;
    return left < right ? left : right;
}

static uint64_t maximum_unsigned(uint64_t left, uint64_t right, uint32_t bits) {
    (void)bits;
    return left > right ? left : right;
}

static uint64_t apply_sign(uint64_t left, uint64_t right, uint32_t bits) {
    if (right == 0) {
        return 0;
    }
    return nmr_signed(right, bits) < 0 ? 0 - left : left;
}

static uint64_t absolute(uint64_t left, uint64_t right, uint32_t bits) {
    (void)right;
    return apply_sign(left, left, bits);
}

static uint64_t multiply(uint64_t left, uint64_t right, uint32_t bits) {
    (void)bits;
    return left * right;
}

static uint64_t multiply_high_unsigned(uint64_t left, uint64_t right, uint32_t bits) {
    return left * right >> bits;
}

static uint64_t multiply_high_signed(uint64_t left, uint64_t right, uint32_t bits) {
    return (uint64_t)(nmr_signed(left, bits) * nmr_signed(right, bits)) >> bits;
}

static uint64_t multiply_high_rounded(uint64_t left, uint64_t right, uint32_t bits) {
    return (((uint64_t)(nmr_signed(left, bits) * nmr_signed(right, bits)) >> (bits - 2)) + 1) >> 1;
}

static uint64_t multiply_halves_unsigned(uint64_t left, uint64_t right, uint32_t bits) {
    return (left & nmr_low_bits(bits / 2)) * (right & nmr_low_bits(bits / 2));
}

static uint64_t multiply_halves_signed(uint64_t left, uint64_t right, uint32_t bits) {
    return (uint64_t)(nmr_signed(left, bits / 2) * nmr_signed(right, bits / 2));
}

static uint64_t multiply_add_words(uint64_t left, uint64_t right, uint32_t bits) {
    return multiply_halves_signed(left, right, bits) +
           multiply_halves_signed(left >> 16, right >> 16, bits);
}

static uint64_t multiply_add_bytes(uint64_t left, uint64_t right, uint32_t bits) {
    return nmr_saturate_signed((uint8_t)left * nmr_signed(right, 8) +
                                   (uint8_t)(left >> 8) * nmr_signed(right >> 8, 8),
                               bits);
}

/* Unsigned bytes times signed ones. */
static uint64_t dot_bytes(uint64_t left, uint64_t right, uint32_t bits) {
    int64_t sum = 0;
    for (uint32_t at = 0; at < bits; at += 8) {
        sum += (uint8_t)(left >> at) * nmr_signed(right >> at, 8);
    }
    return (uint64_t)sum;
}

static uint64_t multiply_52_low(uint64_t left, uint64_t right, uint32_t bits) {
    (void)bits;
    return left * right & nmr_low_bits(IFMA_BITS);
}

static uint64_t multiply_52_high(uint64_t left, uint64_t right, uint32_t bits) {
    (void)bits;
    uint64_t mask = nmr_low_bits(IFMA_BITS);
    return (uint64_t)((__uint128_t)(left & mask) * (right & mask) >> IFMA_BITS);
}

static uint64_t sum_differences(uint64_t left, uint64_t right, uint32_t bits) {
    uint64_t sum = 0;
    for (uint32_t at = 0; at < bits; at += 8) {
        uint8_t first = (uint8_t)(left >> at);
        uint8_t second = (uint8_t)(right >> at);
        sum += (uint64_t)(first > second ? first - second : second - first);
    }
    return sum;
}

/* Adds the operation's result to the destination. */
static void accumulate(const nmr_execution *execution) {
    uint32_t size = execution->form->element;
    nmr_vector sums = nmr_source(execution, 0);
    nmr_vector left = nmr_source(execution, 1);
    nmr_vector right = nmr_source(execution, 2);
    for (uint32_t i = nmr_lane_count(execution); i-- > 0;) {
        uint64_t term = execution->form->operation(nmr_lane(&left, size, i),
                                                   nmr_lane(&right, size, i), 8 * size);
        nmr_set_lane(&sums, size, i, nmr_lane(&sums, size, i) + term);
    }
    nmr_write_result(execution, &sums);
}

/* Each 128 bits get the pairs of the first source, and then those of the second. */
static void horizontal(const nmr_execution *execution) {
    uint32_t size = execution->form->element;
    uint32_t per_block = NMR_XMM_SIZE / size;
    nmr_vector sources[] = {nmr_source(execution, 1), nmr_source(execution, 2)};
    nmr_vector result = {{0}};
    for (uint32_t i = nmr_lane_count(execution); i-- > 0;) {
        const nmr_vector *source = &sources[i % per_block >= per_block / 2];
        uint32_t first = i - i % per_block + 2 * i % per_block;
        nmr_set_lane(&result, size, i,
                     execution->form->operation(nmr_lane(source, size, first),
                                                nmr_lane(source, size, first + 1), 8 * size));
    }
    nmr_write_result(execution, &result);
}

static void find_minimum(const nmr_execution *execution) {
    nmr_vector source = nmr_source(execution, 1);
    uint32_t found = 0;
    for (uint32_t i = 1; i < NMR_XMM_SIZE / 2; i++) {
        found = source.u16[i] < source.u16[found] ? i : found;
    }
    nmr_write_result(execution, &(nmr_vector){.u16 = {source.u16[found], (uint16_t)found}});
}

static const nmr_form FORMS[] = {
    {NMR_SSE_AVX(PADDB), NMR_BINARY, nmr_binary_lanes, .operation = add, .element = 1,
     .traits = NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(PSUBB), NMR_BINARY, nmr_binary_lanes, .operation = subtract, .element = 1,
     .traits = NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(PADDW), NMR_BINARY, nmr_binary_lanes, .operation = add, .element = 2,
     .traits = NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(PSUBW), NMR_BINARY, nmr_binary_lanes, .operation = subtract, .element = 2,
     .traits = NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(PADDD), NMR_BINARY, nmr_binary_lanes, .operation = add, .element = 4,
     .traits = NMR_TRAIT_LANES},
    {NMR_SSE_AVX(PSUBD), NMR_BINARY, nmr_binary_lanes, .operation = subtract, .element = 4,
     .traits = NMR_TRAIT_LANES},
    {NMR_SSE_AVX(PADDQ), NMR_BINARY, nmr_binary_lanes, .operation = add, .element = 8,
     .traits = NMR_TRAIT_LANES},
    {NMR_SSE_AVX(PSUBQ), NMR_BINARY, nmr_binary_lanes, .operation = subtract, .element = 8,
     .traits = NMR_TRAIT_LANES},
    {NMR_SSE_AVX(PADDSB), NMR_BINARY, nmr_binary_lanes, .operation = add_signed, .element = 1,
     .traits = NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(PSUBSB), NMR_BINARY, nmr_binary_lanes, .operation = subtract_signed, .element = 1,
     .traits = NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(PADDUSB), NMR_BINARY, nmr_binary_lanes, .operation = add_unsigned, .element = 1,
     .traits = NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(PSUBUSB), NMR_BINARY, nmr_binary_lanes, .operation = subtract_unsigned,
     .element = 1, .traits = NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(PAVGB), NMR_BINARY, nmr_binary_lanes, .operation = average, .element = 1,
     .traits = NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(PADDSW), NMR_BINARY, nmr_binary_lanes, .operation = add_signed, .element = 2,
     .traits = NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(PSUBSW), NMR_BINARY, nmr_binary_lanes, .operation = subtract_signed, .element = 2,
     .traits = NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(PADDUSW), NMR_BINARY, nmr_binary_lanes, .operation = add_unsigned, .element = 2,
     .traits = NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(PSUBUSW), NMR_BINARY, nmr_binary_lanes, .operation = subtract_unsigned,
     .element = 2, .traits = NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(PAVGW), NMR_BINARY, nmr_binary_lanes, .operation = average, .element = 2,
     .traits = NMR_TRAIT_MASKABLE},

    {NMR_SSE_AVX(PMINSB), NMR_BINARY, nmr_binary_lanes, .operation = minimum_signed, .element = 1,
     .traits = NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(PMAXSB), NMR_BINARY, nmr_binary_lanes, .operation = maximum_signed, .element = 1,
     .traits = NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(PMINUB), NMR_BINARY, nmr_binary_lanes, .operation = minimum_unsigned, .element = 1,
     .traits = NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(PMAXUB), NMR_BINARY, nmr_binary_lanes, .operation = maximum_unsigned, .element = 1,
     .traits = NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(PABSB), NMR_UNARY, nmr_unary_lanes, .operation = absolute, .element = 1,
     .traits = NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(PSIGNB), NMR_BINARY, nmr_binary_lanes, .operation = apply_sign, .element = 1},
    {NMR_SSE_AVX(PMINSW), NMR_BINARY, nmr_binary_lanes, .operation = minimum_signed, .element = 2,
     .traits = NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(PMAXSW), NMR_BINARY, nmr_binary_lanes, .operation = maximum_signed, .element = 2,
     .traits = NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(PMINUW), NMR_BINARY, nmr_binary_lanes, .operation = minimum_unsigned, .element = 2,
     .traits = NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(PMAXUW), NMR_BINARY, nmr_binary_lanes, .operation = maximum_unsigned, .element = 2,
     .traits = NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(PABSW), NMR_UNARY, nmr_unary_lanes, .operation = absolute, .element = 2,
     .traits = NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(PSIGNW), NMR_BINARY, nmr_binary_lanes, .operation = apply_sign, .element = 2},
    {NMR_SSE_AVX(PMINSD), NMR_BINARY, nmr_binary_lanes, .operation = minimum_signed, .element = 4,
     .traits = NMR_TRAIT_LANES},
    {NMR_SSE_AVX(PMAXSD), NMR_BINARY, nmr_binary_lanes, .operation = maximum_signed, .element = 4,
     .traits = NMR_TRAIT_LANES},
    {NMR_SSE_AVX(PMINUD), NMR_BINARY, nmr_binary_lanes, .operation = minimum_unsigned, .element = 4,
     .traits = NMR_TRAIT_LANES},
    {NMR_SSE_AVX(PMAXUD), NMR_BINARY, nmr_binary_lanes, .operation = maximum_unsigned, .element = 4,
     .traits = NMR_TRAIT_LANES},
    {NMR_SSE_AVX(PABSD), NMR_UNARY, nmr_unary_lanes, .operation = absolute, .element = 4,
     .traits = NMR_TRAIT_LANES},
    {NMR_SSE_AVX(PSIGND), NMR_BINARY, nmr_binary_lanes, .operation = apply_sign, .element = 4},
    {ZYDIS_MNEMONIC_VPMINSQ, NMR_BINARY, nmr_binary_lanes, .operation = minimum_signed,
     .element = 8, .traits = NMR_TRAIT_LANES | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPMAXSQ, NMR_BINARY, nmr_binary_lanes, .operation = maximum_signed,
     .element = 8, .traits = NMR_TRAIT_LANES | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPMINUQ, NMR_BINARY, nmr_binary_lanes, .operation = minimum_unsigned,
     .element = 8, .traits = NMR_TRAIT_LANES | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPMAXUQ, NMR_BINARY, nmr_binary_lanes, .operation = maximum_unsigned,
     .element = 8, .traits = NMR_TRAIT_LANES | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPABSQ, NMR_UNARY, nmr_unary_lanes, .operation = absolute, .element = 8,
     .traits = NMR_TRAIT_LANES | NMR_TRAIT_NO_TWIN},

    {NMR_SSE_AVX(PMULLW), NMR_BINARY, nmr_binary_lanes, .operation = multiply, .element = 2,
     .traits = NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(PMULLD), NMR_BINARY, nmr_binary_lanes, .operation = multiply, .element = 4,
     .traits = NMR_TRAIT_LANES},
    {ZYDIS_MNEMONIC_VPMULLQ, NMR_BINARY, nmr_binary_lanes, .operation = multiply, .element = 8,
     .traits = NMR_TRAIT_LANES | NMR_TRAIT_NO_TWIN},
    {NMR_SSE_AVX(PMULHUW), NMR_BINARY, nmr_binary_lanes, .operation = multiply_high_unsigned,
     .element = 2, .traits = NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(PMULHW), NMR_BINARY, nmr_binary_lanes, .operation = multiply_high_signed,
     .element = 2, .traits = NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(PMULHRSW), NMR_BINARY, nmr_binary_lanes, .operation = multiply_high_rounded,
     .element = 2, .traits = NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(PMULUDQ), NMR_BINARY, nmr_binary_lanes, .operation = multiply_halves_unsigned,
     .element = 8, .traits = NMR_TRAIT_LANES},
    {NMR_SSE_AVX(PMULDQ), NMR_BINARY, nmr_binary_lanes, .operation = multiply_halves_signed,
     .element = 8, .traits = NMR_TRAIT_LANES},
    {NMR_SSE_AVX(PMADDWD), NMR_BINARY, nmr_binary_lanes, .operation = multiply_add_words,
     .element = 4, .traits = NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(PMADDUBSW), NMR_BINARY, nmr_binary_lanes, .operation = multiply_add_bytes,
     .element = 2, .traits = NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(PSADBW), NMR_BINARY, nmr_binary_lanes, .operation = sum_differences, .element = 8},
    {ZYDIS_MNEMONIC_VPDPWSSD, NMR_BINARY, accumulate, .operation = multiply_add_words, .element = 4,
     .traits = NMR_TRAIT_LANES | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPDPBUSD, NMR_BINARY, accumulate, .operation = dot_bytes, .element = 4,
     .traits = NMR_TRAIT_LANES | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPMADD52LUQ, NMR_BINARY, accumulate, .operation = multiply_52_low, .element = 8,
     .traits = NMR_TRAIT_LANES | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPMADD52HUQ, NMR_BINARY, accumulate, .operation = multiply_52_high,
     .element = 8, .traits = NMR_TRAIT_LANES | NMR_TRAIT_NO_TWIN},

    {NMR_SSE_AVX(PHADDW), NMR_BINARY, horizontal, .operation = add, .element = 2},
    {NMR_SSE_AVX(PHADDD), NMR_BINARY, horizontal, .operation = add, .element = 4},
    {NMR_SSE_AVX(PHADDSW), NMR_BINARY, horizontal, .operation = add_signed, .element = 2},
    {NMR_SSE_AVX(PHSUBW), NMR_BINARY, horizontal, .operation = subtract, .element = 2},
    {NMR_SSE_AVX(PHSUBD), NMR_BINARY, horizontal, .operation = subtract, .element = 4},
    {NMR_SSE_AVX(PHSUBSW), NMR_BINARY, horizontal, .operation = subtract_signed, .element = 2},
    {NMR_SSE_AVX(PHMINPOSUW), NMR_UNARY, find_minimum, .element = 2},
};

const nmr_form_family nmr_vector_arithmetic_forms = {"vector integer arithmetic", FORMS,
                                                     NMR_COUNT(FORMS)};
