/*
 * The integer forms of AVX-512 that have no VEX twin, against the Intel manual's definitions
 * written out in 128-bit arithmetic: at every length, unmasked, merging and zeroing.
 */
#include "tests/unit.h"

#include <string.h>

#include "base/map.h"
#include "tests/emu/encode.h"

#define M(name) ZYDIS_MNEMONIC_##name

typedef __int128_t wide;

enum {
    /* Registers: the destination, the sources, the write mask, and a mask as the destination. */
    RESULT = 17,
    LEFT = 2,
    RIGHT = 29,
    WRITE_MASK = 3,
    RESULT_MASK = 5,
    ROUNDS = 24,
};

typedef enum definition {
    MINIMUM,
    MAXIMUM,
    MAGNITUDE,
    PRODUCT,
    DOT_WORDS,
    DOT_BYTES,
    LOW_52,
    HIGH_52,
    SHIFT_LEFT,
    SHIFT_RIGHT,
    SHIFT_ALL_RIGHT,
    ROTATE_LEFT,
    ROTATE_RIGHT,
    TERNARY,
    ONES,
    LEADING_ZEROS,
    CONFLICTS,
    TRUNCATED,
    SATURATED,
    PREDICATE,
    OVERLAP,
    NO_OVERLAP,
} definition;

typedef struct operation {
    ZydisMnemonic mnemonic;
    definition definition;
    /* v is a vector, x the low 128 bits of one, n a narrower one, k a mask and i an immediate. */
    const char *operands;
    uint8_t size;
    bool is_signed;
    uint8_t narrow_size;
} operation;

