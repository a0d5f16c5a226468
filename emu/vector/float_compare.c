/* Comparing and classifying floating-point numbers, into vectors, masks and flags. */
#include "base/arena.h"
#include "emu/vector/float_lanes.h"

enum {
    LESS = 1 << NMR_IEEE_LESS,
    EQUAL = 1 << NMR_IEEE_EQUAL,
    GREATER = 1 << NMR_IEEE_GREATER,
    UNORDERED = 1 << NMR_IEEE_UNORDERED,
    SIGNALLING = UNORDERED << 1,
    LEGACY_PREDICATES = 8,
};

/* When each predicate holds. The next 16 are the same, but for which of them signal. */
static const uint8_t PREDICATES[] = {
    EQUAL,
    LESS | SIGNALLING,
    LESS | EQUAL | SIGNALLING,
    UNORDERED,
    LESS | GREATER | UNORDERED,
    EQUAL | GREATER | UNORDERED | SIGNALLING,
    GREATER | UNORDERED | SIGNALLING,
    LESS | EQUAL | GREATER,
    EQUAL | UNORDERED,
    LESS | UNORDERED | SIGNALLING,
    LESS | EQUAL | UNORDERED | SIGNALLING,
    0,
    LESS | GREATER,
    EQUAL | GREATER | SIGNALLING,
    GREATER | SIGNALLING,
    LESS | EQUAL | GREATER | UNORDERED,
};

static uint64_t holds(nmr_float_lane *lane) {
    unsigned number = nmr_immediate(lane->execution);
    if (lane->execution->instruction->encoding == NMR_ENCODING_LEGACY) {
        number %= LEGACY_PREDICATES;
    }
    unsigned predicate = PREDICATES[number % NMR_COUNT(PREDICATES)];
    bool signalling = ((predicate & SIGNALLING) != 0) != ((number & NMR_COUNT(PREDICATES)) != 0);
    nmr_ieee_order order = nmr_ieee_compare(&lane->unit, lane->in[0], lane->in[1], signalling);
    return (predicate >> order & 1) != 0 ? UINT64_MAX : 0;
}

static void compare(const nmr_execution *execution) {
    nmr_float_binary(execution, holds);
}

static uint64_t is_in_class(nmr_float_lane *lane) {
    /* The bits of the immediate that ask for each kind, when positive and when negative. */
    static const uint8_t CLASSES[][2] = {
        [NMR_IEEE_QUIET_NAN] = {0x01, 0x01}, [NMR_IEEE_ZERO] = {0x02, 0x04},
        [NMR_IEEE_INFINITE] = {0x08, 0x10},  [NMR_IEEE_SUBNORMAL] = {0x20, 0x60},
        [NMR_IEEE_NORMAL] = {0x00, 0x40},    [NMR_IEEE_SIGNALLING_NAN] = {0x80, 0x80},
    };
    uint32_t bits = lane->unit.bits;
    uint8_t classes = CLASSES[nmr_ieee_kind_of(lane->in[0], bits)][lane->in[0] >> (bits - 1)];
    return classes & nmr_immediate(lane->execution);
}

static void classify(const nmr_execution *execution) {
    nmr_float_unary(execution, is_in_class);
}

static void compare_into_flags(const nmr_execution *execution) {
    static const uint64_t FLAGS[] = {
        [NMR_IEEE_LESS] = NMR_FLAG_CARRY,
        [NMR_IEEE_EQUAL] = NMR_FLAG_ZERO,
        [NMR_IEEE_GREATER] = 0,
        [NMR_IEEE_UNORDERED] = NMR_FLAG_CARRY | NMR_FLAG_ZERO | NMR_FLAG_PARITY,
    };
    nmr_ieee unit = nmr_float_unit(execution);
    uint64_t left = nmr_read_scalar(execution, 0) & nmr_low_bits(unit.bits);
    uint64_t right = nmr_read_scalar(execution, 1) & nmr_low_bits(unit.bits);
    bool signalling = execution->form->parameter == SIGNALLING;
    nmr_set_status(execution->cpu, FLAGS[nmr_ieee_compare(&unit, left, right, signalling)]);
    nmr_float_report(execution, &unit);
}

#define PACKED_TO_MASK .operands = {NMR_OPMASK, NMR_V_ANY, NMR_VM_ANY, NMR_IMMEDIATE}
#define SCALARS_TO_MASK .operands = {NMR_OPMASK, NMR_XMM, NMR_XMM_OR_SCALAR, NMR_IMMEDIATE}
#define ONE_TO_MASK .operands = {NMR_OPMASK, NMR_VM_PART, NMR_IMMEDIATE}
#define TWO_SCALARS .operands = {NMR_XMM, NMR_XMM_OR_SCALAR}

static const nmr_form FORMS[] = {
    {NMR_SSE_AVX(CMPPS), NMR_BINARY_IMMEDIATE, compare, NMR_PS},
    {NMR_SSE_AVX(CMPPD), NMR_BINARY_IMMEDIATE, compare, NMR_PD},
    {NMR_SSE_AVX(CMPSS), NMR_SCALARS_IMMEDIATE, compare, NMR_SS},
    {NMR_SSE_AVX(CMPSD), NMR_SCALARS_IMMEDIATE, compare, NMR_SD},
    {ZYDIS_MNEMONIC_VCMPPS, PACKED_TO_MASK, compare, NMR_PS},
    {ZYDIS_MNEMONIC_VCMPPD, PACKED_TO_MASK, compare, NMR_PD},
    {ZYDIS_MNEMONIC_VCMPSS, SCALARS_TO_MASK, compare, NMR_SS},
    {ZYDIS_MNEMONIC_VCMPSD, SCALARS_TO_MASK, compare, NMR_SD},
    {ZYDIS_MNEMONIC_VFPCLASSPS, ONE_TO_MASK, classify, .element = 4,
     .traits = NMR_TRAIT_PACKED_FLOAT | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VFPCLASSPD, ONE_TO_MASK, classify, .element = 8,
     .traits = NMR_TRAIT_PACKED_FLOAT | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VFPCLASSSS, ONE_TO_MASK, classify, .element = 4,
     .traits = NMR_TRAIT_SCALAR_FLOAT | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VFPCLASSSD, ONE_TO_MASK, classify, .element = 8,
     .traits = NMR_TRAIT_SCALAR_FLOAT | NMR_TRAIT_NO_TWIN},
    {NMR_SSE_AVX(COMISS), TWO_SCALARS, compare_into_flags, NMR_SS, .parameter = SIGNALLING},
    {NMR_SSE_AVX(COMISD), TWO_SCALARS, compare_into_flags, NMR_SD, .parameter = SIGNALLING},
    {NMR_SSE_AVX(UCOMISS), TWO_SCALARS, compare_into_flags, NMR_SS},
    {NMR_SSE_AVX(UCOMISD), TWO_SCALARS, compare_into_flags, NMR_SD},
};

const nmr_form_family nmr_float_compare_forms = {"float comparison", FORMS, NMR_COUNT(FORMS)};
