/* What a schedule or an observer does to a run in progress. */
#include "base/error.h"
#include "hooks/run.h"

bool nmr_find_register(const char *name, nmr_named_register *found, nmr_error *error) {
    nmr_text rest = nmr_text_of(name != NULL ? name : "");
    uint64_t number = 0;
    nmr_text_take(&rest, "%");
    for (uint32_t gpr = 0; gpr < NMR_GPR_COUNT; gpr++) {
        for (uint32_t size = sizeof(uint32_t); size <= NMR_WORD; size *= 2) {
            if (nmr_text_equals(rest, nmr_gpr_name((nmr_gpr)gpr, size))) {
                *found = (nmr_named_register){{NMR_LOCATION_GPR, (int32_t)gpr}, size};
                return true;
            }
        }
    }
    if (nmr_text_take(&rest, "xmm") && nmr_text_take_digits(&rest, 10, &number) &&
        rest.length == 0 && number < NMR_VECTOR_COUNT) {
        *found = (nmr_named_register){{NMR_LOCATION_VECTOR, (int32_t)number}, NMR_WORD};
        return true;
    }
    return nmr_fail(error, NMR_ERROR_INPUT,
                    "'%s' is no register: expected a name such as rax, r9d or xmm0",
                    name != NULL ? name : "");
}

bool nmr_run_register(nmr_run *run, const char *name, uint64_t *bits, nmr_error *error) {
    nmr_named_register found = {0};
    if (!nmr_find_register(name, &found, error)) {
        return false;
    }
    *bits = nmr_run_read(run, found.location);
    *bits = found.size == NMR_WORD ? *bits : (uint32_t)*bits;
    return true;
}

static bool set_register(nmr_run *run, const nmr_action *action) {
    nmr_named_register found = {0};
    if (!nmr_find_register(action->target, &found, run->error)) {
        return false;
    }
    nmr_value *value = nmr_value_parse(run->arena, action->value, &run->heap.labels, run->error);
    if (value == NULL || !nmr_labels_check(&run->heap.labels, run->error)) {
        return false;
    }
    if (value->kind == NMR_VALUE_ANY) {
        return nmr_fail(run->error, NMR_ERROR_INPUT, "a register needs a value, not ?");
    }
    const bool narrow = found.size < NMR_WORD;
    nmr_type type = narrow && value->kind == NMR_VALUE_PRIMITIVE && value->type == NMR_TYPE_LONG
                        ? NMR_TYPE_INT
                        : NMR_TYPE_UNKNOWN;
    uint64_t bits = 0;
    if (!nmr_run_realise(run, value, NULL, action->target, &type, &bits)) {
        return false;
    }
    nmr_cpu *cpu = nmr_machine_edit_cpu(run->machine);
    if (found.location.kind == NMR_LOCATION_VECTOR) {
        cpu->vector[found.location.index].u64[0] = bits;
    } else if (type == NMR_TYPE_REFERENCE) {
        cpu->gpr[found.location.index] = nmr_encode_reference(run->image, bits, found.size);
    } else {
        cpu->gpr[found.location.index] = narrow ? (uint32_t)bits : bits;
    }
    return true;
}

static bool free_buffer(nmr_run *run, const char *place) {
    nmr_object *buffer = nmr_place_object(run, place, run->error);
    if (buffer == NULL) {
        return false;
    }
    if (buffer->kind != NMR_OBJECT_NATIVE || buffer->freed) {
        return nmr_fail(run->error, NMR_ERROR_INPUT, "%s %s", place,
                        buffer->freed ? "is already freed" : "is not a native buffer");
    }
    buffer->freed = true;
    return true;
}

