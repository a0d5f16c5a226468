/* The registers and stack slots that hold a stale reference, known by where each value came from.
 */
#ifndef NMR_SCENARIOS_RULES_COLLECTORS_STALE_COPIES_H
#define NMR_SCENARIOS_RULES_COLLECTORS_STALE_COPIES_H

#include "hooks/run.h"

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

/* NMR_NONE for an operand that is no general or vector register. */
uint32_t nmr_register_cell(const nmr_operand *operand);

/* Each gives NULL for a place that holds none. */
nmr_stale_copy *nmr_copy_in_cell(nmr_unhealed *unhealed, uint32_t cell);
nmr_stale_copy *nmr_copy_in_location(nmr_unhealed *unhealed, nmr_run *run, nmr_location location);
nmr_stale_copy *nmr_copy_in_address(nmr_unhealed *unhealed, const nmr_operand *operand);
nmr_stale_copy *nmr_copy_in_operand(nmr_unhealed *unhealed, nmr_run *run,
                                    const nmr_operand *operand);

/* Notes a read of `source`, which may be NULL, and makes a new copy of it. */
nmr_stale_copy nmr_copy_take(const nmr_unhealed *unhealed, nmr_stale_copy *source);

void nmr_copy_to_cell(nmr_unhealed *unhealed, uint32_t cell, nmr_stale_copy copy);
void nmr_copy_to_slot(nmr_unhealed *unhealed, nmr_run *run, uint64_t address, uint32_t size,
                      nmr_stale_copy copy);

/* At each step: finishes what the last instruction began, and then applies the current one. */
void nmr_copies_settle(nmr_unhealed *unhealed, nmr_run *run);
void nmr_copies_transfer(nmr_unhealed *unhealed, nmr_run *run);

#endif
