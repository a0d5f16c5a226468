/*
 * Floating-point arithmetic, and MXCSR. The estimates rcp and rsqrt have no rows, since processors
 * differ in their results.
 */
#include "base/arena.h"
#include "emu/vector/float_lanes.h"

enum {
    ROUND_HIDES_INEXACT = 8,
    HIGH_NIBBLE = 4,
    MXCSR_DENORMALS_ARE_ZERO = 0x0040,
    MXCSR_FLUSH_TO_ZERO = 0x8000,
};

static uint64_t add(nmr_float_lane *lane) {
    return nmr_ieee_add(&lane->unit, lane->in[0], lane->in[1]);
}

static uint64_t subtract(nmr_float_lane *lane) {
    return nmr_ieee_add(&lane->unit, lane->in[0], nmr_ieee_negate(lane->in[1], lane->unit.bits));
}

static uint64_t alternate(nmr_float_lane *lane) {
    return lane->index % 2 == 0 ? subtract(lane) : add(lane);
}

static uint64_t multiply(nmr_float_lane *lane) {
    return nmr_ieee_multiply(&lane->unit, lane->in[0], lane->in[1]);
}

static uint64_t divide(nmr_float_lane *lane) {
    return nmr_ieee_divide(&lane->unit, lane->in[0], lane->in[1]);
}

/* With a NaN or two zeros, the second operand is the result, as it is. */
static uint64_t first_if(nmr_float_lane *lane, nmr_ieee_order order) {
    bool first = nmr_ieee_compare(&lane->unit, lane->in[0], lane->in[1], true) == order;
    return lane->in[first ? 0 : 1];
}

static uint64_t minimum(nmr_float_lane *lane) {
    return first_if(lane, NMR_IEEE_LESS);
}

static uint64_t maximum(nmr_float_lane *lane) {
    return first_if(lane, NMR_IEEE_GREATER);
}

static uint64_t square_root(nmr_float_lane *lane) {
    return nmr_ieee_square_root(&lane->unit, lane->in[0]);
}

static uint64_t round_keeping(nmr_float_lane *lane, uint32_t fraction_bits) {
    nmr_float_round_by_immediate(lane);
    uint64_t result = nmr_ieee_round(&lane->unit, lane->in[0], fraction_bits);
    if ((nmr_immediate(lane->execution) & ROUND_HIDES_INEXACT) != 0) {
        lane->unit.raised &= ~(uint32_t)NMR_IEEE_INEXACT;
    }
    return result;
}

static uint64_t round_whole(nmr_float_lane *lane) {
    return round_keeping(lane, 0);
}

static uint64_t round_scaled(nmr_float_lane *lane) {
    return round_keeping(lane, nmr_immediate(lane->execution) >> HIGH_NIBBLE);
}

/* A row's parameter. */
enum {
    ADD,
    SUBTRACT,
    ALTERNATE,
    MULTIPLY,
    DIVIDE,
    MINIMUM,
    MAXIMUM,
    SQUARE_ROOT,
    ROUND,
    ROUND_SCALED
};

static nmr_float_operation *const OPERATIONS[] = {
    [ADD] = add,
    [SUBTRACT] = subtract,
    [ALTERNATE] = alternate,
    [MULTIPLY] = multiply,
    [DIVIDE] = divide,
    [MINIMUM] = minimum,
    [MAXIMUM] = maximum,
    [SQUARE_ROOT] = square_root,
    [ROUND] = round_whole,
    [ROUND_SCALED] = round_scaled,
};

static void unary(const nmr_execution *execution) {
    nmr_float_unary(execution, OPERATIONS[execution->form->parameter]);
}

static void binary(const nmr_execution *execution) {
    nmr_float_binary(execution, OPERATIONS[execution->form->parameter]);
}

/* Each 16 bytes of the result come from the neighbouring lanes of one source, then of the other. */
static void horizontal(const nmr_execution *execution) {
    uint32_t size = execution->form->element;
    size_t block = NMR_XMM_SIZE / size;
    const nmr_vector operands[] = {nmr_source(execution, 1), nmr_source(execution, 2)};
    nmr_vector pairs[NMR_MAX_FLOAT_SOURCES] = {{{0}}};
    for (size_t i = nmr_lane_count(execution); i-- > 0;) {
        const nmr_vector *operand = &operands[2 * (i % block) / block];
        size_t even = i - i % block + 2 * i % block;
        nmr_set_lane(&pairs[0], size, i, nmr_lane(operand, size, even));
        nmr_set_lane(&pairs[1], size, i, nmr_lane(operand, size, even + 1));
    }
    nmr_float_lanes(execution, OPERATIONS[execution->form->parameter], pairs, &pairs[0]);
}

typedef struct dot_products {
    nmr_ieee unit;
    nmr_vector result;
    bool mixes_nans;
} dot_products;

