/* The command line that repeats a run. */
#ifndef NMR_CLI_REPRODUCE_H
#define NMR_CLI_REPRODUCE_H

#include "cli/command.h"
#include "nmreplay/result.h"

/* `input` is the case that the invocation described, and `result` is what came of it. */
void nmr_print_reproducer(nmr_invocation *invocation, const nmr_case *input,
                          const nmr_result *result);

#endif
