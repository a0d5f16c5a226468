/* How a run ended. A result owns all that it points to, and outlives its replay. */
#ifndef NMREPLAY_RESULT_H
#define NMREPLAY_RESULT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "nmreplay/case.h"
#include "nmreplay/error.h"
#include "nmreplay/finding.h"
#include "nmreplay/loop.h"

typedef enum nmr_outcome {
    NMR_OUTCOME_RETURN,
    NMR_OUTCOME_TRAP,
    NMR_OUTCOME_THROW,
    NMR_OUTCOME_IC_MISS,
    NMR_OUTCOME_FAULT,
    NMR_OUTCOME_LIMIT,
    NMR_OUTCOME_UNSUPPORTED,
} nmr_outcome;

typedef struct nmr_trap {
    const char *reason; /* HotSpot's short names */
    const char *action;
    int32_t request;
    uint32_t offset; /* of the call, or of the safepoint for a deoptimisation that was asked for */
    bool requested;  /* by NMR_ACTION_DEOPTIMIZE, not by the code */
} nmr_trap;

typedef struct nmr_fault {
    uint64_t pc;
    uint32_t offset;
    uint64_t address; /* 0 for a division */
    bool dispatched;  /* an implicit check: the run went on at `target` */
    uint32_t target;
} nmr_fault;

/* Something that the input lacked and the run needed. */
typedef struct nmr_invention {
    const char *what; /* a place, or a phrase such as "null check at +0x30" */
    const char *value;
} nmr_invention;

typedef struct nmr_block_visits {
    const char *name;
    uint32_t offset;
    uint64_t count;
} nmr_block_visits;

/* A card that the code read or wrote, or the first of an object that the case placed. */
typedef struct nmr_card_state {
    const char *place; /* the object whose header it covers, or else the first slot in it */
    const char *value; /* "clean", "dirty", "young", or a number */
} nmr_card_state;

enum {
    NMR_RECENT_INSTRUCTIONS = 8,
};

typedef struct nmr_result {
    const char *method;
    nmr_outcome outcome;
    uint32_t offset;     /* of the instruction at which the run ended */
    const char *message; /* for a fault, a limit or something unsupported: why; else NULL */

    bool return_type_known;
    const char *value;      /* NULL for void, or when the return type is unknown */
    const char *value_name; /* the same, except that an object goes by its place: this, new1 */
    uint64_t rax;           /* at the return */
    uint64_t xmm0;

    const char *exception;  /* dotted class name, for NMR_OUTCOME_THROW */
    const nmr_trap *trap;   /* for NMR_OUTCOME_TRAP */
    const nmr_fault *fault; /* the fault that ended the run, or the last one dispatched */
    nmr_frames frames;      /* where it ended, unless it returned */

    const char *const *args;      /* as the run left them */
    const char *const *arg_names; /* this, arg0, arg1... */
    size_t arg_count;
    const nmr_static *statics; /* those given or touched, as the run left them */
    size_t static_count;

    uint64_t instructions;
    uint64_t loop_polls;            /* executed, armed or not */
    uint64_t safepoints;            /* polls that were taken */
    const nmr_block_visits *blocks; /* in the order of their first visit */
    size_t block_count;
    const nmr_loop *loops; /* all that the code has, each after the one around it */
    size_t loop_count;
    nmr_stretch longest_stretch; /* by its instructions */
    const nmr_invention *invented;
    size_t invented_count;
    uint32_t recent[NMR_RECENT_INSTRUCTIONS]; /* offsets of the last instructions, oldest first */
    size_t recent_count;

    const nmr_card_state *cards; /* as the run left them */
    size_t card_count;
    const char *const *satb_queue; /* what the run logged, by place, the oldest first */
    size_t satb_queue_count;
    const char *const *card_queue; /* each card by its place in `cards` */
    size_t card_queue_count;

    /* These are empty unless the run was made by nmr_replay_check. */
    uint32_t rules; /* NMR_RULE_BIT of each that was applied */
    const nmr_finding *findings;
    size_t finding_count;
    const nmr_caveat *unchecked; /* what a rule could not be applied to */
    size_t unchecked_count;
    const nmr_caveat *trusted; /* constants that were learnt from the code under test */
    size_t trusted_count;

    /* The case with what was invented filled in, and what observers did: it repeats this run. */
    nmr_case reproducer;
} nmr_result;

void nmr_result_free(nmr_result *result);

bool nmr_result_has_proved_finding(const nmr_result *result);

/* How a rule fared: "broken", "suspect", "unchecked" if only in part, "held", or "off". */
const char *nmr_result_verdict(const nmr_result *result, nmr_rule rule);

/* The value that the run left at a place. The text lives as long as the result. */
const char *nmr_result_get(nmr_result *result, const char *place, nmr_error *error);

/* "return", "trap", "throw", "ic_miss", "fault", "limit" or "unsupported". */
const char *nmr_outcome_name(nmr_outcome outcome);

/* The document that `run --json` prints, which the caller releases with free(). */
char *nmr_result_json(const nmr_result *result, nmr_error *error);

#endif
