/* The nmethod that a command works on: the options that choose and describe it, and opening it. */
#ifndef NMR_CLI_SUBJECT_H
#define NMR_CLI_SUBJECT_H

#include <stdbool.h>

#include "cli/command.h"
#include "nmreplay/inspect.h"
#include "nmreplay/program.h"
#include "nmreplay/replay.h"

extern const nmr_option nmr_selector_options[];
extern const nmr_option nmr_subject_options[];

typedef struct nmr_subject {
    nmr_nmethod *nmethod;
    nmr_replay *replay;
} nmr_subject;

bool nmr_read_selector(const nmr_invocation *invocation, nmr_selector *selector, nmr_error *error);

/* Reads the option --syntax. */
bool nmr_read_syntax(const nmr_invocation *invocation, nmr_syntax *syntax, nmr_error *error);

/* Opens the first operand. The subject must be closed even if this fails. */
bool nmr_subject_open(nmr_subject *subject, nmr_invocation *invocation, nmr_error *error);

/* The same, with the signature and settings of a saved case under those of the options. */
bool nmr_subject_open_for(nmr_subject *subject, nmr_invocation *invocation, const nmr_case *saved,
                          nmr_error *error);
void nmr_subject_close(nmr_subject *subject);

#endif
