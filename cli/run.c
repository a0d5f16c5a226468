/* The `run` command: replays one nmethod with one case. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/findings.h"
#include "cli/inputs.h"
#include "cli/outcome.h"
#include "cli/phrases.h"
#include "cli/reproduce.h"
#include "cli/subject.h"
#include "cli/trace.h"
#include "nmreplay/rules.h"

typedef struct replay_job {
    nmr_invocation *invocation;
    bool as_json;
    bool traced;
    nmr_syntax syntax;
    uint32_t rules;
    nmr_inputs inputs;
    nmr_subject subject;
    nmr_trace trace;
    nmr_output spool; /* holds a JSON trace back, so that a failed run prints no half document */
    nmr_json_writer spool_json;
    nmr_result *result;
} replay_job;

static bool read_output_options(replay_job *job, nmr_error *error) {
    static const char *const details[] = {
        [NMR_TRACE_JAVA] = "java", [NMR_TRACE_INSTRUCTIONS] = "instructions", NULL};
    const char *trace = nmr_option_value(job->invocation, "trace");
    job->as_json = nmr_option_value(job->invocation, "json") != NULL;
    job->traced = trace != NULL;
    unsigned detail = NMR_TRACE_JAVA;
    if (trace != NULL && *trace != '\0' &&
        !nmr_option_choice(job->invocation, "trace", details, &detail, error)) {
        return false;
    }
    job->trace.detail = (nmr_trace_detail)detail;
    return nmr_read_syntax(job->invocation, &job->syntax, error) &&
           nmr_read_rules(job->invocation, &job->rules, error);
}

static bool need_listing(replay_job *job, nmr_error *error) {
    return job->trace.lines != NULL ||
           nmr_replay_listing(job->subject.replay, job->syntax, &job->trace.lines,
                              &job->trace.line_count, error);
}

static bool start_trace(replay_job *job, nmr_error *error) {
    job->trace.replay = job->subject.replay;
    job->trace.output = &job->invocation->out;
    if (job->as_json) {
        job->spool.file = tmpfile();
        if (job->spool.file == NULL) {
            return nmr_reject(error, "cannot make a file for the trace: %s", strerror(errno));
        }
        job->spool_json = (nmr_json_writer){.output = &job->spool, .depth = 1, .has_items = true};
        job->trace.output = &job->spool;
        job->trace.json = &job->spool_json;
        nmr_write_open(job->trace.json, "trace", '[');
    }
    return job->trace.detail != NMR_TRACE_INSTRUCTIONS || need_listing(job, error);
}

static bool replay(replay_job *job, nmr_error *error) {
    if (job->traced && !start_trace(job, error)) {
        return false;
    }
    const nmr_observer observer = nmr_trace_observer(&job->trace);
    job->result = nmr_replay_check(job->subject.replay, &job->inputs.input, job->rules, &observer,
                                   job->traced ? 1 : 0, error);
    if (job->result != NULL || error->status != NMR_ERROR_INPUT) {
        return job->result != NULL;
    }
    /* A value is wrong for this nmethod: name the file that holds the one, or else the other. */
    const nmr_nmethod_info *info = nmr_nmethod_describe(job->subject.nmethod);
    return job->inputs.file != NULL ? nmr_blame(error, job->inputs.file, 0)
                                    : nmr_blame(error, info->file, info->line);
}

static bool save_case(const replay_job *job, nmr_error *error) {
    const char *path = nmr_option_value(job->invocation, "save-case");
    return path == NULL || nmr_save_case(path, &job->result->reproducer, error);
}

/* The trace becomes the last member of the result's document. */
static bool print_with_trace(replay_job *job, const char *document, nmr_error *error) {
    nmr_output *out = &job->invocation->out;
    nmr_write_close(&job->spool_json, ']');
    nmr_write_close(&job->spool_json, '}');
    if (!nmr_output_flush(&job->spool)) {
        return nmr_reject(error, "cannot write the trace: %s", strerror(job->spool.failure));
    }
    nmr_print_raw(out, document, strlen(document) - strlen("\n}"));
    rewind(job->spool.file);
    while (!feof(job->spool.file) && !ferror(job->spool.file)) {
        char piece[BUFSIZ];
        nmr_print_raw(out, piece, fread(piece, 1, sizeof(piece), job->spool.file));
    }
    return !ferror(job->spool.file) || nmr_reject(error, "cannot read the trace back");
}

