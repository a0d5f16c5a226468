/* The `test` command: runs scenario scripts, and passes their results to each format asked for. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/test/format.h"
#include "cli/test/search.h"

enum {
    MAX_WRITERS = 2, /* standard output and a JUnit file */
};

typedef struct test_job {
    nmr_invocation *invocation;
    nmr_scenario_options options;
    const char **defines;
    const char **settings;
    nmr_output junit;
    nmr_test_writer writers[MAX_WRITERS];
    size_t writer_count;
    bool bad_input;
} test_job;

static void complain(test_job *tests, const nmr_error *error) {
    nmr_report(tests->invocation, error);
    tests->bad_input = true;
}

static void on_report(void *context, const nmr_test_report *report) {
    test_job *tests = context;
    for (size_t i = 0; i < tests->writer_count; i++) {
        nmr_test_writer *writer = &tests->writers[i];
        writer->in_script.counts[report->verdict]++;
        writer->in_script.total++;
        writer->in_all.counts[report->verdict]++;
        writer->in_all.total++;
        writer->format->report(writer, report);
    }
    if (report->verdict == NMR_VERDICT_ERROR) {
        nmr_error error = {.status = NMR_ERROR_INPUT, .line = report->line};
        snprintf(error.file, sizeof(error.file), "%s", report->file);
        snprintf(error.message, sizeof(error.message), "%s", report->message);
        complain(tests, &error);
    }
    nmr_output_flush(&tests->invocation->out);
}

static void on_print(void *context, const char *text) {
    test_job *tests = context;
    for (size_t i = 0; i < tests->writer_count; i++) {
        tests->writers[i].format->print(&tests->writers[i], text);
    }
}

static void on_notice(void *context, const char *text) {
    nmr_invocation *invocation = ((test_job *)context)->invocation;
    nmr_output_flush(&invocation->out);
    nmr_print(&invocation->err, NMR_STYLE_WARNING, "nmreplay:");
    nmr_print(&invocation->err, NMR_STYLE_PLAIN, " %s\n", text);
}

static void take_step(void (*step)(nmr_test_writer *), nmr_test_writer *writer) {
    if (step != NULL) {
        step(writer);
    }
}

static void run_script(void *context, const char *script) {
    test_job *tests = context;
    for (size_t i = 0; i < tests->writer_count; i++) {
        nmr_test_writer *writer = &tests->writers[i];
        writer->script = script;
        writer->in_script = (nmr_tally){0};
        take_step(writer->format->begin_script, writer);
    }
    const nmr_scenario_listener listener = {
        .report = on_report,
        .print = on_print,
        .notice = on_notice,
        .context = tests,
    };
    nmr_error error;
    if (!nmr_scenario_run(script, &tests->options, &listener, &error)) {
        complain(tests, &error);
    }
    for (size_t i = 0; i < tests->writer_count; i++) {
        nmr_test_writer *writer = &tests->writers[i];
        take_step(writer->format->end_script, writer);
        nmr_drop_held(&writer->printed);
        nmr_drop_held(&writer->cases);
    }
}

/* Every value of an option of the form NAME=VALUE, in an array that the caller frees. */
static bool read_pairs(const nmr_invocation *invocation, const char *option, const char ***pairs,
                       size_t *count, nmr_error *error) {
    *pairs = calloc(invocation->given_count + 1, sizeof(**pairs));
    if (*pairs == NULL) {
        return nmr_reject(error, "out of memory");
    }
    size_t cursor = 0;
    for (const char *pair; (pair = nmr_option_next(invocation, option, &cursor)) != NULL;) {
        if (pair[0] == '=' || strchr(pair, '=') == NULL) {
            return nmr_reject(error, "--%s takes NAME=VALUE, not '%s'", option, pair);
        }
        (*pairs)[(*count)++] = pair;
    }
    return true;
}

static bool read_options(test_job *tests, nmr_error *error) {
    const nmr_invocation *invocation = tests->invocation;
    nmr_scenario_options *options = &tests->options;
    const bool valid =
        read_pairs(invocation, "define", &tests->defines, &options->define_count, error) &&
        read_pairs(invocation, "vm", &tests->settings, &options->replay.vm_count, error) &&
        nmr_option_number(invocation, "max-steps", 1, INT64_MAX, &options->max_steps, error) &&
        nmr_option_number(invocation, "max-instructions", 1, UINT64_MAX, &options->max_instructions,
                          error);
    options->defines = tests->defines;
    options->replay.vm = tests->settings;
    options->replay.engine = nmr_option_value(invocation, "engine");
    options->filter = nmr_option_value(invocation, "filter");
    return valid;
}

