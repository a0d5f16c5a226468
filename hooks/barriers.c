/* The card table, the queues, and the stubs that finish a write barrier. */
#include <string.h>

#include "base/error.h"
#include "hooks/run.h"

enum {
    SHENANDOAH_MARKING = 2,
};

static const struct {
    nmr_vm_key index;
    nmr_vm_key buffer;
} QUEUE_FIELDS[NMR_QUEUE_COUNT] = {
    [NMR_QUEUE_SATB] = {NMR_VM_SATB_INDEX, NMR_VM_SATB_BUFFER},
    [NMR_QUEUE_CARDS] = {NMR_VM_CARD_INDEX, NMR_VM_CARD_BUFFER},
};

static uint64_t buffer_of(const nmr_run *run, nmr_queue_kind kind) {
    return kind == NMR_QUEUE_SATB ? run->image->satb_buffer : run->image->card_buffer;
}

static bool start_queue(nmr_run *run, nmr_queue_kind kind, bool full, uint64_t room) {
    if (room > NMR_QUEUE_SIZE / NMR_WORD) {
        return nmr_fail(run->error, NMR_ERROR_INPUT, "a queue has room for %d entries at most",
                        (int)(NMR_QUEUE_SIZE / NMR_WORD));
    }
    const uint64_t index = full ? 0 : room != 0 ? room * NMR_WORD : NMR_QUEUE_SIZE;
    run->barriers.queues[kind].top = index;
    nmr_thread_store(run, QUEUE_FIELDS[kind].index, NMR_WORD, index);
    nmr_thread_store(run, QUEUE_FIELDS[kind].buffer, NMR_WORD, buffer_of(run, kind));
    return true;
}

bool nmr_start_barriers(nmr_run *run) {
    const nmr_runtime_state *state = &run->request.input->state;
    run->barriers.marking = state->marking;
    const bool started = nmr_run_require(
        run,
        start_queue(run, NMR_QUEUE_SATB, state->satb_queue_full, state->satb_queue_room) &&
            start_queue(run, NMR_QUEUE_CARDS, state->card_queue_full, state->card_queue_room) &&
            nmr_heap_take_placements(&run->heap, run->request.input, run->error));
    nmr_evacuation_start(run);
    return started;
}

/* Objects that a call returns or the code makes have no root until then. */
static bool starts_later(const char *place) {
    nmr_text text = nmr_text_of(place);
    uint64_t number = 0;
    return (nmr_text_take(&text, "call") || nmr_text_take(&text, "new")) &&
           nmr_text_take_digits(&text, 10, &number);
}

static bool check_placement(nmr_run *run, const nmr_placement *placement) {
    const nmr_roots roots = nmr_run_roots(run, run->arena);
    nmr_place parsed;
    nmr_error ignored;
    if (placement->object != NULL || starts_later(placement->place)) {
        return true;
    }
    if (!nmr_place_parse(run->arena, placement->place, roots.names.items, roots.names.count,
                         &parsed, run->error)) {
        return false;
    }
    const nmr_object *root = roots.objects.items[parsed.root];
    if (root != NULL && root->kind == NMR_OBJECT_INSTANCE && parsed.steps.count == 1 &&
        parsed.steps.items[0].kind == NMR_STEP_NAME &&
        nmr_run_get(run, placement->place, run->error) == NULL) {
        return false;
    }
    const nmr_object *object = nmr_place_object(run, placement->place, &ignored);
    if (object != NULL && object->kind == NMR_OBJECT_NATIVE) {
        return nmr_fail(run->error, NMR_ERROR_INPUT, "a native buffer is not in the heap");
    }
    /* A colour may be meant for the slot alone. */
    return object == NULL || placement->colour != NMR_COLOUR_ANY ||
           nmr_fail(run->error, NMR_ERROR_INPUT, "this object is placed as %s",
                    object->placement != NULL ? object->placement->place
                                              : nmr_path_text(run->arena, object->path));
}

bool nmr_check_placements(nmr_run *run) {
    for (size_t i = 0; i < run->heap.placements.count; i++) {
        const nmr_placement *placement = &run->heap.placements.items[i];
        if (!check_placement(run, placement)) {
            return nmr_run_require(run,
                                   nmr_error_prefix(run->error, "placement '%s'", placement->text));
        }
    }
    return true;
}

bool nmr_call_is_safepoint(const nmr_site *site) {
    const nmr_stub *stub = site->stub;
    return site->oop_map != NULL || site->java_call || stub->never_returns ||
           stub->linkage == NMR_LINKAGE_JAVA || stub->linkage == NMR_LINKAGE_C1_NEW ||
           stub->kind == NMR_STUB_NEW_INSTANCE || stub->kind == NMR_STUB_NEW_ARRAY;
}

bool nmr_set_marking(nmr_run *run, const char *value) {
    const nmr_site *site = run->site;
    const bool on = value != NULL && strcmp(value, "true") == 0;
    if (!on && (value == NULL || strcmp(value, "false") != 0)) {
        return nmr_fail(run->error, NMR_ERROR_INPUT, "marking is set to true or false");
    }
    if (site->poll == NMR_POLL_NONE && (site->stub == NULL || !nmr_call_is_safepoint(site))) {
        return nmr_fail(run->error, NMR_ERROR_INPUT,
                        "marking starts and ends only at a safepoint, and +0x%x is none",
                        site->offset);
    }
    const uint64_t others = nmr_thread_load(run, NMR_VM_GC_STATE) & ~(uint64_t)SHENANDOAH_MARKING;
    run->barriers.marking = on;
    run->armed |= site->poll != NMR_POLL_NONE &&
                  (run->event == NULL || run->event->kind != NMR_EVENT_SAFEPOINT);
    nmr_thread_store(run, NMR_VM_SATB_ACTIVE, 1, on);
    nmr_thread_store(run, NMR_VM_GC_STATE, 1, others | (on ? SHENANDOAH_MARKING : 0));
    return true;
}

