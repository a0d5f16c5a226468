/* Lays the values of a case over an OSR nmethod's locals, and so picks the likeliest max_locals. */
#include "hooks/osr_slots.h"

#include <inttypes.h>

#include "base/error.h"

/* One attempt, for one layout. */
typedef struct attempt {
    nmr_run *run;
    const nmr_osr_frame *frame;
    nmr_value *const *values;
    bool typed; /* the signature applies: a method may have put other things in its parameters */
    size_t next_argument;
    size_t numbered; /* how many of the locals that go by number have found their slot */
    nmr_osr_slots slots;
    nmr_error *error;
} attempt;

static nmr_type type_of(const nmr_value *value) {
    if (value == NULL || value->kind == NMR_VALUE_ANY) {
        return NMR_TYPE_UNKNOWN;
    }
    if (value->kind == NMR_VALUE_PRIMITIVE) {
        return value->type;
    }
    return value->kind == NMR_VALUE_NATIVE ? NMR_TYPE_LONG : NMR_TYPE_REFERENCE;
}

/* The last value that the case gives for a slot by its number; `*count` grows by how many it has.
 */
static nmr_value *numbered_value(const attempt *trial, uint32_t slot, size_t *count) {
    const nmr_case *input = trial->run->request.input;
    nmr_value *value = NULL;
    for (size_t i = 0; i < input->local_count; i++) {
        if (input->locals[i].slot == slot) {
            value = trial->values[input->arg_count + i];
            *count += 1;
        }
    }
    return value;
}

/* Whether the value after this slot's shows that the ambiguous word there is a reference. */
static bool reference_follows(const attempt *trial, uint32_t slot) {
    size_t count = 0;
    const nmr_osr_word *later = nmr_osr_word_of(trial->frame, trial->slots.layout, slot + 2);
    return type_of(numbered_value(trial, slot + 1, &count)) == NMR_TYPE_REFERENCE ||
           (trial->next_argument < trial->run->request.input->arg_count &&
            type_of(trial->values[trial->next_argument]) == NMR_TYPE_REFERENCE &&
            (later == NULL || later->type != NMR_TYPE_REFERENCE));
}

/* The type of a local that is no parameter. What the code reads outranks what the literal is. */
static nmr_type type_in_slot(const attempt *trial, uint32_t slot, nmr_type given) {
    const nmr_osr_word *own = nmr_osr_word_of(trial->frame, trial->slots.layout, slot);
    const nmr_osr_word *second = nmr_osr_word_of(trial->frame, trial->slots.layout, slot + 1);
    if (own != NULL) {
        if (own->ambiguous) {
            return NMR_TYPE_REFERENCE;
        }
        const bool small = given != NMR_TYPE_UNKNOWN && nmr_osr_word_takes(own, given);
        return small ? given : own->type;
    }
    if (second == NULL) {
        return given;
    }
    if (!second->ambiguous) {
        return nmr_type_slots(second->type) == 2 ? second->type : given;
    }
    const bool integer = given == NMR_TYPE_UNKNOWN || given == NMR_TYPE_INT;
    return integer && second->type == NMR_TYPE_LONG && !reference_follows(trial, slot)
               ? NMR_TYPE_LONG
               : given;
}

static bool check_value(const attempt *trial, const nmr_osr_local *local) {
    const nmr_type type = local->declared.type;
    const nmr_value *value = local->value;
    uint64_t bits = 0;
    if (type == NMR_TYPE_REFERENCE) {
        if (value->kind == NMR_VALUE_NULL && local->slot == 0 && trial->slots.layout.receiver) {
            return nmr_fail(trial->error, NMR_ERROR_INPUT, "the receiver cannot be null");
        }
        return nmr_check_assignable(trial->run->arena, value, local->declared.class_name,
                                    trial->error);
    }
    return (value->kind == NMR_VALUE_NATIVE && type == NMR_TYPE_LONG) ||
           nmr_value_convert(value, type, &bits, trial->error);
}

