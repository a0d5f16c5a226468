/* What floating-point forms share: lanes that are computed under MXCSR, and report to it. */
#ifndef NMR_EMU_VECTOR_FLOAT_LANES_H
#define NMR_EMU_VECTOR_FLOAT_LANES_H

#include "emu/vector/ieee.h"
#include "emu/vector/lanes.h"

enum {
    NMR_TRAIT_PACKED_FLOAT = NMR_TRAIT_LANES | NMR_TRAIT_ROUNDS,
    NMR_TRAIT_SCALAR_FLOAT = NMR_TRAIT_MASKABLE | NMR_TRAIT_ROUNDS | NMR_TRAIT_SCALAR,
    NMR_XMM_OR_SCALAR = NMR_XMM | NMR_M_WIDE,
    NMR_MAX_FLOAT_SOURCES = 3,
};

/* The type of a row's lanes, after the suffixes of the mnemonics. */
#define NMR_PS .element = 4, .traits = NMR_TRAIT_PACKED_FLOAT
#define NMR_PD .element = 8, .traits = NMR_TRAIT_PACKED_FLOAT
#define NMR_SS .element = 4, .traits = NMR_TRAIT_SCALAR_FLOAT
#define NMR_SD .element = 8, .traits = NMR_TRAIT_SCALAR_FLOAT

#define NMR_SCALARS .operands = {NMR_XMM, NMR_XMM, NMR_XMM_OR_SCALAR}
#define NMR_SCALARS_IMMEDIATE .operands = {NMR_XMM, NMR_XMM, NMR_XMM_OR_SCALAR, NMR_IMMEDIATE}

typedef struct nmr_float_lane {
    const nmr_execution *execution;
    nmr_ieee unit; /* in the width of the result */
    size_t index;
    uint64_t in[NMR_MAX_FLOAT_SOURCES];
} nmr_float_lane;

typedef uint64_t nmr_float_operation(nmr_float_lane *lane);

/* With the instruction's own rounding mode, or else MXCSR's. */
nmr_ieee nmr_float_unit(const nmr_execution *execution);

/* Adds the unit's exceptions to MXCSR, unless the instruction suppresses them. */
void nmr_float_report(const nmr_execution *execution, const nmr_ieee *unit);

/* Bits 0 and 1 of the immediate give the mode, unless bit 2 leaves it to MXCSR. */
void nmr_float_round_by_immediate(nmr_float_lane *lane);

/*
 * Applies the operation to the lanes that the write mask selects, and writes the result to a
 * vector, a mask or a general register. A scalar form takes the other lanes of a vector from
 * `upper`.
 */
void nmr_float_lanes(const nmr_execution *execution, nmr_float_operation *operation,
                     const nmr_vector sources[NMR_MAX_FLOAT_SOURCES], const nmr_vector *upper);

/* The same, for the last one or two operands before any immediate. */
void nmr_float_unary(const nmr_execution *execution, nmr_float_operation *operation);
void nmr_float_binary(const nmr_execution *execution, nmr_float_operation *operation);

#endif
