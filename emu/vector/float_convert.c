/* Conversions among halves, floats, doubles and integers. */
#include "base/arena.h"
#include "emu/vector/float_lanes.h"

static uint32_t source_bits(const nmr_float_lane *lane) {
    return 8 * nmr_source_element(lane->execution->form);
}

static uint64_t resize(nmr_float_lane *lane) {
    return nmr_ieee_from_float(&lane->unit, lane->in[0], source_bits(lane));
}

static uint64_t resize_by_immediate(nmr_float_lane *lane) {
    nmr_float_round_by_immediate(lane);
    return resize(lane);
}

static uint64_t from_signed(nmr_float_lane *lane) {
    nmr_integer_type type = {.bits = source_bits(lane), .is_signed = true};
    return nmr_ieee_from_integer(&lane->unit, lane->in[0], type);
}

static uint64_t from_unsigned(nmr_float_lane *lane) {
    nmr_integer_type type = {.bits = source_bits(lane), .is_signed = false};
    return nmr_ieee_from_integer(&lane->unit, lane->in[0], type);
}

static uint64_t to_integer(nmr_float_lane *lane, bool is_signed) {
    nmr_integer_type type = {.bits = lane->unit.bits, .is_signed = is_signed};
    lane->unit.bits = source_bits(lane);
    return nmr_ieee_to_integer(&lane->unit, lane->in[0], type);
}

static uint64_t round_signed(nmr_float_lane *lane) {
    return to_integer(lane, true);
}

static uint64_t round_unsigned(nmr_float_lane *lane) {
    return to_integer(lane, false);
}

static uint64_t truncate_signed(nmr_float_lane *lane) {
    lane->unit.rounding = NMR_IEEE_TOWARD_ZERO;
    return round_signed(lane);
}

static uint64_t truncate_unsigned(nmr_float_lane *lane) {
    lane->unit.rounding = NMR_IEEE_TOWARD_ZERO;
    return round_unsigned(lane);
}

/* A row's parameter. */
enum {
    RESIZE,
    FROM_SIGNED,
    FROM_UNSIGNED,
    ROUND_SIGNED,
    ROUND_UNSIGNED,
    TRUNCATE_SIGNED,
    TRUNCATE_UNSIGNED
};

static nmr_float_operation *const CONVERSIONS[] = {
    [RESIZE] = resize,
    [FROM_SIGNED] = from_signed,
    [FROM_UNSIGNED] = from_unsigned,
    [ROUND_SIGNED] = round_signed,
    [ROUND_UNSIGNED] = round_unsigned,
    [TRUNCATE_SIGNED] = truncate_signed,
    [TRUNCATE_UNSIGNED] = truncate_unsigned,
};

static void convert(const nmr_execution *execution) {
    nmr_float_unary(execution, CONVERSIONS[execution->form->parameter]);
}

static void to_half(const nmr_execution *execution) {
    nmr_float_unary(execution, resize_by_immediate);
}

enum {
    TWIN = 0,
    NO_TWIN = NMR_TRAIT_NO_TWIN
};

/* The shapes of a conversion, given the sizes in bytes of a lane before and after it. */
#define SIZES(from, to) convert, .source_element = (from), .element = (to)
#define PACKED(from, to, twin) \
    .operands = {NMR_V_ANY, NMR_VM_PART}, SIZES(from, to), .traits = NMR_TRAIT_PACKED_FLOAT | (twin)
#define SCALAR(from, to) NMR_SCALARS, SIZES(from, to), .traits = NMR_TRAIT_SCALAR_FLOAT
#define FROM_GPR(from, to, twin)                                                        \
    .operands = {NMR_XMM, NMR_XMM, (from) == 4 ? NMR_RM32 : NMR_RM64}, SIZES(from, to), \
    .traits = NMR_TRAIT_SCALAR_FLOAT | (twin)
#define TO_GPR(from, to, twin)                                                             \
    .operands = {(to) == 4 ? NMR_R32BIT : NMR_R64BIT, NMR_XMM_OR_SCALAR}, SIZES(from, to), \
    .traits = NMR_TRAIT_SCALAR_FLOAT | (twin)

