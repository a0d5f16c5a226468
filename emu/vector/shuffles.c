/* Shuffles, interleaves, packs and blends: whatever moves lanes within each block of 128 bits. */
#include "base/arena.h"
#include "emu/vector/selection.h"

enum {
    ZERO_THIS_BYTE = 0x80,
};

/* The lane at an index within the block that holds `lane`. */
static uint64_t in_block(const nmr_selection *from, const nmr_vector *source, uint32_t lane,
                         uint64_t index) {
    uint32_t first = lane - lane % from->block_lanes;
    return nmr_lane(source, from->element, first + (uint32_t)(index % from->block_lanes));
}

static uint32_t two_bits_for(const nmr_selection *from, uint32_t lane) {
    return (from->immediate >> 2 * (lane % 4)) & 3;
}

static bool in_high_half(const nmr_selection *from, uint32_t lane) {
    return lane % from->block_lanes >= from->block_lanes / 2;
}

static uint64_t by_index(const nmr_selection *from, uint32_t lane) {
    uint64_t index = nmr_lane(&from->right, from->element, lane);
    if (from->element == 1 && (index & ZERO_THIS_BYTE) != 0) {
        return 0;
    }
    /* vpermilpd ignores the lowest bit. */
    return in_block(from, &from->left, lane, from->element == 8 ? index >> 1 : index);
}

static uint32_t immediate_index(const nmr_selection *from, uint32_t lane) {
    return from->element == 8 ? from->immediate >> lane : two_bits_for(from, lane);
}

static uint64_t by_immediate(const nmr_selection *from, uint32_t lane) {
    return in_block(from, &from->right, lane, immediate_index(from, lane));
}

static uint64_t from_both(const nmr_selection *from, uint32_t lane) {
    const nmr_vector *source = in_high_half(from, lane) ? &from->right : &from->left;
    return in_block(from, source, lane, immediate_index(from, lane));
}

static uint64_t low_words(const nmr_selection *from, uint32_t lane) {
    uint32_t index = in_high_half(from, lane) ? lane : two_bits_for(from, lane);
    return in_block(from, &from->right, lane, index);
}

static uint64_t high_words(const nmr_selection *from, uint32_t lane) {
    uint32_t index = in_high_half(from, lane) ? 4 + two_bits_for(from, lane) : lane;
    return in_block(from, &from->right, lane, index);
}

static uint64_t align_bytes(const nmr_selection *from, uint32_t lane) {
    uint32_t index = lane % NMR_XMM_SIZE + from->immediate;
    const nmr_vector *source = index < NMR_XMM_SIZE ? &from->right : &from->left;
    return index < 2 * NMR_XMM_SIZE ? in_block(from, source, lane, index) : 0;
}

static uint64_t bytes_up(const nmr_selection *from, uint32_t lane) {
    return lane % NMR_XMM_SIZE >= from->immediate ? from->right.u8[lane - from->immediate] : 0;
}

static uint64_t bytes_down(const nmr_selection *from, uint32_t lane) {
    bool inside = lane % NMR_XMM_SIZE + from->immediate < NMR_XMM_SIZE;
    return inside ? from->right.u8[lane + from->immediate] : 0;
}

static uint64_t interleave_low(const nmr_selection *from, uint32_t lane) {
    const nmr_vector *source = lane % 2 == 0 ? &from->left : &from->right;
    return in_block(from, source, lane, lane % from->block_lanes / 2);
}

static uint64_t interleave_high(const nmr_selection *from, uint32_t lane) {
    const nmr_vector *source = lane % 2 == 0 ? &from->left : &from->right;
    return in_block(from, source, lane, (lane % from->block_lanes + from->block_lanes) / 2);
}

/* A source's lanes are signed, and twice as wide as the result's. */
static uint64_t pack(const nmr_selection *from, uint32_t lane, int64_t lowest) {
    const nmr_vector *source = in_high_half(from, lane) ? &from->right : &from->left;
    uint32_t half = from->block_lanes / 2;
    uint32_t index = lane / from->block_lanes * half + lane % half;
    int64_t value = nmr_signed(nmr_lane(source, 2 * from->element, index), 16 * from->element);
    int64_t highest = lowest + (int64_t)nmr_low_bits(UINT64_C(8) * from->element);
    return (uint64_t)(value < lowest ? lowest : value > highest ? highest : value);
}