#define NARROWING(name, from, to)                                              \
    {M(VPMOV##name), TRUNCATED, "nv", from, .narrow_size = (to)},              \
        {M(VPMOVS##name), SATURATED, "nv", from, true, .narrow_size = (to)}, { \
        M(VPMOVUS##name), SATURATED, "nv", from, .narrow_size = (to)           \
    }
#define EVERY_SIZE(suffix, bytes)                                    \
    {M(VPCMP##suffix), PREDICATE, "kvvi", bytes, .is_signed = true}, \
        {M(VPCMPU##suffix), PREDICATE, "kvvi", .size = (bytes)},     \
        {M(VPTESTM##suffix), OVERLAP, "kvv", .size = (bytes)},       \
        {M(VPTESTNM##suffix), NO_OVERLAP, "kvv", .size = (bytes)}, { \
        M(VPOPCNT##suffix), ONES, "vv", .size = (bytes)              \
    }
#define WIDE_SIZE(suffix, bytes)                                      \
    {M(VPROL##suffix), ROTATE_LEFT, "vvi", .size = (bytes)},          \
        {M(VPROR##suffix), ROTATE_RIGHT, "vvi", .size = (bytes)},     \
        {M(VPROLV##suffix), ROTATE_LEFT, "vvv", .size = (bytes)},     \
        {M(VPRORV##suffix), ROTATE_RIGHT, "vvv", .size = (bytes)},    \
        {M(VPTERNLOG##suffix), TERNARY, "vvvi", .size = (bytes)},     \
        {M(VPLZCNT##suffix), LEADING_ZEROS, "vv", .size = (bytes)}, { \
        M(VPCONFLICT##suffix), CONFLICTS, "vv", .size = (bytes)       \
    }

static const operation OPERATIONS[] = {
    {M(VPMINSQ), MINIMUM, "vvv", 8, .is_signed = true},
    {M(VPMAXSQ), MAXIMUM, "vvv", 8, .is_signed = true},
    {M(VPMINUQ), MINIMUM, "vvv", .size = 8},
    {M(VPMAXUQ), MAXIMUM, "vvv", .size = 8},
    {M(VPABSQ), MAGNITUDE, "vv", 8, .is_signed = true},
    {M(VPMULLQ), PRODUCT, "vvv", 8, .is_signed = true},
    {M(VPDPWSSD), DOT_WORDS, "vvv", .size = 4},
    {M(VPDPBUSD), DOT_BYTES, "vvv", .size = 4},
    {M(VPMADD52LUQ), LOW_52, "vvv", .size = 8},
    {M(VPMADD52HUQ), HIGH_52, "vvv", .size = 8},
    {M(VPSLLVW), SHIFT_LEFT, "vvv", .size = 2},
    {M(VPSRLVW), SHIFT_RIGHT, "vvv", .size = 2},
    {M(VPSRAVW), SHIFT_RIGHT, "vvv", 2, .is_signed = true},
    {M(VPSRAVQ), SHIFT_RIGHT, "vvv", 8, .is_signed = true},
    {M(VPSRAQ), SHIFT_RIGHT, "vvi", 8, .is_signed = true},
    {M(VPSRAQ), SHIFT_ALL_RIGHT, "vvx", 8, .is_signed = true},
    EVERY_SIZE(B, 1),
    EVERY_SIZE(W, 2),
    EVERY_SIZE(D, 4),
    EVERY_SIZE(Q, 8),
    WIDE_SIZE(D, 4),
    WIDE_SIZE(Q, 8),
    NARROWING(WB, 2, 1),
    NARROWING(DB, 4, 1),
    NARROWING(QB, 8, 1),
    NARROWING(DW, 4, 2),
    NARROWING(QW, 8, 2),
    NARROWING(QD, 8, 4),
};

static wide power(size_t exponent) {
    return (wide)1 << (exponent % 127);
}

static wide number(const nmr_vector *vector, size_t size, size_t index, bool is_signed) {
    wide value = 0;
    memcpy(&value, &vector->u8[index * size], size);
    return is_signed && value >= power(8 * size - 1) ? value - power(8 * size) : value;
}

/* The definitions that go bit by bit. */
static wide by_bits(const operation *op, wide old, wide left, wide right, uint8_t immediate) {
    int bits = 8 * op->size;
    wide result = op->definition == LEADING_ZEROS ? bits : 0;
    for (int i = 0; i < bits; i++) {
        wide bit = left >> i & 1;
        if (op->definition == ONES) {
            result += bit;
        } else if (op->definition == LEADING_ZEROS) {
            result = bit != 0 ? bits - 1 - i : result;
        } else if (op->definition == ROTATE_LEFT) {
            result |= bit << ((i + right) % bits);
        } else if (op->definition == ROTATE_RIGHT) {
            result |= (left >> ((i + right) % bits) & 1) << i;
        } else {
            result |= (wide)(immediate >> (4 * (old >> i & 1) + 2 * bit + (right >> i & 1)) & 1)
                      << i;
        }
    }
    return result;
}

/* The definitions that look at more than one lane of a source. */
static wide across(const operation *op, const nmr_cpu *cpu, size_t lane) {
    const nmr_vector *left = &cpu->vector[LEFT];
    wide result = 0;
    if (op->definition == CONFLICTS) {
        for (size_t i = 0; i < lane; i++) {
            result += number(left, op->size, i, false) == number(left, op->size, lane, false)
                          ? power(i)
                          : 0;
        }
        return result;
    }
    size_t size = op->definition == DOT_WORDS ? 2 : 1;
    for (size_t i = lane * 4 / size; i < (lane + 1) * 4 / size; i++) {
        result += number(left, size, i, size == 2) * number(&cpu->vector[RIGHT], size, i, true);
    }
    return result + cpu->vector[RESULT].u32[lane];
}

static wide saturated(const operation *op, wide value) {
    wide lowest = op->is_signed ? -power((size_t)8 * op->narrow_size - 1) : 0;
    wide highest = lowest + power((size_t)8 * op->narrow_size) - 1;
    return value < lowest ? lowest : value > highest ? highest : value;
}

static wide defined(const operation *op, const nmr_cpu *cpu, size_t lane, uint8_t immediate) {
    wide old = number(&cpu->vector[RESULT], op->size, lane, false);
    wide left = number(&cpu->vector[LEFT], op->size, lane, op->is_signed);
    wide right = number(&cpu->vector[RIGHT], op->size, lane, op->is_signed);
    wide count =
        number(&cpu->vector[RIGHT], op->size, op->definition == SHIFT_ALL_RIGHT ? 0 : lane, false);
    count = op->operands[2] == 'i' ? immediate : count;
    const bool predicates[] = {
        left == right, left<right, left <= right, false, left != right, left >= right, left> right,
        true};
    switch (op->definition) {
    case MINIMUM:
        return left < right ? left : right;
    case MAXIMUM:
        return left > right ? left : right;
    case MAGNITUDE:
        return left < 0 ? -left : left;
    case PRODUCT:
        return left * right;
    case LOW_52:
        return old + (left % power(52)) * (right % power(52)) % power(52);
    case HIGH_52:
        return old + (left % power(52)) * (right % power(52)) / power(52);
    case SHIFT_LEFT:
        return left << (count < 64 ? count : 64);
    case SHIFT_RIGHT:
    case SHIFT_ALL_RIGHT:
        return left >> (count < 64 ? count : 64);
    case TRUNCATED:
        return left;
    case SATURATED:
        return saturated(op, left);
    case PREDICATE:
        return predicates[immediate % 8];
    case OVERLAP:
        return (left & right) != 0;
    case NO_OVERLAP:
        return (left & right) == 0;
    case DOT_WORDS:
    case DOT_BYTES:
    case CONFLICTS:
        return across(op, cpu, lane);
    default:
        return by_bits(op, old, left, count, immediate);
    }
}

static ZydisRegister vector_register(size_t size, uint8_t index) {
    ZydisRegisterClass narrow = size > 16 ? ZYDIS_REGCLASS_YMM : ZYDIS_REGCLASS_XMM;
    return ZydisRegisterEncode(size > 32 ? ZYDIS_REGCLASS_ZMM : narrow, index);
}

static ZydisEncoderRequest spell(const operation *op, size_t length, bool masked,
                                 uint8_t immediate) {
    ZydisEncoderRequest request = encode_begin(op->mnemonic);
    size_t result_length = op->narrow_size == 0 ? length : length / op->size * op->narrow_size;
    encode_register(&request, op->operands[0] == 'k' ? ZYDIS_REGISTER_K0 + RESULT_MASK
                                                     : vector_register(result_length, RESULT));
    encode_register(&request, ZYDIS_REGISTER_K0 + (masked ? WRITE_MASK : 0));
    encode_register(&request, vector_register(length, LEFT));
    for (const char *kind = op->operands + 2; *kind != '\0'; kind++) {
        if (*kind == 'i') {
            encode_immediate(&request, immediate);
        } else {
            encode_register(&request, vector_register(*kind == 'x' ? 16 : length, RIGHT));
        }
    }
    return request;
}

/* Small numbers, which collide and make useful counts; powers of two and neighbours; and any. */
static void draw(uint64_t *seed, size_t size, nmr_vector *vector) {
    for (size_t at = 0; at < NMR_VECTOR_SIZE; at += size) {
        uint64_t bits = nmr_mix(++*seed);
        uint64_t edge = (UINT64_C(1) << (bits % (8 * size) | 7)) - (bits >> 8 & 1);
        const uint64_t choices[] = {bits % 3 - 1, bits % (9 * size), edge, 0 - edge, bits};
        memcpy(&vector->u8[at], &choices[nmr_mix(++*seed) % NMR_COUNT(choices)], size);
    }
}

static void check(void **state, const operation *op, size_t length, size_t round, uint64_t *seed) {
    bool masked = round % 3 != 0;
    bool into_mask = op->operands[0] == 'k';
    uint8_t immediate = round < 8 ? round : nmr_mix(++*seed);
    ZydisEncoderRequest request = spell(op, length, masked, immediate);
    request.evex.zeroing_mask = round % 3 == 2 && !into_mask;
    nmr_cpu *cpu = encode_load(state, &request);
    draw(seed, op->size, &cpu->vector[RESULT]);
    draw(seed, op->size, &cpu->vector[LEFT]);
    draw(seed, op->size, &cpu->vector[RIGHT]);
    cpu->mask[WRITE_MASK] = nmr_mix(++*seed);
    cpu->mask[RESULT_MASK] = UINT64_MAX;

    size_t size = op->narrow_size != 0 ? op->narrow_size : op->size;
    nmr_vector lanes = {{0}};
    uint64_t mask = 0;
    for (size_t i = 0; i < length / op->size; i++) {
        if (!masked || (cpu->mask[WRITE_MASK] >> i & 1) != 0) {
            wide value = defined(op, cpu, i, immediate);
            memcpy(&lanes.u8[i * size], &value, size);
            mask |= (uint64_t)(value & 1) << i;
        } else if (!request.evex.zeroing_mask) {
            memcpy(&lanes.u8[i * size], &cpu->vector[RESULT].u8[i * size], size);
        }
    }
    const nmr_cpu *after = encode_run(*state);
    if (into_mask ? after->mask[RESULT_MASK] != mask
                  : memcmp(after->vector[RESULT].u8, lanes.u8, NMR_VECTOR_SIZE) != 0) {
        fail_msg("%s of %zu bytes differs in round %zu", ZydisMnemonicGetString(op->mnemonic),
                 length, round);
    }
}

static void each_lane_is_what_the_manual_defines(void **state) {
    uint64_t seed = 0;
    for (size_t i = 0; i < NMR_COUNT(OPERATIONS); i++) {
        for (size_t round = 0; round < ROUNDS; round++) {
            check(state, &OPERATIONS[i], 16U << (round / 3 % 3), round, &seed);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(each_lane_is_what_the_manual_defines, rig_set_up,
                                        rig_tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
