/* Permutes across the whole vector, and shifts of two lanes joined together. */
#include "base/arena.h"
#include "emu/vector/selection.h"

enum {
    ZERO_THIS_BLOCK = 8,
};

/* A lane of two vectors laid end to end. The index wraps around. */
static uint64_t of_pair(const nmr_selection *from, const nmr_vector *low, const nmr_vector *high,
                        uint64_t index) {
    const nmr_vector *source = (index & from->lanes) == 0 ? low : high;
    return nmr_lane(source, from->element, (uint32_t)(index % from->lanes));
}

static uint64_t one_table(const nmr_selection *from, uint32_t lane) {
    return of_pair(from, &from->right, &from->right, nmr_lane(&from->left, from->element, lane));
}

static uint64_t over_indexes(const nmr_selection *from, uint32_t lane) {
    return of_pair(from, &from->left, &from->right, nmr_lane(&from->first, from->element, lane));
}

static uint64_t over_table(const nmr_selection *from, uint32_t lane) {
    return of_pair(from, &from->first, &from->right, nmr_lane(&from->left, from->element, lane));
}

static uint64_t align_lanes(const nmr_selection *from, uint32_t lane) {
    return of_pair(from, &from->right, &from->left, lane + from->immediate % from->lanes);
}

static uint64_t by_immediate(const nmr_selection *from, uint32_t lane) {
    return from->right.u64[lane - lane % 4 + ((from->immediate >> 2 * (lane % 4)) & 3)];
}

static uint64_t any_blocks(const nmr_selection *from, uint32_t lane) {
    uint32_t control = from->immediate >> 4 * (lane / from->block_lanes);
    uint32_t index = control * from->block_lanes + lane % from->block_lanes;
    return (control & ZERO_THIS_BLOCK) != 0 ? 0 : of_pair(from, &from->left, &from->right, index);
}

/* The immediate has one bit for each of two blocks, or two bits for each of four. */
static uint64_t blocks_of_each(const nmr_selection *from, uint32_t lane) {
    uint32_t blocks = from->lanes / from->block_lanes;
    uint32_t block = (from->immediate >> (blocks / 2 * (lane / from->block_lanes))) % blocks;
    const nmr_vector *source = lane < from->lanes / 2 ? &from->left : &from->right;
    return nmr_lane(source, from->element, block * from->block_lanes + lane % from->block_lanes);
}

/* The low lane of high:low, after a shift to the right by less than a lane. */
static uint64_t funnel_right(uint64_t high, uint64_t low, uint64_t count, uint32_t bits) {
    count %= bits;
    return count == 0 ? low : low >> count | high << (bits - count);
}

static uint64_t funnel_left(uint64_t high, uint64_t low, uint64_t count, uint32_t bits) {
    return count % bits == 0 ? high : funnel_right(high, low, bits - count % bits, bits);
}

static uint64_t unaligned_bytes(const nmr_selection *from, uint32_t lane) {
    uint64_t data = from->right.u64[lane / 8];
    return funnel_right(data, data, from->left.u8[lane], 64);
}

static uint64_t shift_left(const nmr_selection *from, uint32_t lane) {
    uint32_t size = from->element;
    return funnel_left(nmr_lane(&from->left, size, lane), nmr_lane(&from->right, size, lane),
                       from->immediate, 8 * size);
}

static uint64_t shift_right(const nmr_selection *from, uint32_t lane) {
    uint32_t size = from->element;
    return funnel_right(nmr_lane(&from->right, size, lane), nmr_lane(&from->left, size, lane),
                        from->immediate, 8 * size);
}

static uint64_t shift_left_by_lane(const nmr_selection *from, uint32_t lane) {
    uint32_t size = from->element;
    return funnel_left(nmr_lane(&from->first, size, lane), nmr_lane(&from->left, size, lane),
                       nmr_lane(&from->right, size, lane), 8 * size);
}

static uint64_t shift_right_by_lane(const nmr_selection *from, uint32_t lane) {
    uint32_t size = from->element;
    return funnel_right(nmr_lane(&from->left, size, lane), nmr_lane(&from->first, size, lane),
                        nmr_lane(&from->right, size, lane), 8 * size);
}

