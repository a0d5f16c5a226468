/* Fused multiply-add. */
#include "base/arena.h"
#include "emu/vector/float_lanes.h"

/* A row's parameter: in which lanes the addend changes sign, and whether the product does. */
enum {
    SUBTRACTS_EVEN = 1,
    SUBTRACTS_ODD = 2,
    SUBTRACTS = SUBTRACTS_EVEN | SUBTRACTS_ODD,
    NEGATES = 4,
};

static uint64_t multiply_add(nmr_float_lane *lane) {
    uint32_t bits = lane->unit.bits;
    uint8_t signs = lane->execution->form->parameter;
    bool subtracts = (signs & (lane->index % 2 == 0 ? SUBTRACTS_EVEN : SUBTRACTS_ODD)) != 0;
    uint64_t factor = (signs & NEGATES) != 0 ? nmr_ieee_negate(lane->in[0], bits) : lane->in[0];
    uint64_t addend = subtracts ? nmr_ieee_negate(lane->in[2], bits) : lane->in[2];
    return nmr_ieee_multiply_add(&lane->unit, factor, lane->in[1], addend);
}

/* The mnemonic's digits number the factors and the addend. That is also the order of their NaNs. */
static void fused(const nmr_execution *execution, size_t left, size_t right, size_t addend) {
    const nmr_vector upper = nmr_source(execution, 0);
    const nmr_vector sources[] = {nmr_source(execution, left - 1), nmr_source(execution, right - 1),
                                  nmr_source(execution, addend - 1)};
    nmr_float_lanes(execution, multiply_add, sources, &upper);
}

static void fused_132(const nmr_execution *execution) {
    fused(execution, 1, 3, 2);
}

static void fused_213(const nmr_execution *execution) {
    fused(execution, 2, 1, 3);
}

static void fused_231(const nmr_execution *execution) {
    fused(execution, 2, 3, 1);
}

