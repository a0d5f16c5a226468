/* The case that a command line describes: a saved one, with the other options laid over it. */
#ifndef NMR_CLI_INPUTS_H
#define NMR_CLI_INPUTS_H

#include <stdbool.h>
#include <stddef.h>

#include "cli/command.h"
#include "nmreplay/case.h"

extern const nmr_option nmr_input_options[];
extern const nmr_option nmr_state_options[];

typedef struct nmr_inputs {
    nmr_case input;
    const char *file; /* the saved case, when every literal comes from it; else NULL */

    /* What `input` points into. */
    nmr_case *loaded;
    const char **args;
    nmr_local *locals;
    const char **registers;
    nmr_static *statics;
    nmr_mock *mocks;
    const char **placements;
    char **names;
    size_t name_count;
} nmr_inputs;

/* The inputs must be freed even if this fails. */
bool nmr_inputs_read(nmr_inputs *inputs, const nmr_invocation *invocation, nmr_error *error);
void nmr_inputs_free(nmr_inputs *inputs);

bool nmr_save_case(const char *path, const nmr_case *input, nmr_error *error);

#endif
