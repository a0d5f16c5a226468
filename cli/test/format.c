/* What the formats of the `test` command have in common. */
#include "cli/test/format.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    LABEL_WIDTH = 10,
    OFFSET_WIDTH = 8,
    INSTRUCTION_WIDTH = 36,
};

const char *nmr_test_name(const nmr_test_report *report) {
    return report->name != NULL ? report->name : "(top level)";
}

static void print_labelled(nmr_output *output, int indent, const char *label, nmr_style style,
                           const char *text) {
    if (text != NULL) {
        nmr_print(output, NMR_STYLE_FAINT, "%*s%-*s", indent, "", LABEL_WIDTH, label);
        nmr_print(output, style, "%s", text);
        nmr_print_newline(output);
    }
}

static void print_last_run(nmr_output *output, const nmr_last_run *run, int indent) {
    nmr_print(output, NMR_STYLE_FAINT, "%*s%-*s", indent, "", LABEL_WIDTH, "last run");
    nmr_print(output, NMR_STYLE_NAME, "%s", run->method);
    nmr_print(output, NMR_STYLE_PLAIN, ": %s\n", run->ending);
    print_labelled(output, indent, "because", NMR_STYLE_WARNING, run->reason);
    const int margin = indent + LABEL_WIDTH;
    for (size_t i = 0; i < run->instruction_count; i++) {
        const nmr_line *line = run->instructions[i];
        nmr_print(output, NMR_STYLE_FAINT, "%*s+0x%" PRIx32, margin, "", line->offset);
        nmr_print_pad(output, (size_t)margin + OFFSET_WIDTH);
        nmr_print(output, NMR_STYLE_PLAIN, "%s", line->text);
        if (line->note_count > 0) {
            nmr_print_pad(output, (size_t)margin + OFFSET_WIDTH + INSTRUCTION_WIDTH);
            nmr_print(output, NMR_STYLE_FAINT, "; %s", line->notes[0]);
        }
        nmr_print_newline(output);
    }
}

void nmr_print_test_details(nmr_output *output, const nmr_test_report *report, int indent) {
    nmr_print(output, NMR_STYLE_STRONG, "%*s%s:", indent, "", report->file);
    if (report->line != 0) {
        nmr_print(output, NMR_STYLE_STRONG, "%" PRIu64 ":", report->line);
    }
    nmr_print(output, NMR_STYLE_PLAIN, " %s\n", report->message != NULL ? report->message : "");
    print_labelled(output, indent, "expected", NMR_STYLE_GOOD, report->expected);
    print_labelled(output, indent, "actual", NMR_STYLE_BAD, report->actual);
    if (report->last_run != NULL) {
        print_last_run(output, report->last_run, indent);
    }
}

void nmr_print_lines(nmr_output *output, nmr_style style, const char *prefix, const char *text) {
    do {
        const size_t length = strcspn(text, "\n");
        nmr_print(output, style, "%s%.*s", prefix, (int)length, text);
        nmr_print_newline(output);
        text += length + (text[length] == '\n');
    } while (*text != '\0');
}

void nmr_print_tally(nmr_output *output, const nmr_tally *tally) {
    const size_t passed = tally->counts[NMR_VERDICT_PASSED];
    const size_t failed = tally->counts[NMR_VERDICT_FAILED] + tally->counts[NMR_VERDICT_ERROR];
    const size_t skipped = tally->counts[NMR_VERDICT_SKIPPED];
    const nmr_style style = failed > 0 ? NMR_STYLE_BAD : NMR_STYLE_GOOD;
    nmr_print(output, style, "%zu passed, %zu failed", passed, failed);
    if (skipped > 0) {
        nmr_print(output, NMR_STYLE_WARNING, ", %zu skipped", skipped);
    }
    nmr_print_newline(output);
}

nmr_output *nmr_hold(nmr_held_text *held) {
    if (held->output.file == NULL) {
        nmr_drop_held(held);
        held->output.file = open_memstream(&held->text, &held->size);
        held->output.failure = held->output.file == NULL ? ENOMEM : 0;
    }
    return &held->output;
}

const char *nmr_held(nmr_test_writer *writer, nmr_held_text *held) {
    const bool closed = held->output.file == NULL || fclose(held->output.file) == 0;
    held->output.file = NULL;
    if ((!closed || held->output.failure != 0) && writer->output->failure == 0) {
        writer->output->failure = ENOMEM;
    }
    return held->text != NULL ? held->text : "";
}

void nmr_drop_held(nmr_held_text *held) {
    if (held->output.file != NULL) {
        fclose(held->output.file);
    }
    free(held->text);
    *held = (nmr_held_text){0};
}

void nmr_hold_printed(nmr_test_writer *writer, const char *text) {
    nmr_output *output = nmr_hold(&writer->printed);
    nmr_print_raw(output, text, strlen(text));
    nmr_print_newline(output);
}
