/* The `crash` command: replays and explains the faulting instruction of a crash log. */
#include "nmreplay/crash.h"

#include <inttypes.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/phrases.h"
#include "cli/subject.h"

enum {
    VALUE_COLUMN = 13,
    MAX_CALLERS = 8,
    CONDITION_COLUMN = 11,
};

static void print_label(nmr_output *out, const char *label) {
    nmr_print(out, NMR_STYLE_FAINT, "%s", label);
    nmr_print_pad(out, VALUE_COLUMN);
}

static void print_fault(nmr_output *out, const nmr_crash_fault *fault) {
    if (fault->has_pc) {
        nmr_print(out, NMR_STYLE_PLAIN, " at pc 0x%" PRIx64, fault->pc);
    }
    if (fault->has_address) {
        nmr_print(out, NMR_STYLE_PLAIN, ", address 0x%" PRIx64, fault->address);
    }
}

static void print_summary(nmr_output *out, const nmr_crash *crash) {
    if (crash->method != NULL) {
        print_label(out, "method");
        nmr_print(out, NMR_STYLE_NAME, "%s", crash->method);
        if (crash->id >= 0) {
            nmr_print(out, NMR_STYLE_FAINT, "  id %" PRId64 ", %s%s", crash->id,
                      nmr_compiler_name(crash->compiler), crash->osr ? ", osr" : "");
        }
        nmr_print_newline(out);
    }
    if (crash->thread != NULL) {
        print_label(out, "thread");
        nmr_print(out, NMR_STYLE_PLAIN, "%s\n", crash->thread);
    }
    if (crash->signal != NULL) {
        print_label(out, "log");
        nmr_print(out, NMR_STYLE_PLAIN, "%s", crash->signal);
        print_fault(out, &crash->reported);
        nmr_print_newline(out);
    }
    if (crash->instruction != NULL) {
        print_label(out, "instruction");
        nmr_print(out, NMR_STYLE_STRONG, "%s\n", crash->instruction);
    }
    print_label(out, "replay");
    if (crash->fault.has_pc) {
        nmr_print(out, NMR_STYLE_PLAIN, "fault");
        print_fault(out, &crash->fault);
        nmr_print(out, crash->reproduced ? NMR_STYLE_GOOD : NMR_STYLE_BAD, ": %s\n",
                  crash->reproduced ? "reproduced" : "not reproduced");
    } else {
        nmr_print(out, NMR_STYLE_WARNING, "%s\n",
                  crash->place <= NMR_CRASH_IN_INTERPRETER ? "not reproduced"
                                                           : "nothing to replay");
    }
}

/* A sentence keeps to one line, so that a search finds any phrase of it. */
static void print_sentences(nmr_output *out, const char *title, nmr_sentences sentences) {
    if (sentences.count > 0) {
        nmr_print_heading(out, title);
    }
    for (size_t i = 0; i < sentences.count; i++) {
        nmr_print(out, NMR_STYLE_PLAIN, "  %s\n", sentences.items[i]);
    }
}

static void print_lines(nmr_output *out, const char *text) {
    while (*text != '\0') {
        const size_t length = strcspn(text, "\n");
        nmr_print(out, NMR_STYLE_PLAIN, "  %.*s\n", (int)length, text);
        text += length + (text[length] != '\0');
    }
}

static void print_frame(nmr_output *out, const char *role, nmr_position frame) {
    nmr_print(out, NMR_STYLE_FAINT, "  %-13s", role);
    if (frame.bci >= 0) {
        nmr_print_position(out, NMR_STYLE_PLAIN, frame, NULL);
    } else {
        nmr_print(out, NMR_STYLE_PLAIN, "%s", frame.method);
    }
    nmr_print_newline(out);
}

static void print_frames(nmr_output *out, const nmr_crash *crash) {
    if (crash->frame_count + crash->caller_count > 0) {
        nmr_print_heading(out, "Java frames");
    }
    for (size_t i = 0; i < crash->frame_count; i++) {
        print_frame(out, i == 0 ? "near" : "inlined into", crash->frames[i]);
    }
    for (size_t i = 0; i < crash->caller_count && i < MAX_CALLERS; i++) {
        print_frame(out, i + crash->frame_count == 0 ? "in" : "called by", crash->callers[i]);
    }
    if (crash->caller_count > MAX_CALLERS) {
        nmr_print(out, NMR_STYLE_FAINT, "  and %zu more\n", crash->caller_count - MAX_CALLERS);
    }
}

static void print_guards(nmr_output *out, const nmr_crash *crash) {
    if (crash->guard_count > 0) {
        nmr_print_heading(out, "Guards on the way");
    }
    for (size_t i = 0; i < crash->guard_count; i++) {
        const nmr_crash_guard *guard = &crash->guards[i];
        nmr_print(out, NMR_STYLE_FAINT, "  %s0x%" PRIx64, crash->code != 0 ? "+" : "",
                  guard->pc - crash->code);
        nmr_print_pad(out, CONDITION_COLUMN);
        if (guard->condition != NULL) {
            nmr_print(out, NMR_STYLE_PLAIN, "%s  ", guard->condition);
        }
        nmr_print(out, NMR_STYLE_FAINT, "[%s: %s]\n", guard->code,
                  guard->taken ? "taken" : "not taken");
    }
}

static void write_fault(nmr_json_writer *json, const char *key, const nmr_crash_fault *fault) {
    if (!fault->has_pc && !fault->has_address) {
        nmr_write_text(json, key, NULL);
        return;
    }
    const struct {
        const char *key;
        bool known;
        uint64_t value;
    } members[] = {{"pc", fault->has_pc, fault->pc},
                   {"address", fault->has_address, fault->address}};
    nmr_write_open(json, key, '{');
    for (size_t i = 0; i < sizeof(members) / sizeof(members[0]); i++) {
        if (members[i].known) {
            nmr_write_address(json, members[i].key, members[i].value);
        } else {
            nmr_write_text(json, members[i].key, NULL);
        }
    }
    nmr_write_close(json, '}');
}