static bool print_json(replay_job *job, nmr_error *error) {
    char *document = nmr_result_json(job->result, error);
    if (document == NULL) {
        return false;
    }
    bool printed = true;
    if (job->traced) {
        printed = print_with_trace(job, document, error);
    } else {
        nmr_print_raw(&job->invocation->out, document, strlen(document));
        nmr_print_newline(&job->invocation->out);
    }
    free(document);
    return printed;
}

static void print_findings(replay_job *job) {
    nmr_output *out = &job->invocation->out;
    const nmr_result *result = job->result;
    nmr_print_heading(out, "Findings");
    for (size_t i = 0; i < result->finding_count; i++) {
        nmr_finding finding = result->findings[i];
        const nmr_line *line = nmr_line_at(job->trace.lines, job->trace.line_count, finding.offset);
        if (line != NULL && line->offset == finding.offset) {
            finding.instruction = line->text; /* in the syntax that was asked for */
        }
        nmr_print_finding(out, &finding);
    }
    nmr_print_reproducer(job->invocation, &job->inputs.input, result);
}

static bool print_text(replay_job *job, nmr_error *error) {
    if ((!nmr_has_finished(job->result) || job->result->finding_count > 0) &&
        !need_listing(job, error)) {
        return false;
    }
    if (job->traced) {
        nmr_print_newline(&job->invocation->out);
    }
    nmr_print_result(&job->invocation->out, job->subject.replay, job->result, job->trace.lines,
                     job->trace.line_count);
    const nmr_result *result = job->result;
    if (result->finding_count > 0) {
        print_findings(job);
    }
    nmr_output *out = &job->invocation->out;
    nmr_print_caveats(out, "Not checked", result->unchecked, result->unchecked_count);
    nmr_print_caveats(out, "Taken on trust", result->trusted, result->trusted_count);
    return true;
}

static nmr_exit run_run(nmr_invocation *invocation) {
    replay_job job = {.invocation = invocation};
    nmr_error error;
    nmr_exit status = NMR_EXIT_BAD_INPUT;
    if (read_output_options(&job, &error) && nmr_inputs_read(&job.inputs, invocation, &error) &&
        nmr_subject_open_for(&job.subject, invocation, &job.inputs.input, &error) &&
        replay(&job, &error) && save_case(&job, &error) &&
        (job.as_json ? print_json : print_text)(&job, &error)) {
        status = nmr_result_has_proved_finding(job.result) ? NMR_EXIT_FAILED
                 : nmr_has_finished(job.result)            ? NMR_EXIT_DONE
                                                           : NMR_EXIT_UNFINISHED;
    } else if (invocation->out.failure == 0) { /* main reports that one */
        nmr_report(invocation, &error);
    }
    if (job.result != NULL) {
        nmr_result_free(job.result);
    }
    if (job.spool.file != NULL) {
        fclose(job.spool.file);
    }
    nmr_subject_close(&job.subject);
    nmr_inputs_free(&job.inputs);
    return status;
}

static const nmr_option output_options[] = {
    {.name = "trace",
     .argument = "instructions",
     .optional = true,
     .help = "print what happens in Java terms, or every step"},
    {.name = "syntax", .argument = "att|intel", .help = "of the disassembly; att by default"},
    {.name = "save-case", .argument = "FILE", .help = "save the case, with what was invented"},
    {.name = "json", .help = "print one JSON document"},
    {0},
};

const nmr_command nmr_run_command = {
    .name = "run",
    .operand = "FILE",
    .summary = "replay one nmethod; what is not given is invented",
    .examples = "  nmreplay run dump.txt -m Numbers::gcd -a 1071 -a 462\n"
                "  nmreplay run dump.txt -a '{next={next=null}, @16=5L}' -a 'int[]{1, 2}' --trace\n"
                "  nmreplay run --raw add.bin --sig '(II)I' -a 2 -a -3\n",
    .groups = {{"Choosing the nmethod", nmr_selector_options},
               {"What the input lacks", nmr_subject_options},
               {"Inputs", nmr_input_options},
               {"The JVM's state at entry", nmr_state_options},
               {"Rules", nmr_rule_options},
               {"Output", output_options}},
    .run = run_run,
};