/* Adds neighbours until one sum is left. */
static uint64_t add_terms(dot_products *dot, uint64_t *terms, size_t count) {
    for (; count > 1; count /= 2) {
        for (size_t i = 0; i < count / 2; i++) {
            uint64_t left = terms[2 * i];
            uint64_t right = terms[2 * i + 1];
            dot->mixes_nans |= left != right && nmr_ieee_is_nan(left, dot->unit.bits) &&
                               nmr_ieee_is_nan(right, dot->unit.bits);
            terms[i] = nmr_ieee_add(&dot->unit, left, right);
        }
    }
    return terms[0];
}

/* In each 16 bytes, the immediate's high bits choose the terms, and its low bits the places. */
static dot_products compute_dot_products(const nmr_execution *execution) {
    uint32_t size = execution->form->element;
    size_t block = NMR_XMM_SIZE / size;
    unsigned choice = nmr_immediate(execution);
    nmr_vector left = nmr_source(execution, 1);
    nmr_vector right = nmr_source(execution, 2);
    dot_products dot = {.unit = nmr_float_unit(execution)};
    for (size_t first = 0; first < nmr_lane_count(execution); first += block) {
        uint64_t terms[NMR_XMM_SIZE / sizeof(uint32_t)] = {0};
        for (size_t i = 0; i < block; i++) {
            if ((choice >> (HIGH_NIBBLE + i) & 1) != 0) {
                terms[i] = nmr_ieee_multiply(&dot.unit, nmr_lane(&left, size, first + i),
                                             nmr_lane(&right, size, first + i));
            }
        }
        uint64_t total = add_terms(&dot, terms, block);
        for (size_t i = 0; i < block; i++) {
            nmr_set_lane(&dot.result, size, first + i, (choice >> i & 1) != 0 ? total : 0);
        }
    }
    return dot;
}

static void dot_product(const nmr_execution *execution) {
    dot_products dot = compute_dot_products(execution);
    nmr_float_report(execution, &dot.unit);
    nmr_write_result(execution, &dot.result);
}

/* The architecture leaves open which of them comes out. */
static const char *mixes_nans(const nmr_execution *execution) {
    return compute_dot_products(execution).mixes_nans ? "a sum of different NaNs" : NULL;
}

static const char *unsupported_mode(const nmr_execution *execution) {
    uint64_t value = nmr_read_scalar(execution, 0);
    if (value > UINT16_MAX) {
        return "reserved bits";
    }
    if ((value & MXCSR_DENORMALS_ARE_ZERO) != 0) {
        return "denormals-are-zero";
    }
    if ((value & MXCSR_FLUSH_TO_ZERO) != 0) {
        return "flush-to-zero";
    }
    return (value & NMR_MXCSR_DEFAULT) != NMR_MXCSR_DEFAULT ? "an unmasked exception" : NULL;
}

static void load_mxcsr(const nmr_execution *execution) {
    execution->cpu->mxcsr = nmr_read_scalar(execution, 0);
}

static void store_mxcsr(const nmr_execution *execution) {
    nmr_write_scalar(execution, 0, execution->cpu->mxcsr);
}

