/* Test results for people. The cause of an error is on standard error, like any bad input. */
#include "cli/test/format.h"

enum {
    NAME_COLUMN = 9,
};

static const struct {
    const char *word;
    nmr_style style;
} marks[NMR_VERDICT_COUNT] = {
    [NMR_VERDICT_PASSED] = {.word = "ok", .style = NMR_STYLE_GOOD},
    [NMR_VERDICT_FAILED] = {.word = "FAIL", .style = NMR_STYLE_BAD},
    [NMR_VERDICT_SKIPPED] = {.word = "skip", .style = NMR_STYLE_WARNING},
    [NMR_VERDICT_ERROR] = {.word = "ERROR", .style = NMR_STYLE_BAD},
};

/* A script that has nothing to say, such as one that others include, is not named. */
static void name_script(nmr_test_writer *writer) {
    if (writer->script != NULL) {
        nmr_print(writer->output, NMR_STYLE_STRONG, "%s", writer->script);
        nmr_print_newline(writer->output);
        writer->script = NULL;
    }
}

static void print(nmr_test_writer *writer, const char *text) {
    name_script(writer);
    nmr_print_lines(writer->output, NMR_STYLE_PLAIN, "", text);
}

static void report(nmr_test_writer *writer, const nmr_test_report *test) {
    nmr_output *output = writer->output;
    name_script(writer);
    nmr_print(output, marks[test->verdict].style, "  %s", marks[test->verdict].word);
    nmr_print_pad(output, NAME_COLUMN);
    nmr_print(output, NMR_STYLE_PLAIN, "%s", nmr_test_name(test));
    if (test->verdict == NMR_VERDICT_SKIPPED && test->message != NULL) {
        nmr_print(output, NMR_STYLE_FAINT, " (%s)", test->message);
    }
    nmr_print_newline(output);
    if (test->verdict == NMR_VERDICT_FAILED) {
        nmr_print_test_details(output, test, NAME_COLUMN);
    }
}

static void end(nmr_test_writer *writer) {
    if (writer->in_all.total > 0) {
        nmr_print_newline(writer->output);
    }
    nmr_print_tally(writer->output, &writer->in_all);
}

const nmr_test_format nmr_plain_format = {.print = print, .report = report, .end = end};