static uint64_t pack_signed(const nmr_selection *from, uint32_t lane) {
    return pack(from, lane, from->element == 1 ? INT8_MIN : INT16_MIN);
}

static uint64_t pack_unsigned(const nmr_selection *from, uint32_t lane) {
    return pack(from, lane, 0);
}

static uint64_t blend(const nmr_selection *from, uint32_t lane) {
    bool right = ((from->immediate >> lane % 8) & 1) != 0;
    return nmr_lane(right ? &from->right : &from->left, from->element, lane);
}

/* The signs are in the fourth operand, or else in xmm0. */
static void blend_by_signs(const nmr_execution *execution) {
    const nmr_instruction *instruction = execution->instruction;
    bool legacy = instruction->encoding == NMR_ENCODING_LEGACY;
    const nmr_vector *signs = &execution->cpu->vector[legacy ? 0 : instruction->operands[3].reg];
    nmr_vector result = nmr_read_vector(execution, legacy ? 0 : 1);
    nmr_vector right = nmr_read_vector(execution, legacy ? 1 : 2);
    for (uint32_t at = 0; at < instruction->operands[0].size; at++) {
        if (signs->u8[at | (execution->form->element - 1U)] > INT8_MAX) {
            result.u8[at] = right.u8[at];
        }
    }
    nmr_write_vector(execution, 0, &result);
}

/* The form's parameter. */
enum {
    BY_INDEX,
    BY_IMMEDIATE,
    FROM_BOTH,
    LOW_WORDS,
    HIGH_WORDS,
    ALIGN_BYTES,
    BYTES_UP,
    BYTES_DOWN,
    INTERLEAVE_LOW,
    INTERLEAVE_HIGH,
    PACK_SIGNED,
    PACK_UNSIGNED,
    BLEND,
};

static nmr_selector *const SELECTORS[] = {
    [BY_INDEX] = by_index,
    [BY_IMMEDIATE] = by_immediate,
    [FROM_BOTH] = from_both,
    [LOW_WORDS] = low_words,
    [HIGH_WORDS] = high_words,
    [ALIGN_BYTES] = align_bytes,
    [BYTES_UP] = bytes_up,
    [BYTES_DOWN] = bytes_down,
    [INTERLEAVE_LOW] = interleave_low,
    [INTERLEAVE_HIGH] = interleave_high,
    [PACK_SIGNED] = pack_signed,
    [PACK_UNSIGNED] = pack_unsigned,
    [BLEND] = blend,
};

static void select_lanes(const nmr_execution *execution) {
    nmr_select_lanes(execution, SELECTORS[execution->form->parameter]);
}

#define SELECTS(selector, size) \
    select_lanes, .parameter = (selector), .element = (size), .traits = NMR_TRAIT_LANES

