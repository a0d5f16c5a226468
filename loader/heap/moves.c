/* Slides the objects of each area to new addresses, and remembers where they were. */
#include "loader/heap/moves.h"

enum {
    STRIDE = NMR_LARGEST_CARD,
    LEAST_LAP = 1 << 18, /* so that an address is not soon an object's again */
    COPIES_IN_LAP = 4,
    WORK_OF_OBJECT = 16,
    NONE_DEFINED = 0x100, /* a map holds no zeros */
};

uint64_t nmr_moved_address(const nmr_moves *moves, uint64_t address) {
    for (size_t i = 0; i < NMR_AREA_COUNT; i++) {
        if (nmr_range_holds(moves->from[i], address, 1)) {
            return address + moves->shifts[i];
        }
    }
    return address;
}

static nmr_range occupied(const nmr_area *area) {
    return area->objects.count > 0 ? (nmr_range){area->objects.items[0]->address, area->next}
                                   : (nmr_range){0};
}

/* The objects go round a lap that starts at their first place, and leave most of the area free. */
static void choose_shift(nmr_moves *moves, const nmr_area *area, size_t index) {
    const nmr_range from = occupied(area);
    const uint64_t size = (from.end - from.start + STRIDE - 1) / STRIDE * STRIDE;
    moves->homes[index] = moves->homes[index] != 0 ? moves->homes[index] : from.start;
    const uint64_t home = moves->homes[index];
    const uint64_t lap = size < LEAST_LAP / COPIES_IN_LAP ? LEAST_LAP : COPIES_IN_LAP * size;
    const uint64_t room = (area->range.end - home) / 2;
    const uint64_t limit = home + (lap < room ? lap : room);
    uint64_t to = from.start + size;
    if (to + size > limit) {
        to = home + size <= from.start ? home : from.start;
    }
    moves->crowded |= size > 0 && to == from.start;
    moves->from[index] = to != from.start ? from : (nmr_range){0};
    moves->shifts[index] = to - from.start;
}

/* The heap's own types say which slots are references, never their bits. */
static void update_slot(nmr_heap *heap, const nmr_moves *moves, uint64_t slot, uint32_t size) {
    const uint64_t bits = nmr_memory_load(heap->memory, slot, size);
    const nmr_object *object = nmr_heap_referent(heap, NMR_TYPE_REFERENCE, bits, size);
    const uint64_t moved = object != NULL ? nmr_moved_address(moves, object->address) : 0;
    if (object != NULL && moved != object->address) {
        nmr_memory_store(heap->memory, slot, size, nmr_heap_encode(heap, moved, size));
    }
}

static void update_slots(nmr_heap *heap, nmr_moves *moves, nmr_object *object) {
    nmr_heap_settle(heap, object);
    moves->work += WORK_OF_OBJECT + object->fields.count;
    for (size_t i = 0; object->kind == NMR_OBJECT_INSTANCE && i < object->fields.count; i++) {
        const nmr_field *field = &object->fields.items[i];
        if (field->type == NMR_TYPE_REFERENCE) {
            update_slot(heap, moves, object->address + field->offset, field->size);
        }
    }
    if (object->kind != NMR_OBJECT_ARRAY || object->element_type != NMR_TYPE_REFERENCE) {
        return;
    }
    const uint64_t data = object->address + object->data_offset;
    const uint64_t end = data + object->length * object->element_size;
    for (uint64_t at = data; at < end; at += object->element_size) {
        at = at % NMR_PAGE_SIZE == 0 ? nmr_memory_next_written(heap->memory, at, end) : at;
        if (at < end) {
            update_slot(heap, moves, at, object->element_size);
            moves->work++;
        }
    }
}

static void move_defined_word(nmr_heap *heap, uint64_t address, uint64_t shift) {
    const uint64_t bits = nmr_map_get(&heap->defined, address / NMR_WORD);
    if ((bits & ~(uint64_t)NONE_DEFINED) != 0) {
        nmr_map_put(heap->arena, &heap->defined, (address + shift) / NMR_WORD, bits);
        nmr_map_put(heap->arena, &heap->defined, address / NMR_WORD, NONE_DEFINED);
    }
}

