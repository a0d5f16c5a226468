/* A format of the `test` command's results. Each is a table of what to do at every step. */
#ifndef NMR_CLI_TEST_FORMAT_H
#define NMR_CLI_TEST_FORMAT_H

#include <stdbool.h>
#include <stddef.h>

#include "cli/json.h"
#include "cli/output.h"
#include "nmreplay/scenario.h"

typedef struct nmr_tally {
    size_t counts[NMR_VERDICT_COUNT];
    size_t total;
} nmr_tally;

/* Text that has to wait for what goes before it. It is open when `output.file` is set. */
typedef struct nmr_held_text {
    nmr_output output;
    char *text;
    size_t size;
} nmr_held_text;

typedef struct nmr_test_format nmr_test_format;

/* The counts include the report that is being written. */
typedef struct nmr_test_writer {
    const nmr_test_format *format;
    nmr_output *output;
    const char *script;
    nmr_tally in_script;
    nmr_tally in_all;
    nmr_held_text printed; /* by the script */
    nmr_held_text cases;   /* of a JUnit suite, whose counts come first */
    nmr_json_writer json;
} nmr_test_writer;

/* A step that a format has no use for is NULL. */
struct nmr_test_format {
    void (*begin)(nmr_test_writer *writer);
    void (*begin_script)(nmr_test_writer *writer);
    void (*print)(nmr_test_writer *writer, const char *text);
    void (*report)(nmr_test_writer *writer, const nmr_test_report *report);
    void (*end_script)(nmr_test_writer *writer);
    void (*end)(nmr_test_writer *writer);
};

extern const nmr_test_format nmr_plain_format;
extern const nmr_test_format nmr_tap_format;
extern const nmr_test_format nmr_junit_format;
extern const nmr_test_format nmr_json_format;

/* The test's name, or a stand-in for the top level. */
const char *nmr_test_name(const nmr_test_report *report);

/* Where and why a test did not pass, on lines that start at column `indent`. */
void nmr_print_test_details(nmr_output *output, const nmr_test_report *report, int indent);

/* Prints each line of a text after a prefix. */
void nmr_print_lines(nmr_output *output, nmr_style style, const char *prefix, const char *text);

/* "3 passed, 1 failed, 2 skipped". An error counts as a failure. */
void nmr_print_tally(nmr_output *output, const nmr_tally *tally);

/* Opens the text if it is not open. A failure to hold it becomes one of the writer's output. */
nmr_output *nmr_hold(nmr_held_text *held);
/* Closes it and gives the text, never NULL, which lasts until it is opened again or dropped. */
const char *nmr_held(nmr_test_writer *writer, nmr_held_text *held);
void nmr_drop_held(nmr_held_text *held);

/* The `print` step of a format that shows a script's output at its end. */
void nmr_hold_printed(nmr_test_writer *writer, const char *text);

#endif
