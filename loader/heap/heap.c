/* Where objects go, how they are found again, and which of their bytes are defined. */
#include "loader/heap/heap.h"

#define LANE_SIZE (UINT64_C(32) << 20)
#define NATIVE_SPACING (UINT64_C(1) << 32)

enum {
    TLAB_LANES = 2,
    SMALL_OBJECT = 4096,
    SPREAD_OBJECTS = 1024, /* later ones are packed, to save memory */
    GAP = 64, /* between objects, so that a pointer which runs off one is not in the next */
    STALE_TLAB_BYTE = 0xba, /* a TLAB is not zeroed, so a missed initialisation shows */
};

uint64_t nmr_align_word(uint64_t size) {
    return (size + NMR_WORD - 1) & ~(uint64_t)(NMR_WORD - 1);
}

bool nmr_heap_start(nmr_heap *heap, const nmr_image *image, nmr_memory *memory, nmr_arena *arena,
                    nmr_error *error) {
    *heap = (nmr_heap){
        .image = image,
        .memory = memory,
        .arena = arena,
        .classes = {arena, &image->profile, &image->classes,
                    .next_narrow = image->classes.next_narrow},
    };
    const uint64_t share =
        (image->heap.end - image->heap.start) / (NMR_LANE_COUNT + TLAB_LANES + 2);
    const uint64_t lane = share < LANE_SIZE ? share & ~(uint64_t)(NMR_PAGE_SIZE - 1) : LANE_SIZE;
    uint64_t start = image->heap.start;
    for (size_t i = 0; i <= NMR_AREA_TLAB; i++) {
        const uint64_t size = i == NMR_AREA_TLAB ? TLAB_LANES * lane : lane;
        heap->areas[i] = (nmr_area){.range = {start, start + size}, .next = start};
        start += size;
    }
    heap->areas[NMR_AREA_LARGE] = (nmr_area){.range = {start, image->heap.end}, .next = start};
    heap->areas[NMR_AREA_NATIVE] = (nmr_area){.range = image->native, .next = image->native.start};
    return nmr_heap_add_constants(heap, error);
}

/* The lane follows from the path alone, so an object is in the same region given or invented. */
static nmr_area *area_for(nmr_heap *heap, nmr_object *object) {
    const nmr_path path = object->path;
    const uint64_t index = path.step.kind == NMR_STEP_INDEX ? path.step.number : 0;
    object->lane = path.parent != NULL
                       ? (uint32_t)((path.parent->lane + 1 + index) % NMR_LANE_COUNT)
                       : heap->roots++ % NMR_LANE_COUNT;
    nmr_area *lane = &heap->areas[object->lane];
    if (object->kind == NMR_OBJECT_NATIVE) {
        return &heap->areas[NMR_AREA_NATIVE];
    }
    const bool small = object->size <= SMALL_OBJECT &&
                       nmr_range_holds(lane->range, lane->next,
                                       object->size + GAP + UINT64_C(2) * NMR_LARGEST_CARD);
    return small ? lane : &heap->areas[NMR_AREA_LARGE];
}

static nmr_object *record(nmr_heap *heap, nmr_object object, nmr_area *area) {
    heap->full |= heap->objects.count >= NMR_MAX_OBJECTS;
    nmr_object *added = heap->full ? NULL : nmr_arena_copy(heap->arena, &object, 1, sizeof(object));
    if (added == NULL || !NMR_PUSH(heap->arena, heap->objects, added)) {
        return NULL;
    }
    added->id = (uint32_t)heap->objects.count;
    nmr_map_put(heap->arena, &heap->by_address, added->address, added->id);
    if (area != NULL) {
        NMR_PUSH(heap->arena, area->objects, added);
    }
    return added;
}

/*
 * A card that is marked for one object must not pass for another's, nor that of an array's header
 * for that of its elements.
 */
static uint64_t start_of_own_card(uint64_t next, const nmr_object *object) {
    const uint64_t start = (next + NMR_LARGEST_CARD - 1) & ~(uint64_t)(NMR_LARGEST_CARD - 1);
    return object->element_type == NMR_TYPE_REFERENCE
               ? start + NMR_LARGEST_CARD - (object->data_offset & ~(uint32_t)(NMR_WORD - 1))
               : start;
}

