/* The part of the rule `frame` that finds uses of a register which a call has destroyed. */
#ifndef NMR_SCENARIOS_RULES_FRAME_CLOBBERS_H
#define NMR_SCENARIOS_RULES_FRAME_CLOBBERS_H

#include "scenarios/rules/rule.h"

/* The latest call that destroyed each general register, and the vector registers. */
typedef struct nmr_clobbers {
    const nmr_site *gprs[NMR_GPR_COUNT];
    const nmr_site *vectors;
} nmr_clobbers;

/*
 * Flags, in `steps`, the instructions that may use such a value. Gives, by definition, whether it
 * may be one; NULL when memory is short.
 */
const bool *nmr_plan_clobbers(const nmr_analysis *analysis, nmr_arena *arena, bool *steps);

/* At a call. */
void nmr_note_clobbers(nmr_clobbers *clobbers, const nmr_run *run);

/* Before an instruction. `lost` comes from nmr_plan_clobbers. */
void nmr_check_clobbers(const nmr_clobbers *clobbers, nmr_run *run, const bool *lost);

#endif
