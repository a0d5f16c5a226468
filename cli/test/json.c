/* Test results as one JSON document. */
#include "cli/test/format.h"

static void begin(nmr_test_writer *writer) {
    writer->json = (nmr_json_writer){.output = writer->output};
    nmr_write_document(&writer->json);
    nmr_write_open(&writer->json, "scripts", '[');
}

static void begin_script(nmr_test_writer *writer) {
    nmr_write_open(&writer->json, NULL, '{');
    nmr_write_text(&writer->json, "path", writer->script);
    nmr_write_open(&writer->json, "tests", '[');
}

static void write_last_run(nmr_json_writer *json, const nmr_last_run *run) {
    if (run == NULL) {
        nmr_write_text(json, "last_run", NULL);
        return;
    }
    nmr_write_open(json, "last_run", '{');
    nmr_write_text(json, "method", run->method);
    nmr_write_text(json, "ending", run->ending);
    nmr_write_text(json, "message", run->reason);
    nmr_write_open(json, "instructions", '[');
    for (size_t i = 0; i < run->instruction_count; i++) {
        nmr_write_open(json, NULL, '{');
        nmr_write_number(json, "offset", run->instructions[i]->offset);
        nmr_write_text(json, "text", run->instructions[i]->text);
        nmr_write_close(json, '}');
    }
    nmr_write_close(json, ']');
    nmr_write_close(json, '}');
}

static void report(nmr_test_writer *writer, const nmr_test_report *test) {
    nmr_json_writer *json = &writer->json;
    nmr_write_open(json, NULL, '{');
    nmr_write_text(json, "name", test->name);
    nmr_write_text(json, "status", nmr_verdict_name(test->verdict));
    nmr_write_text(json, "file", test->file);
    nmr_write_number_if(json, "line", test->line != 0, (int64_t)test->line);
    nmr_write_text(json, "message", test->message);
    nmr_write_text(json, "expected", test->expected);
    nmr_write_text(json, "actual", test->actual);
    write_last_run(json, test->last_run);
    nmr_write_close(json, '}');
}

static void end_script(nmr_test_writer *writer) {
    nmr_write_close(&writer->json, ']');
    nmr_write_text(&writer->json, "output", nmr_held(writer, &writer->printed));
    nmr_write_close(&writer->json, '}');
}

static void end(nmr_test_writer *writer) {
    const size_t *counts = writer->in_all.counts;
    nmr_write_close(&writer->json, ']');
    nmr_write_number(&writer->json, "passed", (int64_t)counts[NMR_VERDICT_PASSED]);
    nmr_write_number(&writer->json, "failed",
                     (int64_t)(counts[NMR_VERDICT_FAILED] + counts[NMR_VERDICT_ERROR]));
    nmr_write_number(&writer->json, "skipped", (int64_t)counts[NMR_VERDICT_SKIPPED]);
    nmr_write_close(&writer->json, '}');
}

const nmr_test_format nmr_json_format = {
    .begin = begin,
    .begin_script = begin_script,
    .print = nmr_hold_printed,
    .report = report,
    .end_script = end_script,
    .end = end,
};
