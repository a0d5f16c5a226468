/* The result of a run, for people. */
#ifndef NMR_CLI_OUTCOME_H
#define NMR_CLI_OUTCOME_H

#include <stdbool.h>
#include <stddef.h>

#include "cli/output.h"
#include "nmreplay/inspect.h"
#include "nmreplay/result.h"

/* Whether the method came to an end of its own, as opposed to a fault, a limit or a refusal. */
bool nmr_has_finished(const nmr_result *result);

/* `lines` is the listing, from which a run that has not finished shows its last instructions. */
void nmr_print_result(nmr_output *output, const nmr_replay *replay, const nmr_result *result,
                      const nmr_line *lines, size_t line_count);

#endif
