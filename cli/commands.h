/* The rows of the table of commands. Each is defined beside the code that it runs. */
#ifndef NMR_CLI_COMMANDS_H
#define NMR_CLI_COMMANDS_H

#include "cli/command.h"

extern const nmr_command nmr_list_command;
extern const nmr_command nmr_show_command;
extern const nmr_command nmr_run_command;
extern const nmr_command nmr_test_command;
extern const nmr_command nmr_barriers_command;
extern const nmr_command nmr_crash_command;

#endif