static bool perform(nmr_run *run, const nmr_action *action) {
    if (action->kind == NMR_ACTION_SET_MARKING) {
        return nmr_set_marking(run, action->value);
    }
    const bool has_target = action->kind != NMR_ACTION_ARM &&
                            action->kind != NMR_ACTION_DEOPTIMIZE && action->kind != NMR_ACTION_GC;
    if (has_target &&
        (action->target == NULL || (action->kind != NMR_ACTION_FREE && action->value == NULL))) {
        return nmr_fail(run->error, NMR_ERROR_INPUT, "an action lacks its target or its value");
    }
    switch (action->kind) {
    case NMR_ACTION_SET:
        return nmr_place_set(run, action->target, action->value, run->error);
    case NMR_ACTION_FREE:
        return free_buffer(run, action->target);
    case NMR_ACTION_SET_REGISTER:
        nmr_run_doubt(run, "that a real execution has the value that was forced into a register");
        return set_register(run, action);
    case NMR_ACTION_GC:
        run->moving.requested = true;
        run->moving.requests++;
        return true;
    default:
        run->deoptimize |= action->kind == NMR_ACTION_DEOPTIMIZE;
        run->armed = true;
        return true;
    }
}

bool nmr_check_schedule(nmr_run *run) {
    const nmr_case *input = run->request.input;
    for (size_t i = 0; i < input->schedule_count; i++) {
        if (input->schedule[i].moment == NMR_AT_OFFSET &&
            !nmr_run_mark(run, input->schedule[i].offset)) {
            return false;
        }
    }
    return true;
}

bool nmr_run_scheduled(nmr_run *run, nmr_moment moment, uint64_t nth) {
    const nmr_case *input = run->request.input;
    for (size_t i = 0; i < input->schedule_count; i++) {
        const nmr_scheduled_action *planned = &input->schedule[i];
        if (planned->moment == moment && (planned->nth == 0 || planned->nth == nth) &&
            (moment != NMR_AT_OFFSET || planned->offset == run->site->offset) &&
            !nmr_run_require(run, perform(run, &planned->action))) {
            return false;
        }
    }
    return true;
}

/* The moment at which a schedule would do what an observer does during this event. */
static bool moment_of(const nmr_run *run, nmr_scheduled_action *planned) {
    const nmr_event *event = run->event;
    switch (event != NULL ? event->kind : NMR_EVENT_KIND_COUNT) {
    case NMR_EVENT_BLOCK:
    case NMR_EVENT_STEP:
        *planned =
            (nmr_scheduled_action){.moment = NMR_AT_OFFSET,
                                   .offset = event->offset,
                                   .nth = run->visits[run->site - run->analysis->sites.items]};
        return true;
    case NMR_EVENT_POLL:
    case NMR_EVENT_SAFEPOINT:
        *planned = (nmr_scheduled_action){.moment = event->as.poll.at_return ? NMR_AT_RETURN_POLL
                                                                             : NMR_AT_LOOP_POLL,
                                          .nth = event->as.poll.nth};
        return true;
    case NMR_EVENT_CALL:
        *planned = (nmr_scheduled_action){.moment = NMR_AT_CALL, .nth = event->as.call.nth};
        return true;
    default:
        return false;
    }
}

bool nmr_run_act(nmr_run *run, const nmr_action *action, nmr_error *error) {
    nmr_scheduled_action planned;
    if (!moment_of(run, &planned)) {
        return nmr_fail(error, NMR_ERROR_INPUT,
                        "a run can be changed only at a block, step, poll, safepoint or call");
    }
    /* At a safepoint the poll is taken already. */
    if (run->event->kind == NMR_EVENT_SAFEPOINT && action->kind == NMR_ACTION_ARM) {
        return true;
    }
    planned.action = (nmr_action){action->kind, nmr_arena_string(run->arena, action->target),
                                  nmr_arena_string(run->arena, action->value)};
    nmr_error *own = run->error;
    run->error = error;
    const bool done = run->arena->failed ? nmr_fail_memory(error) : perform(run, &planned.action);
    run->error = own;
    return done && (NMR_PUSH(run->arena, run->acted, planned) || nmr_fail_memory(error));
}
