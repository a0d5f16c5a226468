/* The command line that repeats a run, with its inventions spelled out where options can. */
#include "cli/reproduce.h"

#include <string.h>

#include "cli/phrases.h"

enum {
    LONGEST_SPELLED_VALUES = 600,
};

static const char *const OUTPUT_OPTIONS[] = {"trace", "syntax", "save-case", NULL};
static const char *const VALUE_OPTIONS[] = {"arg", "local", "static", "seed", "settled", NULL};

static bool is_among(const char *name, const char *const *names) {
    while (*names != NULL && strcmp(*names, name) != 0) {
        names++;
    }
    return *names != NULL;
}

/* As a POSIX shell reads it. */
static void print_quoted(nmr_output *out, const char *word) {
    static const char PLAIN[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                "0123456789_-+=.,:/@%";
    const char *quote = *word != '\0' && word[strspn(word, PLAIN)] == '\0' ? "" : "'";
    nmr_print(out, NMR_STYLE_PLAIN, "%s", quote);
    while (*word != '\0') {
        const size_t length = strcspn(word, "'");
        nmr_print(out, NMR_STYLE_PLAIN, "%.*s%s", (int)length, word,
                  word[length] == '\'' ? "'\\''" : "");
        word += length + (word[length] == '\'');
    }
    nmr_print(out, NMR_STYLE_PLAIN, "%s", quote);
}

static void print_option(nmr_output *out, const nmr_given_option *given) {
    const nmr_option *option = given->option;
    if (option->letter != 0) {
        nmr_print(out, NMR_STYLE_PLAIN, " -%c", option->letter);
    } else {
        nmr_print(out, NMR_STYLE_PLAIN, " --%s", option->name);
    }
    if (option->argument != NULL && (!option->optional || *given->value != '\0')) {
        nmr_print(out, NMR_STYLE_PLAIN, "%s", option->optional ? "=" : " ");
        print_quoted(out, given->value);
    }
}

/* Arguments and statics must be all that was invented, and short enough to read. */
static bool can_be_spelled(const nmr_case *input, const nmr_case *whole) {
    size_t length = 0;
    for (size_t i = 0; i < whole->arg_count; i++) {
        length += strlen(whole->args[i]);
    }
    for (size_t i = 0; i < whole->static_count; i++) {
        length += strlen(whole->statics[i].place) + strlen(whole->statics[i].value);
    }
    return length <= LONGEST_SPELLED_VALUES && whole->from == NULL &&
           whole->mock_count == input->mock_count && whole->subtype_count == input->subtype_count;
}

static void print_values(nmr_output *out, const nmr_case *whole) {
    for (size_t i = 0; i < whole->arg_count; i++) {
        nmr_print(out, NMR_STYLE_PLAIN, " -a ");
        print_quoted(out, whole->args[i]);
    }
    for (size_t i = 0; i < whole->static_count; i++) {
        nmr_print(out, NMR_STYLE_PLAIN, " --static ");
        print_quoted(out, whole->statics[i].place);
        nmr_print(out, NMR_STYLE_PLAIN, "=");
        print_quoted(out, whole->statics[i].value);
    }
    nmr_print(out, NMR_STYLE_PLAIN, " --settled");
}

void nmr_print_reproducer(nmr_invocation *invocation, const nmr_case *input,
                          const nmr_result *result) {
    nmr_output *out = &invocation->out;
    /* Values that are spelled out count as given, which could change a suspect finding's grade. */
    const bool spelled = result->invented_count > 0 && nmr_result_has_proved_finding(result) &&
                         can_be_spelled(input, &result->reproducer) &&
                         nmr_option_value(invocation, "case") == NULL;
    nmr_print_heading(out, "To reproduce");
    nmr_print(out, NMR_STYLE_PLAIN, "  nmreplay %s ", invocation->command->name);
    print_quoted(out, invocation->operands[0]);
    for (size_t i = 0; i < invocation->given_count; i++) {
        const char *name = invocation->given[i].option->name;
        if (!is_among(name, OUTPUT_OPTIONS) && !(spelled && is_among(name, VALUE_OPTIONS))) {
            print_option(out, &invocation->given[i]);
        }
    }
    if (spelled) {
        print_values(out, &result->reproducer);
    }
    nmr_print_newline(out);
    if (!spelled && result->invented_count > 0) {
        nmr_print(out, NMR_STYLE_FAINT, "  --save-case FILE writes it down with what was invented");
        nmr_print_newline(out);
    }
}
