/* The result of a run, for people: the outcome first, then the state that it left. */
#include "cli/outcome.h"

#include <inttypes.h>
#include <string.h>

#include "cli/loops.h"
#include "cli/phrases.h"

enum {
    GAP = 2,
    WIDEST_ALIGNED_NAME = 40,
};

static const struct {
    const char *verb;
    nmr_style style;
    bool finished;
} outcomes[] = {
    [NMR_OUTCOME_RETURN] = {"returned", NMR_STYLE_GOOD, true},
    [NMR_OUTCOME_TRAP] = {"took an uncommon trap", NMR_STYLE_WARNING, true},
    [NMR_OUTCOME_THROW] = {"threw", NMR_STYLE_WARNING, true},
    [NMR_OUTCOME_IC_MISS] = {"took an inline cache miss", NMR_STYLE_WARNING, true},
    [NMR_OUTCOME_FAULT] = {"stopped at a fault", NMR_STYLE_BAD, false},
    [NMR_OUTCOME_LIMIT] = {"stopped at a limit", NMR_STYLE_BAD, false},
    [NMR_OUTCOME_UNSUPPORTED] = {"stopped as unsupported", NMR_STYLE_BAD, false},
};

bool nmr_has_finished(const nmr_result *result) {
    return outcomes[result->outcome].finished;
}

static void print_registers(nmr_output *out, const nmr_result *result) {
    nmr_print(out, NMR_STYLE_PLAIN,
              "  rax   0x%016" PRIx64 "  (int %" PRId32 ", long %" PRId64 ")\n"
              "  xmm0  0x%016" PRIx64 "\n",
              result->rax, (int32_t)result->rax, (int64_t)result->rax, result->xmm0);
    nmr_print(out, NMR_STYLE_WARNING,
              "  The return type is unknown: give the descriptor with --sig, as in --sig '(II)J'.");
    nmr_print_newline(out);
}

static void print_headline(nmr_output *out, const nmr_result *result) {
    const nmr_trap *trap = result->outcome == NMR_OUTCOME_TRAP ? result->trap : NULL;
    nmr_print(out, NMR_STYLE_PLAIN, "%s ", result->method);
    nmr_print(out, outcomes[result->outcome].style, "%s",
              trap != NULL && trap->requested ? "was deoptimised" : outcomes[result->outcome].verb);
    if (result->outcome == NMR_OUTCOME_RETURN && result->value != NULL) {
        nmr_print(out, NMR_STYLE_STRONG, " %s", result->value);
        if (strcmp(result->value, result->value_name) != 0) {
            nmr_print(out, NMR_STYLE_PLAIN, " (%s)", result->value_name);
        }
    } else if (result->outcome == NMR_OUTCOME_THROW) {
        nmr_print(out, NMR_STYLE_STRONG, " %s", result->exception);
    } else if (trap != NULL) {
        nmr_print(out, NMR_STYLE_STRONG, ": %s", trap->reason);
        nmr_print(out, NMR_STYLE_PLAIN, ", action %s", trap->action);
    } else if (result->message != NULL) {
        nmr_print(out, NMR_STYLE_PLAIN, ": %s", result->message);
    }
    if (nmr_has_finished(result) && result->outcome != NMR_OUTCOME_RETURN) {
        nmr_print(out, NMR_STYLE_FAINT, " (+0x%" PRIx32 ")", result->offset);
    }
    nmr_print_newline(out);
}

static void print_fault(nmr_output *out, const nmr_fault *fault) {
    if (fault->dispatched) {
        nmr_print(out, NMR_STYLE_PLAIN,
                  "  an implicit check faulted at +0x%" PRIx32 " and went on at +0x%" PRIx32 "\n",
                  fault->offset, fault->target);
    } else {
        nmr_print(out, NMR_STYLE_PLAIN,
                  "  pc 0x%" PRIx64 " (+0x%" PRIx32 "), address 0x%" PRIx64 "\n", fault->pc,
                  fault->offset, fault->address);
    }
}

static void print_slots(nmr_output *out, const char *title, const nmr_slot *slots, size_t count) {
    nmr_print(out, NMR_STYLE_FAINT, "       %-7s", title);
    nmr_print(out, NMR_STYLE_PLAIN, "[");
    for (size_t i = 0; i < count; i++) {
        const char *text = slots[i].name != NULL ? slots[i].name : slots[i].value;
        nmr_print(out, NMR_STYLE_PLAIN, "%s", i > 0 ? ", " : "");
        nmr_print(out, text != NULL ? NMR_STYLE_PLAIN : NMR_STYLE_FAINT, "%s",
                  text != NULL ? text : "-");
    }
    nmr_print(out, NMR_STYLE_PLAIN, "]\n");
}