/* Only a header, a field and an element of an open array are ever marked as defined. */
static void move_defined(nmr_heap *heap, nmr_moves *moves, const nmr_object *object,
                         uint64_t shift) {
    const bool dense = object->kind == NMR_OBJECT_ARRAY && object->open;
    const uint64_t end = dense ? object->size : heap->image->layout.first_field;
    for (uint64_t offset = 0; offset < end; offset += NMR_WORD) {
        move_defined_word(heap, object->address + offset, shift);
        moves->work++;
    }
    for (size_t i = 0; i < object->fields.count; i++) {
        const nmr_field *field = &object->fields.items[i];
        move_defined_word(heap, object->address + field->offset, shift);
        move_defined_word(heap, object->address + field->offset + field->size - 1, shift);
    }
}

/* What is left behind reads as zeros again, as the memory of a new object must. */
static void move_bytes(nmr_heap *heap, nmr_moves *moves, nmr_range range, uint64_t shift) {
    uint8_t bytes[NMR_PAGE_SIZE];
    uint64_t at = nmr_memory_next_written(heap->memory, range.start, range.end);
    while (at < range.end) {
        const uint64_t page_end = at - at % NMR_PAGE_SIZE + NMR_PAGE_SIZE;
        const uint64_t size = (page_end < range.end ? page_end : range.end) - at;
        nmr_memory_read(heap->memory, at, bytes, size);
        nmr_memory_write(heap->memory, at + shift, bytes, size);
        nmr_memory_fill(heap->memory, at, 0, size);
        moves->work += size / NMR_WORD;
        at = nmr_memory_next_written(heap->memory, at + size, range.end);
    }
}

/* The old cards are forgotten, so whatever comes to lie there starts with the case's value. */
static void forget_cards(nmr_heap *heap, nmr_moves *moves, nmr_range range) {
    const uint64_t last = nmr_card_for(heap->image, range.end - 1) / NMR_WORD;
    for (uint64_t key = nmr_card_for(heap->image, range.start) / NMR_WORD; key <= last; key++) {
        if (nmr_map_get(&heap->defined, key) != 0) {
            nmr_map_put(heap->arena, &heap->defined, key, NONE_DEFINED);
        }
        moves->work++;
    }
}

static void slide(nmr_heap *heap, nmr_moves *moves, uint32_t index, uint32_t cause) {
    nmr_area *area = &heap->areas[index];
    const uint64_t shift = moves->shifts[index];
    move_bytes(heap, moves, moves->from[index], shift);
    forget_cards(heap, moves, moves->from[index]);
    for (size_t i = 0; i < area->objects.count; i++) {
        nmr_object *object = area->objects.items[i];
        move_defined(heap, moves, object, shift);
        object->address += shift;
        nmr_map_put(heap->arena, &heap->by_address, object->address, object->id);
    }
    area->next += shift;
    moves->vacated[moves->count++ % NMR_REMEMBERED_MOVES] =
        (nmr_vacated){moves->from[index], index, cause};
}

void nmr_heap_move(nmr_heap *heap, nmr_moves *moves, uint32_t cause) {
    if (moves->vacated == NULL) {
        moves->vacated = NMR_NEW_ARRAY(heap->arena, nmr_vacated, NMR_REMEMBERED_MOVES);
    }
    if (moves->vacated == NULL) {
        return;
    }
    for (uint32_t i = 0; i < NMR_AREA_COUNT; i++) {
        if (i != NMR_AREA_NATIVE) {
            choose_shift(moves, &heap->areas[i], i);
        }
    }
    for (size_t i = 0; i < heap->objects.count; i++) {
        update_slots(heap, moves, heap->objects.items[i]);
    }
    for (uint32_t i = 0; i < NMR_AREA_COUNT; i++) {
        if (moves->shifts[i] != 0) {
            slide(heap, moves, i, cause);
        }
    }
}

nmr_object *nmr_heap_former_object(const nmr_heap *heap, const nmr_moves *moves, uint64_t address,
                                   uint32_t *cause) {
    bool vacant = false;
    for (size_t i = 0; moves->count > 0 && i < NMR_AREA_COUNT; i++) {
        const nmr_area *area = &heap->areas[i];
        vacant |= i != NMR_AREA_NATIVE && nmr_range_holds(area->range, address, 1) &&
                  !nmr_range_holds(occupied(area), address, 1);
    }
    for (uint64_t age = 1; vacant && age <= moves->count && age <= NMR_REMEMBERED_MOVES; age++) {
        const nmr_vacated *vacated = &moves->vacated[(moves->count - age) % NMR_REMEMBERED_MOVES];
        if (nmr_range_holds(vacated->range, address, 1)) {
            const uint64_t now = occupied(&heap->areas[vacated->area]).start;
            *cause = vacated->cause;
            return nmr_heap_object_near(heap, address - vacated->range.start + now, false);
        }
    }
    return NULL;
}
