/*
 * The colours of slots, the store buffer and the slow paths of generational ZGC. The real collector
 * changes the good colour at a safepoint and patches the code. Here the code stays as it is, and a
 * slot turns bad instead, just before its first access between two safepoints.
 */
#include <inttypes.h>

#include "hooks/run.h"

enum {
    ENTRY_SIZE = 2 * NMR_WORD, /* the slot's address, and what it held */
    ENTRY_COUNT = 32,
    BUFFER_SIZE = ENTRY_COUNT * ENTRY_SIZE,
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
    const nmr_runtime_state *state = &run->request.input->state;
    const bool limited = state->satb_queue_room != 0 && state->satb_queue_room < ENTRY_COUNT;
    const uint64_t room = limited ? state->satb_queue_room : ENTRY_COUNT;
    nmr_memory_store(run->memory, index_address(run), NMR_WORD,
                     state->satb_queue_full ? 0 : room * ENTRY_SIZE);
}

bool nmr_store_is_recorded(const nmr_run *run, uint64_t slot, uint64_t bits) {
    const uint64_t buffer = run->image->satb_buffer;
    for (uint64_t at = nmr_memory_load(run->memory, index_address(run), NMR_WORD);
         at < BUFFER_SIZE && at % ENTRY_SIZE == 0; at += ENTRY_SIZE) {
        if (nmr_memory_load(run->memory, buffer + at, NMR_WORD) == slot &&
            nmr_memory_load(run->memory, buffer + at + NMR_WORD, NMR_WORD) == bits) {
            return true;
        }
    }
    return false;
}

/* A field that the heap has no record of takes its type from the access. */
static bool holds_reference(const nmr_run *run, const nmr_object *holder, uint64_t offset) {
    if (holder->kind != NMR_OBJECT_INSTANCE) {
        return holder->element_type == NMR_TYPE_REFERENCE && offset >= holder->data_offset;
    }
    const nmr_field *field = nmr_object_field(holder, offset);
    const uint32_t holds = nmr_holds_of(run->analysis, run->site->loaded) |
                           nmr_holds_of(run->analysis, run->site->stored);
    return field != NULL ? field->type == NMR_TYPE_REFERENCE : (holds & NMR_HOLDS_REFERENCE) != 0;
}

static uint32_t wanted_colour(const nmr_run *run, nmr_object *holder, uint64_t offset,
                              uint64_t address) {
    const nmr_colour placed =
        nmr_slot_colour(&run->heap, holder, offset, nmr_heap_object_at(&run->heap, address));
    const bool open = placed == NMR_COLOUR_ANY;
    uint32_t colour = good_colour(run);
    if (open ? run->barriers.marking : placed == NMR_COLOUR_UNMARKED) {
        colour = nmr_unmarked_colour(colour);
    }
    if (open ? run->request.input->state.evacuating : placed == NMR_COLOUR_STALE) {
        colour = nmr_stale_colour(colour);
    }
    return colour;
}

/* Allocation leaves a plain 0, which the collector colours once it promotes the object. */
void nmr_colours_before_access(nmr_run *run, nmr_object *holder, uint64_t offset, uint32_t size) {
    const uint64_t slot = holder->address + offset;
    const bool may_turn_bad = run->barriers.marking || run->request.input->state.evacuating ||
                              run->heap.placements.count > 0;
    if (!run->image->profile.value[NMR_VM_COLOURED_POINTERS] || !may_turn_bad || size != NMR_WORD ||
        !nmr_settle_slot(run, slot) || !holds_reference(run, holder, offset)) {
        return;
    }
    const uint64_t bits = nmr_memory_load(run->memory, slot, NMR_WORD);
    const uint64_t address = nmr_strip_colour(bits);
    const bool fresh = holder->initial == NULL && holder->id > run->evacuation.older_objects;
    const bool refers =
        bits == 0 ? !fresh : address == 0 || nmr_heap_object_at(&run->heap, address) != NULL;
    if (refers) {
        nmr_memory_store(run->memory, slot, NMR_WORD,
                         nmr_add_colour(address, wanted_colour(run, holder, offset, address)));
    }
}

void nmr_flush_store_buffer(nmr_run *run) {
    if (run->image->profile.value[NMR_VM_COLOURED_POINTERS] &&
        nmr_memory_load(run->memory, index_address(run), NMR_WORD) != 0) {
        nmr_memory_store(run->memory, index_address(run), NMR_WORD, BUFFER_SIZE);
    }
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
    const uint64_t offset = slot - holder->address;
    if (!nmr_run_require(run,
                         nmr_heap_fill(&run->heap, holder, offset, NMR_WORD, NULL, run->error))) {
        return false;
    }
    nmr_colours_before_access(run, holder, offset, NMR_WORD);
    return true;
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
