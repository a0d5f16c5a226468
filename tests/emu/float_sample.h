/* Floating-point operands for the differential test. */
#ifndef NMR_TESTS_EMU_FLOAT_SAMPLE_H
#define NMR_TESTS_EMU_FLOAT_SAMPLE_H

#include "tests/emu/sample.h"

bool sample_is_float(const sample *drawn);

/* Gives the operands of a floating-point sample edge values. Its address must be aimed already. */
void sample_fit_floats(uint64_t *seed, const sample *placed, test_state *state);

#endif
