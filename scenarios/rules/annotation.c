/* The rule `annotation`: the code does what the notes of its own dump say. */
#include <inttypes.h>
#include <string.h>

#include "hooks/doubts.h"
#include "loader/profile/traps.h"
#include "scenarios/rules/rule.h"

enum {
    ACTION_COUNT = 8,
    REASON_COUNT = 32,
};

typedef struct annotation_state {
    const nmr_block_note *named; /* the compiler's block that control is in */
    uint32_t block;              /* the latest block of the analysis, and the one before it */
    uint32_t previous;
    const nmr_site *call; /* the latest that was mocked */
} annotation_state;

static void plan(const nmr_image *image, nmr_arena *arena, nmr_rule_plan *made) {
    const nmr_nmethod *nmethod = image->nmethod;
    bool *steps = NMR_NEW_ARRAY(arena, bool, nmethod->info.code_size);
    for (size_t i = 0; steps != NULL && i < nmethod->field_notes.count; i++) {
        const uint32_t offset = nmethod->field_notes.items[i].offset;
        if (nmr_site_at(image->analysis, offset) != NULL) {
            steps[offset] = true;
        }
    }
    made->steps = steps;
}

static void begin(void *context, nmr_run *run, const nmr_rule_plan *made) {
    annotation_state *state = context;
    (void)run;
    (void)made;
    state->block = state->previous = NMR_NONE;
}

static bool is_printed(const nmr_nmethod *nmethod, const char *block) {
    for (size_t i = 0; i < nmethod->block_notes.count; i++) {
        if (strcmp(nmethod->block_notes.items[i].name, block) == 0) {
            return true;
        }
    }
    return false;
}

static void check_edge(const annotation_state *state, nmr_run *run, const nmr_block_note *to) {
    const nmr_block_note *from = state->named;
    for (size_t i = 0; i < from->successors.count; i++) {
        if (strcmp(from->successors.items[i], to->name) == 0) {
            return;
        }
    }
    for (size_t i = 0; i < from->successors.count; i++) {
        if (!is_printed(run->image->nmethod, from->successors.items[i])) {
            nmr_run_unchecked(run, NMR_RULE_ANNOTATION, "edges through blocks that have no code");
            return;
        }
    }
    const nmr_analysis *analysis = run->analysis;
    const bool faulted =
        run->faulted && run->fault.dispatched && run->fault.target == run->site->offset;
    const nmr_site *blamed =
        faulted ? nmr_site_at(analysis, run->fault.offset)
                : &analysis->sites.items[analysis->blocks.items[state->block].last];
    nmr_run_report(run, NMR_RULE_ANNOTATION, blamed, NULL,
                   "control goes from %s to %s, an edge that the printed graph lacks", from->name,
                   to->name);
}

/* One instruction of the compiler's may be a loop, so a block may come back to its own start. */
static void enter_block(annotation_state *state, nmr_run *run) {
    const nmr_block_note *note = nmr_block_note_at(run->image->nmethod, run->site->offset);
    if (note != NULL && state->named != NULL && note != state->named) {
        check_edge(state, run, note);
    }
    state->named = note != NULL ? note : state->named;
    state->previous = state->block;
    state->block = run->site->block;
}

static void check_field(nmr_run *run) {
    const nmr_nmethod *nmethod = run->image->nmethod;
    const nmr_site *site = run->site;
    const nmr_field_note *note = nmr_field_note_at(nmethod, site->offset);
    if (note == NULL || site->memory == NULL) {
        return;
    }
    if (note->displacement != 0 && site->memory->value != note->displacement) {
        nmr_run_report(run, NMR_RULE_ANNOTATION, site, NULL,
                       "%s.%s is accessed at offset %" PRId64 ", but its note says %" PRId32,
                       note->holder, note->name, site->memory->value, note->displacement);
    }
    for (size_t i = 0; i < nmethod->field_notes.count && !site->address.variable; i++) {
        const nmr_field_note *other = &nmethod->field_notes.items[i];
        const nmr_site *rival = nmr_site_at(run->analysis, other->offset);
        if (rival != NULL && rival->memory != NULL && !rival->address.variable &&
            rival->address.offset != site->address.offset &&
            (other->displacement == 0 || other->displacement == rival->memory->value) &&
            nmr_holds_of(run->analysis, rival->address.root) & NMR_HOLDS_REFERENCE &&
            nmr_holds_of(run->analysis, site->address.root) & NMR_HOLDS_REFERENCE &&
            strcmp(other->name, note->name) == 0 && strcmp(other->holder, note->holder) == 0) {
            nmr_run_report(run, NMR_RULE_ANNOTATION, site, NULL,
                           "%s.%s is accessed at offset %" PRId64 ", but at %" PRId64 " by +0x%x",
                           note->holder, note->name, site->address.offset, rival->address.offset,
                           rival->offset);
        }
    }
}

