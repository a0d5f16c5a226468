/* For forms whose result is chosen lane by lane from anywhere in their sources. */
#ifndef NMR_EMU_VECTOR_SELECTION_H
#define NMR_EMU_VECTOR_SELECTION_H

#include "emu/vector/lanes.h"

typedef struct nmr_selection {
    nmr_vector first; /* what the destination held */
    nmr_vector left;  /* the same as `right` where there is one source */
    nmr_vector right;
    uint32_t immediate;
    uint32_t element;
    uint32_t lanes;
    uint32_t block_lanes; /* in 128 bits */
} nmr_selection;

typedef uint64_t nmr_selector(const nmr_selection *from, uint32_t lane);

/* Writes to operand 0, under the write mask, what the selector gives for each lane. */
void nmr_select_lanes(const nmr_execution *execution, nmr_selector *selector);

#endif