nmr_object *nmr_heap_add(nmr_heap *heap, nmr_object object) {
    if (object.address != 0) {
        return record(heap, object, NULL);
    }
    nmr_area *area = area_for(heap, &object);
    nmr_placement *placement = nmr_placement_of(heap, &object);
    if (placement != NULL) {
        object.placement = placement;
        object.address = nmr_placement_address(heap, placement, &object);
        placement->object = object.address != 0 ? record(heap, object, NULL) : NULL;
        return placement->object;
    }
    if (object.kind != NMR_OBJECT_NATIVE && heap->objects.count < SPREAD_OBJECTS) {
        area->next = start_of_own_card(area->next, &object);
    }
    const uint64_t gap =
        object.kind == NMR_OBJECT_NATIVE ? 2 * NATIVE_SPACING - object.size % NATIVE_SPACING : GAP;
    if (object.size >= NMR_ADDRESS_LIMIT ||
        !nmr_range_holds(area->range, area->next, object.size + gap)) {
        heap->full = true;
        return NULL;
    }
    object.address = area->next;
    area->next += nmr_align_word(object.size + gap);
    return record(heap, object, area);
}

static nmr_path new_path(nmr_heap *heap) {
    return (nmr_path){.step = {NMR_STEP_NAME, "new", ++heap->new_objects}};
}

nmr_object *nmr_heap_take_tlab(nmr_heap *heap, uint64_t top, const nmr_class *klass) {
    nmr_area *tlab = &heap->areas[NMR_AREA_TLAB];
    const nmr_object object = {
        .address = tlab->next,
        .size = top - tlab->next,
        .klass = klass,
        .path = new_path(heap),
    };
    tlab->next = top;
    nmr_memory_fill(heap->memory, object.address, STALE_TLAB_BYTE, object.size);
    return record(heap, object, tlab);
}

nmr_object *nmr_heap_new_instance(nmr_heap *heap, const nmr_class *klass, uint64_t size) {
    const uint64_t roomy = heap->image->shapes.largest_field_end + 2 * NMR_WORD;
    nmr_object *object =
        nmr_heap_add(heap, (nmr_object){.size = size != 0 ? size : nmr_align_word(roomy),
                                        .klass = klass,
                                        .path = new_path(heap)});
    if (object != NULL) {
        nmr_heap_write_header(heap, object);
    }
    return object;
}

void nmr_heap_size_array(const nmr_heap *heap, nmr_object *array, uint32_t reference_size) {
    const bool references = array->element_type == NMR_TYPE_REFERENCE;
    array->element_size = references ? reference_size : nmr_type_size(array->element_type);
    const uint64_t bytes =
        array->length < NMR_ADDRESS_LIMIT ? array->length * array->element_size : NMR_ADDRESS_LIMIT;
    if (array->kind == NMR_OBJECT_NATIVE) {
        array->size = bytes;
        return;
    }
    array->data_offset = nmr_array_data_offset(&heap->image->layout, array->element_size);
    array->size = nmr_align_word(array->data_offset + bytes);
}

nmr_object *nmr_heap_new_array(nmr_heap *heap, const nmr_class *klass, uint64_t length) {
    nmr_object array = {
        .kind = NMR_OBJECT_ARRAY,
        .klass = klass,
        .path = new_path(heap),
        .element_type = nmr_element_type(heap->arena, klass->name).type,
        .length = length,
    };
    nmr_heap_size_array(heap, &array, heap->image->layout.reference_size);
    nmr_object *object = nmr_heap_add(heap, array);
    if (object != NULL) {
        nmr_heap_write_header(heap, object);
    }
    return object;
}