/* The form's parameter. */
enum {
    ONE_TABLE,
    OVER_INDEXES,
    OVER_TABLE,
    ALIGN_LANES,
    BY_IMMEDIATE,
    ANY_BLOCKS,
    BLOCKS_OF_EACH,
    UNALIGNED_BYTES,
    SHIFT_LEFT,
    SHIFT_RIGHT,
    SHIFT_LEFT_BY_LANE,
    SHIFT_RIGHT_BY_LANE,
};

static nmr_selector *const SELECTORS[] = {
    [ONE_TABLE] = one_table,
    [OVER_INDEXES] = over_indexes,
    [OVER_TABLE] = over_table,
    [ALIGN_LANES] = align_lanes,
    [BY_IMMEDIATE] = by_immediate,
    [ANY_BLOCKS] = any_blocks,
    [BLOCKS_OF_EACH] = blocks_of_each,
    [UNALIGNED_BYTES] = unaligned_bytes,
    [SHIFT_LEFT] = shift_left,
    [SHIFT_RIGHT] = shift_right,
    [SHIFT_LEFT_BY_LANE] = shift_left_by_lane,
    [SHIFT_RIGHT_BY_LANE] = shift_right_by_lane,
};

static void select_lanes(const nmr_execution *execution) {
    nmr_select_lanes(execution, SELECTORS[execution->form->parameter]);
}

#define SELECTS(selector, size) \
    select_lanes, .parameter = (selector), .element = (size), .traits = NMR_TRAIT_LANES
#define SELECTS_NO_TWIN(selector, size) SELECTS(selector, size) | NMR_TRAIT_NO_TWIN

