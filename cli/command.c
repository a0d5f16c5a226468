/* Parsing a command line by its command's row, and reading the options that it gave. */
#include "cli/command.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_OPTIONS = 64,
    OPERAND_CODE = 1,      /* what getopt_long gives for a word that is no option */
    FIRST_LONG_CODE = 256, /* above every letter */
    HELP_COLUMN = 30,
};

static const nmr_option help_option = {.name = "help", .letter = 'h', .help = "print this help"};

/* A command's options in the forms that getopt_long takes. */
typedef struct option_index {
    const nmr_option *options[MAX_OPTIONS];
    size_t count;
    struct option long_forms[MAX_OPTIONS + 1];
    char letters[sizeof("-:") + (size_t)MAX_OPTIONS * 2];
} option_index;

static void index_option(option_index *index, const nmr_option *option) {
    if (index->count == MAX_OPTIONS) {
        return;
    }
    const int with_argument = option->optional ? optional_argument : required_argument;
    index->long_forms[index->count] = (struct option){
        .name = option->name,
        .has_arg = option->argument != NULL ? with_argument : no_argument,
        .val = FIRST_LONG_CODE + (int)index->count,
    };
    index->options[index->count++] = option;
    if (option->letter != 0) {
        char *end = strchr(index->letters, '\0');
        end[0] = option->letter;
        end[1] = option->argument != NULL && !option->optional ? ':' : '\0';
    }
}

static const nmr_option *option_for(const option_index *index, int code) {
    for (size_t i = 0; i < index->count && code != 0; i++) {
        if (code == index->long_forms[i].val || code == index->options[i]->letter) {
            return index->options[i];
        }
    }
    return NULL;
}

/* An abbreviation is refused: a later option would change its meaning. */
static bool is_abbreviated(const char *word, const nmr_option *option) {
    return strncmp(word, "--", 2) == 0 && strcspn(word + 2, "=") != strlen(option->name);
}

static bool reject_option(const nmr_command *command, const nmr_option *option, const char *word,
                          nmr_error *error) {
    if (option == NULL || is_abbreviated(word, option)) {
        const bool is_value = isdigit((unsigned char)word[1]);
        return nmr_reject(error, "unknown option '%s'%s; see 'nmreplay help %s'", word,
                          is_value ? " (a value follows its option, as in -a -1)" : "",
                          command->name);
    }
    if (option->argument == NULL) {
        return nmr_reject(error, "option '--%s' takes no value", option->name);
    }
    return nmr_reject(error, "option '%s' needs %s", word, option->argument);
}

static bool check_operands(const nmr_invocation *invocation, nmr_error *error) {
    const nmr_command *command = invocation->command;
    if (invocation->operand_count == 0) {
        return nmr_reject(error, "%s needs a %s; see 'nmreplay help %s'", command->name,
                          command->operand, command->name);
    }
    if (invocation->operand_count > 1 && !command->takes_several) {
        return nmr_reject(error, "%s takes one %s, but '%s' follows '%s'; see 'nmreplay help %s'",
                          command->name, command->operand, invocation->operands[1],
                          invocation->operands[0], command->name);
    }
    return true;
}

bool nmr_invocation_parse(nmr_invocation *invocation, int count, char **words, nmr_error *error) {
    /* "-" keeps the words in order whatever the environment says, and ":" keeps getopt quiet. */
    option_index index = {.letters = "-:"};
    index_option(&index, &help_option);
    for (size_t group = 0; group < NMR_MAX_OPTION_GROUPS; group++) {
        const nmr_option *option = invocation->command->groups[group].options;
        for (; option != NULL && option->name != NULL; option++) {
            index_option(&index, option);
        }
    }
    size_t most_options = 1; /* short flags can share a word */
    for (int i = 0; i < count; i++) {
        most_options += words[i][0] == '-' ? strlen(words[i]) : 0;
    }
    invocation->operands = calloc((size_t)count + 1, sizeof(*invocation->operands));
    invocation->given = calloc(most_options, sizeof(*invocation->given));
    if (invocation->operands == NULL || invocation->given == NULL) {
        return nmr_reject(error, "out of memory");
    }
    while (optind < count) {
        const char *word = words[optind];
        const int code = getopt_long(count, words, index.letters, index.long_forms, NULL);
        if (code == -1) {
            break;
        }
        const nmr_option *option = option_for(&index, code);
        if (code == OPERAND_CODE) {
            invocation->operands[invocation->operand_count++] = optarg;
        } else if (option == NULL) {
            return reject_option(invocation->command, option_for(&index, optopt), word, error);
        } else if (is_abbreviated(word, option)) {
            return reject_option(invocation->command, option, word, error);
        } else {
            const bool has_value = option->argument != NULL && optarg != NULL;
            invocation->given[invocation->given_count++] =
                (nmr_given_option){.option = option, .value = has_value ? optarg : ""};
        }
    }
    while (optind < count) {
        invocation->operands[invocation->operand_count++] = words[optind++];
    }
    return nmr_option_value(invocation, "help") != NULL || check_operands(invocation, error);
}