/* A build with JVMCI prints a longer form of some names. */
static bool names_reason(const char *printed, int64_t numbering, int32_t request) {
    nmr_text rest = nmr_text_of(printed);
    return nmr_text_take(&rest, nmr_trap_reason(numbering, request)) &&
           (rest.length == 0 || nmr_text_starts_with(rest, "_or_"));
}

/* Unless the JDK is pinned, any that gives the request this name will do. */
static bool could_mean(const nmr_profile *profile, const char *printed, int32_t request) {
    if (profile->source[NMR_VM_JDK] == NMR_SOURCE_GIVEN ||
        profile->source[NMR_VM_TRAP_NUMBERING] == NMR_SOURCE_GIVEN) {
        return names_reason(printed, profile->value[NMR_VM_TRAP_NUMBERING], request);
    }
    int64_t numbering = nmr_next_trap_numbering(0);
    while (numbering != 0 && !names_reason(printed, numbering, request)) {
        numbering = nmr_next_trap_numbering(numbering);
    }
    return numbering != 0;
}

static bool is_known_reason(const nmr_profile *profile, const char *printed) {
    for (int32_t reason = 0; reason < REASON_COUNT; reason++) {
        if (could_mean(profile, printed, ~(reason * ACTION_COUNT))) {
            return true;
        }
    }
    return false;
}

static void check_trap(nmr_run *run, const nmr_trap *trap) {
    const nmr_trap_note *note = nmr_trap_note_at(run->image->nmethod, run->site->offset);
    const nmr_profile *profile = &run->image->profile;
    if (note == NULL || trap->requested) {
        return;
    }
    const bool same_reason = could_mean(profile, note->reason, trap->request);
    if (strcmp(note->action, trap->action) != 0 ||
        (!same_reason && is_known_reason(profile, note->reason))) {
        nmr_run_report(run, NMR_RULE_ANNOTATION, run->site, NULL,
                       "the trap requests %s, %s, but its note says %s, %s", trap->reason,
                       trap->action, note->reason, note->action);
    } else if (!same_reason) {
        nmr_run_unchecked(run, NMR_RULE_ANNOTATION,
                          nmr_arena_format(run->arena,
                                           "the trap reason %s, whose number is unknown",
                                           note->reason));
    }
}

static void notify(void *context, nmr_run *run, const nmr_event *event) {
    annotation_state *state = context;
    if (event->kind == NMR_EVENT_BLOCK) {
        enter_block(state, run);
    } else if (event->kind == NMR_EVENT_STEP) {
        check_field(run);
    } else if (event->kind == NMR_EVENT_CALL) {
        state->call = run->site;
    } else {
        check_trap(run, &event->as.trap);
    }
}

/* The compare whose branch led to the latest block; or NULL. */
static const nmr_site *last_guard(const annotation_state *state, const nmr_analysis *analysis) {
    if (state->previous == NMR_NONE) {
        return NULL;
    }
    const nmr_block *block = &analysis->blocks.items[state->previous];
    for (uint32_t i = block->last + 1; i-- > block->first;) {
        if (analysis->sites.items[i].instruction.writes_flags) {
            return &analysis->sites.items[i];
        }
    }
    return nmr_block_guard(analysis, state->block);
}

/* A callee may be one that always throws, and the compiler relies on what it knows of a value. */
static const char *doubt_of_arrival(const annotation_state *state, nmr_run *run) {
    if (state->call != NULL &&
        (state->call->block == state->block || state->call->block == state->previous)) {
        return nmr_arena_format(run->arena, "that %s returns",
                                nmr_callee_text(run->arena, state->call));
    }
    const nmr_site *guard = last_guard(state, run->analysis);
    if (guard == NULL) {
        return NULL;
    }
    const char *doubt = nmr_doubt_of_value(run, guard->operands[0]);
    doubt = doubt != NULL ? doubt : nmr_doubt_of_value(run, guard->operands[1]);
    return doubt != NULL ? doubt : nmr_doubt_of_library(run, guard, NULL);
}

static void end(void *context, nmr_run *run) {
    if (run->ending.cause == NMR_CAUSE_HALT && run->ending.site != NULL) {
        nmr_run_report(run, NMR_RULE_ANNOTATION, run->ending.site, doubt_of_arrival(context, run),
                       "ShouldNotReachHere is reached");
    }
}

const nmr_rule_model nmr_annotation_rule = {
    .events = NMR_EVENT_BIT(NMR_EVENT_BLOCK) | NMR_EVENT_BIT(NMR_EVENT_STEP) |
              NMR_EVENT_BIT(NMR_EVENT_CALL) | NMR_EVENT_BIT(NMR_EVENT_TRAP),
    .state_size = sizeof(annotation_state),
    .plan = plan,
    .begin = begin,
    .notify = notify,
    .end = end,
};
