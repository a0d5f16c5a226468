/* Where compiled Java code and C leaves take their arguments, and what they preserve. */
#include "loader/analysis/convention.h"

enum {
    SYSTEM_V_PRESERVES = 1 << NMR_RBX | 1 << NMR_RSP | 1 << NMR_RBP | 1 << NMR_R12 | 1 << NMR_R13 |
                         1 << NMR_R14 | 1 << NMR_R15,
    XMM6_TO_XMM15 = 0xffc0,
};

static const nmr_convention SYSTEM_V = {
    .java = {NMR_RSI, NMR_RDX, NMR_RCX, NMR_R8, NMR_R9, NMR_RDI},
    .leaf = {NMR_RDI, NMR_RSI, NMR_RDX, NMR_RCX},
    .leaf_preserves = SYSTEM_V_PRESERVES,
};

static const nmr_convention WINDOWS = {
    .java = {NMR_RDX, NMR_R8, NMR_R9, NMR_RDI, NMR_RSI, NMR_RCX},
    .leaf = {NMR_RCX, NMR_RDX, NMR_R8, NMR_R9},
    .leaf_preserves = SYSTEM_V_PRESERVES | 1 << NMR_RSI | 1 << NMR_RDI,
    .leaf_preserves_vectors = XMM6_TO_XMM15,
};

const nmr_convention *nmr_convention_for(bool windows) {
    return windows ? &WINDOWS : &SYSTEM_V;
}

nmr_location nmr_next_argument(nmr_argument_cursor *cursor, bool floating) {
    if (floating && cursor->vectors < NMR_JAVA_VECTOR_ARGUMENTS) {
        return (nmr_location){NMR_LOCATION_VECTOR, (int32_t)cursor->vectors++};
    }
    if (!floating && cursor->gprs < NMR_JAVA_GPR_ARGUMENTS) {
        return (nmr_location){NMR_LOCATION_GPR, (int32_t)cursor->convention->java[cursor->gprs++]};
    }
    return (nmr_location){NMR_LOCATION_STACK, (int32_t)(cursor->words++ * NMR_WORD)};
}
