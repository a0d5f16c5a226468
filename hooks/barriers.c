/* The card table, and the stubs that finish a write barrier. */
#include "hooks/run.h"

enum {
    DIRTY_CARD = 0,
};

/* A card takes the case's value when it is first touched. */
void nmr_touch_card(nmr_run *run, uint64_t card) {
    if (nmr_heap_defined(&run->heap, card, 1) != 0) {
        return;
    }
    const uint64_t values[] = {
        [NMR_CARD_CLEAN] = NMR_CLEAN_CARD,
        [NMR_CARD_DIRTY] = DIRTY_CARD,
        [NMR_CARD_YOUNG] = (uint64_t)run->image->profile.value[NMR_VM_YOUNG_CARD],
    };
    nmr_memory_store(run->memory, card, 1, values[run->request.input->state.cards]);
    nmr_heap_define(&run->heap, card, 1);
}

/* An index counts bytes down to zero, when the full buffer is handed off and a new one begun. */
static void enqueue(nmr_run *run, nmr_vm_key index_key, nmr_vm_key buffer_key, uint64_t entry) {
    uint64_t index = nmr_thread_load(run, index_key);
    index = (index == 0 || index > NMR_QUEUE_SIZE ? NMR_QUEUE_SIZE : index) - NMR_WORD;
    nmr_thread_store(run, index_key, NMR_WORD, index);
    nmr_memory_store(run->memory, nmr_thread_load(run, buffer_key) + index, NMR_WORD, entry);
}

bool nmr_log_satb(nmr_run *run) {
    enqueue(run, NMR_VM_SATB_INDEX, NMR_VM_SATB_BUFFER, nmr_call_argument(run, 0));
    return nmr_call_returns(run, 0);
}

bool nmr_log_card(nmr_run *run) {
    enqueue(run, NMR_VM_CARD_INDEX, NMR_VM_CARD_BUFFER, nmr_call_argument(run, 0));
    return nmr_call_returns(run, 0);
}

bool nmr_g1_post_barrier(nmr_run *run) {
    const uint64_t card = nmr_card_for(run->image, nmr_call_argument(run, 0));
    nmr_touch_card(run, card);
    if (nmr_memory_load(run->memory, card, 1) == NMR_CLEAN_CARD) {
        nmr_memory_store(run->memory, card, 1, DIRTY_CARD);
        enqueue(run, NMR_VM_CARD_INDEX, NMR_VM_CARD_BUFFER, card);
    }
    return nmr_call_returns(run, 0);
}