static bool take_local(attempt *trial, uint32_t slot, nmr_osr_local *local) {
    const nmr_osr_layout layout = trial->slots.layout;
    nmr_value *value = trial->next_argument < trial->run->request.input->arg_count
                           ? trial->values[trial->next_argument++]
                           : NULL;
    nmr_value *numbered = numbered_value(trial, slot, &trial->numbered);
    value = numbered != NULL ? numbered : value;
    *local =
        (nmr_osr_local){.slot = slot, .value = type_of(value) != NMR_TYPE_UNKNOWN ? value : NULL};
    if (trial->typed) {
        local->declared = nmr_osr_parameter(trial->frame, layout, slot);
    }
    if (local->declared.type == NMR_TYPE_UNKNOWN) {
        local->declared.type = type_in_slot(trial, slot, type_of(value));
    }
    const nmr_type type = local->declared.type;
    const uint32_t last = slot + nmr_type_slots(type) - 1;
    local->word = nmr_osr_word_of(trial->frame, layout, last);
    if (last >= layout.max_locals ||
        (local->word != NULL && !nmr_osr_word_takes(local->word, type))) {
        return nmr_fail(trial->error, NMR_ERROR_INPUT, "a %s takes two slots, and slot %u is %s",
                        nmr_type_name(type), last,
                        local->word != NULL ? "another local" : "past the last");
    }
    if (local->word != NULL) {
        trial->slots.reaches_last = value != NULL;
    }
    trial->slots.unread += local->word == NULL && local->value != NULL;
    trial->slots.missing += local->word != NULL && local->value == NULL;
    return local->value == NULL || check_value(trial, local);
}

static bool check_all_taken(const attempt *trial) {
    const nmr_case *input = trial->run->request.input;
    const uint32_t max_locals = trial->slots.layout.max_locals;
    if (trial->next_argument < input->arg_count) {
        return nmr_fail(trial->error, NMR_ERROR_INPUT,
                        "too many locals: the first %zu fill all %u slots", trial->next_argument,
                        max_locals);
    }
    for (size_t i = 0; trial->numbered < input->local_count && i < input->local_count; i++) {
        const uint64_t slot = input->locals[i].slot;
        bool starts = false;
        for (size_t j = 0; j < trial->slots.locals.count; j++) {
            starts |= trial->slots.locals.items[j].slot == slot;
        }
        if (!starts) {
            return nmr_fail(trial->error, NMR_ERROR_INPUT, "slot %" PRIu64 " is %s", slot,
                            slot < max_locals ? "the second half of a long or double"
                                              : "past the last local");
        }
    }
    return true;
}

static bool lay_out(attempt *trial, nmr_osr_layout layout) {
    trial->slots = (nmr_osr_slots){.layout = layout};
    trial->typed = nmr_osr_layout_fits(trial->frame, layout);
    trial->next_argument = trial->numbered = 0;
    size_t wanted = 0;
    for (uint32_t slot = 0; slot < layout.max_locals;) {
        nmr_osr_local local;
        if (!take_local(trial, slot, &local)) {
            return nmr_error_prefix(trial->error, "slot %u", slot);
        }
        if (!NMR_PUSH(trial->run->arena, trial->slots.locals, local)) {
            return nmr_fail_memory(trial->error);
        }
        wanted = local.word != NULL || local.value != NULL ? trial->slots.locals.count : wanted;
        slot += nmr_type_slots(local.declared.type);
    }
    const bool taken = check_all_taken(trial);
    trial->slots.locals.count = wanted;
    return taken;
}