static void write_frames(nmr_json_writer *json, const char *key, const nmr_position *frames,
                         size_t count) {
    nmr_write_open(json, key, '[');
    for (size_t i = 0; i < count; i++) {
        nmr_write_open(json, NULL, '{');
        nmr_write_text(json, "method", frames[i].method);
        nmr_write_number_if(json, "bci", frames[i].bci >= 0, frames[i].bci);
        nmr_write_number_if(json, "line", frames[i].line > 0, frames[i].line);
        nmr_write_close(json, '}');
    }
    nmr_write_close(json, ']');
}

static void write_object(nmr_json_writer *json, const nmr_crash_object *object) {
    if (object == NULL) {
        nmr_write_text(json, "object", NULL);
        return;
    }
    nmr_write_open(json, "object", '{');
    nmr_write_address(json, "address", object->address);
    nmr_write_text(json, "class", object->class_name);
    nmr_write_number_if(json, "length", object->length >= 0, object->length);
    nmr_write_number(json, "offset", object->offset);
    nmr_write_number_if(json, "index", object->has_index, object->index);
    nmr_write_text(json, "field", object->field);
    nmr_write_close(json, '}');
}

static void write_guards(nmr_json_writer *json, const nmr_crash *crash) {
    nmr_write_open(json, "guards", '[');
    for (size_t i = 0; i < crash->guard_count; i++) {
        const nmr_crash_guard *guard = &crash->guards[i];
        nmr_write_open(json, NULL, '{');
        nmr_write_address(json, "pc", guard->pc);
        nmr_write_number_if(json, "offset", crash->code != 0, (int64_t)(guard->pc - crash->code));
        nmr_write_text(json, "code", guard->code);
        nmr_write_flag(json, "taken", guard->taken);
        nmr_write_text(json, "condition", guard->condition);
        nmr_write_close(json, '}');
    }
    nmr_write_close(json, ']');
}

static void write_sentences(nmr_json_writer *json, const char *key, nmr_sentences sentences) {
    nmr_write_open(json, key, '[');
    for (size_t i = 0; i < sentences.count; i++) {
        nmr_write_text(json, NULL, sentences.items[i]);
    }
    nmr_write_close(json, ']');
}

static void write_crash(nmr_output *out, const nmr_crash *crash) {
    nmr_json_writer json = {.output = out};
    nmr_write_document(&json);
    nmr_write_text(&json, "place", nmr_crash_place_name(crash->place));
    nmr_write_text(&json, "method", crash->method);
    nmr_write_number_if(&json, "id", crash->id >= 0, crash->id);
    nmr_write_text(&json, "compiler",
                   crash->method != NULL ? nmr_compiler_name(crash->compiler) : NULL);
    nmr_write_flag(&json, "osr", crash->osr);
    nmr_write_text(&json, "thread", crash->thread);
    nmr_write_text(&json, "signal", crash->signal);
    write_fault(&json, "reported", &crash->reported);
    nmr_write_text(&json, "instruction", crash->instruction);
    write_fault(&json, "fault", &crash->fault);
    nmr_write_flag(&json, "reproduced", crash->reproduced);
    nmr_write_text(&json, "kind", nmr_crash_kind_name(crash->kind));
    write_object(&json, crash->object);
    write_frames(&json, "frames", crash->frames, crash->frame_count);
    write_frames(&json, "callers", crash->callers, crash->caller_count);
    write_guards(&json, crash);
    nmr_write_text(&json, "explanation", crash->explanation);
    write_sentences(&json, "unknown", crash->unknown);
    write_sentences(&json, "advice", crash->advice);
    nmr_write_close(&json, '}');
}

static nmr_exit run_crash(nmr_invocation *invocation) {
    nmr_error error;
    nmr_crash_options options = {.engine = nmr_option_value(invocation, "engine")};
    nmr_crash *crash = nmr_read_syntax(invocation, &options.syntax, &error)
                           ? nmr_crash_explain(invocation->operands[0], &options, &error)
                           : NULL;
    if (crash == NULL) {
        return nmr_report(invocation, &error);
    }
    nmr_output *out = &invocation->out;
    if (nmr_option_value(invocation, "json") != NULL) {
        write_crash(out, crash);
    } else {
        print_summary(out, crash);
        nmr_print_heading(out, "Explanation");
        print_lines(out, crash->explanation);
        print_frames(out, crash);
        print_guards(out, crash);
        print_sentences(out, "Not known", crash->unknown);
        print_sentences(out, "What to try", crash->advice);
    }
    const bool unfinished = crash->place == NMR_CRASH_PLACE_UNKNOWN ||
                            (crash->place == NMR_CRASH_IN_COMPILED_CODE && !crash->reproduced);
    nmr_crash_free(crash);
    return unfinished ? NMR_EXIT_UNFINISHED : NMR_EXIT_DONE;
}

static const nmr_option crash_options[] = {
    {.name = "engine", .argument = "NAME", .help = "the emulator: unicorn"},
    {.name = "syntax", .argument = "att|intel", .help = "of the disassembly; att by default"},
    {.name = "json", .help = "print one JSON document"},
    {0},
};

const nmr_command nmr_crash_command = {
    .name = "crash",
    .operand = "HS_ERR",
    .summary = "replay and explain the faulting instruction of a crash log",
    .examples = "  nmreplay crash hs_err_pid1234.log\n",
    .groups = {{"Options", crash_options}},
    .run = run_crash,
};