static const nmr_class *class_in_header(const nmr_heap *heap, const nmr_object *object) {
    const nmr_layout *layout = &heap->image->layout;
    const uint64_t word = nmr_memory_load(heap->memory, object->address + layout->klass_offset,
                                          layout->klass_size != 0 ? layout->klass_size : NMR_WORD);
    if (layout->klass_size == NMR_WORD) {
        return nmr_class_at(&heap->classes, word);
    }
    return nmr_class_with_narrow(&heap->classes,
                                 layout->klass_size == 0 ? word >> NMR_COMPACT_KLASS_SHIFT : word);
}

void nmr_heap_settle(nmr_heap *heap, nmr_object *object) {
    if (object->initial != NULL || object->kind != NMR_OBJECT_INSTANCE) {
        return;
    }
    if (object->klass == NULL) {
        object->klass = class_in_header(heap, object);
    }
    const char *name = object->klass != NULL ? object->klass->name : NULL;
    if (name == NULL || !nmr_text_ends_with(nmr_text_of(name), "]")) {
        return;
    }
    const nmr_layout *layout = &heap->image->layout;
    nmr_object array = *object;
    array.kind = NMR_OBJECT_ARRAY;
    array.element_type = nmr_element_type(heap->arena, name).type;
    array.length =
        nmr_memory_load(heap->memory, object->address + layout->first_field, sizeof(int32_t));
    nmr_heap_size_array(heap, &array, layout->reference_size);
    /* Nothing else may show the size of a reference, but the size of the array does. */
    if (array.size < object->size && nmr_heap_fits_reference(heap, NMR_WORD)) {
        nmr_heap_size_array(heap, &array, NMR_WORD);
    }
    if (array.size <= object->size) {
        array.size = object->size;
        *object = array;
    }
}

void nmr_heap_write_class(nmr_heap *heap, const nmr_object *object, const nmr_class *klass) {
    const nmr_layout *layout = &heap->image->layout;
    if (layout->klass_size == 0) {
        const uint64_t low = (UINT64_C(1) << NMR_COMPACT_KLASS_SHIFT) - 1;
        const uint64_t mark = nmr_memory_load(heap->memory, object->address, NMR_WORD) & low;
        nmr_memory_store(heap->memory, object->address, NMR_WORD,
                         mark | klass->narrow << NMR_COMPACT_KLASS_SHIFT);
    } else {
        nmr_memory_store(heap->memory, object->address + layout->klass_offset, layout->klass_size,
                         layout->klass_size == NMR_WORD ? klass->address : klass->narrow);
    }
}

void nmr_heap_write_header(nmr_heap *heap, const nmr_object *object) {
    nmr_memory_store(heap->memory, object->address, NMR_WORD, NMR_UNLOCKED_MARK);
    if (object->klass != NULL) {
        nmr_heap_write_class(heap, object, object->klass);
    }
    if (object->kind == NMR_OBJECT_ARRAY) {
        nmr_memory_store(heap->memory, object->address + heap->image->layout.first_field,
                         sizeof(int32_t), object->length);
    }
}

nmr_object *nmr_heap_object_at(const nmr_heap *heap, uint64_t address) {
    const uint64_t id = nmr_map_get(&heap->by_address, address);
    nmr_object *object = id != 0 ? heap->objects.items[id - 1] : NULL;
    /* The map also keeps the addresses that objects were moved from. */
    return object != NULL && object->address == address ? object : NULL;
}

uint64_t nmr_heap_old_copy(const nmr_heap *heap, const nmr_object *object) {
    const nmr_range space = heap->image->from_space;
    const uint64_t address = space.start + (uint64_t)(object->id - 1) * NMR_OLD_COPY_SIZE;
    return address < space.end ? address : 0;
}

nmr_object *nmr_heap_moved_from(const nmr_heap *heap, uint64_t address) {
    const nmr_range space = heap->image->from_space;
    const uint64_t index = (address - space.start) / NMR_OLD_COPY_SIZE;
    return nmr_range_holds(space, address, NMR_OLD_COPY_SIZE) && address % NMR_OLD_COPY_SIZE == 0 &&
                   index < heap->objects.count
               ? heap->objects.items[index]
               : NULL;
}