static const nmr_form FORMS[] = {
    {NMR_SSE_AVX(PSHUFB), NMR_BINARY, SELECTS(BY_INDEX, 1)},
    {ZYDIS_MNEMONIC_VPERMILPS, NMR_BINARY, SELECTS(BY_INDEX, 4)},
    {ZYDIS_MNEMONIC_VPERMILPD, NMR_BINARY, SELECTS(BY_INDEX, 8)},
    {NMR_SSE_AVX(PSHUFD), NMR_UNARY_IMMEDIATE, SELECTS(BY_IMMEDIATE, 4)},
    {ZYDIS_MNEMONIC_VPERMILPS, NMR_UNARY_IMMEDIATE, SELECTS(BY_IMMEDIATE, 4)},
    {ZYDIS_MNEMONIC_VPERMILPD, NMR_UNARY_IMMEDIATE, SELECTS(BY_IMMEDIATE, 8)},
    {NMR_SSE_AVX(PSHUFLW), NMR_UNARY_IMMEDIATE, SELECTS(LOW_WORDS, 2)},
    {NMR_SSE_AVX(PSHUFHW), NMR_UNARY_IMMEDIATE, SELECTS(HIGH_WORDS, 2)},
    {NMR_SSE_AVX(SHUFPS), NMR_BINARY_IMMEDIATE, SELECTS(FROM_BOTH, 4)},
    {NMR_SSE_AVX(SHUFPD), NMR_BINARY_IMMEDIATE, SELECTS(FROM_BOTH, 8)},
    {NMR_SSE_AVX(PALIGNR), NMR_BINARY_IMMEDIATE, SELECTS(ALIGN_BYTES, 1)},
    {NMR_SSE_AVX(PSLLDQ), NMR_UNARY_IMMEDIATE, SELECTS(BYTES_UP, 1)},
    {NMR_SSE_AVX(PSRLDQ), NMR_UNARY_IMMEDIATE, SELECTS(BYTES_DOWN, 1)},

    {NMR_SSE_AVX(PUNPCKLBW), NMR_BINARY, SELECTS(INTERLEAVE_LOW, 1)},
    {NMR_SSE_AVX(PUNPCKLWD), NMR_BINARY, SELECTS(INTERLEAVE_LOW, 2)},
    {NMR_SSE_AVX(PUNPCKLDQ), NMR_BINARY, SELECTS(INTERLEAVE_LOW, 4)},
    {NMR_SSE_AVX(PUNPCKLQDQ), NMR_BINARY, SELECTS(INTERLEAVE_LOW, 8)},
    {NMR_SSE_AVX(UNPCKLPS), NMR_BINARY, SELECTS(INTERLEAVE_LOW, 4)},
    {NMR_SSE_AVX(UNPCKLPD), NMR_BINARY, SELECTS(INTERLEAVE_LOW, 8)},
    {NMR_SSE_AVX(PUNPCKHBW), NMR_BINARY, SELECTS(INTERLEAVE_HIGH, 1)},
    {NMR_SSE_AVX(PUNPCKHWD), NMR_BINARY, SELECTS(INTERLEAVE_HIGH, 2)},
    {NMR_SSE_AVX(PUNPCKHDQ), NMR_BINARY, SELECTS(INTERLEAVE_HIGH, 4)},
    {NMR_SSE_AVX(PUNPCKHQDQ), NMR_BINARY, SELECTS(INTERLEAVE_HIGH, 8)},
    {NMR_SSE_AVX(UNPCKHPS), NMR_BINARY, SELECTS(INTERLEAVE_HIGH, 4)},
    {NMR_SSE_AVX(UNPCKHPD), NMR_BINARY, SELECTS(INTERLEAVE_HIGH, 8)},
    {NMR_SSE_AVX(PACKSSWB), NMR_BINARY, SELECTS(PACK_SIGNED, 1)},
    {NMR_SSE_AVX(PACKSSDW), NMR_BINARY, SELECTS(PACK_SIGNED, 2)},
    {NMR_SSE_AVX(PACKUSWB), NMR_BINARY, SELECTS(PACK_UNSIGNED, 1)},
    {NMR_SSE_AVX(PACKUSDW), NMR_BINARY, SELECTS(PACK_UNSIGNED, 2)},

    {NMR_SSE_AVX(PBLENDW), NMR_BINARY_IMMEDIATE, SELECTS(BLEND, 2)},
    {ZYDIS_MNEMONIC_VPBLENDD, NMR_BINARY_IMMEDIATE, SELECTS(BLEND, 4)},
    {NMR_SSE_AVX(BLENDPS), NMR_BINARY_IMMEDIATE, SELECTS(BLEND, 4)},
    {NMR_SSE_AVX(BLENDPD), NMR_BINARY_IMMEDIATE, SELECTS(BLEND, 8)},
    {ZYDIS_MNEMONIC_PBLENDVB, NMR_UNARY, blend_by_signs, .element = 1},
    {ZYDIS_MNEMONIC_VPBLENDVB, .operands = {NMR_V_ANY, NMR_V_ANY, NMR_VM_ANY, NMR_V_ANY},
     blend_by_signs, .element = 1},
    {ZYDIS_MNEMONIC_BLENDVPS, NMR_UNARY, blend_by_signs, .element = 4},
    {ZYDIS_MNEMONIC_VBLENDVPS, .operands = {NMR_V_ANY, NMR_V_ANY, NMR_VM_ANY, NMR_V_ANY},
     blend_by_signs, .element = 4},
    {ZYDIS_MNEMONIC_BLENDVPD, NMR_UNARY, blend_by_signs, .element = 8},
    {ZYDIS_MNEMONIC_VBLENDVPD, .operands = {NMR_V_ANY, NMR_V_ANY, NMR_VM_ANY, NMR_V_ANY},
     blend_by_signs, .element = 8},
};

const nmr_form_family nmr_vector_shuffle_forms = {"vector shuffle", FORMS, NMR_COUNT(FORMS)};
