/*
 * Snapshot at the beginning, for G1 and Shenandoah: while marking is on, each reference that is
 * overwritten, or taken from a weak Reference, is logged before the next safepoint.
 */
#include <inttypes.h>
#include <string.h>

#include "scenarios/rules/collectors/collector.h"

typedef struct satb_debt {
    nmr_reference_access access;
    uint32_t object; /* that must be logged; 0 when the code never read the slot */
} satb_debt;

typedef struct satb_state {
    NMR_ARRAY(satb_debt) debts;
    size_t seen;       /* entries of the queue */
    uint64_t window;   /* those that have ended */
    nmr_map logged;    /* by object: the last window that logged it, plus one */
    nmr_map owed;      /* by object and site: the same for a debt */
    const char *doubt; /* a call in this window may have done a barrier's work */
} satb_state;

/* Reference's own package reads the referent as a plain field, everywhere but in get. */
static bool must_keep_alive(nmr_run *run, const nmr_reference_access *access) {
    if (!access->weak || !access->escapes || access->value == NULL) {
        return false;
    }
    const nmr_frames frames = nmr_site_frames(run->image, &run->text, access->site);
    const nmr_text method =
        nmr_text_of(frames.count > 0 ? frames.items[0].method : run->image->nmethod->info.method);
    return !nmr_text_starts_with(method, "java.lang.ref.") || nmr_text_ends_with(method, "::get");
}

static void note_access(void *context, nmr_run *run, const nmr_reference_access *access) {
    satb_state *state = context;
    if (!run->barriers.marking || access->fresh) {
        return;
    }
    const bool clears = access->weak && access->value_address == 0;
    if (access->store ? clears || (access->previous == NULL && !access->previous_unknown)
                      : !must_keep_alive(run, access)) {
        return;
    }
    if (!nmr_profile_knows(&run->image->profile, NMR_VM_GC)) {
        nmr_run_unchecked(run, NMR_RULE_BARRIER,
                          "SATB logging: the code shows no collector; --vm gc= names one");
        return;
    }
    const satb_debt debt = {*access, access->previous != NULL ? access->previous->id : 0};
    const uint64_t key = nmr_mix(debt.object) + access->site->offset;
    if (nmr_map_get(&state->owed, key) != state->window + 1) {
        nmr_map_put(run->arena, &state->owed, key, state->window + 1);
        NMR_PUSH(run->arena, state->debts, debt);
    }
}

static void note_call(void *context, nmr_run *run, const nmr_event *event) {
    satb_state *state = context;
    (void)event;
    if (run->site->callee == NULL && !nmr_call_is_safepoint(run->site)) {
        state->doubt = "the mocked call that has no name is no part of a barrier";
    }
}

static void report(nmr_run *run, const satb_debt *debt, const char *instead) {
    const nmr_reference_access *access = &debt->access;
    if (!access->store) {
        nmr_report_barrier(run, access,
                           "while marking is on, the referent %s is read but not logged in the "
                           "SATB queue%s",
                           nmr_slot_name(run, access), instead);
    } else if (debt->object == 0) {
        nmr_report_barrier(run, access,
                           "while marking is on, %s overwrites a value that is never read, and so "
                           "not logged in the SATB queue",
                           nmr_store_name(run, access));
    } else {
        nmr_report_barrier(run, access,
                           "while marking is on, %s overwrites an object that is not logged in "
                           "the SATB queue%s",
                           nmr_store_name(run, access), instead);
    }
}

static void end_window(void *context, nmr_run *run) {
    satb_state *state = context;
    const char *instead = "";
    state->window++;
    const size_t length = nmr_queue_length(run, NMR_QUEUE_SATB);
    for (; state->seen < length; state->seen++) {
        const uint64_t entry = nmr_queue_entry(run, NMR_QUEUE_SATB, state->seen);
        const nmr_object *object =
            nmr_heap_referent(&run->heap, NMR_TYPE_REFERENCE, entry, NMR_WORD);
        if (object != NULL) {
            nmr_map_put(run->arena, &state->logged, object->id, state->window);
        } else if (*instead == '\0') {
            const char *text = nmr_arena_format(
                run->arena, ", which gets 0x%" PRIx64 ", the address of no object", entry);
            instead = text != NULL ? text : "";
        }
    }
    for (size_t i = 0; i < state->debts.count; i++) {
        satb_debt *debt = &state->debts.items[i];
        if (debt->object == 0 || nmr_map_get(&state->logged, debt->object) != state->window) {
            debt->access.doubt = debt->access.doubt != NULL ? debt->access.doubt : state->doubt;
            report(run, debt, instead);
        }
    }
    state->debts.count = 0;
    state->doubt = NULL;
}

const nmr_collector_model nmr_satb_model = {
    .name = "SATB",
    .store_conditions =
        NMR_CONDITION_MARKING | NMR_CONDITION_PREVIOUS_NULL | NMR_CONDITION_SATB_QUEUE,
    .events = NMR_EVENT_BIT(NMR_EVENT_CALL),
    .state_size = sizeof(satb_state),
    .notify = note_call,
    .access = note_access,
    .end_window = end_window,
};
