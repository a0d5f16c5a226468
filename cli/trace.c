/* The trace of a run: an observer that prints each event as a line or as JSON. */
#include "cli/trace.h"

#include <inttypes.h>
#include <string.h>

#include "cli/command.h"
#include "cli/phrases.h"

enum {
    KIND_WIDTH = 12,
    POSITION_COLUMN = 64,
};

static const struct {
    const char *joiner; /* between the subject and the value */
    nmr_style style;
    bool is_detail; /* shown only with the instructions */
} kinds[NMR_EVENT_KIND_COUNT] = {
    [NMR_EVENT_BLOCK] = {.style = NMR_STYLE_NAME},
    [NMR_EVENT_STEP] = {.is_detail = true},
    [NMR_EVENT_LOAD] = {.joiner = " -> "},
    [NMR_EVENT_STORE] = {.joiner = " <- "},
    [NMR_EVENT_COMPARE] = {.is_detail = true},
    [NMR_EVENT_SAFEPOINT] = {.style = NMR_STYLE_WARNING},
    [NMR_EVENT_CALL] = {.style = NMR_STYLE_WARNING},
    [NMR_EVENT_STUB] = {.style = NMR_STYLE_WARNING},
    [NMR_EVENT_FAULT] = {.style = NMR_STYLE_BAD},
    [NMR_EVENT_TRAP] = {.style = NMR_STYLE_BAD},
    [NMR_EVENT_THROW] = {.style = NMR_STYLE_BAD},
    [NMR_EVENT_RETURN] = {.style = NMR_STYLE_GOOD},
};

static bool is_access(const nmr_event *event) {
    return event->kind == NMR_EVENT_LOAD || event->kind == NMR_EVENT_STORE;
}

static bool is_wanted(const nmr_trace *trace, const nmr_event *event) {
    if (trace->detail == NMR_TRACE_INSTRUCTIONS || !is_access(event)) {
        return true;
    }
    const nmr_space space = event->as.access.space;
    return space != NMR_SPACE_STACK && space != NMR_SPACE_THREAD && space != NMR_SPACE_VM;
}

static void write_event(const nmr_trace *trace, const nmr_event *event, nmr_event_text text) {
    nmr_json_writer *json = trace->json;
    nmr_write_open(json, NULL, '{');
    nmr_write_text(json, "event", nmr_event_name(event->kind));
    nmr_write_number(json, "offset", event->offset);
    nmr_write_number(json, "instructions", (int64_t)event->instructions);
    nmr_write_text(json, "subject", text.subject);
    nmr_write_text(json, "value", text.value);
    nmr_write_position(json, nmr_replay_position(trace->replay, event->offset));
    if (is_access(event)) {
        nmr_write_text(json, "space", nmr_space_name(event->as.access.space));
        nmr_write_address(json, "address", event->as.access.address);
        nmr_write_number(json, "size", event->as.access.size);
    } else if (event->kind == NMR_EVENT_POLL) {
        nmr_write_flag(json, "armed", event->as.poll.armed);
    }
    nmr_write_close(json, '}');
}

static void print_text(nmr_output *out, const nmr_event *event, nmr_event_text text) {
    const char *joiner = kinds[event->kind].joiner != NULL ? kinds[event->kind].joiner : " ";
    nmr_print(out, kinds[event->kind].style, "%s", text.subject != NULL ? text.subject : "");
    if (text.value != NULL) {
        nmr_print(out, NMR_STYLE_FAINT, "%s", text.subject != NULL ? joiner : "");
        nmr_print(out, NMR_STYLE_PLAIN, "%s", text.value);
    }
}

static void print_event(nmr_trace *trace, const nmr_event *event, nmr_event_text text) {
    nmr_output *out = trace->output;
    const nmr_nmethod_info *info = nmr_replay_nmethod(trace->replay);
    nmr_print_offset(out, info, event->offset);
    if (event->kind == NMR_EVENT_BLOCK) {
        nmr_print(out, NMR_STYLE_PLAIN, "  ");
    } else if (event->kind == NMR_EVENT_STEP) {
        nmr_print(out, NMR_STYLE_PLAIN, "    ");
    } else {
        nmr_print(out, NMR_STYLE_PLAIN, trace->detail == NMR_TRACE_JAVA ? "    " : "      ");
        const bool has_text = text.subject != NULL || text.value != NULL;
        nmr_print(out, NMR_STYLE_FAINT, "%-*s", has_text ? KIND_WIDTH : 0,
                  nmr_event_name(event->kind));
    }
    print_text(out, event, text);
    const nmr_position position = nmr_replay_position(trace->replay, event->offset);
    if (position.method != NULL &&
        (event->kind == NMR_EVENT_BLOCK || !nmr_same_position(position, trace->last))) {
        nmr_print_pad(out, POSITION_COLUMN - 1);
        nmr_print(out, NMR_STYLE_PLAIN, " ");
        nmr_print_position(out, NMR_STYLE_FAINT, position, info->method);
        trace->last = position;
    }
    nmr_print_newline(out);
}

static bool notify(void *context, nmr_run *run, const nmr_event *event, nmr_error *error) {
    nmr_trace *trace = context;
    if (!is_wanted(trace, event)) {
        return true;
    }
    nmr_event_text text = {0};
    if (event->kind == NMR_EVENT_STEP) {
        const nmr_line *line = nmr_line_at(trace->lines, trace->line_count, event->offset);
        text.subject = line != NULL && line->offset == event->offset
                           ? line->text
                           : "(inside another instruction)";
    } else {
        text = nmr_run_describe(run, event);
    }
    if (trace->json != NULL) {
        write_event(trace, event, text);
    } else {
        print_event(trace, event, text);
    }
    if (trace->output->failure != 0) {
        nmr_reject(error, "cannot write the trace: %s", strerror(trace->output->failure));
        error->status = NMR_ERROR_SYSTEM;
    }
    return trace->output->failure == 0;
}

nmr_observer nmr_trace_observer(nmr_trace *trace) {
    nmr_observer observer = {.notify = notify, .context = trace};
    for (unsigned kind = 0; kind < NMR_EVENT_KIND_COUNT; kind++) {
        if (trace->detail == NMR_TRACE_INSTRUCTIONS || !kinds[kind].is_detail) {
            observer.events |= NMR_EVENT_BIT(kind);
        }
    }
    return observer;
}
