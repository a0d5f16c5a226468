/* Where compiled Java code and C leaves take their arguments, and what they preserve. */
#ifndef NMR_LOADER_ANALYSIS_CONVENTION_H
#define NMR_LOADER_ANALYSIS_CONVENTION_H

#include <stdbool.h>
#include <stdint.h>

#include "emu/cpu.h"
#include "loader/nmethod.h"

enum {
    NMR_JAVA_GPR_ARGUMENTS = 6,
    NMR_JAVA_VECTOR_ARGUMENTS = 8,
    NMR_LEAF_ARGUMENTS = 4,
    NMR_WORD = 8,
    NMR_THREAD_REGISTER = NMR_R15,
    NMR_HEAP_BASE_REGISTER = NMR_R12,
};

typedef struct nmr_convention {
    nmr_gpr java[NMR_JAVA_GPR_ARGUMENTS];
    nmr_gpr leaf[NMR_LEAF_ARGUMENTS];
    uint16_t leaf_preserves;         /* one bit a register */
    uint32_t leaf_preserves_vectors; /* likewise; only their low 16 bytes */
} nmr_convention;

/* Hands out the places of a Java method's arguments in order. Start with only `convention` set. */
typedef struct nmr_argument_cursor {
    const nmr_convention *convention;
    uint32_t gprs;
    uint32_t vectors;
    uint32_t words;
} nmr_argument_cursor;

const nmr_convention *nmr_convention_for(bool windows);

/* A stack location counts from the caller's rsp, one word above the return address. */
nmr_location nmr_next_argument(nmr_argument_cursor *cursor, bool floating);

#endif