static const nmr_form FORMS[] = {
    {NMR_SSE_AVX(CVTSS2SD), SCALAR(4, 8), .parameter = RESIZE},
    {NMR_SSE_AVX(CVTSD2SS), SCALAR(8, 4), .parameter = RESIZE},
    {NMR_SSE_AVX(CVTPS2PD), PACKED(4, 8, TWIN), .parameter = RESIZE},
    {NMR_SSE_AVX(CVTPD2PS), PACKED(8, 4, TWIN), .parameter = RESIZE},
    {ZYDIS_MNEMONIC_VCVTPH2PS, PACKED(2, 4, TWIN), .parameter = RESIZE},
    {ZYDIS_MNEMONIC_VCVTPS2PH, .operands = {NMR_VM_PART, NMR_V_ANY, NMR_IMMEDIATE}, to_half,
     .source_element = 4, .element = 2, .traits = NMR_TRAIT_MASKABLE},

    {NMR_SSE_AVX(CVTSI2SS), FROM_GPR(4, 4, TWIN), .parameter = FROM_SIGNED},
    {NMR_SSE_AVX(CVTSI2SS), FROM_GPR(8, 4, TWIN), .parameter = FROM_SIGNED},
    {NMR_SSE_AVX(CVTSI2SD), FROM_GPR(4, 8, TWIN), .parameter = FROM_SIGNED},
    {NMR_SSE_AVX(CVTSI2SD), FROM_GPR(8, 8, TWIN), .parameter = FROM_SIGNED},
    {ZYDIS_MNEMONIC_VCVTUSI2SS, FROM_GPR(4, 4, NO_TWIN), .parameter = FROM_UNSIGNED},
    {ZYDIS_MNEMONIC_VCVTUSI2SS, FROM_GPR(8, 4, NO_TWIN), .parameter = FROM_UNSIGNED},
    {ZYDIS_MNEMONIC_VCVTUSI2SD, FROM_GPR(4, 8, NO_TWIN), .parameter = FROM_UNSIGNED},
    {ZYDIS_MNEMONIC_VCVTUSI2SD, FROM_GPR(8, 8, NO_TWIN), .parameter = FROM_UNSIGNED},
    {NMR_SSE_AVX(CVTDQ2PS), PACKED(4, 4, TWIN), .parameter = FROM_SIGNED},
    {NMR_SSE_AVX(CVTDQ2PD), PACKED(4, 8, TWIN), .parameter = FROM_SIGNED},
    {ZYDIS_MNEMONIC_VCVTUDQ2PS, PACKED(4, 4, NO_TWIN), .parameter = FROM_UNSIGNED},
    {ZYDIS_MNEMONIC_VCVTUDQ2PD, PACKED(4, 8, NO_TWIN), .parameter = FROM_UNSIGNED},
    {ZYDIS_MNEMONIC_VCVTQQ2PS, PACKED(8, 4, NO_TWIN), .parameter = FROM_SIGNED},
    {ZYDIS_MNEMONIC_VCVTQQ2PD, PACKED(8, 8, NO_TWIN), .parameter = FROM_SIGNED},
    {ZYDIS_MNEMONIC_VCVTUQQ2PS, PACKED(8, 4, NO_TWIN), .parameter = FROM_UNSIGNED},
    {ZYDIS_MNEMONIC_VCVTUQQ2PD, PACKED(8, 8, NO_TWIN), .parameter = FROM_UNSIGNED},

    {NMR_SSE_AVX(CVTSS2SI), TO_GPR(4, 4, TWIN), .parameter = ROUND_SIGNED},
    {NMR_SSE_AVX(CVTSS2SI), TO_GPR(4, 8, TWIN), .parameter = ROUND_SIGNED},
    {NMR_SSE_AVX(CVTSD2SI), TO_GPR(8, 4, TWIN), .parameter = ROUND_SIGNED},
    {NMR_SSE_AVX(CVTSD2SI), TO_GPR(8, 8, TWIN), .parameter = ROUND_SIGNED},
    {ZYDIS_MNEMONIC_VCVTSS2USI, TO_GPR(4, 4, NO_TWIN), .parameter = ROUND_UNSIGNED},
    {ZYDIS_MNEMONIC_VCVTSS2USI, TO_GPR(4, 8, NO_TWIN), .parameter = ROUND_UNSIGNED},
    {ZYDIS_MNEMONIC_VCVTSD2USI, TO_GPR(8, 4, NO_TWIN), .parameter = ROUND_UNSIGNED},
    {ZYDIS_MNEMONIC_VCVTSD2USI, TO_GPR(8, 8, NO_TWIN), .parameter = ROUND_UNSIGNED},
    {NMR_SSE_AVX(CVTPS2DQ), PACKED(4, 4, TWIN), .parameter = ROUND_SIGNED},
    {NMR_SSE_AVX(CVTPD2DQ), PACKED(8, 4, TWIN), .parameter = ROUND_SIGNED},
    {ZYDIS_MNEMONIC_VCVTPS2UDQ, PACKED(4, 4, NO_TWIN), .parameter = ROUND_UNSIGNED},
    {ZYDIS_MNEMONIC_VCVTPD2UDQ, PACKED(8, 4, NO_TWIN), .parameter = ROUND_UNSIGNED},
    {ZYDIS_MNEMONIC_VCVTPS2QQ, PACKED(4, 8, NO_TWIN), .parameter = ROUND_SIGNED},
    {ZYDIS_MNEMONIC_VCVTPD2QQ, PACKED(8, 8, NO_TWIN), .parameter = ROUND_SIGNED},
    {ZYDIS_MNEMONIC_VCVTPS2UQQ, PACKED(4, 8, NO_TWIN), .parameter = ROUND_UNSIGNED},
    {ZYDIS_MNEMONIC_VCVTPD2UQQ, PACKED(8, 8, NO_TWIN), .parameter = ROUND_UNSIGNED},

    {NMR_SSE_AVX(CVTTSS2SI), TO_GPR(4, 4, TWIN), .parameter = TRUNCATE_SIGNED},
    {NMR_SSE_AVX(CVTTSS2SI), TO_GPR(4, 8, TWIN), .parameter = TRUNCATE_SIGNED},
    {NMR_SSE_AVX(CVTTSD2SI), TO_GPR(8, 4, TWIN), .parameter = TRUNCATE_SIGNED},
    {NMR_SSE_AVX(CVTTSD2SI), TO_GPR(8, 8, TWIN), .parameter = TRUNCATE_SIGNED},
    {ZYDIS_MNEMONIC_VCVTTSS2USI, TO_GPR(4, 4, NO_TWIN), .parameter = TRUNCATE_UNSIGNED},
    {ZYDIS_MNEMONIC_VCVTTSS2USI, TO_GPR(4, 8, NO_TWIN), .parameter = TRUNCATE_UNSIGNED},
    {ZYDIS_MNEMONIC_VCVTTSD2USI, TO_GPR(8, 4, NO_TWIN), .parameter = TRUNCATE_UNSIGNED},
    {ZYDIS_MNEMONIC_VCVTTSD2USI, TO_GPR(8, 8, NO_TWIN), .parameter = TRUNCATE_UNSIGNED},
    {NMR_SSE_AVX(CVTTPS2DQ), PACKED(4, 4, TWIN), .parameter = TRUNCATE_SIGNED},
    {NMR_SSE_AVX(CVTTPD2DQ), PACKED(8, 4, TWIN), .parameter = TRUNCATE_SIGNED},
    {ZYDIS_MNEMONIC_VCVTTPS2UDQ, PACKED(4, 4, NO_TWIN), .parameter = TRUNCATE_UNSIGNED},
    {ZYDIS_MNEMONIC_VCVTTPD2UDQ, PACKED(8, 4, NO_TWIN), .parameter = TRUNCATE_UNSIGNED},
    {ZYDIS_MNEMONIC_VCVTTPS2QQ, PACKED(4, 8, NO_TWIN), .parameter = TRUNCATE_SIGNED},
    {ZYDIS_MNEMONIC_VCVTTPD2QQ, PACKED(8, 8, NO_TWIN), .parameter = TRUNCATE_SIGNED},
    {ZYDIS_MNEMONIC_VCVTTPS2UQQ, PACKED(4, 8, NO_TWIN), .parameter = TRUNCATE_UNSIGNED},
    {ZYDIS_MNEMONIC_VCVTTPD2UQQ, PACKED(8, 8, NO_TWIN), .parameter = TRUNCATE_UNSIGNED},
};

const nmr_form_family nmr_float_conversion_forms = {"float conversion", FORMS, NMR_COUNT(FORMS)};
