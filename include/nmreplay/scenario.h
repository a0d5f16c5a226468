/* Running a Lua scenario script. Its results and its output go to callbacks. */
#ifndef NMREPLAY_SCENARIO_H
#define NMREPLAY_SCENARIO_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "nmreplay/error.h"
#include "nmreplay/inspect.h"
#include "nmreplay/replay.h"

#define NMR_DEFAULT_SCRIPT_STEPS UINT64_C(100000000)

typedef enum nmr_verdict {
    NMR_VERDICT_PASSED,
    NMR_VERDICT_FAILED, /* an expectation did not hold */
    NMR_VERDICT_SKIPPED,
    NMR_VERDICT_ERROR, /* the script is wrong, or its input, or it ran out of budget */
    NMR_VERDICT_COUNT,
} nmr_verdict;

/* The latest run before a failure. */
typedef struct nmr_last_run {
    const char *method;
    const char *ending; /* "trap null_check at +0x183 after 12 instructions" */
    const char *reason; /* the result's message, or NULL */
    const nmr_line *instructions[NMR_RECENT_INSTRUCTIONS]; /* oldest first */
    size_t instruction_count;
} nmr_last_run;

/* How one test ended. It is valid only during the callback. What does not apply is NULL. */
typedef struct nmr_test_report {
    const char *name; /* NULL for the script's top level */
    nmr_verdict verdict;
    const char *file; /* of the failure, error or skip; of the test itself when it passed */
    uint64_t line;    /* 0 when unknown */
    const char *message;
    const char *expected;
    const char *actual;
    const nmr_last_run *last_run;
} nmr_test_report;

typedef struct nmr_scenario_listener {
    void (*report)(void *context, const nmr_test_report *report);
    /* What one call of `print` wrote, without a newline at its end. */
    void (*print)(void *context, const char *text);
    /* A remark that is no result, such as which of several nmethods was taken. */
    void (*notice)(void *context, const char *text);
    void *context;
} nmr_scenario_listener;

typedef struct nmr_scenario_options {
    const char *filter;         /* only tests whose name holds this; `*` is a wildcard */
    const char *const *defines; /* each "name=value", for nmr.defines */
    size_t define_count;
    nmr_replay_options replay; /* for every method; what a script gives goes first */
    uint64_t max_instructions; /* for runs that set none; 0 means the default */
    uint64_t max_steps;        /* of Lua, for each test; 0 means NMR_DEFAULT_SCRIPT_STEPS */
} nmr_scenario_options;

/*
 * Runs a script in a sandbox of its own and reports each test. Whatever is wrong with the script is
 * a report too: this fails only when no sandbox can be made. Every callback must be set.
 */
bool nmr_scenario_run(const char *path, const nmr_scenario_options *options,
                      const nmr_scenario_listener *listener, nmr_error *error);

/* "passed", "failed", "skipped" or "error". */
const char *nmr_verdict_name(nmr_verdict verdict);

#endif
