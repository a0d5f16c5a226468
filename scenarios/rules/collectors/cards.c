/* Keeps the stores of a window, and the order of its fences and its accesses to cards. */
#include "scenarios/rules/collectors/cards.h"

static void note_read(nmr_card_history *history, nmr_run *run, uint64_t card) {
    nmr_map_put(run->arena, &history->read, card, ++history->clock);
    if (history->last_fence != 0) {
        nmr_map_put(run->arena, &history->fence_before_read, card, history->last_fence);
    }
}

void nmr_cards_fence(void *context, nmr_run *run) {
    nmr_card_history *history = context;
    (void)run;
    history->last_fence = ++history->clock;
}

void nmr_cards_notify(void *context, nmr_run *run, const nmr_event *event) {
    nmr_card_history *history = context;
    if (event->kind == NMR_EVENT_CALL) {
        if (run->site->callee == NULL && !nmr_call_is_safepoint(run->site)) {
            history->doubt = "the mocked call that has no name is no part of a barrier";
        }
    } else if (event->kind == NMR_EVENT_STUB) {
        if (run->site->stub->kind == NMR_STUB_G1_POST) {
            const uint64_t card = nmr_card_for(run->image, nmr_call_argument(run, 0));
            nmr_cards_fence(history, run);
            note_read(history, run, card);
            nmr_map_put(run->arena, &history->written, card, ++history->clock);
        }
    } else if (event->as.access.space == NMR_SPACE_CARD_TABLE) {
        if (event->kind == NMR_EVENT_LOAD) {
            note_read(history, run, event->as.access.address);
        } else {
            nmr_map_put(run->arena, &history->written, event->as.access.address, ++history->clock);
        }
    }
}

/* The collector sees only what a slot holds in the end, so a later store replaces an earlier. */
void nmr_cards_access(void *context, nmr_run *run, const nmr_reference_access *access) {
    nmr_card_history *history = context;
    if (!access->store || access->fresh) {
        return;
    }
    const nmr_card_store store = {*access, ++history->clock};
    if (access->atomic) {
        nmr_cards_fence(history, run);
    }
    const uint64_t known = nmr_map_get(&history->by_slot, access->address);
    if (known != 0 && known <= history->stores.count &&
        history->stores.items[known - 1].access.address == access->address) {
        history->stores.items[known - 1] = store;
    } else if (access->value_address != 0 && NMR_PUSH(run->arena, history->stores, store)) {
        nmr_map_put(run->arena, &history->by_slot, access->address, history->stores.count);
    }
}

static bool touched(const nmr_card_history *history, uint64_t card) {
    return nmr_map_get(&history->read, card) != 0 || nmr_map_get(&history->written, card) != 0;
}

static void judge_store(nmr_card_history *history, nmr_run *run, nmr_card_store *store,
                        nmr_card_judge *judge) {
    nmr_reference_access *access = &store->access;
    const uint64_t exact = nmr_card_for(run->image, access->address);
    const uint64_t header = nmr_card_for(run->image, access->holder_address);
    const char *problem = judge(history, run, store, exact);
    if (problem != NULL && header != exact) {
        const char *header_problem = judge(history, run, store, header);
        if (!access->element) {
            problem = header_problem == NULL || !touched(history, exact) ? header_problem : problem;
        } else if (header_problem == NULL && !touched(history, exact) && touched(history, header)) {
            problem = "is passed over for that of the array's header";
        }
    }
    if (problem != NULL) {
        access->doubt = access->doubt != NULL ? access->doubt : history->doubt;
        nmr_report_barrier(run, access, "after %s, its card %s", nmr_store_name(run, access),
                           problem);
    }
}

void nmr_cards_judge(nmr_card_history *history, nmr_run *run, nmr_card_judge *judge) {
    static const nmr_vm_key LEARNT[] = {NMR_VM_CARD_BASE, NMR_VM_CARD_SHIFT, NMR_VM_REGION_SHIFT,
                                        NMR_VM_YOUNG_CARD};
    for (size_t i = 0; !history->trusts && history->stores.count > 0 && i < NMR_COUNT(LEARNT);
         i++) {
        nmr_trust_setting(run, LEARNT[i]);
    }
    history->trusts |= history->stores.count > 0;
    for (size_t i = 0; i < history->stores.count; i++) {
        if (history->stores.items[i].access.value_address != 0) {
            judge_store(history, run, &history->stores.items[i], judge);
        }
    }
    history->stores.count = 0;
    history->doubt = NULL;
}
