/* The mask registers: moves, logic, shifts, tests, and conversions to and from vectors. */
#include "base/arena.h"
#include "emu/vector/lanes.h"

/* For an instruction on masks alone, the form's element is the size of the whole mask. */
static uint32_t mask_bits(const nmr_execution *execution) {
    return 8U * execution->form->element;
}

static void write_bits(const nmr_execution *execution, uint64_t value, uint32_t bits) {
    nmr_write_scalar(execution, 0, value & nmr_low_bits(bits));
}

static void move(const nmr_execution *execution) {
    write_bits(execution, nmr_read_scalar(execution, 1), mask_bits(execution));
}

static void invert(const nmr_execution *execution) {
    write_bits(execution, ~nmr_read_scalar(execution, 1), mask_bits(execution));
}

static void combine(const nmr_execution *execution) {
    uint32_t bits = mask_bits(execution);
    uint64_t left = nmr_read_scalar(execution, 1) & nmr_low_bits(bits);
    write_bits(execution, execution->form->operation(left, nmr_read_scalar(execution, 2), bits),
               bits);
}

static uint64_t same(uint64_t left, uint64_t right, uint32_t bits) {
    return ~nmr_lane_xor(left, right, bits);
}

static uint64_t sum(uint64_t left, uint64_t right, uint32_t bits) {
    (void)bits;
    return left + right;
}

static uint64_t shift_left(uint64_t value, uint64_t count, uint32_t bits) {
    return (uint8_t)count < bits ? value << (uint8_t)count : 0;
}

static uint64_t shift_right(uint64_t value, uint64_t count, uint32_t bits) {
    return (uint8_t)count < bits ? value >> (uint8_t)count : 0;
}

static uint64_t join_halves(uint64_t high, uint64_t low, uint32_t bits) {
    return high << bits / 2 | (low & nmr_low_bits(bits / 2));
}

/* Each flag says that no bit is set in its word. */
static void set_flags(const nmr_execution *execution, uint64_t for_zero, uint64_t for_carry) {
    uint64_t all = nmr_low_bits(mask_bits(execution));
    nmr_set_status(execution->cpu, ((for_zero & all) == 0 ? NMR_FLAG_ZERO : 0U) |
                                       ((for_carry & all) == 0 ? NMR_FLAG_CARRY : 0U));
}

static void test_union(const nmr_execution *execution) {
    uint64_t bits = nmr_read_scalar(execution, 0) | nmr_read_scalar(execution, 1);
    set_flags(execution, bits, ~bits);
}

static void test_intersection(const nmr_execution *execution) {
    uint64_t left = nmr_read_scalar(execution, 0);
    uint64_t right = nmr_read_scalar(execution, 1);
    set_flags(execution, left & right, ~left & right);
}

static void bits_to_lanes(const nmr_execution *execution) {
    uint32_t element = execution->form->element;
    uint64_t bits = nmr_read_scalar(execution, 1);
    nmr_vector result = {{0}};
    for (uint32_t i = 0; i < NMR_VECTOR_SIZE / element; i++) {
        nmr_set_lane(&result, element, i, 0 - ((bits >> i) & 1));
    }
    nmr_write_vector(execution, 0, &result);
}

static void signs_to_bits(const nmr_execution *execution) {
    uint32_t element = execution->form->element;
    uint32_t lanes = execution->instruction->operands[1].size / element;
    nmr_vector source = nmr_read_vector(execution, 1);
    uint64_t bits = 0;
    for (uint32_t i = 0; i < lanes; i++) {
        bits |= nmr_lane(&source, element, i) >> (8 * element - 1) << i;
    }
    write_bits(execution, bits, lanes);
}

/* The mask has as many bits as the widest vector has lanes. */
static void broadcast_bits(const nmr_execution *execution) {
    uint32_t element = execution->form->element;
    uint32_t lanes = NMR_VECTOR_SIZE / element;
    nmr_vector result = {{0}};
    for (uint32_t i = 0; i < lanes; i++) {
        nmr_set_lane(&result, element, i, nmr_read_scalar(execution, 1) & nmr_low_bits(lanes));
    }
    nmr_write_vector(execution, 0, &result);
}

// clang-format off
#define ROW(name, size, ...)                                                                       \
    {ZYDIS_MNEMONIC_##name, __VA_ARGS__, .element = (size), .traits = NMR_TRAIT_NO_TWIN}
#define EACH_WIDTH(prefix, suffix, ...)                                                            \
    ROW(prefix##B##suffix, 1, __VA_ARGS__), ROW(prefix##W##suffix, 2, __VA_ARGS__),                \
    ROW(prefix##D##suffix, 4, __VA_ARGS__), ROW(prefix##Q##suffix, 8, __VA_ARGS__)
#define TWO_MASKS .operands = {NMR_OPMASK, NMR_OPMASK}
#define THREE_MASKS .operands = {NMR_OPMASK, NMR_OPMASK, NMR_OPMASK}
#define MASKS_AND_COUNT .operands = {NMR_OPMASK, NMR_OPMASK, NMR_IMMEDIATE}
#define MASK_OR(others) .operands = {NMR_OPMASK | (others), NMR_OPMASK | (others)}
// clang-format on

static const nmr_form FORMS[] = {
    ROW(KMOVB, 1, MASK_OR(NMR_R32BIT | NMR_M8), move),
    ROW(KMOVW, 2, MASK_OR(NMR_R32BIT | NMR_M16), move),
    ROW(KMOVD, 4, MASK_OR(NMR_RM32), move),
    ROW(KMOVQ, 8, MASK_OR(NMR_RM64), move),
    EACH_WIDTH(KNOT, , TWO_MASKS, invert),
    EACH_WIDTH(KAND, , THREE_MASKS, combine, .operation = nmr_lane_and),
    EACH_WIDTH(KANDN, , THREE_MASKS, combine, .operation = nmr_lane_and_not),
    EACH_WIDTH(KOR, , THREE_MASKS, combine, .operation = nmr_lane_or),
    EACH_WIDTH(KXOR, , THREE_MASKS, combine, .operation = nmr_lane_xor),
    EACH_WIDTH(KXNOR, , THREE_MASKS, combine, .operation = same),
    EACH_WIDTH(KADD, , THREE_MASKS, combine, .operation = sum),
    EACH_WIDTH(KSHIFTL, , MASKS_AND_COUNT, combine, .operation = shift_left),
    EACH_WIDTH(KSHIFTR, , MASKS_AND_COUNT, combine, .operation = shift_right),
    ROW(KUNPCKBW, 2, THREE_MASKS, combine, .operation = join_halves),
    ROW(KUNPCKWD, 4, THREE_MASKS, combine, .operation = join_halves),
    ROW(KUNPCKDQ, 8, THREE_MASKS, combine, .operation = join_halves),
    EACH_WIDTH(KORTEST, , TWO_MASKS, test_union),
    EACH_WIDTH(KTEST, , TWO_MASKS, test_intersection),

    EACH_WIDTH(VPMOVM2, , .operands = {NMR_V_ANY, NMR_OPMASK}, bits_to_lanes),
    EACH_WIDTH(VPMOV, 2M, .operands = {NMR_OPMASK, NMR_V_ANY}, signs_to_bits),
    ROW(VPBROADCASTMW2D, 4, .operands = {NMR_V_ANY, NMR_OPMASK}, broadcast_bits),
    ROW(VPBROADCASTMB2Q, 8, .operands = {NMR_V_ANY, NMR_OPMASK}, broadcast_bits),
};

const nmr_form_family nmr_vector_mask_forms = {"vector mask", FORMS, NMR_COUNT(FORMS)};
