/*
 * A search for inputs that reach chosen instructions. It changes one invention at a time, just
 * before a branch whose other side leads to a goal, and keeps each input that takes a new edge.
 * It uses no randomness: the same request makes the same runs.
 */
#ifndef NMR_SCENARIOS_SEARCH_SEARCH_H
#define NMR_SCENARIOS_SEARCH_SEARCH_H

#include "hooks/run.h"

/* All that decides one run of a search. */
typedef struct nmr_attempt {
    nmr_case input;
    nmr_choices choices;
} nmr_attempt;

typedef struct nmr_search_request {
    const nmr_case *input; /* what it gives is never changed; other calls are answered by mocks */
    const bool *goals;     /* by site; the client clears those that it is content with */
    uint64_t runs;
    uint64_t instructions;        /* of a run, unless the case has a budget */
    const nmr_observer *observer; /* watches every run; or NULL */
    /* After each run that did not fail. The attempt lasts as long as the search's arena. */
    void (*tried)(void *context, nmr_run *run, const nmr_attempt *attempt);
    void *context;
} nmr_search_request;

typedef struct nmr_search_summary {
    uint64_t runs;
    /* By block: why the first run that ended there with no outcome of Java's did so; or NULL. */
    const char **dead_ends;
    const bool *covered; /* by block */
} nmr_search_summary;

/* Fails when the case cannot be built, or memory is short. */
bool nmr_search(nmr_replay *replay, nmr_arena *arena, const nmr_search_request *request,
                nmr_search_summary *summary, nmr_error *error);

/* As nmr_run_execute. The attempt must outlive the run. */
bool nmr_attempt_execute(nmr_run *run, nmr_replay *replay, const nmr_attempt *attempt,
                         const nmr_observer *observers, size_t observer_count, nmr_error *error);

#endif