static const nmr_form FORMS[] = {
    {NMR_SSE_AVX(ADDPS), NMR_BINARY, binary, NMR_PS, .parameter = ADD},
    {NMR_SSE_AVX(ADDPD), NMR_BINARY, binary, NMR_PD, .parameter = ADD},
    {NMR_SSE_AVX(ADDSS), NMR_SCALARS, binary, NMR_SS, .parameter = ADD},
    {NMR_SSE_AVX(ADDSD), NMR_SCALARS, binary, NMR_SD, .parameter = ADD},
    {NMR_SSE_AVX(SUBPS), NMR_BINARY, binary, NMR_PS, .parameter = SUBTRACT},
    {NMR_SSE_AVX(SUBPD), NMR_BINARY, binary, NMR_PD, .parameter = SUBTRACT},
    {NMR_SSE_AVX(SUBSS), NMR_SCALARS, binary, NMR_SS, .parameter = SUBTRACT},
    {NMR_SSE_AVX(SUBSD), NMR_SCALARS, binary, NMR_SD, .parameter = SUBTRACT},
    {NMR_SSE_AVX(MULPS), NMR_BINARY, binary, NMR_PS, .parameter = MULTIPLY},
    {NMR_SSE_AVX(MULPD), NMR_BINARY, binary, NMR_PD, .parameter = MULTIPLY},
    {NMR_SSE_AVX(MULSS), NMR_SCALARS, binary, NMR_SS, .parameter = MULTIPLY},
    {NMR_SSE_AVX(MULSD), NMR_SCALARS, binary, NMR_SD, .parameter = MULTIPLY},
    {NMR_SSE_AVX(DIVPS), NMR_BINARY, binary, NMR_PS, .parameter = DIVIDE},
    {NMR_SSE_AVX(DIVPD), NMR_BINARY, binary, NMR_PD, .parameter = DIVIDE},
    {NMR_SSE_AVX(DIVSS), NMR_SCALARS, binary, NMR_SS, .parameter = DIVIDE},
    {NMR_SSE_AVX(DIVSD), NMR_SCALARS, binary, NMR_SD, .parameter = DIVIDE},
    {NMR_SSE_AVX(MINPS), NMR_BINARY, binary, NMR_PS, .parameter = MINIMUM},
    {NMR_SSE_AVX(MINPD), NMR_BINARY, binary, NMR_PD, .parameter = MINIMUM},
    {NMR_SSE_AVX(MINSS), NMR_SCALARS, binary, NMR_SS, .parameter = MINIMUM},
    {NMR_SSE_AVX(MINSD), NMR_SCALARS, binary, NMR_SD, .parameter = MINIMUM},
    {NMR_SSE_AVX(MAXPS), NMR_BINARY, binary, NMR_PS, .parameter = MAXIMUM},
    {NMR_SSE_AVX(MAXPD), NMR_BINARY, binary, NMR_PD, .parameter = MAXIMUM},
    {NMR_SSE_AVX(MAXSS), NMR_SCALARS, binary, NMR_SS, .parameter = MAXIMUM},
    {NMR_SSE_AVX(MAXSD), NMR_SCALARS, binary, NMR_SD, .parameter = MAXIMUM},
    {NMR_SSE_AVX(ADDSUBPS), NMR_BINARY, binary, NMR_PS, .parameter = ALTERNATE},
    {NMR_SSE_AVX(ADDSUBPD), NMR_BINARY, binary, NMR_PD, .parameter = ALTERNATE},
    {NMR_SSE_AVX(HADDPS), NMR_BINARY, horizontal, NMR_PS, .parameter = ADD},
    {NMR_SSE_AVX(HADDPD), NMR_BINARY, horizontal, NMR_PD, .parameter = ADD},
    {NMR_SSE_AVX(HSUBPS), NMR_BINARY, horizontal, NMR_PS, .parameter = SUBTRACT},
    {NMR_SSE_AVX(HSUBPD), NMR_BINARY, horizontal, NMR_PD, .parameter = SUBTRACT},

    {NMR_SSE_AVX(SQRTPS), NMR_UNARY, unary, NMR_PS, .parameter = SQUARE_ROOT},
    {NMR_SSE_AVX(SQRTPD), NMR_UNARY, unary, NMR_PD, .parameter = SQUARE_ROOT},
    {NMR_SSE_AVX(SQRTSS), NMR_SCALARS, unary, NMR_SS, .parameter = SQUARE_ROOT},
    {NMR_SSE_AVX(SQRTSD), NMR_SCALARS, unary, NMR_SD, .parameter = SQUARE_ROOT},
    {NMR_SSE_AVX(ROUNDPS), NMR_UNARY_IMMEDIATE, unary, NMR_PS, .parameter = ROUND},
    {NMR_SSE_AVX(ROUNDPD), NMR_UNARY_IMMEDIATE, unary, NMR_PD, .parameter = ROUND},
    {NMR_SSE_AVX(ROUNDSS), NMR_SCALARS_IMMEDIATE, unary, NMR_SS, .parameter = ROUND},
    {NMR_SSE_AVX(ROUNDSD), NMR_SCALARS_IMMEDIATE, unary, NMR_SD, .parameter = ROUND},
    {ZYDIS_MNEMONIC_VRNDSCALEPS, NMR_UNARY_IMMEDIATE, unary, .element = 4,
     .traits = NMR_TRAIT_PACKED_FLOAT | NMR_TRAIT_NO_TWIN, .parameter = ROUND_SCALED},
    {ZYDIS_MNEMONIC_VRNDSCALEPD, NMR_UNARY_IMMEDIATE, unary, .element = 8,
     .traits = NMR_TRAIT_PACKED_FLOAT | NMR_TRAIT_NO_TWIN, .parameter = ROUND_SCALED},
    {ZYDIS_MNEMONIC_VRNDSCALESS, NMR_SCALARS_IMMEDIATE, unary, .element = 4,
     .traits = NMR_TRAIT_SCALAR_FLOAT | NMR_TRAIT_NO_TWIN, .parameter = ROUND_SCALED},
    {ZYDIS_MNEMONIC_VRNDSCALESD, NMR_SCALARS_IMMEDIATE, unary, .element = 8,
     .traits = NMR_TRAIT_SCALAR_FLOAT | NMR_TRAIT_NO_TWIN, .parameter = ROUND_SCALED},

    {NMR_SSE_AVX(DPPS), NMR_BINARY_IMMEDIATE, dot_product, .refuse = mixes_nans, NMR_PS},
    {NMR_SSE_AVX(DPPD), NMR_BINARY_IMMEDIATE, dot_product, .refuse = mixes_nans, NMR_PD},

    {NMR_SSE_AVX(LDMXCSR), .operands = {NMR_M32}, load_mxcsr, .refuse = unsupported_mode},
    {NMR_SSE_AVX(STMXCSR), .operands = {NMR_M32}, store_mxcsr},
};

const nmr_form_family nmr_float_arithmetic_forms = {"float arithmetic", FORMS, NMR_COUNT(FORMS)};
