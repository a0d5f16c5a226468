/*
 * Follows the stale references that the code loads, through registers and the stack, and reports
 * one that is used in place of what a load barrier would have made of it. It goes by provenance.
 */
#ifndef NMR_SCENARIOS_RULES_COLLECTORS_UNHEALED_H
#define NMR_SCENARIOS_RULES_COLLECTORS_UNHEALED_H

#include "scenarios/rules/collectors/collector.h"

#define NMR_UNHEALED_EVENTS                                           \
    (NMR_EVENT_BIT(NMR_EVENT_STEP) | NMR_EVENT_BIT(NMR_EVENT_LOAD) |  \
     NMR_EVENT_BIT(NMR_EVENT_STORE) | NMR_EVENT_BIT(NMR_EVENT_POLL) | \
     NMR_EVENT_BIT(NMR_EVENT_CALL) | NMR_EVENT_BIT(NMR_EVENT_STUB) |  \
     NMR_EVENT_BIT(NMR_EVENT_RETURN))

/* One copy of a stale reference, or of a pointer that is derived from it. */
typedef struct nmr_stale_copy {
    const nmr_site *load; /* NULL where there is none */
    nmr_object *holder;
    int64_t offset;
    const char *doubt;
    uint64_t address;  /* of its stack slot */
    uint64_t serial;   /* the same for all copies from one load */
    uint64_t branches; /* that the run had passed when this copy was made */
    bool array;        /* what it refers to is one */
    bool atomic;       /* it came from an exchange, whether the code wanted it or not */
    bool read;         /* since this copy was made */
    bool healed;       /* a load barrier has been given it, so the code has a good one too */
} nmr_stale_copy;

/* Starts as zeros. */
typedef struct nmr_unhealed {
    uint64_t cells; /* one bit for each of `registers` that holds one */
    nmr_stale_copy registers[NMR_FIRST_STACK_CELL];
    NMR_ARRAY(nmr_stale_copy) stack;
    nmr_stale_copy storing; /* by the current instruction */
    nmr_stale_copy moving;  /* by a conditional move, if `target` then holds other `bits` */
    bool moves;
    uint8_t target;
    uint64_t bits;
    uint64_t loads;
    nmr_map null_tested; /* by load: whether the code compares its value with null, plus one */
    uint64_t branches;
} nmr_unhealed;

/* For a load that has read a stale reference, before the next instruction. */
void nmr_unhealed_load(nmr_unhealed *unhealed, nmr_run *run, const nmr_reference_access *access);

/* Reports a use, such as "returned", if there is a copy. */
void nmr_unhealed_report(nmr_run *run, const nmr_stale_copy *copy, const char *use);

/* For each of NMR_UNHEALED_EVENTS. It ignores others. */
void nmr_unhealed_notify(nmr_unhealed *unhealed, nmr_run *run, const nmr_event *event);

#endif
