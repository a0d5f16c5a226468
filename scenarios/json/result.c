/* The JSON form of a result. Every key is always there, and null where it does not apply. */
#include "scenarios/json/json.h"

static json_t *slots_json(const nmr_slot *slots, size_t count, bool by_name) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++) {
        array = nmr_json_append(array, nmr_json_text(by_name ? slots[i].name : slots[i].value));
    }
    return array;
}

static json_t *frame_json(const nmr_frame *frame) {
    json_t *json = json_object();
    json = nmr_json_put(json, "method", nmr_json_text(frame->method));
    json = nmr_json_put(json, "bci", json_integer(frame->bci));
    json = nmr_json_put(json, "line", frame->line > 0 ? json_integer(frame->line) : json_null());
    json = nmr_json_put(json, "reexecute", json_boolean(frame->reexecute));
    if (!frame->has_values) {
        return json;
    }
    const size_t locals = frame->local_count;
    const size_t stack = frame->stack_count;
    json = nmr_json_put(json, "locals", slots_json(frame->locals, locals, false));
    json = nmr_json_put(json, "stack", slots_json(frame->stack, stack, false));
    json = nmr_json_put(json, "locals_by_name", slots_json(frame->locals, locals, true));
    return nmr_json_put(json, "stack_by_name", slots_json(frame->stack, stack, true));
}

json_t *nmr_json_frames(const nmr_frames *frames) {
    json_t *array = json_array();
    for (size_t i = 0; i < frames->count; i++) {
        array = nmr_json_append(array, frame_json(&frames->items[i]));
    }
    return array;
}

json_t *nmr_json_oop_map(const nmr_frames *frames) {
    return frames->has_oop_map ? nmr_json_texts(frames->oops, frames->oop_count) : json_null();
}

static json_t *trap_json(const nmr_trap *trap, const nmr_frames *frames) {
    if (trap == NULL) {
        return json_null();
    }
    json_t *json = json_object();
    json = nmr_json_put(json, "reason", nmr_json_text(trap->reason));
    json = nmr_json_put(json, "action", nmr_json_text(trap->action));
    json = nmr_json_put(json, "request", json_integer(trap->request));
    json = nmr_json_put(json, "offset", json_integer(trap->offset));
    json = nmr_json_put(json, "requested", json_boolean(trap->requested));
    json = nmr_json_put(json, "frames", nmr_json_frames(frames));
    return nmr_json_put(json, "oop_map", nmr_json_oop_map(frames));
}

static json_t *fault_json(const nmr_fault *fault) {
    if (fault == NULL) {
        return json_null();
    }
    json_t *json = json_object();
    json = nmr_json_put(json, "pc", nmr_json_address(fault->pc));
    json = nmr_json_put(json, "address", nmr_json_address(fault->address));
    json = nmr_json_put(json, "offset", json_integer(fault->offset));
    json = nmr_json_put(json, "dispatched", json_boolean(fault->dispatched));
    return nmr_json_put(json, "target",
                        fault->dispatched ? json_integer(fault->target) : json_null());
}

static json_t *invented_json(const nmr_result *result) {
    json_t *array = json_array();
    for (size_t i = 0; i < result->invented_count; i++) {
        json_t *json = json_object();
        json = nmr_json_put(json, "what", nmr_json_text(result->invented[i].what));
        json = nmr_json_put(json, "value", nmr_json_text(result->invented[i].value));
        array = nmr_json_append(array, json);
    }
    return array;
}

static json_t *cards_json(const nmr_result *result) {
    json_t *array = json_array();
    for (size_t i = 0; i < result->card_count; i++) {
        json_t *json = json_object();
        json = nmr_json_put(json, "place", nmr_json_text(result->cards[i].place));
        json = nmr_json_put(json, "value", nmr_json_text(result->cards[i].value));
        array = nmr_json_append(array, json);
    }
    return array;
}

