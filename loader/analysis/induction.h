/* Values that follow from a loop's phi by constant steps. */
#ifndef NMR_LOADER_ANALYSIS_INDUCTION_H
#define NMR_LOADER_ANALYSIS_INDUCTION_H

#include "loader/analysis/analysis.h"

/* Whether on some path a value is the phi plus constants. */
bool nmr_may_follow_from(const nmr_analysis *analysis, uint32_t def, uint32_t phi);

/*
 * The phi of this loop header that a value equals, plus `*sum`, on every path through the loop; or
 * 0 when there is none.
 */
uint32_t nmr_induction_phi(const nmr_analysis *analysis, uint32_t header, uint32_t def,
                           uint64_t *sum);

#endif
