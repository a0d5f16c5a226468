/* Counts the trips of a run's loops, and how long it goes without a safepoint. */
#ifndef NMR_HOOKS_TRIPS_H
#define NMR_HOOKS_TRIPS_H

#include "loader/analysis/analysis.h"
#include "nmreplay/event.h"

typedef struct nmr_loop_count {
    uint64_t entries;
    uint64_t back_edges;
    uint64_t unpolled; /* back edges since it was entered, within stretch number `stretch` */
    uint64_t stretch;
    uint64_t longest_unpolled;
    const nmr_site *longest_edge; /* the end of the block that passed the last of those */
} nmr_loop_count;

typedef struct nmr_trips {
    nmr_loop_count *loops; /* as in the image's loop shapes */
    const nmr_block *block;
    uint64_t stretches;
    uint64_t stretch_start; /* in instructions */
    nmr_stretch current;
    nmr_stretch longest;
} nmr_trips;

void nmr_count_block(nmr_run *run, uint32_t block);

/* At a poll, armed or not, and at a call that is no leaf. */
void nmr_count_safepoint(nmr_run *run);

void nmr_copy_trips(nmr_run *run, nmr_arena *arena, nmr_result *result);

#endif
