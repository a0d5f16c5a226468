/* What the models with a card table share: a window's stores, and the order of events on cards. */
#ifndef NMR_SCENARIOS_RULES_COLLECTORS_CARDS_H
#define NMR_SCENARIOS_RULES_COLLECTORS_CARDS_H

#include "scenarios/rules/collectors/collector.h"

typedef struct nmr_card_store {
    nmr_reference_access access;
    uint64_t time;
} nmr_card_store;

/* Times count the stores, fences and card accesses of the run, from 1. The maps go by card. */
typedef struct nmr_card_history {
    NMR_ARRAY(nmr_card_store) stores; /* the window's last to each slot that is not fresh */
    nmr_map by_slot;
    uint64_t clock;
    uint64_t last_fence;
    nmr_map read;
    nmr_map fence_before_read;
    nmr_map written;
    const char *doubt; /* a call in this window may have done a barrier's work */
    bool trusts;       /* the settings are listed */
} nmr_card_history;

enum {
    NMR_CARD_EVENTS = NMR_EVENT_BIT(NMR_EVENT_LOAD) | NMR_EVENT_BIT(NMR_EVENT_STORE) |
                      NMR_EVENT_BIT(NMR_EVENT_STUB) | NMR_EVENT_BIT(NMR_EVENT_CALL),
};

/* These fit a model whose state starts with a history. */
void nmr_cards_notify(void *context, nmr_run *run, const nmr_event *event);
void nmr_cards_access(void *context, nmr_run *run, const nmr_reference_access *access);
void nmr_cards_fence(void *context, nmr_run *run);

/* NULL when a card answers for a store; else what is wrong, as it follows "its card". */
typedef const char *nmr_card_judge(void *history, nmr_run *run, const nmr_card_store *store,
                                   uint64_t card);

/*
 * Judges each store of a reference other than null, and ends the window. An element needs its own
 * card. For a field, that of the object's header will do too.
 */
void nmr_cards_judge(nmr_card_history *history, nmr_run *run, nmr_card_judge *judge);

#endif
