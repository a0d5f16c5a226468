/* G1's post-barrier: a reference from one region into another is found through its card. */
#include <inttypes.h>

#include "loader/profile/infer.h"
#include "scenarios/rules/collectors/cards.h"

typedef struct g1_state {
    nmr_card_history history; /* first, for the functions that take one */
    size_t seen;              /* entries of the queue */
    nmr_map queued;
    NMR_ARRAY(const nmr_site *) wrong_filters; /* that have not been reported */
} g1_state;

static bool is_pinned(const nmr_profile *profile, nmr_vm_key key) {
    return profile->source[key] > NMR_SOURCE_INFERRED;
}

/* Regions that are taken to be too small cost only needless barriers. */
static bool has_wide_regions(const nmr_run *run, const nmr_site *site) {
    const nmr_profile *profile = &run->image->profile;
    return is_pinned(profile, NMR_VM_REGION_SHIFT) &&
           nmr_region_shift_at(run->analysis, site) > profile->value[NMR_VM_REGION_SHIFT];
}

static bool has_wrong_young_card(const nmr_run *run, const nmr_site *site) {
    const nmr_profile *profile = &run->image->profile;
    const uint8_t young =
        is_pinned(profile, NMR_VM_YOUNG_CARD) ? nmr_young_card_at(run->analysis, site) : 0;
    return young != 0 && young != profile->value[NMR_VM_YOUNG_CARD];
}

static void begin(void *context, nmr_run *run) {
    g1_state *state = context;
    const nmr_profile *profile = &run->image->profile;
    const bool pins =
        is_pinned(profile, NMR_VM_REGION_SHIFT) || is_pinned(profile, NMR_VM_YOUNG_CARD);
    for (size_t i = 0; pins && i < run->analysis->sites.count; i++) {
        const nmr_site *site = &run->analysis->sites.items[i];
        if (has_wide_regions(run, site) || has_wrong_young_card(run, site)) {
            NMR_PUSH(run->arena, state->wrong_filters, site);
        }
    }
}

/* A wrong constant misleads a filter only for some addresses, which the caller cannot choose. */
static void check_filters(g1_state *state, nmr_run *run) {
    const int64_t *value = run->image->profile.value;
    for (size_t i = state->wrong_filters.count; state->history.stores.count > 0 && i-- > 0;) {
        const nmr_site *site = state->wrong_filters.items[i];
        if (run->visits[run->analysis->blocks.items[site->block].first] == 0) {
            continue;
        }
        if (has_wide_regions(run, site)) {
            nmr_run_report(run, NMR_RULE_BARRIER, site, NULL,
                           "the barrier compares regions by a shift of %" PRId64 ", not %" PRId64
                           ", and so misses references into a neighbouring one",
                           nmr_region_shift_at(run->analysis, site), value[NMR_VM_REGION_SHIFT]);
        } else {
            nmr_run_report(run, NMR_RULE_BARRIER, site, NULL,
                           "the barrier takes a young card to be %d, not %" PRId64,
                           nmr_young_card_at(run->analysis, site), value[NMR_VM_YOUNG_CARD]);
        }
        state->wrong_filters.items[i] = state->wrong_filters.items[--state->wrong_filters.count];
    }
}

/* For a field the code may compare the object's region, which differs only in a humongous one. */
static bool crosses_regions(const nmr_run *run, const nmr_reference_access *access) {
    const int64_t shift = run->image->profile.value[NMR_VM_REGION_SHIFT];
    return (access->address ^ access->value_address) >> shift != 0 &&
           (access->element || (access->holder_address ^ access->value_address) >> shift != 0);
}

/*
 * Refinement cleans a card and then scans it, while the code runs. A card that was seen dirty
 * before the store was visible may so be clean by now, with the reference missed.
 */