static nmr_object *last_at_or_below(const nmr_area *area, uint64_t address) {
    size_t low = 0;
    size_t high = area->objects.count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (area->objects.items[middle]->address <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low > 0 ? area->objects.items[low - 1] : NULL;
}

nmr_object *nmr_heap_object_near(const nmr_heap *heap, uint64_t address, bool from_reference) {
    const nmr_area *native = &heap->areas[NMR_AREA_NATIVE];
    if (address + NATIVE_SPACING / 2 - native->range.start < native->next - native->range.start) {
        return last_at_or_below(native, address + NATIVE_SPACING / 2);
    }
    for (size_t i = 0; i < NMR_AREA_NATIVE; i++) {
        if (address >= heap->areas[i].range.start && address < heap->areas[i].next) {
            return last_at_or_below(&heap->areas[i], address);
        }
    }
    nmr_object *nearest = nmr_placed_object_near(heap, address);
    if (nearest != NULL && nearest->size < NMR_CONSTANT_EXTENT) {
        return nearest;
    }
    nearest = NULL;
    for (size_t i = 0; from_reference && i < heap->constants.count; i++) {
        nmr_object *constant = heap->constants.items[i];
        if (address - constant->address < constant->size &&
            (nearest == NULL || constant->address > nearest->address)) {
            nearest = constant;
        }
    }
    return nearest;
}

uint64_t nmr_heap_encode(const nmr_heap *heap, uint64_t address, uint32_t size) {
    const int64_t *value = heap->image->profile.value;
    return value[NMR_VM_COLOURED_POINTERS] && size == NMR_WORD
               ? nmr_add_colour(address, (uint32_t)value[NMR_VM_GOOD_COLOUR])
               : nmr_encode_reference(heap->image, address, size);
}

void nmr_heap_define(nmr_heap *heap, uint64_t address, uint64_t size) {
    for (const uint64_t end = address + size; address < end;) {
        const uint64_t key = address / NMR_WORD;
        const uint64_t known = nmr_map_get(&heap->defined, key);
        uint64_t bits = known;
        for (; address < end && address / NMR_WORD == key; address++) {
            bits |= UINT64_C(1) << address % NMR_WORD;
        }
        if (bits != known) {
            nmr_map_put(heap->arena, &heap->defined, key, bits);
        }
    }
}

uint32_t nmr_heap_defined(const nmr_heap *heap, uint64_t address, uint32_t size) {
    uint32_t count = 0;
    for (const uint64_t end = address + size; address < end;) {
        const uint64_t key = address / NMR_WORD;
        const uint64_t bits = nmr_map_get(&heap->defined, key);
        for (; address < end && address / NMR_WORD == key; address++) {
            count += (uint32_t)(bits >> address % NMR_WORD & 1);
        }
    }
    return count;
}

bool nmr_heap_fits_reference(const nmr_heap *heap, uint32_t size) {
    return size == heap->image->layout.reference_size ||
           (size == NMR_WORD && !nmr_profile_knows(&heap->image->profile, NMR_VM_COMPRESSED_OOPS));
}

nmr_type nmr_heap_type(const nmr_heap *heap, const nmr_shape *content, uint32_t size) {
    const nmr_type learned = content != NULL
                                 ? (nmr_type)nmr_map_get(&heap->learned_types, content->id)
                                 : NMR_TYPE_UNKNOWN;
    const bool fits = learned == NMR_TYPE_REFERENCE ? nmr_heap_fits_reference(heap, size)
                                                    : nmr_type_size(learned) == size;
    return fits ? learned : nmr_shape_type(content, size, &heap->image->layout);
}

void nmr_heap_learn_type(nmr_heap *heap, const nmr_shape *content, nmr_type type) {
    if (content != NULL && nmr_map_get(&heap->learned_types, content->id) == 0) {
        nmr_map_put(heap->arena, &heap->learned_types, content->id, type);
    }
}

nmr_field *nmr_object_field(const nmr_object *object, uint64_t offset) {
    for (size_t i = 0; i < object->fields.count; i++) {
        if (object->fields.items[i].offset == offset) {
            return &object->fields.items[i];
        }
    }
    return NULL;
}
