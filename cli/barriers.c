/* The `barriers` command: drives and verifies each barrier path of each reference access. */
#include "nmreplay/barriers.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/commands.h"
#include "cli/findings.h"
#include "cli/inputs.h"
#include "cli/paths.h"
#include "cli/phrases.h"
#include "cli/subject.h"

enum {
    MOST_SEARCH_RUNS = 1000000,
    NAME_SIZE = 48,
    BLOCKS_ON_A_LINE = 6,
};

typedef struct barriers_job {
    nmr_invocation *invocation;
    nmr_barrier_options options;
    nmr_inputs inputs;
    nmr_subject subject;
    nmr_barrier_report *report;
} barriers_job;

static bool read_options(barriers_job *job, nmr_error *error) {
    uint32_t rules = 0;
    const bool valid = nmr_read_rules(job->invocation, &rules, error) &&
                       nmr_option_number(job->invocation, "runs", 1, MOST_SEARCH_RUNS,
                                         &job->options.search_runs, error) &&
                       nmr_inputs_read(&job->inputs, job->invocation, error);
    job->options.input = &job->inputs.input;
    job->options.skipped_rules = NMR_ALL_RULES & ~rules;
    return valid;
}

static bool drive(barriers_job *job, nmr_error *error) {
    job->report = nmr_replay_barriers(job->subject.replay, &job->options, error);
    if (job->report != NULL || error->status != NMR_ERROR_INPUT) {
        return job->report != NULL;
    }
    const nmr_nmethod_info *info = nmr_nmethod_describe(job->subject.nmethod);
    return job->inputs.file != NULL ? nmr_blame(error, job->inputs.file, 0)
                                    : nmr_blame(error, info->file, info->line);
}

static bool save_case(const char *folder, const char *name, const nmr_case *input,
                      nmr_error *error) {
    char path[PATH_MAX];
    if ((size_t)snprintf(path, sizeof(path), "%s/%s.json", folder, name) >= sizeof(path)) {
        return nmr_reject(error, "the name of the folder for --out is too long");
    }
    return nmr_save_case(path, input, error);
}

static bool save_cases(const barriers_job *job, nmr_error *error) {
    const nmr_barrier_report *report = job->report;
    const char *folder = nmr_option_value(job->invocation, "out");
    if (folder == NULL) {
        return true;
    }
    if (mkdir(folder, ACCESSPERMS) != 0 && errno != EEXIST) {
        nmr_reject(error, "cannot make the folder: %s", strerror(errno));
        return nmr_blame(error, folder, 0);
    }
    char name[NAME_SIZE];
    bool saved = true;
    for (size_t i = 0; i < report->finding_count && saved; i++) {
        snprintf(name, sizeof(name), "finding-%zu", i + 1);
        saved = save_case(folder, name, report->findings[i].reproducer, error);
    }
    for (size_t i = 0; i < report->access_count; i++) {
        const nmr_barrier_access *access = &report->accesses[i];
        for (size_t j = 0; j < access->path_count && saved; j++) {
            snprintf(name, sizeof(name), "0x%x-%zu", access->offset, j + 1);
            saved = save_case(folder, name, access->paths[j].reproducer, error);
        }
    }
    return saved;
}

static void print_access(nmr_output *out, const nmr_barrier_report *report,
                         const nmr_barrier_access *access) {
    nmr_print(out, NMR_STYLE_STRONG, "+0x%x  %s%s%s", access->offset,
              access->store ? "store" : "load",
              access->place == NULL ? ""
              : access->store       ? " to "
                                    : " of ",
              access->place != NULL ? access->place : "");
    if (access->position.method != NULL) {
        nmr_print(out, NMR_STYLE_PLAIN, ", ");
        nmr_print_position(out, NMR_STYLE_NAME, access->position, report->method);
    }
    nmr_print(out, NMR_STYLE_PLAIN, ": ");
}

static void print_unreached(nmr_output *out, const nmr_barrier_report *report, size_t reached) {
    if (reached < report->access_count || report->unreached_block_count > 0) {
        nmr_print_heading(out, "Not reached");
    }
    for (size_t i = 0; i < report->access_count; i++) {
        if (report->accesses[i].obstacle != NULL) {
            nmr_print(out, NMR_STYLE_PLAIN, "  ");
            print_access(out, report, &report->accesses[i]);
            nmr_print(out, NMR_STYLE_PLAIN, "%s\n", report->accesses[i].obstacle);
        }
    }
    for (size_t i = 0; i < report->unreached_block_count; i++) {
        const nmr_barrier_block *block = &report->unreached_blocks[i];
        const bool last = i + 1 == report->unreached_block_count;
        nmr_print(out, NMR_STYLE_PLAIN, "%s %s (+0x%x)%s",
                  i == 0                      ? "  barrier blocks:"
                  : i % BLOCKS_ON_A_LINE == 0 ? "\n                 "
                                              : "",
                  block->name, block->offset, last ? "\n" : ",");
    }
}

static void print_findings(barriers_job *job) {
    nmr_output *out = &job->invocation->out;
    const nmr_barrier_report *report = job->report;
    const char *folder = nmr_option_value(job->invocation, "out");
    if (report->finding_count > 0) {
        nmr_print_heading(out, "Findings");
    }
    for (size_t i = 0; i < report->finding_count; i++) {
        const nmr_case *reproducer = report->findings[i].reproducer;
        nmr_print_finding(out, &report->findings[i].finding);
        for (size_t j = 0; j < reproducer->arg_count; j++) {
            nmr_print(out, NMR_STYLE_PLAIN, "%s%s%s", j == 0 ? "    arguments: " : ", ",
                      reproducer->args[j], j + 1 == reproducer->arg_count ? "\n" : "");
        }
        if (folder != NULL) {
            nmr_print(out, NMR_STYLE_PLAIN, "    case: %s/finding-%zu.json\n", folder, i + 1);
        }
    }
    if (report->finding_count > 0 && folder == NULL) {
        nmr_print(out, NMR_STYLE_FAINT, "  --out DIR saves the cases, which `run --case` repeats");
        nmr_print_newline(out);
    }
}

