/* Test results in the Test Anything Protocol, version 13. */
#include <string.h>

#include "cli/test/format.h"

/* A `#` would start a directive, and a line break a new result. */
static void print_escaped(nmr_output *output, const char *text) {
    while (*text != '\0') {
        const size_t length = strcspn(text, "#\\\n");
        nmr_print(output, NMR_STYLE_PLAIN, "%.*s", (int)length, text);
        text += length;
        if (*text != '\0') {
            nmr_print(output, NMR_STYLE_PLAIN, "\\%c", *text == '\n' ? 'n' : *text);
            text++;
        }
    }
}

static void begin(nmr_test_writer *writer) {
    nmr_print(writer->output, NMR_STYLE_PLAIN, "TAP version 13\n");
}

static void print(nmr_test_writer *writer, const char *text) {
    nmr_print_lines(writer->output, NMR_STYLE_PLAIN, "# ", text);
}

static void report(nmr_test_writer *writer, const nmr_test_report *test) {
    nmr_output *output = writer->output;
    const bool ok = test->verdict == NMR_VERDICT_PASSED || test->verdict == NMR_VERDICT_SKIPPED;
    nmr_print(output, NMR_STYLE_PLAIN, "%s %zu - ", ok ? "ok" : "not ok", writer->in_all.total);
    print_escaped(output, test->name != NULL ? test->name : writer->script);
    if (test->verdict == NMR_VERDICT_SKIPPED) {
        nmr_print(output, NMR_STYLE_PLAIN, " # SKIP%s", test->message != NULL ? " " : "");
        print_escaped(output, test->message != NULL ? test->message : "");
    }
    nmr_print_newline(output);
    if (!ok) {
        nmr_held_text details = {0};
        nmr_print_test_details(nmr_hold(&details), test, 0);
        print(writer, nmr_held(writer, &details));
        nmr_drop_held(&details);
    }
}

static void end(nmr_test_writer *writer) {
    nmr_print(writer->output, NMR_STYLE_PLAIN, "1..%zu\n# ", writer->in_all.total);
    nmr_print_tally(writer->output, &writer->in_all);
}

const nmr_test_format nmr_tap_format = {
    .begin = begin,
    .print = print,
    .report = report,
    .end = end,
};