static const nmr_form FORMS[] = {
    {ZYDIS_MNEMONIC_VPERMB, NMR_BINARY, SELECTS_NO_TWIN(ONE_TABLE, 1)},
    {ZYDIS_MNEMONIC_VPERMW, NMR_BINARY, SELECTS_NO_TWIN(ONE_TABLE, 2)},
    {ZYDIS_MNEMONIC_VPERMD, NMR_BINARY, SELECTS_NO_TWIN(ONE_TABLE, 4)},
    {ZYDIS_MNEMONIC_VPERMQ, NMR_BINARY, SELECTS_NO_TWIN(ONE_TABLE, 8)},
    {ZYDIS_MNEMONIC_VPERMPS, NMR_BINARY, SELECTS_NO_TWIN(ONE_TABLE, 4)},
    {ZYDIS_MNEMONIC_VPERMPD, NMR_BINARY, SELECTS_NO_TWIN(ONE_TABLE, 8)},
    {ZYDIS_MNEMONIC_VPERMI2B, NMR_BINARY, SELECTS_NO_TWIN(OVER_INDEXES, 1)},
    {ZYDIS_MNEMONIC_VPERMI2W, NMR_BINARY, SELECTS_NO_TWIN(OVER_INDEXES, 2)},
    {ZYDIS_MNEMONIC_VPERMI2D, NMR_BINARY, SELECTS_NO_TWIN(OVER_INDEXES, 4)},
    {ZYDIS_MNEMONIC_VPERMI2Q, NMR_BINARY, SELECTS_NO_TWIN(OVER_INDEXES, 8)},
    {ZYDIS_MNEMONIC_VPERMI2PS, NMR_BINARY, SELECTS_NO_TWIN(OVER_INDEXES, 4)},
    {ZYDIS_MNEMONIC_VPERMI2PD, NMR_BINARY, SELECTS_NO_TWIN(OVER_INDEXES, 8)},
    {ZYDIS_MNEMONIC_VPERMT2B, NMR_BINARY, SELECTS_NO_TWIN(OVER_TABLE, 1)},
    {ZYDIS_MNEMONIC_VPERMT2W, NMR_BINARY, SELECTS_NO_TWIN(OVER_TABLE, 2)},
    {ZYDIS_MNEMONIC_VPERMT2D, NMR_BINARY, SELECTS_NO_TWIN(OVER_TABLE, 4)},
    {ZYDIS_MNEMONIC_VPERMT2Q, NMR_BINARY, SELECTS_NO_TWIN(OVER_TABLE, 8)},
    {ZYDIS_MNEMONIC_VPERMT2PS, NMR_BINARY, SELECTS_NO_TWIN(OVER_TABLE, 4)},
    {ZYDIS_MNEMONIC_VPERMT2PD, NMR_BINARY, SELECTS_NO_TWIN(OVER_TABLE, 8)},
    {ZYDIS_MNEMONIC_VPERMQ, NMR_UNARY_IMMEDIATE, SELECTS(BY_IMMEDIATE, 8)},
    {ZYDIS_MNEMONIC_VPERMPD, NMR_UNARY_IMMEDIATE, SELECTS(BY_IMMEDIATE, 8)},
    {ZYDIS_MNEMONIC_VALIGND, NMR_BINARY_IMMEDIATE, SELECTS_NO_TWIN(ALIGN_LANES, 4)},
    {ZYDIS_MNEMONIC_VALIGNQ, NMR_BINARY_IMMEDIATE, SELECTS_NO_TWIN(ALIGN_LANES, 8)},
    {ZYDIS_MNEMONIC_VPERM2F128, NMR_BINARY_IMMEDIATE, SELECTS(ANY_BLOCKS, 8)},
    {ZYDIS_MNEMONIC_VPERM2I128, NMR_BINARY_IMMEDIATE, SELECTS(ANY_BLOCKS, 8)},
    {ZYDIS_MNEMONIC_VSHUFF32X4, NMR_BINARY_IMMEDIATE, SELECTS_NO_TWIN(BLOCKS_OF_EACH, 4)},
    {ZYDIS_MNEMONIC_VSHUFI32X4, NMR_BINARY_IMMEDIATE, SELECTS_NO_TWIN(BLOCKS_OF_EACH, 4)},
    {ZYDIS_MNEMONIC_VSHUFF64X2, NMR_BINARY_IMMEDIATE, SELECTS_NO_TWIN(BLOCKS_OF_EACH, 8)},
    {ZYDIS_MNEMONIC_VSHUFI64X2, NMR_BINARY_IMMEDIATE, SELECTS_NO_TWIN(BLOCKS_OF_EACH, 8)},

    {ZYDIS_MNEMONIC_VPMULTISHIFTQB, NMR_BINARY, SELECTS_NO_TWIN(UNALIGNED_BYTES, 1)},
    {ZYDIS_MNEMONIC_VPSHLDW, NMR_BINARY_IMMEDIATE, SELECTS_NO_TWIN(SHIFT_LEFT, 2)},
    {ZYDIS_MNEMONIC_VPSHLDD, NMR_BINARY_IMMEDIATE, SELECTS_NO_TWIN(SHIFT_LEFT, 4)},
    {ZYDIS_MNEMONIC_VPSHLDQ, NMR_BINARY_IMMEDIATE, SELECTS_NO_TWIN(SHIFT_LEFT, 8)},
    {ZYDIS_MNEMONIC_VPSHRDW, NMR_BINARY_IMMEDIATE, SELECTS_NO_TWIN(SHIFT_RIGHT, 2)},
    {ZYDIS_MNEMONIC_VPSHRDD, NMR_BINARY_IMMEDIATE, SELECTS_NO_TWIN(SHIFT_RIGHT, 4)},
    {ZYDIS_MNEMONIC_VPSHRDQ, NMR_BINARY_IMMEDIATE, SELECTS_NO_TWIN(SHIFT_RIGHT, 8)},
    {ZYDIS_MNEMONIC_VPSHLDVW, NMR_BINARY, SELECTS_NO_TWIN(SHIFT_LEFT_BY_LANE, 2)},
    {ZYDIS_MNEMONIC_VPSHLDVD, NMR_BINARY, SELECTS_NO_TWIN(SHIFT_LEFT_BY_LANE, 4)},
    {ZYDIS_MNEMONIC_VPSHLDVQ, NMR_BINARY, SELECTS_NO_TWIN(SHIFT_LEFT_BY_LANE, 8)},
    {ZYDIS_MNEMONIC_VPSHRDVW, NMR_BINARY, SELECTS_NO_TWIN(SHIFT_RIGHT_BY_LANE, 2)},
    {ZYDIS_MNEMONIC_VPSHRDVD, NMR_BINARY, SELECTS_NO_TWIN(SHIFT_RIGHT_BY_LANE, 4)},
    {ZYDIS_MNEMONIC_VPSHRDVQ, NMR_BINARY, SELECTS_NO_TWIN(SHIFT_RIGHT_BY_LANE, 8)},
};

const nmr_form_family nmr_vector_permute_forms = {"vector permute", FORMS, NMR_COUNT(FORMS)};