static void print_frames(nmr_output *out, const nmr_frames *frames) {
    for (size_t i = 0; i < frames->count; i++) {
        const nmr_frame *frame = &frames->items[i];
        const nmr_position position = {frame->method, frame->bci, frame->line};
        nmr_print(out, NMR_STYLE_PLAIN, "  at ");
        nmr_print_position(out, NMR_STYLE_NAME, position, NULL);
        nmr_print(out, NMR_STYLE_FAINT, "%s", frame->reexecute ? " (reexecute)" : "");
        nmr_print_newline(out);
        if (frame->has_values) {
            print_slots(out, "locals", frame->locals, frame->local_count);
            print_slots(out, "stack", frame->stack, frame->stack_count);
        }
    }
}

static void print_recent(nmr_output *out, const nmr_nmethod_info *info, const nmr_result *result,
                         const nmr_line *lines, size_t line_count) {
    if (result->recent_count > 0) {
        nmr_print_heading(out, "Last instructions");
    }
    for (size_t i = 0; i < result->recent_count; i++) {
        const nmr_line *line = nmr_line_at(lines, line_count, result->recent[i]);
        const bool stopped = i + 1 == result->recent_count && result->recent[i] == result->offset;
        nmr_print(out, NMR_STYLE_BAD, "%s", stopped ? "> " : "  ");
        nmr_print_offset(out, info, result->recent[i]);
        if (line != NULL && line->offset == result->recent[i]) {
            nmr_print(out, stopped ? NMR_STYLE_STRONG : NMR_STYLE_PLAIN, "  %s", line->text);
        }
        nmr_print_newline(out);
    }
}

static size_t widen_names(size_t width, const char *name) {
    const size_t wider = nmr_widen(width, name);
    return wider <= WIDEST_ALIGNED_NAME ? wider : width;
}

static void print_named(nmr_output *out, size_t width, const char *name, const char *value) {
    nmr_print(out, NMR_STYLE_NAME, "  %s", name);
    if (value != NULL) {
        nmr_print_pad(out, GAP + width + 1);
        nmr_print(out, NMR_STYLE_PLAIN, " %s", value);
    }
    nmr_print_newline(out);
}

static void print_state(nmr_output *out, const nmr_result *result) {
    size_t width = 0;
    for (size_t i = 0; i < result->arg_count; i++) {
        width = widen_names(width, result->arg_names[i]);
    }
    for (size_t i = 0; i < result->arg_count; i++) {
        if (i == 0) {
            nmr_print_heading(out, "Arguments, as left");
        }
        print_named(out, width, result->arg_names[i], result->args[i]);
    }
    width = 0;
    for (size_t i = 0; i < result->static_count; i++) {
        width = widen_names(width, result->statics[i].place);
    }
    for (size_t i = 0; i < result->static_count; i++) {
        if (i == 0) {
            nmr_print_heading(out, "Statics, as left");
        }
        print_named(out, width, result->statics[i].place, result->statics[i].value);
    }
}

static void print_invented(nmr_output *out, const nmr_result *result) {
    size_t width = 0;
    for (size_t i = 0; i < result->invented_count; i++) {
        width = widen_names(width, result->invented[i].what);
    }
    if (result->invented_count > 0) {
        nmr_print_heading(out, "Invented");
    }
    for (size_t i = 0; i < result->invented_count; i++) {
        print_named(out, width, result->invented[i].what, result->invented[i].value);
    }
}

static void print_counts(nmr_output *out, const nmr_result *result) {
    nmr_print_newline(out);
    nmr_print_count(out, NMR_STYLE_FAINT, result->instructions, "instruction");
    nmr_print(out, NMR_STYLE_FAINT, ", ");
    nmr_print_count(out, NMR_STYLE_FAINT, result->loop_polls, "loop poll");
    if (result->safepoints > 0) {
        nmr_print(out, NMR_STYLE_FAINT, ", ");
        nmr_print_count(out, NMR_STYLE_FAINT, result->safepoints, "safepoint");
    }
    nmr_print_newline(out);
}

void nmr_print_result(nmr_output *output, const nmr_replay *replay, const nmr_result *result,
                      const nmr_line *lines, size_t line_count) {
    print_headline(output, result);
    if (result->outcome == NMR_OUTCOME_RETURN && !result->return_type_known) {
        print_registers(output, result);
    }
    if (result->fault != NULL) {
        print_fault(output, result->fault);
    }
    print_frames(output, &result->frames);
    if (!nmr_has_finished(result)) {
        print_recent(output, nmr_replay_nmethod(replay), result, lines, line_count);
    }
    print_state(output, result);
    print_invented(output, result);
    nmr_print_loops(output, nmr_replay_nmethod(replay), result);
    print_counts(output, result);
}