static const char *judge_card(void *context, nmr_run *run, const nmr_card_store *store,
                              uint64_t card) {
    const g1_state *state = context;
    const nmr_card_history *history = &state->history;
    const uint8_t before = nmr_card_at_entry(run, card);
    const uint8_t now = nmr_card_value(run, card);
    if (before != NMR_CLEAN_CARD && before != NMR_DIRTY_CARD) {
        return now == before ? NULL : "is overwritten, though it was young";
    }
    if (!crosses_regions(run, &store->access)) {
        return NULL;
    }
    if (now != NMR_DIRTY_CARD) {
        return "is not dirty, though the reference crosses regions";
    }
    if (before == NMR_CLEAN_CARD && nmr_map_get(&state->queued, card) == 0) {
        return "is dirtied but not put in the dirty card queue";
    }
    if (nmr_map_get(&history->read, card) < store->time) {
        return "is not read, though refinement may have cleaned it";
    }
    return nmr_map_get(&history->fence_before_read, card) < store->time
               ? "is not read again behind a StoreLoad fence"
               : NULL;
}

/* SATB alone could be an early Shenandoah's, which has no cards. */
static void doubt_collector(nmr_card_history *history, const nmr_run *run) {
    const nmr_profile *profile = &run->image->profile;
    if (history->doubt == NULL && profile->source[NMR_VM_GC] == NMR_SOURCE_INFERRED &&
        !nmr_profile_knows(profile, NMR_VM_REGION_SHIFT) &&
        !nmr_profile_knows(profile, NMR_VM_CARD_SHIFT) && history->written.count == 0) {
        history->doubt = "the collector is G1: the code shows only SATB, and --vm gc= names one";
    }
}

static void end_window(void *context, nmr_run *run) {
    g1_state *state = context;
    const size_t length = nmr_queue_length(run, NMR_QUEUE_CARDS);
    for (; state->seen < length; state->seen++) {
        nmr_map_put(run->arena, &state->queued, nmr_queue_entry(run, NMR_QUEUE_CARDS, state->seen),
                    1);
    }
    check_filters(state, run);
    doubt_collector(&state->history, run);
    nmr_cards_judge(&state->history, run, judge_card);
}

/* From JDK 26 refinement works on a table of its own, so there is no race, fence or queue. */
static const char *judge_unshared_card(void *history, nmr_run *run, const nmr_card_store *store,
                                       uint64_t card) {
    (void)history;
    return crosses_regions(run, &store->access) && nmr_card_value(run, card) == NMR_CLEAN_CARD
               ? "is still clean, though the reference crosses regions"
               : NULL;
}

static void end_unshared_window(void *context, nmr_run *run) {
    g1_state *state = context;
    check_filters(state, run);
    doubt_collector(&state->history, run);
    nmr_cards_judge(&state->history, run, judge_unshared_card);
}

enum {
    STORE_CONDITIONS = NMR_CONDITION_MARKING | NMR_CONDITION_PREVIOUS_NULL |
                       NMR_CONDITION_SATB_QUEUE | NMR_CONDITION_VALUE_NULL | NMR_CONDITION_REGION |
                       NMR_CONDITION_CARD,
};

const nmr_collector_model nmr_g1_model = {
    .name = "G1",
    .store_conditions = STORE_CONDITIONS | NMR_CONDITION_CARD_QUEUE,
    .events = NMR_CARD_EVENTS,
    .parts = {&nmr_satb_model},
    .state_size = sizeof(g1_state),
    .begin = begin,
    .notify = nmr_cards_notify,
    .access = nmr_cards_access,
    .fence = nmr_cards_fence,
    .end_window = end_window,
};

const nmr_collector_model nmr_g1_two_tables_model = {
    .name = "G1 with two card tables",
    .store_conditions = STORE_CONDITIONS,
    .events = NMR_CARD_EVENTS,
    .parts = {&nmr_satb_model},
    .state_size = sizeof(g1_state),
    .begin = begin,
    .notify = nmr_cards_notify,
    .access = nmr_cards_access,
    .end_window = end_unshared_window,
};
