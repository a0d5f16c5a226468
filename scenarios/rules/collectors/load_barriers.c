/*
 * Shenandoah and non-generational ZGC: the code works only with references to where objects are
 * now, whatever the heap's slots still hold. Shenandoah marks by SATB, and ZGC by the same loads.
 */
#include "scenarios/rules/collectors/unhealed.h"

typedef struct load_state {
    nmr_unhealed unhealed;
    NMR_ARRAY(nmr_reference_access) misses; /* exchanges that failed only for a stale slot */
    bool trusts;                            /* the settings are listed */
} load_state;

static void forget_miss(load_state *state, uint64_t slot) {
    for (size_t i = state->misses.count; i-- > 0;) {
        if (state->misses.items[i].address == slot) {
            state->misses.items[i] = state->misses.items[--state->misses.count];
        }
    }
}

/* The processor compares bits, so the code must heal the slot and try again. */
static void note_exchange(load_state *state, nmr_run *run, const nmr_reference_access *access,
                          bool stale) {
    const uint64_t expected =
        nmr_decode_reference(run->image, nmr_machine_gpr(run->machine, NMR_RAX), access->size);
    if (!stale || expected == access->value->address) {
        forget_miss(state, access->address);
    }
    if (stale && expected == access->value->address) {
        NMR_PUSH(run->arena, state->misses, *access);
    }
}

static void note_access(void *context, nmr_run *run, const nmr_reference_access *access) {
    load_state *state = context;
    if (access->store || access->value == NULL) {
        return;
    }
    const bool stale = access->value_address != access->value->address;
    if (access->site->instruction.mnemonic == ZYDIS_MNEMONIC_CMPXCHG) {
        note_exchange(state, run, access, stale);
    }
    if (stale) {
        nmr_unhealed_load(&state->unhealed, run, access);
    } else if (!run->evacuation.active) {
        nmr_run_unchecked(
            run, NMR_RULE_BARRIER,
            "load barriers: no reference is stale unless the collector is evacuating");
    }
    if (stale && !state->trusts) {
        state->trusts = true;
        nmr_trust_setting(run, NMR_VM_REGION_SHIFT);
        nmr_trust_setting(run, NMR_VM_COLLECTION_SET);
    }
}

static void notify(void *context, nmr_run *run, const nmr_event *event) {
    load_state *state = context;
    nmr_unhealed_notify(&state->unhealed, run, event);
    if (event->kind == NMR_EVENT_CALL && run->evacuation.active &&
        !nmr_call_is_safepoint(run->site)) {
        nmr_run_unchecked(run, NMR_RULE_BARRIER,
                          "the references that a mocked stub may copy, as for a clone");
    }
}

static void end_window(void *context, nmr_run *run) {
    load_state *state = context;
    for (size_t i = 0; i < state->misses.count; i++) {
        nmr_report_barrier(run, &state->misses.items[i],
                           "the compare-and-set of %s fails and is not tried again, though the "
                           "slot holds a stale reference to the expected object",
                           nmr_slot_name(run, &state->misses.items[i]));
    }
    state->misses.count = 0;
}

enum {
    LOAD_CONDITIONS = NMR_CONDITION_EVACUATING | NMR_CONDITION_PREVIOUS_NULL | NMR_CONDITION_COLOUR,
    SATB_CONDITIONS =
        NMR_CONDITION_MARKING | NMR_CONDITION_PREVIOUS_NULL | NMR_CONDITION_SATB_QUEUE,
};

#define HEALS_LOADS                                                            \
    .load_conditions = LOAD_CONDITIONS, .events = NMR_UNHEALED_EVENTS,         \
    .state_size = sizeof(load_state), .notify = notify, .access = note_access, \
    .end_window = end_window

const nmr_collector_model nmr_shenandoah_model = {
    .name = "Shenandoah",
    .store_conditions = SATB_CONDITIONS,
    .parts = {&nmr_satb_model},
    HEALS_LOADS,
};

const nmr_collector_model nmr_generational_shenandoah_model = {
    .name = "generational Shenandoah",
    .store_conditions = SATB_CONDITIONS | NMR_CONDITION_VALUE_NULL | NMR_CONDITION_CARD,
    .parts = {&nmr_satb_model, &nmr_card_marking_model},
    HEALS_LOADS,
};

const nmr_collector_model nmr_z_model = {
    .name = "ZGC",
    HEALS_LOADS,
};
