/* Finds the loads and stores of references: in the code, and in the events of a run. */
#ifndef NMR_SCENARIOS_RULES_BARRIER_H
#define NMR_SCENARIOS_RULES_BARRIER_H

#include "scenarios/rules/collectors/collector.h"

/* What the code alone shows about an instruction. */
typedef struct nmr_reference_site {
    bool loads; /* a reference from the heap; a barrier's own read of the old value counts */
    bool stores;
    bool certain;   /* else only values of the same shape are references */
    bool possible;  /* nothing shows that it is not to a reference, so a run may */
    bool escapes;   /* what it loads is used for more than a comparison */
    bool may_clear; /* it may be Reference.clear, whose referent is not to be kept alive */
} nmr_reference_site;

/* By site. NULL when memory is short. */
const nmr_reference_site *nmr_find_reference_sites(const nmr_image *image, nmr_arena *arena);

/* Whether an instruction that accesses memory moves as many bytes as a reference may have. */
bool nmr_has_reference_size(const nmr_image *image, const nmr_site *site);

/* The referent is the first field of a java.lang.ref.Reference. `size` is that of a reference. */
int64_t nmr_referent_offset(const nmr_image *image, uint32_t size);

enum {
    NMR_MAX_ACCESSES_PER_EVENT = NMR_VECTOR_SIZE / sizeof(uint32_t),
};

/* Start with all zero but `sites`. */
typedef struct nmr_access_tracker {
    const nmr_reference_site *sites;
    size_t older_objects; /* those that were there when the window began */
    nmr_map loaded;       /* the bits that were read from slots which hold references */
} nmr_access_tracker;

bool nmr_event_ends_window(const nmr_run *run, const nmr_event *event);

/*
 * Takes the loads, stores, polls, calls and stubs of a run, and counts the reference accesses that
 * it puts into `found`. A wide access has one for each slot.
 */
size_t nmr_track_accesses(nmr_access_tracker *tracker, nmr_run *run, const nmr_event *event,
                          nmr_reference_access found[NMR_MAX_ACCESSES_PER_EVENT]);

#endif
