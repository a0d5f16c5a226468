/* What the commands that apply rules share: choosing the rules, and printing what they say. */
#ifndef NMR_CLI_FINDINGS_H
#define NMR_CLI_FINDINGS_H

#include <stdint.h>

#include "cli/command.h"
#include "nmreplay/result.h"

extern const nmr_option nmr_rule_options[];

/* Reads --rules and --skip-rules into a set of NMR_RULE_BIT. */
bool nmr_read_rules(const nmr_invocation *invocation, uint32_t *rules, nmr_error *error);

void nmr_print_finding(nmr_output *output, const nmr_finding *finding);

/* A section under a title, unless there are none. */
void nmr_print_caveats(nmr_output *output, const char *title, const nmr_caveat *caveats,
                       size_t count);

#endif