static void print_totals(nmr_output *out, const nmr_barrier_report *report, size_t reached) {
    size_t verdicts[NMR_PATH_BROKEN + 1] = {0};
    size_t paths = 0;
    for (size_t i = 0; i < report->access_count; i++) {
        for (size_t j = 0; j < report->accesses[i].path_count; j++, paths++) {
            verdicts[report->accesses[i].paths[j].verdict]++;
        }
    }
    nmr_print_newline(out);
    if (report->access_count == 0) {
        nmr_print(
            out, NMR_STYLE_PLAIN,
            "No access is known to need a barrier. A field that the code only copies may still\n"
            "hold a reference: to check it, give it an object with -a.\n");
        return;
    }
    nmr_print(out, NMR_STYLE_PLAIN, "%zu of %zu access%s reached; ", reached, report->access_count,
              report->access_count == 1 ? "" : "es");
    nmr_print_count(out, NMR_STYLE_PLAIN, paths, "path");
    for (nmr_path_verdict verdict = 0; verdict <= NMR_PATH_BROKEN; verdict++) {
        if (verdicts[verdict] > 0) {
            nmr_print(out, NMR_STYLE_PLAIN, ", %zu %s", verdicts[verdict],
                      nmr_path_verdict_name(verdict));
        }
    }
    nmr_print_newline(out);
}

static void print_plain(nmr_output *out, size_t count, const char *noun) {
    if (count > 0) {
        nmr_print(out, NMR_STYLE_PLAIN, "Not listed: ");
        nmr_print_count(out, NMR_STYLE_PLAIN, count, noun);
        nmr_print(out, NMR_STYLE_PLAIN, ", for which this collector needs no barrier.\n");
    }
}

static void print_text(barriers_job *job) {
    nmr_output *out = &job->invocation->out;
    const nmr_barrier_report *report = job->report;
    nmr_print(out, NMR_STYLE_STRONG, "%s", report->method);
    nmr_print(out, NMR_STYLE_PLAIN, " under %s (%s)\n", report->collector,
              report->collector_source == NMR_SOURCE_DEFAULT
                  ? "assumed: the code shows no collector, and --vm gc= pins one"
                  : nmr_source_name(report->collector_source));
    print_plain(out, report->plain_loads, "reference load");
    print_plain(out, report->plain_stores, "reference store");
    size_t reached = 0;
    for (size_t i = 0; i < report->access_count; i++) {
        const nmr_barrier_access *access = &report->accesses[i];
        if (access->obstacle == NULL) {
            reached++;
            nmr_print_newline(out);
            print_access(out, report, access);
            nmr_print_count(out, NMR_STYLE_PLAIN, access->path_count, "path");
            nmr_print_newline(out);
            nmr_print_paths(out, access);
        }
    }
    print_unreached(out, report, reached);
    print_findings(job);
    nmr_print_caveats(out, "Not checked", report->unchecked, report->unchecked_count);
    nmr_print_caveats(out, "Taken on trust", report->trusted, report->trusted_count);
    print_totals(out, report, reached);
}

static bool print_report(barriers_job *job, nmr_error *error) {
    if (nmr_option_value(job->invocation, "json") == NULL) {
        print_text(job);
        return true;
    }
    char *document = nmr_barrier_report_json(job->report, error);
    if (document == NULL) {
        return false;
    }
    nmr_print_raw(&job->invocation->out, document, strlen(document));
    nmr_print_newline(&job->invocation->out);
    free(document);
    return true;
}

static nmr_exit run_barriers(nmr_invocation *invocation) {
    barriers_job job = {.invocation = invocation};
    nmr_error error;
    nmr_exit status = NMR_EXIT_BAD_INPUT;
    if (read_options(&job, &error) &&
        nmr_subject_open_for(&job.subject, invocation, &job.inputs.input, &error) &&
        drive(&job, &error) && save_cases(&job, &error) && print_report(&job, &error)) {
        status =
            nmr_barrier_report_has_proved_finding(job.report) ? NMR_EXIT_FAILED : NMR_EXIT_DONE;
    } else {
        nmr_report(invocation, &error);
    }
    nmr_barrier_report_free(job.report);
    nmr_subject_close(&job.subject);
    nmr_inputs_free(&job.inputs);
    return status;
}

static const nmr_option own_options[] = {
    {.name = "runs", .argument = "N", .help = "the most to spend on reaching the accesses"},
    {.name = "out", .argument = "DIR", .help = "save the case of each path and finding"},
    {.name = "json", .help = "print one JSON document"},
    {0},
};

const nmr_command nmr_barriers_command = {
    .name = "barriers",
    .operand = "FILE",
    .summary = "drive and verify each barrier path of each reference access",
    .examples = "  nmreplay barriers dump.txt -m Holder::set\n"
                "  nmreplay barriers dump.txt --vm gc=g1 --vm region_shift=22 --out cases\n",
    .groups = {{"Choosing the nmethod", nmr_selector_options},
               {"What the input lacks", nmr_subject_options},
               {"Inputs that lead to the accesses; the rest is searched for", nmr_input_options},
               {"Rules", nmr_rule_options},
               {"Search and output", own_options}},
    .run = run_barriers,
};