static const nmr_form FORMS[] = {
    {ZYDIS_MNEMONIC_VFMADD132PS, NMR_BINARY, fused_132, NMR_PS},
    {ZYDIS_MNEMONIC_VFMADD132PD, NMR_BINARY, fused_132, NMR_PD},
    {ZYDIS_MNEMONIC_VFMADD132SS, NMR_SCALARS, fused_132, NMR_SS},
    {ZYDIS_MNEMONIC_VFMADD132SD, NMR_SCALARS, fused_132, NMR_SD},
    {ZYDIS_MNEMONIC_VFMADD213PS, NMR_BINARY, fused_213, NMR_PS},
    {ZYDIS_MNEMONIC_VFMADD213PD, NMR_BINARY, fused_213, NMR_PD},
    {ZYDIS_MNEMONIC_VFMADD213SS, NMR_SCALARS, fused_213, NMR_SS},
    {ZYDIS_MNEMONIC_VFMADD213SD, NMR_SCALARS, fused_213, NMR_SD},
    {ZYDIS_MNEMONIC_VFMADD231PS, NMR_BINARY, fused_231, NMR_PS},
    {ZYDIS_MNEMONIC_VFMADD231PD, NMR_BINARY, fused_231, NMR_PD},
    {ZYDIS_MNEMONIC_VFMADD231SS, NMR_SCALARS, fused_231, NMR_SS},
    {ZYDIS_MNEMONIC_VFMADD231SD, NMR_SCALARS, fused_231, NMR_SD},

    {ZYDIS_MNEMONIC_VFMSUB132PS, NMR_BINARY, fused_132, NMR_PS, .parameter = SUBTRACTS},
    {ZYDIS_MNEMONIC_VFMSUB132PD, NMR_BINARY, fused_132, NMR_PD, .parameter = SUBTRACTS},
    {ZYDIS_MNEMONIC_VFMSUB132SS, NMR_SCALARS, fused_132, NMR_SS, .parameter = SUBTRACTS},
    {ZYDIS_MNEMONIC_VFMSUB132SD, NMR_SCALARS, fused_132, NMR_SD, .parameter = SUBTRACTS},
    {ZYDIS_MNEMONIC_VFMSUB213PS, NMR_BINARY, fused_213, NMR_PS, .parameter = SUBTRACTS},
    {ZYDIS_MNEMONIC_VFMSUB213PD, NMR_BINARY, fused_213, NMR_PD, .parameter = SUBTRACTS},
    {ZYDIS_MNEMONIC_VFMSUB213SS, NMR_SCALARS, fused_213, NMR_SS, .parameter = SUBTRACTS},
    {ZYDIS_MNEMONIC_VFMSUB213SD, NMR_SCALARS, fused_213, NMR_SD, .parameter = SUBTRACTS},
    {ZYDIS_MNEMONIC_VFMSUB231PS, NMR_BINARY, fused_231, NMR_PS, .parameter = SUBTRACTS},
    {ZYDIS_MNEMONIC_VFMSUB231PD, NMR_BINARY, fused_231, NMR_PD, .parameter = SUBTRACTS},
    {ZYDIS_MNEMONIC_VFMSUB231SS, NMR_SCALARS, fused_231, NMR_SS, .parameter = SUBTRACTS},
    {ZYDIS_MNEMONIC_VFMSUB231SD, NMR_SCALARS, fused_231, NMR_SD, .parameter = SUBTRACTS},

    {ZYDIS_MNEMONIC_VFNMADD132PS, NMR_BINARY, fused_132, NMR_PS, .parameter = NEGATES},
    {ZYDIS_MNEMONIC_VFNMADD132PD, NMR_BINARY, fused_132, NMR_PD, .parameter = NEGATES},
    {ZYDIS_MNEMONIC_VFNMADD132SS, NMR_SCALARS, fused_132, NMR_SS, .parameter = NEGATES},
    {ZYDIS_MNEMONIC_VFNMADD132SD, NMR_SCALARS, fused_132, NMR_SD, .parameter = NEGATES},
    {ZYDIS_MNEMONIC_VFNMADD213PS, NMR_BINARY, fused_213, NMR_PS, .parameter = NEGATES},
    {ZYDIS_MNEMONIC_VFNMADD213PD, NMR_BINARY, fused_213, NMR_PD, .parameter = NEGATES},
    {ZYDIS_MNEMONIC_VFNMADD213SS, NMR_SCALARS, fused_213, NMR_SS, .parameter = NEGATES},
    {ZYDIS_MNEMONIC_VFNMADD213SD, NMR_SCALARS, fused_213, NMR_SD, .parameter = NEGATES},
    {ZYDIS_MNEMONIC_VFNMADD231PS, NMR_BINARY, fused_231, NMR_PS, .parameter = NEGATES},
    {ZYDIS_MNEMONIC_VFNMADD231PD, NMR_BINARY, fused_231, NMR_PD, .parameter = NEGATES},
    {ZYDIS_MNEMONIC_VFNMADD231SS, NMR_SCALARS, fused_231, NMR_SS, .parameter = NEGATES},
    {ZYDIS_MNEMONIC_VFNMADD231SD, NMR_SCALARS, fused_231, NMR_SD, .parameter = NEGATES},

    {ZYDIS_MNEMONIC_VFNMSUB132PS, NMR_BINARY, fused_132, NMR_PS, .parameter = NEGATES | SUBTRACTS},
    {ZYDIS_MNEMONIC_VFNMSUB132PD, NMR_BINARY, fused_132, NMR_PD, .parameter = NEGATES | SUBTRACTS},
    {ZYDIS_MNEMONIC_VFNMSUB132SS, NMR_SCALARS, fused_132, NMR_SS, .parameter = NEGATES | SUBTRACTS},
    {ZYDIS_MNEMONIC_VFNMSUB132SD, NMR_SCALARS, fused_132, NMR_SD, .parameter = NEGATES | SUBTRACTS},
    {ZYDIS_MNEMONIC_VFNMSUB213PS, NMR_BINARY, fused_213, NMR_PS, .parameter = NEGATES | SUBTRACTS},
    {ZYDIS_MNEMONIC_VFNMSUB213PD, NMR_BINARY, fused_213, NMR_PD, .parameter = NEGATES | SUBTRACTS},
    {ZYDIS_MNEMONIC_VFNMSUB213SS, NMR_SCALARS, fused_213, NMR_SS, .parameter = NEGATES | SUBTRACTS},
    {ZYDIS_MNEMONIC_VFNMSUB213SD, NMR_SCALARS, fused_213, NMR_SD, .parameter = NEGATES | SUBTRACTS},
    {ZYDIS_MNEMONIC_VFNMSUB231PS, NMR_BINARY, fused_231, NMR_PS, .parameter = NEGATES | SUBTRACTS},
    {ZYDIS_MNEMONIC_VFNMSUB231PD, NMR_BINARY, fused_231, NMR_PD, .parameter = NEGATES | SUBTRACTS},
    {ZYDIS_MNEMONIC_VFNMSUB231SS, NMR_SCALARS, fused_231, NMR_SS, .parameter = NEGATES | SUBTRACTS},
    {ZYDIS_MNEMONIC_VFNMSUB231SD, NMR_SCALARS, fused_231, NMR_SD, .parameter = NEGATES | SUBTRACTS},

    {ZYDIS_MNEMONIC_VFMADDSUB132PS, NMR_BINARY, fused_132, NMR_PS, .parameter = SUBTRACTS_EVEN},
    {ZYDIS_MNEMONIC_VFMADDSUB132PD, NMR_BINARY, fused_132, NMR_PD, .parameter = SUBTRACTS_EVEN},
    {ZYDIS_MNEMONIC_VFMADDSUB213PS, NMR_BINARY, fused_213, NMR_PS, .parameter = SUBTRACTS_EVEN},
    {ZYDIS_MNEMONIC_VFMADDSUB213PD, NMR_BINARY, fused_213, NMR_PD, .parameter = SUBTRACTS_EVEN},
    {ZYDIS_MNEMONIC_VFMADDSUB231PS, NMR_BINARY, fused_231, NMR_PS, .parameter = SUBTRACTS_EVEN},
    {ZYDIS_MNEMONIC_VFMADDSUB231PD, NMR_BINARY, fused_231, NMR_PD, .parameter = SUBTRACTS_EVEN},

    {ZYDIS_MNEMONIC_VFMSUBADD132PS, NMR_BINARY, fused_132, NMR_PS, .parameter = SUBTRACTS_ODD},
    {ZYDIS_MNEMONIC_VFMSUBADD132PD, NMR_BINARY, fused_132, NMR_PD, .parameter = SUBTRACTS_ODD},
    {ZYDIS_MNEMONIC_VFMSUBADD213PS, NMR_BINARY, fused_213, NMR_PS, .parameter = SUBTRACTS_ODD},
    {ZYDIS_MNEMONIC_VFMSUBADD213PD, NMR_BINARY, fused_213, NMR_PD, .parameter = SUBTRACTS_ODD},
    {ZYDIS_MNEMONIC_VFMSUBADD231PS, NMR_BINARY, fused_231, NMR_PS, .parameter = SUBTRACTS_ODD},
    {ZYDIS_MNEMONIC_VFMSUBADD231PD, NMR_BINARY, fused_231, NMR_PD, .parameter = SUBTRACTS_ODD},
};

const nmr_form_family nmr_float_fused_forms = {"float multiply-add", FORMS, NMR_COUNT(FORMS)};
