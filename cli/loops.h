/* The loops of a run, for people. */
#ifndef NMR_CLI_LOOPS_H
#define NMR_CLI_LOOPS_H

#include "cli/output.h"
#include "nmreplay/program.h"
#include "nmreplay/result.h"

/* Prints nothing for a run that entered no loop. */
void nmr_print_loops(nmr_output *output, const nmr_nmethod_info *info, const nmr_result *result);

#endif
