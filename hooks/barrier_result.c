/* Names the cards and the queues' entries that a run leaves, for its result. */
#include <inttypes.h>

#include "hooks/run.h"

typedef struct card_list {
    NMR_ARRAY(nmr_card_state) states;
    nmr_map by_card; /* the position of the first object in each, plus one */
} card_list;

static const char *card_text(const nmr_run *run, nmr_arena *arena, uint64_t card) {
    const uint8_t value = nmr_card_value(run, card);
    if (value == NMR_CLEAN_CARD || value == NMR_DIRTY_CARD) {
        return nmr_card_names[value == NMR_CLEAN_CARD ? NMR_CARD_CLEAN : NMR_CARD_DIRTY];
    }
    return value == run->image->profile.value[NMR_VM_YOUNG_CARD]
               ? nmr_card_names[NMR_CARD_YOUNG]
               : nmr_arena_format(arena, "%d", value);
}

static void list_cards_of(nmr_run *run, nmr_arena *arena, nmr_object *object, card_list *cards) {
    const uint64_t size = UINT64_C(1) << run->image->profile.value[NMR_VM_CARD_SHIFT];
    const bool has_slots =
        object->kind == NMR_OBJECT_INSTANCE || object->element_type == NMR_TYPE_REFERENCE;
    const uint64_t end = has_slots ? nmr_object_end(&run->heap, object) : object->address + 1;
    for (uint64_t at = object->address; at < end; at = (at + size) & ~(size - 1)) {
        const uint64_t card = nmr_card_for(run->image, at);
        const bool header = at == object->address;
        if (nmr_heap_defined(&run->heap, card, 1) == 0 && !(header && object->placement != NULL)) {
            continue;
        }
        const int64_t offset = (int64_t)(at - object->address);
        const nmr_path path =
            header ? object->path
                   : (nmr_path){object, nmr_heap_step(&run->heap, object, offset, NULL)};
        NMR_PUSH(arena, cards->states,
                 (nmr_card_state){nmr_path_text(arena, path), card_text(run, arena, card)});
        if (nmr_map_get(&cards->by_card, card) == 0 && cards->states.count > 0) {
            nmr_map_put(run->arena, &cards->by_card, card, cards->states.count);
        }
    }
}

static const char *entry_text(const nmr_run *run, nmr_arena *arena, const card_list *cards,
                              nmr_queue_kind kind, uint64_t entry) {
    const nmr_object *object = nmr_heap_referent(&run->heap, NMR_TYPE_REFERENCE, entry, NMR_WORD);
    const uint64_t card = nmr_map_get(&cards->by_card, entry);
    if (kind == NMR_QUEUE_SATB && object != NULL) {
        return nmr_path_text(arena, object->path);
    }
    return kind == NMR_QUEUE_CARDS && card != 0 && card <= cards->states.count
               ? cards->states.items[card - 1].place
               : nmr_arena_format(arena, "0x%" PRIx64, entry);
}

static const char *const *list_queue(const nmr_run *run, nmr_arena *arena, const card_list *cards,
                                     nmr_queue_kind kind, size_t *count) {
    const size_t first = kind == NMR_QUEUE_CARDS ? run->moving.refined_cards : 0;
    const size_t length = nmr_queue_length(run, kind);
    *count = length > first ? length - first : 0;
    const char **entries = NMR_NEW_ARRAY(arena, const char *, *count);
    for (size_t i = 0; entries != NULL && i < *count; i++) {
        entries[i] = entry_text(run, arena, cards, kind, nmr_queue_entry(run, kind, first + i));
    }
    return entries;
}

void nmr_copy_barrier_state(nmr_run *run, nmr_arena *arena, nmr_result *result) {
    const nmr_heap *heap = &run->heap;
    const bool any = run->barriers.touched_cards || heap->placements.count > 0;
    card_list cards = {0};
    for (size_t i = 0; any && i < heap->objects.count; i++) {
        if (heap->objects.items[i]->kind != NMR_OBJECT_NATIVE) {
            list_cards_of(run, arena, heap->objects.items[i], &cards);
        }
    }
    result->cards = cards.states.items;
    result->card_count = cards.states.count;
    result->satb_queue = list_queue(run, arena, &cards, NMR_QUEUE_SATB, &result->satb_queue_count);
    result->card_queue = list_queue(run, arena, &cards, NMR_QUEUE_CARDS, &result->card_queue_count);
}
