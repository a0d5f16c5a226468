/* Which slot of an OSR nmethod's frame each value of a case belongs to. */
#ifndef NMR_HOOKS_OSR_SLOTS_H
#define NMR_HOOKS_OSR_SLOTS_H

#include "hooks/run.h"

/* One local. A dead one has no word, and one that the case leaves open has no value. */
typedef struct nmr_osr_local {
    uint32_t slot;
    nmr_declared_type declared; /* unknown for a dead slot of which nothing is given */
    const nmr_osr_word *word;
    nmr_value *value;
} nmr_osr_local;

typedef struct nmr_osr_slots {
    nmr_osr_layout layout;
    NMR_ARRAY(nmr_osr_local) locals; /* by slot, up to the last that is read or given */
    uint32_t unread;                 /* values that were given for dead slots */
    uint32_t missing;                /* live locals that were not given */
    bool reaches_last;               /* the case has a value or a `?` for the last live local */
} nmr_osr_slots;

/* `values` holds the case's arguments and then its locals. */
bool nmr_assign_slots(nmr_run *run, nmr_value *const *values, nmr_osr_slots *slots);

#endif
