/* The table of an access's barrier paths. */
#ifndef NMR_CLI_PATHS_H
#define NMR_CLI_PATHS_H

#include "cli/output.h"
#include "nmreplay/barriers.h"

void nmr_print_paths(nmr_output *output, const nmr_barrier_access *access);

#endif
