/* What an EVEX instruction must do, worked out on a host with AVX2 from its VEX twin. */
#ifndef NMR_TESTS_EMU_TWIN_H
#define NMR_TESTS_EMU_TWIN_H

#include "tests/emu/sample.h"

/* False when it has no twin that the host runs. `scratch` is an address in the code, among int3. */
bool twin_run(const sample *evex, uint64_t scratch, test_state *state, nmr_stop_kind *kind);

/* Whether a twin exists, whatever the host has. */
bool twin_exists(const sample *evex);

#endif
