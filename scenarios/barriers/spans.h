/* The stretches of code that are barriers: each goes from a test of the collector's state to the
 * block where its paths meet again. */
#ifndef NMR_SCENARIOS_BARRIERS_SPANS_H
#define NMR_SCENARIOS_BARRIERS_SPANS_H

#include "loader/image/image.h"

/* Which access a span serves. */
typedef enum nmr_span_role {
    NMR_SPAN_NONE,
    NMR_SPAN_BEFORE_STORE, /* the next store; with none, it keeps the last load's value alive */
    NMR_SPAN_AFTER_STORE,
    NMR_SPAN_AFTER_LOAD,
    NMR_SPAN_OF_CARD, /* each store under the card that it reads */
} nmr_span_role;

/* What one block has to do with barriers. */
typedef struct nmr_span_mark {
    nmr_span_role opens;  /* its last instruction is a span's first branch */
    nmr_span_role inside; /* it lies between such a branch and the meeting point */
} nmr_span_mark;

/* One for each block. NULL when memory is short. */
const nmr_span_mark *nmr_find_spans(const nmr_image *image, nmr_arena *arena);

#endif
