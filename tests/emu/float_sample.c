/* Drawing floating-point operands where the rules of rounding, NaNs and conversion have edges. */
#include "tests/emu/float_sample.h"

#include <string.h>

#include "base/arena.h"
#include "emu/vector/float_lanes.h"

enum {
    PALETTE_SIZE = 12,
};

typedef struct format {
    unsigned fraction_bits;
    uint64_t bias;
} format;

static const format FORMATS[] = {[2] = {10, 15}, [4] = {23, 127}, [8] = {52, 1023}};

/* Few bits set, or few clear: these make ties, carries and exact results. */
static uint64_t edge_fraction(uint64_t *seed, unsigned bits) {
    uint64_t one = UINT64_C(1) << random_below(seed, bits);
    uint64_t other = UINT64_C(1) << random_below(seed, bits);
    uint64_t any = random_below(seed, UINT64_MAX);
    const uint64_t choices[] = {
        0,
        0,
        0,
        1,
        UINT64_MAX,
        one,
        one | other,
        one - 1,
        0 - one,
        0 - one - other,
        any & (0 - one),
        any,
    };
    return choices[random_below(seed, NMR_COUNT(choices))] & nmr_low_bits(bits);
}

static uint64_t edge_exponent(uint64_t *seed, const format *type) {
    /* The limits of integers, of whole numbers, and of the narrower formats. */
    static const int LIMITS[] = {31, 32, 63, 64, 23, 52, 15, -14, -24, 127, -126, -149};
    uint64_t greatest = 2 * type->bias + 1;
    uint64_t near = random_below(seed, 3) - 1;
    const uint64_t choices[] = {
        0,
        greatest,
        2 + near,
        greatest - 2 + near,
        type->bias + near,
        type->bias + near,
        type->bias / 2 + near,
        type->bias + LIMITS[random_below(seed, NMR_COUNT(LIMITS))] + near,
        type->bias + LIMITS[random_below(seed, 4)] + near,
        type->bias + random_below(seed, 120) - 60,
        random_below(seed, greatest),
    };
    return choices[random_below(seed, NMR_COUNT(choices))] & greatest;
}

static uint64_t edge_float(uint64_t *seed, uint32_t size) {
    const format *type = &FORMATS[size];
    uint64_t sign = random_below(seed, 2) << (8 * size - 1);
    uint64_t exponent = edge_exponent(seed, type) << type->fraction_bits;
    return sign | exponent | edge_fraction(seed, type->fraction_bits);
}

bool sample_is_float(const sample *drawn) {
    const nmr_form *form = drawn->form;
    const nmr_form_family *family = NULL;
    for (size_t i = 0; (family = nmr_form_family_at(i)) != NULL; i++) {
        if ((uintptr_t)form - (uintptr_t)family->forms < family->count * sizeof(*form)) {
            return strncmp(family->name, "float", strlen("float")) == 0;
        }
    }
    return false;
}

/* NULL for an operand that holds no lanes. */
static uint8_t *bytes_of(const nmr_operand *operand, test_state *state) {
    if (operand->kind == NMR_OPERAND_VECTOR) {
        return state->cpu.vector[operand->reg].u8;
    }
    if (operand->kind != NMR_OPERAND_MEMORY) {
        return NULL;
    }
    return &state->data[nmr_operand_address(operand, &state->cpu) - NATIVE_DATA];
}

static uint64_t supported_mxcsr(uint64_t *seed) {
    return NMR_MXCSR_DEFAULT |
           (random_below(seed, UINT16_MAX) & (NMR_MXCSR_ROUNDING | NMR_MXCSR_EXCEPTIONS));
}

/* A palette makes lanes equal, opposite or one step apart far more often than chance would. */
static void draw_palette(uint64_t *seed, const nmr_form *form, uint64_t palette[PALETTE_SIZE]) {
    uint32_t size = nmr_source_element(form);
    for (size_t i = 0; i < PALETTE_SIZE; i++) {
        palette[i] = edge_float(seed, size);
        if (i > 0 && random_below(seed, 4) == 0) {
            uint64_t sign = random_below(seed, 2) << (8 * size - 1);
            palette[i] =
                ((palette[i - 1] ^ sign) + random_below(seed, 2)) & nmr_low_bits(8UL * size);
        }
        /* A dot product refuses different NaNs, so it gets only the one that it makes itself. */
        if (form->refuse != NULL && nmr_ieee_is_nan(palette[i], 8 * size)) {
            palette[i] = ~nmr_low_bits(FORMATS[size].fraction_bits - 1);
        }
    }
}

void sample_fit_floats(uint64_t *seed, const sample *placed, test_state *state) {
    const nmr_instruction *instruction = &placed->instruction;
    uint32_t size = nmr_source_element(placed->form);
    if (!sample_is_float(placed)) {
        return;
    }
    if (size == 0) {
        uint32_t loaded = supported_mxcsr(seed);
        memcpy(bytes_of(&instruction->operands[0], state), &loaded, sizeof(loaded));
        state->cpu.mxcsr = supported_mxcsr(seed);
        return;
    }
    uint64_t palette[PALETTE_SIZE];
    draw_palette(seed, placed->form, palette);
    for (size_t i = 0; i < instruction->operand_count; i++) {
        uint8_t *bytes = bytes_of(&instruction->operands[i], state);
        for (size_t at = 0; bytes != NULL && at < instruction->operands[i].size; at += size) {
            memcpy(bytes + at, &palette[random_below(seed, PALETTE_SIZE)], size);
        }
    }
}
