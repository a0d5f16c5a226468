/* A command: its row in the table that drives parsing and help, and what it is called with. */
#ifndef NMR_CLI_COMMAND_H
#define NMR_CLI_COMMAND_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "cli/output.h"
#include "nmreplay/error.h"

typedef enum nmr_exit {
    NMR_EXIT_DONE = 0,
    NMR_EXIT_FAILED = 1,     /* a proved finding or a failed expectation */
    NMR_EXIT_BAD_INPUT = 2,  /* bad usage or unusable input */
    NMR_EXIT_UNFINISHED = 3, /* the one run asked for could not finish */
} nmr_exit;

/* A table of options ends with a NULL name. */
typedef struct nmr_option {
    const char *name;
    const char *argument; /* its name in the help; NULL for a flag */
    const char *help;
    char letter;   /* 0 when it has no short form */
    bool optional; /* the argument may be left out, and so must follow `=` */
} nmr_option;

enum {
    NMR_MAX_OPTION_GROUPS = 6,
};

typedef struct nmr_option_group {
    const char *title;
    const nmr_option *options;
} nmr_option_group;

typedef struct nmr_invocation nmr_invocation;

typedef struct nmr_command {
    const char *name;
    const char *operand; /* "FILE"; one is required */
    bool takes_several;  /* operands */
    const char *summary;
    const char *examples; /* whole lines, or NULL */
    nmr_option_group groups[NMR_MAX_OPTION_GROUPS];
    nmr_exit (*run)(nmr_invocation *invocation);
} nmr_command;

typedef struct nmr_given_option {
    const nmr_option *option;
    const char *value; /* "" for a flag, or when it was left out */
} nmr_given_option;

struct nmr_invocation {
    const nmr_command *command;
    const char **operands;
    size_t operand_count;
    nmr_given_option *given; /* in the order of the command line */
    size_t given_count;
    nmr_output out; /* main flushes it, and reports a failed write */
    nmr_output err;
};

/* Parses the words from the command's name on. The invocation is released even if this fails. */
bool nmr_invocation_parse(nmr_invocation *invocation, int count, char **words, nmr_error *error);
void nmr_invocation_free(nmr_invocation *invocation);

/* The value that an option was last given, by its long name; NULL when it was not given. */
const char *nmr_option_value(const nmr_invocation *invocation, const char *name);

/* Each value of an option that may be repeated, and then NULL. Start with `*cursor` at 0. */
const char *nmr_option_next(const nmr_invocation *invocation, const char *name, size_t *cursor);

/* These leave their result as it is when the option was not given. `choices` ends with NULL. */
bool nmr_option_number(const nmr_invocation *invocation, const char *name, uint64_t least,
                       uint64_t most, uint64_t *number, nmr_error *error);
bool nmr_option_choice(const nmr_invocation *invocation, const char *name,
                       const char *const *choices, unsigned *choice, nmr_error *error);

/* Fills an error about the user's input, and returns false. */
bool nmr_reject(nmr_error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Gives a file and line to an error that has none, and returns false. */
bool nmr_blame(nmr_error *error, const char *path, uint64_t line);

/* Prints an error after what standard output holds so far, and gives NMR_EXIT_BAD_INPUT. */
nmr_exit nmr_report(nmr_invocation *invocation, const nmr_error *error);

void nmr_print_command_help(nmr_output *output, const nmr_command *command);

#endif
