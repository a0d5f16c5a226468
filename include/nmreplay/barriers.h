/* Every path through the barriers of an nmethod's reference accesses, driven and verified. */
#ifndef NMREPLAY_BARRIERS_H
#define NMREPLAY_BARRIERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "nmreplay/finding.h"
#include "nmreplay/inspect.h"
#include "nmreplay/replay.h"

/* All zero asks for the defaults. */
typedef struct nmr_barrier_options {
    const nmr_case *input;  /* what every run starts from; NULL leaves all to the search */
    uint64_t search_runs;   /* the most that are spent on reaching the accesses */
    uint32_t skipped_rules; /* NMR_RULE_BIT of each that is not to watch the runs */
} nmr_barrier_options;

typedef enum nmr_path_verdict {
    NMR_PATH_OK,
    NMR_PATH_UNCHECKED, /* the run stopped before the barrier was due */
    NMR_PATH_SUSPECT,
    NMR_PATH_BROKEN, /* a proved finding */
} nmr_path_verdict;

/* A part of the collector's state that decides a path, such as "card" and "dirty". */
typedef struct nmr_path_condition {
    const char *name;
    const char *value; /* several are joined by " or "; NULL where it makes no difference */
} nmr_path_condition;

/* The states that take the same instructions through a barrier, with the same effects. */
typedef struct nmr_barrier_path {
    const nmr_path_condition *conditions; /* the same names for each path of an access */
    size_t condition_count;
    const char *const *blocks; /* in the order of their execution */
    size_t block_count;
    const char *const *effects; /* "old value pushed", "fence", "card = 0"... */
    size_t effect_count;
    nmr_path_verdict verdict;
    const nmr_case *reproducer; /* takes this path, and earns this verdict */
} nmr_barrier_path;

/* A load or store of a reference that the method itself makes. */
typedef struct nmr_barrier_access {
    uint32_t offset;
    bool store;
    const char *place; /* "this.next", on the run that reached it; else its field, or NULL */
    nmr_position position;
    const char *obstacle; /* why no run reached it; NULL when one did */
    const nmr_barrier_path *paths;
    size_t path_count;
} nmr_barrier_access;

typedef struct nmr_barrier_block {
    const char *name;
    uint32_t offset;
} nmr_barrier_block;

typedef struct nmr_barrier_finding {
    nmr_finding finding;
    const nmr_case *reproducer;
} nmr_barrier_finding;

/* It owns all that it points to, and outlives its replay. */
typedef struct nmr_barrier_report {
    const char *method;
    const char *collector; /* as `--vm gc=` takes it */
    nmr_source collector_source;
    const nmr_barrier_access *accesses; /* by offset */
    size_t access_count;
    size_t plain_loads; /* left out of `accesses`, since this collector gives them no barrier */
    size_t plain_stores;
    const nmr_barrier_block *unreached_blocks; /* of barriers */
    size_t unreached_block_count;
    const nmr_barrier_finding *findings; /* of any rule; one for a rule and an instruction */
    size_t finding_count;
    const nmr_caveat *unchecked;
    size_t unchecked_count;
    const nmr_caveat *trusted;
    size_t trusted_count;
    uint64_t runs;
} nmr_barrier_report;

/* `options` may be NULL. Fails only on bad input. */
nmr_barrier_report *nmr_replay_barriers(nmr_replay *replay, const nmr_barrier_options *options,
                                        nmr_error *error);
void nmr_barrier_report_free(nmr_barrier_report *report);

bool nmr_barrier_report_has_proved_finding(const nmr_barrier_report *report);

/* "ok", "unchecked", "suspect" or "broken". */
const char *nmr_path_verdict_name(nmr_path_verdict verdict);

/* The document that `barriers --json` prints, which the caller releases with free(). */
char *nmr_barrier_report_json(const nmr_barrier_report *report, nmr_error *error);

#endif
