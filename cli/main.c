/* The nmreplay command: finds the command that was asked for, and runs it. */
#include <string.h>

#include "cli/commands.h"

enum {
    SUMMARY_COLUMN = 18,
};

static const nmr_command *const commands[] = {
    &nmr_list_command,
    &nmr_show_command,
    &nmr_run_command,
    &nmr_test_command,
    &nmr_barriers_command,
    &nmr_crash_command,
    NULL,
};

static void print_overview(nmr_output *output) {
    nmr_print(output, NMR_STYLE_STRONG, "Usage:");
    nmr_print(output, NMR_STYLE_PLAIN,
              " nmreplay COMMAND FILE [OPTION]...\n\n"
              "Replays x86-64 methods that HotSpot compiled, with no JVM running.\n\n");
    nmr_print(output, NMR_STYLE_STRONG, "Commands:");
    nmr_print_newline(output);
    for (const nmr_command *const *row = commands; *row != NULL; row++) {
        nmr_print(output, NMR_STYLE_NAME, "  %s", (*row)->name);
        nmr_print(output, NMR_STYLE_PLAIN, " %s%s", (*row)->operand,
                  (*row)->takes_several ? "..." : "");
        nmr_print_pad(output, SUMMARY_COLUMN);
        nmr_print(output, NMR_STYLE_PLAIN, "%s\n", (*row)->summary);
    }
    nmr_print(output, NMR_STYLE_PLAIN,
              "\nA FILE is what a JVM printed, or - for standard input. To print a method:\n"
              "  java -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints \\\n"
              "       -XX:CompileCommand=print,Class::method Main > dump.txt\n\n"
              "'nmreplay help COMMAND' lists a command's options, and --version the version.\n"
              "Exit status: 0 done, 1 a proved finding or a failed expectation,\n"
              "2 bad usage or input, 3 the run could not finish.\n");
}

static const nmr_command *find_command(const char *name, nmr_error *error) {
    for (const nmr_command *const *row = commands; *row != NULL; row++) {
        if (strcmp((*row)->name, name) == 0) {
            return *row;
        }
    }
    nmr_reject(error, "%s '%s'; see 'nmreplay --help'",
               name[0] == '-' ? "expected a command before the option" : "unknown command", name);
    return NULL;
}

static bool asks_for_help(const char *word) {
    return strcmp(word, "help") == 0 || strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

/* `words` are those after the program's name. */
static nmr_exit dispatch(nmr_invocation *invocation, int count, char **words) {
    if (count <= 0) {
        print_overview(&invocation->err);
        return NMR_EXIT_BAD_INPUT;
    }
    if (strcmp(words[0], "--version") == 0) {
        nmr_print(&invocation->out, NMR_STYLE_PLAIN, "nmreplay %s\n", NMR_VERSION);
        return NMR_EXIT_DONE;
    }
    const bool help = asks_for_help(words[0]);
    if (help && (count == 1 || asks_for_help(words[1]))) {
        print_overview(&invocation->out);
        return NMR_EXIT_DONE;
    }
    nmr_error error;
    invocation->command = find_command(words[help ? 1 : 0], &error);
    if (invocation->command == NULL ||
        (!help && !nmr_invocation_parse(invocation, count, words, &error))) {
        return nmr_report(invocation, &error);
    }
    if (help || nmr_option_value(invocation, "help") != NULL) {
        nmr_print_command_help(&invocation->out, invocation->command);
        return NMR_EXIT_DONE;
    }
    return invocation->command->run(invocation);
}

int main(int argc, char **argv) {
    nmr_invocation invocation = {.out = nmr_output_of(stdout), .err = nmr_output_of(stderr)};
    nmr_exit status = dispatch(&invocation, argc - 1, argv + 1);
    if (!nmr_output_flush(&invocation.out)) {
        nmr_error error;
        nmr_reject(&error, "cannot write to standard output: %s", strerror(invocation.out.failure));
        status = nmr_report(&invocation, &error);
    }
    nmr_invocation_free(&invocation);
    return (int)status;
}
