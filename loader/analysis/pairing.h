/* What the parts of the pairing of implicit checks share. */
#ifndef NMR_LOADER_ANALYSIS_PAIRING_H
#define NMR_LOADER_ANALYSIS_PAIRING_H

#include <stdbool.h>
#include <stdint.h>

#include "loader/analysis/analysis.h"

/* How much an objection counts against a pairing. Objections add up. */
enum {
    NMR_DOUBT_SLIGHT = 1,                     /* true pairs often have it */
    NMR_DOUBT_CLEAR = 3,                      /* they sometimes do */
    NMR_DOUBT_GRAVE = 9,                      /* they do only where the analysis is misled */
    NMR_DOUBT_HOPELESS = 2 * NMR_DOUBT_GRAVE, /* no pair is better than this one */
    NMR_DOUBT_RULED_OUT = 3 * NMR_DOUBT_GRAVE,
};

/* The reasons that every JDK numbers alike. */
typedef enum nmr_trap_kind {
    NMR_TRAP_NONE,
    NMR_TRAP_NULL_CHECK,
    NMR_TRAP_NULL_ASSERT,
    NMR_TRAP_RANGE_CHECK,
    NMR_TRAP_CLASS_CHECK,
    NMR_TRAP_ARRAY_CHECK,
    NMR_TRAP_INTRINSIC,
    NMR_TRAP_BIMORPHIC,
    NMR_TRAP_OTHER,
    NMR_TRAP_PREDICATE, /* or a speculation: a later reason that may recompile */
} nmr_trap_kind;

/* A cell whose value a trap takes over. */
typedef struct nmr_kept_cell {
    uint32_t cell;
    bool reference; /* it ends up in the oop map */
    bool primitive; /* it is saved outside the oop map */
} nmr_kept_cell;

/* A block from which control goes straight to an uncommon trap. */
typedef struct nmr_continuation {
    const nmr_block *block;
    uint32_t offset;
    const nmr_site *call;
    const nmr_scope *scope; /* of the trap; or NULL */
    nmr_trap_kind kind;
    bool orphan; /* nothing that the input shows leads here */
    NMR_ARRAY(nmr_kept_cell) kept;
    const nmr_site *owner; /* a check that is known or thought to go here; or NULL */
    const uint32_t *cells; /* what the known ways in pass; NULL when there is none */
} nmr_continuation;

typedef NMR_ARRAY(nmr_continuation) nmr_continuations;

/* An access that may be a check, and its place in the bytecode as far as that shows. */
typedef struct nmr_suspect {
    nmr_site *site;
    const uint32_t *cells;
    int32_t doubt;           /* that it is a check at all */
    const nmr_scope *own[2]; /* the scopes that may describe it */
    const nmr_scope *before; /* of the last trap or call that it must have passed */
    const nmr_scope *after;  /* of the next that it must come to */
    const nmr_scope *sequel; /* the same, if that is a branch at the end of its block */
} nmr_suspect;

/* How two scopes lie to each other, from the outermost frame inwards. */
typedef struct nmr_scope_relation {
    size_t shared; /* frames with the same method and bci */
    int order;     /* the sign of the first difference in bci within one method; or 0 */
} nmr_scope_relation;

nmr_scope_relation nmr_relate_scopes(const nmr_scope *a, const nmr_scope *b);

/* In the order of the code. */
void nmr_find_continuations(nmr_analysis *analysis, uint32_t *const *cells_before,
                            nmr_continuations *found);

nmr_suspect nmr_describe_suspect(const nmr_analysis *analysis, nmr_site *site,
                                 const uint32_t *cells);

/* The sum of the objections to a pair, up to NMR_DOUBT_RULED_OUT. */
int32_t nmr_doubt_pair(const nmr_analysis *analysis, const nmr_suspect *suspect,
                       const nmr_continuation *target);

/* The further objections to a target that has another way in. */
int32_t nmr_doubt_sharing(const nmr_analysis *analysis, const nmr_suspect *suspect,
                          const nmr_continuation *target);

/* The objections to two targets, if the check of the first dominates that of the second. */
int32_t nmr_doubt_order(const nmr_analysis *analysis, const nmr_continuation *first,
                        const nmr_continuation *second);

/*
 * Gives each row of a table of costs a column of its own, at the least total cost. There must be
 * no fewer columns than rows. NULL when memory is short.
 */
uint32_t *nmr_assign(nmr_arena *arena, const int32_t *costs, uint32_t rows, uint32_t columns);

#endif
