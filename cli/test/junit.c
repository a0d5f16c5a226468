/* Test results as JUnit XML: a suite for each script, with no times, so that it repeats. */
#include <string.h>

#include "cli/test/format.h"

/* nmr_print escapes the control characters and malformed bytes that XML cannot hold. */
static void print_escaped(nmr_output *output, const char *text, const char *specials) {
    static const char *const entities[] = {
        ['\t'] = "&#9;", ['\n'] = "&#10;", ['"'] = "&quot;",
        ['&'] = "&amp;", ['<'] = "&lt;",   ['>'] = "&gt;",
    };
    while (*text != '\0') {
        const size_t length = strcspn(text, specials);
        nmr_print(output, NMR_STYLE_PLAIN, "%.*s", (int)length, text);
        text += length;
        if (*text != '\0') {
            nmr_print(output, NMR_STYLE_PLAIN, "%s", entities[(unsigned char)*text++]);
        }
    }
}

static void print_content(nmr_output *output, const char *text) {
    print_escaped(output, text, "&<>");
}

static void print_attribute(nmr_output *output, const char *name, const char *value) {
    if (value != NULL) {
        nmr_print(output, NMR_STYLE_PLAIN, " %s=\"", name);
        print_escaped(output, value, "&<>\"\n\t");
        nmr_print(output, NMR_STYLE_PLAIN, "\"");
    }
}

static void begin(nmr_test_writer *writer) {
    nmr_print(writer->output, NMR_STYLE_PLAIN,
              "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n");
}

static void report(nmr_test_writer *writer, const nmr_test_report *test) {
    static const char *const elements[NMR_VERDICT_COUNT] = {
        [NMR_VERDICT_FAILED] = "failure",
        [NMR_VERDICT_SKIPPED] = "skipped",
        [NMR_VERDICT_ERROR] = "error",
    };
    nmr_output *output = nmr_hold(&writer->cases);
    nmr_print(output, NMR_STYLE_PLAIN, "    <testcase");
    print_attribute(output, "classname", writer->script);
    print_attribute(output, "name", nmr_test_name(test));
    const char *element = elements[test->verdict];
    if (element == NULL) {
        nmr_print(output, NMR_STYLE_PLAIN, "/>\n");
        return;
    }
    nmr_print(output, NMR_STYLE_PLAIN, ">\n      <%s", element);
    print_attribute(output, "message", test->message);
    nmr_print(output, NMR_STYLE_PLAIN, ">");
    if (test->verdict != NMR_VERDICT_SKIPPED) {
        nmr_held_text details = {0};
        nmr_print_test_details(nmr_hold(&details), test, 0);
        print_content(output, nmr_held(writer, &details));
        nmr_drop_held(&details);
    }
    nmr_print(output, NMR_STYLE_PLAIN, "</%s>\n    </testcase>\n", element);
}

static void end_script(nmr_test_writer *writer) {
    nmr_output *output = writer->output;
    const nmr_tally *tally = &writer->in_script;
    if (tally->total == 0) {
        return;
    }
    nmr_print(output, NMR_STYLE_PLAIN, "  <testsuite");
    print_attribute(output, "name", writer->script);
    nmr_print(output, NMR_STYLE_PLAIN,
              " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\">\n", tally->total,
              tally->counts[NMR_VERDICT_FAILED], tally->counts[NMR_VERDICT_ERROR],
              tally->counts[NMR_VERDICT_SKIPPED]);
    const char *cases = nmr_held(writer, &writer->cases);
    nmr_print_raw(output, cases, strlen(cases));
    const char *printed = nmr_held(writer, &writer->printed);
    if (*printed != '\0') {
        nmr_print(output, NMR_STYLE_PLAIN, "    <system-out>");
        print_content(output, printed);
        nmr_print(output, NMR_STYLE_PLAIN, "</system-out>\n");
    }
    nmr_print(output, NMR_STYLE_PLAIN, "  </testsuite>\n");
}

static void end(nmr_test_writer *writer) {
    nmr_print(writer->output, NMR_STYLE_PLAIN, "</testsuites>\n");
}

const nmr_test_format nmr_junit_format = {
    .begin = begin,
    .print = nmr_hold_printed,
    .report = report,
    .end_script = end_script,
    .end = end,
};