void nmr_invocation_free(nmr_invocation *invocation) {
    free(invocation->operands);
    free(invocation->given);
}

const char *nmr_option_next(const nmr_invocation *invocation, const char *name, size_t *cursor) {
    while (*cursor < invocation->given_count) {
        const nmr_given_option *given = &invocation->given[(*cursor)++];
        if (strcmp(given->option->name, name) == 0) {
            return given->value;
        }
    }
    return NULL;
}

const char *nmr_option_value(const nmr_invocation *invocation, const char *name) {
    for (size_t i = invocation->given_count; i > 0; i--) {
        if (strcmp(invocation->given[i - 1].option->name, name) == 0) {
            return invocation->given[i - 1].value;
        }
    }
    return NULL;
}

bool nmr_option_number(const nmr_invocation *invocation, const char *name, uint64_t least,
                       uint64_t most, uint64_t *number, nmr_error *error) {
    const char *text = nmr_option_value(invocation, name);
    if (text == NULL) {
        return true;
    }
    char *end = NULL;
    errno = 0;
    const uint64_t value = strtoull(text, &end, strncmp(text, "0x", 2) == 0 ? 16 : 10);
    if (!isdigit((unsigned char)text[0]) || *end != '\0' || errno != 0 || value < least ||
        value > most) {
        return nmr_reject(error,
                          "--%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'",
                          name, least, most, text);
    }
    *number = value;
    return true;
}

/* JSON spells with `_` what options spell with `-`, so either will do. */
static bool same_word(const char *written, const char *choice) {
    while (*choice != '\0' && (*written == *choice || (*written == '_' && *choice == '-'))) {
        written++;
        choice++;
    }
    return *written == '\0' && *choice == '\0';
}

bool nmr_option_choice(const nmr_invocation *invocation, const char *name,
                       const char *const *choices, unsigned *choice, nmr_error *error) {
    const char *text = nmr_option_value(invocation, name);
    if (text == NULL) {
        return true;
    }
    char list[NMR_ERROR_MESSAGE_SIZE] = "";
    for (unsigned i = 0; choices[i] != NULL; i++) {
        if (same_word(text, choices[i])) {
            *choice = i;
            return true;
        }
        const size_t used = strlen(list);
        const char *separator = choices[i + 1] != NULL ? ", " : " or ";
        snprintf(list + used, sizeof(list) - used, "%s%s", i > 0 ? separator : "", choices[i]);
    }
    return nmr_reject(error, "--%s takes %s, not '%s'", name, list, text);
}

bool nmr_reject(nmr_error *error, const char *format, ...) {
    *error = (nmr_error){.status = NMR_ERROR_INPUT};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof(error->message), format, arguments);
    va_end(arguments);
    return false;
}

bool nmr_blame(nmr_error *error, const char *path, uint64_t line) {
    if (error->file[0] == '\0') {
        snprintf(error->file, sizeof(error->file), "%s", strcmp(path, "-") == 0 ? "<stdin>" : path);
        error->line = line;
    }
    return false;
}

nmr_exit nmr_report(nmr_invocation *invocation, const nmr_error *error) {
    nmr_output_flush(&invocation->out);
    nmr_print_error(&invocation->err, error);
    return NMR_EXIT_BAD_INPUT;
}

static void print_option_help(nmr_output *output, const nmr_option *option) {
    if (option->letter != 0) {
        nmr_print(output, NMR_STYLE_NAME, "  -%c, --%s", option->letter, option->name);
    } else {
        nmr_print(output, NMR_STYLE_NAME, "      --%s", option->name);
    }
    if (option->argument != NULL) {
        nmr_print(output, NMR_STYLE_PLAIN, option->optional ? "[=%s]" : " %s", option->argument);
    }
    if (output->column + 2 > HELP_COLUMN) {
        nmr_print_newline(output);
    }
    nmr_print_pad(output, HELP_COLUMN);
    nmr_print(output, NMR_STYLE_PLAIN, "%s\n", option->help);
}

void nmr_print_command_help(nmr_output *output, const nmr_command *command) {
    nmr_print(output, NMR_STYLE_STRONG, "Usage:");
    nmr_print(output, NMR_STYLE_PLAIN, " nmreplay %s %s%s [OPTION]...\n\n%c%s.\n", command->name,
              command->operand, command->takes_several ? "..." : "",
              toupper((unsigned char)command->summary[0]), command->summary + 1);
    for (size_t i = 0; i < NMR_MAX_OPTION_GROUPS && command->groups[i].options != NULL; i++) {
        nmr_print_newline(output);
        nmr_print(output, NMR_STYLE_STRONG, "%s:", command->groups[i].title);
        nmr_print_newline(output);
        for (const nmr_option *option = command->groups[i].options; option->name != NULL;
             option++) {
            print_option_help(output, option);
        }
    }
    if (command->examples != NULL) {
        nmr_print_newline(output);
        nmr_print(output, NMR_STYLE_STRONG, "Examples:");
        nmr_print(output, NMR_STYLE_PLAIN, "\n%s", command->examples);
    }
}
