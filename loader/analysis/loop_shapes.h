/* What kind each loop is: its counter, and its part in a loop of the source. */
#ifndef NMR_LOADER_ANALYSIS_LOOP_SHAPES_H
#define NMR_LOADER_ANALYSIS_LOOP_SHAPES_H

#include "loader/analysis/analysis.h"
#include "nmreplay/loop.h"

typedef struct nmr_loop_shape {
    uint32_t header; /* a block */
    uint32_t outer;  /* a loop; or NMR_NONE */
    uint32_t depth;
    bool irreducible; /* it can be entered elsewhere too, and nothing more is known of it */
    bool has_poll;
    bool has_vectors;

    uint32_t counter; /* the phi with a constant stride that an exit tests; or 0 */
    uint32_t counter_size;
    int64_t stride;

    nmr_loop_part part;
    uint32_t main;        /* the loop that is the main part; itself where it is whole */
    uint64_t strip_trips; /* of a main loop inside a strip loop: the bound in the code; else 0 */
} nmr_loop_shape;

typedef struct nmr_loop_shapes {
    NMR_ARRAY(nmr_loop_shape) loops; /* in reverse postorder of their headers */
    uint32_t *headed_by;             /* by block: a loop, or NMR_NONE */
} nmr_loop_shapes;

/* False when memory is short. */
bool nmr_find_loop_shapes(nmr_loop_shapes *shapes, const nmr_analysis *analysis);

/* Whether its compiler gives such a loop a safepoint on every trip, under any collector. */
bool nmr_loop_polls_every_trip(const nmr_analysis *analysis, const nmr_loop_shape *loop);

/* Whether going from one block to another passes a back edge. */
bool nmr_goes_back(const nmr_analysis *analysis, uint32_t from, uint32_t to);

#endif