static json_t *count_json(uint64_t count) {
    return json_integer((json_int_t)count);
}

static json_t *blocks_json(const nmr_result *result) {
    json_t *array = json_array();
    for (size_t i = 0; i < result->block_count; i++) {
        json_t *json = json_object();
        json = nmr_json_put(json, "name", nmr_json_text(result->blocks[i].name));
        json = nmr_json_put(json, "offset", json_integer(result->blocks[i].offset));
        json = nmr_json_put(json, "count", count_json(result->blocks[i].count));
        array = nmr_json_append(array, json);
    }
    return array;
}

static json_t *recent_json(const nmr_result *result) {
    json_t *array = json_array();
    for (size_t i = 0; i < result->recent_count; i++) {
        array = nmr_json_append(array, json_integer(result->recent[i]));
    }
    return array;
}

json_t *nmr_json_result(const nmr_result *result) {
    const bool untyped = result->outcome == NMR_OUTCOME_RETURN && !result->return_type_known;
    json_t *json = json_object();
    json = nmr_json_put(json, "format", json_integer(NMR_JSON_FORMAT));
    json = nmr_json_put(json, "method", nmr_json_text(result->method));
    json = nmr_json_put(json, "outcome", nmr_json_text(nmr_outcome_name(result->outcome)));
    json = nmr_json_put(json, "offset", json_integer(result->offset));
    json = nmr_json_put(json, "message", nmr_json_text(result->message));
    json = nmr_json_put(json, "value", nmr_json_text(result->value));
    json = nmr_json_put(json, "value_by_name", nmr_json_text(result->value_name));
    json = nmr_json_put(json, "rax", untyped ? nmr_json_address(result->rax) : json_null());
    json = nmr_json_put(json, "xmm0", untyped ? nmr_json_address(result->xmm0) : json_null());
    json = nmr_json_put(json, "exception", nmr_json_text(result->exception));
    json = nmr_json_put(json, "trap", trap_json(result->trap, &result->frames));
    json = nmr_json_put(json, "fault", fault_json(result->fault));
    json = nmr_json_put(json, "frames", nmr_json_frames(&result->frames));
    json = nmr_json_put(json, "args", nmr_json_texts(result->args, result->arg_count));
    json = nmr_json_put(json, "arg_names", nmr_json_texts(result->arg_names, result->arg_count));
    json = nmr_json_put(json, "statics", nmr_json_statics(result->statics, result->static_count));
    json = nmr_json_put(json, "instructions", count_json(result->instructions));
    json = nmr_json_put(json, "loop_polls", count_json(result->loop_polls));
    json = nmr_json_put(json, "safepoints", count_json(result->safepoints));
    json = nmr_json_put(json, "blocks", blocks_json(result));
    json = nmr_json_put(json, "loops", nmr_json_loops(result));
    json = nmr_json_put(json, "longest_stretch", nmr_json_stretch(&result->longest_stretch));
    json = nmr_json_put(json, "recent", recent_json(result));
    json = nmr_json_put(json, "cards", cards_json(result));
    json = nmr_json_put(json, "satb_queue",
                        nmr_json_texts(result->satb_queue, result->satb_queue_count));
    json = nmr_json_put(json, "card_queue",
                        nmr_json_texts(result->card_queue, result->card_queue_count));
    json = nmr_json_put(json, "invented", invented_json(result));
    json = nmr_json_put(json, "rules", nmr_json_verdicts(result));
    json = nmr_json_put(json, "findings", nmr_json_findings(result));
    json = nmr_json_put(json, "unchecked",
                        nmr_json_caveats(result->unchecked, result->unchecked_count));
    json = nmr_json_put(json, "trusted", nmr_json_caveats(result->trusted, result->trusted_count));
    return nmr_json_put(json, "case", nmr_json_case(&result->reproducer));
}

char *nmr_result_json(const nmr_result *result, nmr_error *error) {
    return nmr_json_dump(nmr_json_result(result), error);
}