/* Past this, the case could not reach the last live local. */
static uint32_t most_locals(const attempt *trial) {
    const nmr_case *input = trial->run->request.input;
    const nmr_osr_frame *frame = trial->frame;
    uint64_t slots = 2 * input->arg_count;
    for (size_t i = 0; i < input->local_count; i++) {
        const uint64_t slot = input->locals[i].slot;
        slots = slot < NMR_MAX_LOCALS && slot + 2 > slots ? slot + 2 : slots;
    }
    slots += frame->locals.count > 0 ? frame->locals.items[frame->locals.count - 1].index : 0;
    return slots < NMR_MAX_LOCALS ? (uint32_t)slots : NMR_MAX_LOCALS;
}

static bool is_better(const nmr_osr_slots *a, const nmr_osr_slots *b) {
    return a->unread != b->unread ? a->unread < b->unread
                                  : a->layout.max_locals < b->layout.max_locals;
}

/*
 * Dead slots at the start leave no trace in the code, so a larger frame always fits it too. One is
 * considered only if the case goes up to its last live local: else any wrong value could be
 * explained away as dead.
 */
static bool search(attempt *trial, bool receiver, uint32_t pinned, bool found,
                   nmr_osr_slots *best) {
    enum {
        MAX_TRIED = 512
    };
    const uint32_t least = pinned != 0 ? pinned : nmr_osr_least_locals(trial->frame, receiver);
    const uint32_t most = pinned != 0 ? pinned : most_locals(trial);
    for (uint32_t count = least; count == least || (count <= most && count < least + MAX_TRIED);
         count++) {
        const nmr_osr_layout layout = {count, receiver};
        if (nmr_osr_layout_fits(trial->frame, layout) && lay_out(trial, layout) &&
            (count == least || trial->slots.reaches_last) &&
            (!found || is_better(&trial->slots, best))) {
            *best = trial->slots;
            found = true;
        }
    }
    return found;
}

static bool check_pin(const attempt *trial, uint64_t pinned) {
    const nmr_osr_frame *frame = trial->frame;
    if (pinned != 0 && frame->settled_by != NULL && pinned != frame->layout.max_locals) {
        return nmr_fail(trial->error, NMR_ERROR_INPUT,
                        "max_locals is %u, as %s shows, not %" PRIu64, frame->layout.max_locals,
                        frame->settled_by, pinned);
    }
    if (pinned > NMR_MAX_LOCALS) {
        return nmr_fail(trial->error, NMR_ERROR_INPUT, "max_locals is at most %d", NMR_MAX_LOCALS);
    }
    return pinned == 0 || frame->locals.count == 0 || pinned > frame->locals.items[0].index ||
           nmr_fail(trial->error, NMR_ERROR_INPUT,
                    "max_locals cannot be %" PRIu64 ": the code reads %u slots' worth", pinned,
                    frame->locals.items[0].index + 1);
}

bool nmr_assign_slots(nmr_run *run, nmr_value *const *values, nmr_osr_slots *slots) {
    const nmr_osr_frame *frame = &run->image->osr_frame;
    attempt trial = {.run = run, .frame = frame, .values = values, .error = run->error};
    if (!check_pin(&trial, run->request.input->max_locals)) {
        return false;
    }
    const uint32_t pinned = frame->settled_by != NULL ? frame->layout.max_locals
                                                      : (uint32_t)run->request.input->max_locals;
    nmr_error ignored;
    trial.error = &ignored;
    bool found = search(&trial, frame->layout.receiver, pinned, false, slots);
    if (run->analysis->nmethod->receiver == NMR_PRESENCE_UNKNOWN) {
        found = search(&trial, !frame->layout.receiver, pinned, found, slots);
    }
    if (found) {
        return true;
    }
    /* Either this says what is wrong, or the frame's size is known and the signature misleads. */
    nmr_osr_layout layout = frame->layout;
    layout.max_locals = pinned != 0 ? pinned : layout.max_locals;
    trial.error = run->error;
    if (!lay_out(&trial, layout)) {
        return pinned == 0 &&
               nmr_error_prefix(run->error, "with max_locals taken as %u", layout.max_locals);
    }
    *slots = trial.slots;
    return true;
}
