/* The thread's state and the slow paths of generational ZGC. */
#include <inttypes.h>

#include "hooks/run.h"

enum {
    ENTRY_SIZE = 2 * NMR_WORD, /* the slot's address, and what it held */
    BUFFER_SIZE = 32 * ENTRY_SIZE,
};

static uint32_t good_colour(const nmr_run *run) {
    return (uint32_t)run->image->profile.value[NMR_VM_GOOD_COLOUR];
}

/* This collector has no SATB queue, so its store buffer lies where that would. */
static uint64_t index_address(const nmr_run *run) {
    return run->image->satb_buffer + (uint64_t)run->image->profile.value[NMR_VM_STORE_BUFFER_INDEX];
}

void nmr_colours_start(nmr_run *run) {
    if (!run->image->profile.value[NMR_VM_COLOURED_POINTERS]) {
        return;
    }
    nmr_thread_store(run, NMR_VM_STORE_BUFFER, NMR_WORD, run->image->satb_buffer);
    nmr_thread_store(run, NMR_VM_GOOD_COLOUR_FIELD, NMR_WORD, good_colour(run));
    nmr_memory_store(run->memory, index_address(run), NMR_WORD,
                     run->request.input->state.satb_queue_full ? 0 : BUFFER_SIZE);
}

/* Defines the slot that a barrier is given, as the code's own access would. */
static bool reach_slot(nmr_run *run, uint64_t slot) {
    nmr_object *holder = nmr_heap_object_near(&run->heap, slot, true);
    if (holder == NULL || slot % NMR_WORD != 0 ||
        !nmr_range_holds((nmr_range){0, holder->size}, slot - holder->address, NMR_WORD)) {
        nmr_note_fault(run, slot);
        return nmr_run_stop(run, NMR_OUTCOME_FAULT, "%s is given 0x%" PRIx64 ", which is no slot",
                            run->site->callee, slot);
    }
    return nmr_run_require(
        run, nmr_heap_fill(&run->heap, holder, slot - holder->address, NMR_WORD, NULL, run->error));
}

/* A load heals the slot for other loads. Both remembered bits keep it bad for a store. */
bool nmr_coloured_load(nmr_run *run) {
    const uint64_t bits = nmr_call_argument(run, 0);
    const uint64_t slot = nmr_call_argument(run, 1);
    const uint64_t address = nmr_strip_colour(bits);
    const bool weak = nmr_stub_loads_weakly(run->site->stub);
    const uint32_t healed = weak ? NMR_REMAPPED_BITS | NMR_MARKED_BITS : NMR_REMAPPED_BITS;
    if (address != 0 && nmr_heap_object_at(&run->heap, address) == NULL) {
        nmr_note_fault(run, address);
        return nmr_run_stop(run, NMR_OUTCOME_FAULT,
                            "%s is given 0x%" PRIx64 ", which is no coloured reference",
                            run->site->callee, bits);
    }
    if (slot != 0 && !reach_slot(run, slot)) {
        return false;
    }
    if (slot != 0 && nmr_memory_load(run->memory, slot, NMR_WORD) == bits &&
        nmr_colour_is_bad(bits, good_colour(run), healed)) {
        const uint32_t kept = (uint32_t)bits & NMR_MARKED_BITS & ~healed;
        nmr_memory_store(
            run->memory, slot, NMR_WORD,
            nmr_add_colour(address, (good_colour(run) & healed) | kept | NMR_REMEMBERED_BITS));
    }
    return nmr_call_returns(run, address);
}

/* A full buffer is handed to the collector, and begun again. */
bool nmr_coloured_store(nmr_run *run) {
    const uint64_t slot = nmr_call_argument(run, 0);
    if (!reach_slot(run, slot)) {
        return false;
    }
    uint64_t index = nmr_memory_load(run->memory, index_address(run), NMR_WORD);
    index = (index < ENTRY_SIZE || index > BUFFER_SIZE ? BUFFER_SIZE : index) - ENTRY_SIZE;
    nmr_memory_store(run->memory, index_address(run), NMR_WORD, index);
    nmr_memory_store(run->memory, run->image->satb_buffer + index, NMR_WORD, slot);
    nmr_memory_store(run->memory, run->image->satb_buffer + index + NMR_WORD, NMR_WORD,
                     nmr_memory_load(run->memory, slot, NMR_WORD));
    return nmr_call_returns(run, 0);
}

/* An atomic compares and returns coloured bits, so the slot must be good before it. */
bool nmr_coloured_atomic(nmr_run *run) {
    const uint64_t slot = nmr_call_argument(run, 0);
    if (!reach_slot(run, slot)) {
        return false;
    }
    const uint64_t address = nmr_strip_colour(nmr_memory_load(run->memory, slot, NMR_WORD));
    nmr_memory_store(run->memory, slot, NMR_WORD, nmr_add_colour(address, good_colour(run)));
    return nmr_call_returns(run, 0);
}