static bool open_writers(test_job *tests, nmr_error *error) {
    nmr_invocation *invocation = tests->invocation;
    const bool tap = nmr_option_value(invocation, "tap") != NULL;
    const bool json = nmr_option_value(invocation, "json") != NULL;
    if (tap && json) {
        return nmr_reject(error, "--tap and --json both write to standard output; choose one");
    }
    invocation->out.colour = invocation->out.colour && !tap && !json;
    const nmr_test_format *format = tap ? &nmr_tap_format : &nmr_plain_format;
    tests->writers[tests->writer_count++] =
        (nmr_test_writer){.format = json ? &nmr_json_format : format, .output = &invocation->out};

    const char *path = nmr_option_value(invocation, "junit");
    if (path == NULL) {
        return true;
    }
    /* In `--junit *.lua`, the file's name has been forgotten. */
    const char *extension = strrchr(path, '.');
    if (extension != NULL && strcmp(extension, ".lua") == 0) {
        return nmr_reject(error, "--junit takes the file to write, and '%s' is a script", path);
    }
    tests->junit.file = fopen(path, "w");
    if (tests->junit.file == NULL) {
        return nmr_reject(error, "cannot write %s: %s", path, strerror(errno));
    }
    tests->writers[tests->writer_count++] =
        (nmr_test_writer){.format = &nmr_junit_format, .output = &tests->junit};
    return true;
}

static void close_junit(test_job *tests) {
    if (tests->junit.file == NULL) {
        return;
    }
    if (fclose(tests->junit.file) != 0 && tests->junit.failure == 0) {
        tests->junit.failure = errno;
    }
    if (tests->junit.failure != 0) {
        nmr_error error;
        nmr_reject(&error, "cannot write %s: %s", nmr_option_value(tests->invocation, "junit"),
                   strerror(tests->junit.failure));
        complain(tests, &error);
    }
}

static void run_scripts(test_job *tests) {
    for (size_t i = 0; i < tests->writer_count; i++) {
        take_step(tests->writers[i].format->begin, &tests->writers[i]);
    }
    nmr_error error;
    for (size_t i = 0; i < tests->invocation->operand_count; i++) {
        if (!nmr_find_scripts(tests->invocation->operands[i], run_script, tests, &error)) {
            complain(tests, &error);
        }
    }
    if (tests->writers[0].in_all.total == 0 && !tests->bad_input) {
        nmr_reject(&error, "no tests found: %s",
                   tests->options.filter != NULL ? "no name matches --filter"
                                                 : "no script calls test(name, function)");
        complain(tests, &error);
    }
    for (size_t i = 0; i < tests->writer_count; i++) {
        take_step(tests->writers[i].format->end, &tests->writers[i]);
    }
}

static nmr_exit run_test(nmr_invocation *invocation) {
    test_job tests = {.invocation = invocation};
    nmr_error error;
    if (read_options(&tests, &error) && open_writers(&tests, &error)) {
        run_scripts(&tests);
    } else {
        complain(&tests, &error);
    }
    close_junit(&tests);
    free(tests.defines);
    free(tests.settings);
    if (tests.bad_input) {
        return NMR_EXIT_BAD_INPUT;
    }
    return tests.writers[0].in_all.counts[NMR_VERDICT_FAILED] > 0 ? NMR_EXIT_FAILED : NMR_EXIT_DONE;
}

static const nmr_option script_options[] = {
    {.name = "filter",
     .argument = "PATTERN",
     .help = "only tests whose name holds it; * is a wildcard"},
    {.name = "define", .letter = 'D', .argument = "NAME=VALUE", .help = "sets nmr.defines.NAME"},
    {.name = "max-steps", .argument = "N", .help = "Lua's budget for a test; 100000000 by default"},
    {0},
};

static const nmr_option replay_options[] = {
    {.name = "vm", .argument = "KEY=VALUE", .help = "pin a setting that 'show' lists"},
    {.name = "engine", .argument = "NAME", .help = "the emulator: unicorn"},
    {.name = "max-instructions", .argument = "N", .help = "a run's budget; 100000000 by default"},
    {0},
};

static const nmr_option output_options[] = {
    {.name = "tap", .help = "print TAP"},
    {.name = "json", .help = "print one JSON document"},
    {.name = "junit", .argument = "FILE", .help = "also write JUnit XML"},
    {0},
};

const nmr_command nmr_test_command = {
    .name = "test",
    .operand = "PATH",
    .takes_several = true,
    .summary = "run Lua scenarios: files, or every *.lua below a folder",
    .examples = "  nmreplay test scenarios/examples\n"
                "  nmreplay test checks/ --filter overflow --junit report.xml\n",
    .groups = {{"Scripts", script_options},
               {"Replays", replay_options},
               {"Output", output_options}},
    .run = run_test,
};