void nmr_note_overwritten(nmr_run *run, const nmr_object *object, const nmr_access *access) {
    nmr_barrier_state *state = &run->barriers;
    if (object != NULL && access->size <= sizeof(state->overwritten) &&
        nmr_run_observes(run, NMR_EVENT_STORE)) {
        nmr_memory_read(run->memory, access->address, state->overwritten, access->size);
        state->overwrote_unknown =
            object->open && nmr_heap_defined(&run->heap, access->address, access->size) == 0;
    }
}

uint8_t nmr_card_at_entry(const nmr_run *run, uint64_t card) {
    const int64_t *value = run->image->profile.value;
    const nmr_object *placed = nmr_placed_object_near(
        &run->heap, (card - (uint64_t)value[NMR_VM_CARD_BASE]) << value[NMR_VM_CARD_SHIFT]);
    nmr_card state = run->request.input->state.cards;
    if (placed != NULL && placed->placement->has_card) {
        state = placed->placement->card;
    } else if (placed != NULL && placed->placement->generation == NMR_GENERATION_OLD &&
               state == NMR_CARD_YOUNG) {
        state = NMR_CARD_CLEAN;
    }
    const uint8_t values[] = {
        [NMR_CARD_CLEAN] = NMR_CLEAN_CARD,
        [NMR_CARD_DIRTY] = NMR_DIRTY_CARD,
        [NMR_CARD_YOUNG] = (uint8_t)value[NMR_VM_YOUNG_CARD],
    };
    return values[state];
}

uint8_t nmr_card_value(const nmr_run *run, uint64_t card) {
    return nmr_heap_defined(&run->heap, card, 1) != 0
               ? (uint8_t)nmr_memory_load(run->memory, card, 1)
               : nmr_card_at_entry(run, card);
}

void nmr_touch_card(nmr_run *run, uint64_t card) {
    if (nmr_heap_defined(&run->heap, card, 1) == 0) {
        nmr_memory_store(run->memory, card, 1, nmr_card_at_entry(run, card));
        nmr_heap_define(&run->heap, card, 1);
        run->barriers.touched_cards = true;
    }
}

size_t nmr_queue_length(const nmr_run *run, nmr_queue_kind kind) {
    const nmr_queue *queue = &run->barriers.queues[kind];
    const uint64_t index = nmr_thread_load(run, QUEUE_FIELDS[kind].index);
    return queue->handed_off.count + (index < queue->top ? (queue->top - index) / NMR_WORD : 0);
}

uint64_t nmr_queue_entry(const nmr_run *run, nmr_queue_kind kind, size_t position) {
    const nmr_queue *queue = &run->barriers.queues[kind];
    if (position < queue->handed_off.count) {
        return queue->handed_off.items[position];
    }
    const uint64_t index = queue->top - (position - queue->handed_off.count + 1) * NMR_WORD;
    return nmr_memory_load(run->memory, buffer_of(run, kind) + index, NMR_WORD);
}

/* An index counts bytes down to zero, when the full buffer is handed off and a new one begun. */
static void enqueue(nmr_run *run, nmr_queue_kind kind, uint64_t entry) {
    nmr_queue *queue = &run->barriers.queues[kind];
    const uint64_t buffer = buffer_of(run, kind);
    uint64_t index = nmr_thread_load(run, QUEUE_FIELDS[kind].index);
    if (index < NMR_WORD || index > NMR_QUEUE_SIZE) {
        for (uint64_t at = queue->top; index < NMR_WORD && at > 0; at -= NMR_WORD) {
            NMR_PUSH(run->arena, queue->handed_off,
                     nmr_memory_load(run->memory, buffer + at - NMR_WORD, NMR_WORD));
        }
        nmr_memory_fill(run->memory, buffer, 0, NMR_QUEUE_SIZE);
        index = queue->top = NMR_QUEUE_SIZE;
    }
    nmr_thread_store(run, QUEUE_FIELDS[kind].index, NMR_WORD, index - NMR_WORD);
    nmr_memory_store(run->memory, buffer + index - NMR_WORD, NMR_WORD, entry);
}

bool nmr_log_satb(nmr_run *run) {
    enqueue(run, NMR_QUEUE_SATB, nmr_call_argument(run, 0));
    return nmr_call_returns(run, 0);
}

bool nmr_log_card(nmr_run *run) {
    enqueue(run, NMR_QUEUE_CARDS, nmr_call_argument(run, 0));
    return nmr_call_returns(run, 0);
}

bool nmr_g1_post_barrier(nmr_run *run) {
    const uint64_t card = nmr_card_for(run->image, nmr_call_argument(run, 0));
    nmr_touch_card(run, card);
    if (nmr_memory_load(run->memory, card, 1) == NMR_CLEAN_CARD) {
        nmr_memory_store(run->memory, card, 1, NMR_DIRTY_CARD);
        enqueue(run, NMR_QUEUE_CARDS, card);
    }
    return nmr_call_returns(run, 0);
}
