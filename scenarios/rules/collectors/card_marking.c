/* Serial, Parallel and CMS: a reference that is stored leaves its card dirty. */
#include "scenarios/rules/collectors/cards.h"

enum {
    FIRST_JDK_WITH_FENCED_CMS_MARKS = 9,
};

/* The collector reads cards only at a safepoint, so the mark may come before the store. */
static const char *judge_mark(void *history, nmr_run *run, const nmr_card_store *store,
                              uint64_t card) {
    (void)history;
    (void)store;
    return nmr_card_value(run, card) == NMR_DIRTY_CARD ? NULL : "is not marked";
}

/* CMS cleans cards while the code runs, so only a mark or a look that follows the store counts. */
static const char *judge_cms_mark(void *context, nmr_run *run, const nmr_card_store *store,
                                  uint64_t card) {
    const nmr_card_history *history = context;
    const nmr_profile *profile = &run->image->profile;
    const char *problem = judge_mark(context, run, store, card);
    if (problem != NULL || nmr_map_get(&history->written, card) > store->time) {
        return problem;
    }
    if (nmr_map_get(&history->read, card) < store->time) {
        return "is not marked again, though CMS may have cleaned it";
    }
    const bool needs_fence = nmr_profile_knows(profile, NMR_VM_JDK) &&
                             profile->value[NMR_VM_JDK] >= FIRST_JDK_WITH_FENCED_CMS_MARKS;
    return needs_fence && nmr_map_get(&history->fence_before_read, card) < store->time
               ? "is read with no StoreLoad fence before"
               : NULL;
}

static void end_window(void *history, nmr_run *run) {
    nmr_cards_judge(history, run, judge_mark);
}

static void end_cms_window(void *history, nmr_run *run) {
    nmr_cards_judge(history, run, judge_cms_mark);
}

const nmr_collector_model nmr_card_marking_model = {
    .name = "card marking",
    .store_conditions = NMR_CONDITION_VALUE_NULL | NMR_CONDITION_CARD,
    .events = NMR_CARD_EVENTS,
    .state_size = sizeof(nmr_card_history),
    .notify = nmr_cards_notify,
    .access = nmr_cards_access,
    .end_window = end_window,
};

const nmr_collector_model nmr_cms_model = {
    .name = "CMS",
    .store_conditions = NMR_CONDITION_VALUE_NULL | NMR_CONDITION_CARD,
    .events = NMR_CARD_EVENTS,
    .state_size = sizeof(nmr_card_history),
    .notify = nmr_cards_notify,
    .access = nmr_cards_access,
    .fence = nmr_cards_fence,
    .end_window = end_cms_window,
};
