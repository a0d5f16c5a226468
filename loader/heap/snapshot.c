/* Reads the heap back into a value graph. */
#include <stdlib.h>

#include "loader/heap/heap.h"

nmr_object *nmr_heap_referent(const nmr_heap *heap, nmr_type type, uint64_t bits, uint32_t size) {
    if (type != NMR_TYPE_REFERENCE && type != NMR_TYPE_LONG) {
        return NULL;
    }
    const uint64_t address =
        type == NMR_TYPE_LONG ? bits : nmr_decode_reference(heap->image, bits, size);
    nmr_object *object = address != 0 ? nmr_heap_object_at(heap, address) : NULL;
    object = object != NULL ? object : nmr_heap_moved_from(heap, address);
    return object != NULL && (object->kind == NMR_OBJECT_NATIVE) == (type == NMR_TYPE_LONG) ? object
                                                                                            : NULL;
}

/* The node is filled later, so that a long chain needs no recursion. */
static nmr_value *node_for(nmr_snapshot *snapshot, nmr_object *object) {
    const uint64_t known = nmr_map_get(&snapshot->nodes, object->id);
    if (known != 0) {
        return snapshot->values.items[known - 1];
    }
    nmr_value *node = NMR_NEW(snapshot->arena, nmr_value);
    nmr_arena *scratch = snapshot->heap->arena;
    if (node == NULL || !NMR_PUSH(scratch, snapshot->values, node) ||
        !NMR_PUSH(scratch, snapshot->objects, object) ||
        !nmr_map_put(scratch, &snapshot->nodes, object->id, snapshot->values.count)) {
        snapshot->arena->failed = true;
        return NULL;
    }
    return node;
}

/* Bits that should be a reference and are none are shown as the number that they are. */
static nmr_value *slot_value(nmr_snapshot *snapshot, nmr_type type, uint64_t bits, uint32_t size) {
    nmr_object *object = nmr_heap_referent(snapshot->heap, type, bits, size);
    if (object != NULL) {
        return node_for(snapshot, object);
    }
    nmr_value *value = NMR_NEW(snapshot->arena, nmr_value);
    if (value != NULL && type == NMR_TYPE_REFERENCE &&
        nmr_decode_reference(snapshot->heap->image, bits, size) == 0) {
        value->kind = NMR_VALUE_NULL;
    } else if (value != NULL) {
        type = type == NMR_TYPE_REFERENCE ? nmr_heap_type(snapshot->heap, NULL, size) : type;
        *value = (nmr_value){
            .kind = NMR_VALUE_PRIMITIVE, .type = type, .bits = nmr_type_extend(type, bits)};
    }
    return value;
}

static void add_field(nmr_snapshot *snapshot, const nmr_object *object, nmr_value *node,
                      nmr_field field) {
    const uint64_t bits =
        nmr_memory_load(snapshot->heap->memory, object->address + field.offset, field.size);
    const nmr_value_field read = {
        .name = field.by_offset ? NULL : nmr_arena_string(snapshot->arena, field.name),
        .has_offset = true,
        .offset = field.offset,
        .value = slot_value(snapshot, field.type, bits, field.size),
    };
    NMR_PUSH(snapshot->arena, node->fields, read);
}

static int by_offset(const void *left, const void *right) {
    const nmr_value_field *a = left;
    const nmr_value_field *b = right;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

/* What the code only cleared in a new object is shown too, but for a last word that may be padding.
 */
static void add_cleared_fields(nmr_snapshot *snapshot, const nmr_object *object, nmr_value *node) {
    const nmr_heap *heap = snapshot->heap;
    for (uint32_t offset = heap->image->layout.first_field; offset < object->size;) {
        const nmr_shape_slot *slot = nmr_shape_slot_at(object->shape, offset, 0);
        const uint32_t size = slot != NULL                    ? slot->size
                              : offset % sizeof(int32_t) == 0 ? sizeof(int32_t)
                                                              : 1;
        if (nmr_heap_defined(heap, object->address + offset, size) != 0) {
            offset++;
            continue;
        }
        const bool zero = nmr_memory_load(heap->memory, object->address + offset, size) == 0;
        if (slot != NULL || !zero || (size > 1 && offset + size < object->size)) {
            const nmr_type type = nmr_heap_type(heap, slot != NULL ? slot->content : NULL, size);
            add_field(snapshot, object, node,
                      (nmr_field){offset, size, type, .name = slot != NULL ? slot->name : NULL});
        }
        offset += size;
    }
    if (node->fields.count > 0 && !snapshot->arena->failed) {
        qsort(node->fields.items, node->fields.count, sizeof(nmr_value_field), by_offset);
    }
}

static void fill_elements(nmr_snapshot *snapshot, const nmr_object *array, nmr_value *node) {
    const nmr_heap *heap = snapshot->heap;
    const uint64_t data = array->address + array->data_offset;
    const uint64_t end = data + array->length * array->element_size;
    for (uint64_t at = data; at < end && !snapshot->arena->failed; at += array->element_size) {
        if (!array->open && (at == data || at % NMR_PAGE_SIZE == 0)) {
            at = nmr_memory_next_written(heap->memory, at, end);
        }
        const uint64_t bits = at < end ? nmr_memory_load(heap->memory, at, array->element_size) : 0;
        nmr_value_element element = {.index = (at - data) / array->element_size};
        if (array->open && nmr_heap_defined(heap, at, array->element_size) == 0) {
            element.value = NMR_NEW(snapshot->arena, nmr_value);
        } else if (bits == 0 ||
                   (array->element_type == NMR_TYPE_REFERENCE &&
                    nmr_decode_reference(heap->image, bits, array->element_size) == 0)) {
            continue;
        } else if (array->element_type == NMR_TYPE_REFERENCE) {
            element.value = slot_value(snapshot, NMR_TYPE_REFERENCE, bits, array->element_size);
        } else {
            element.bits = nmr_type_extend(array->element_type, bits);
        }
        NMR_PUSH(snapshot->arena, node->elements, element);
    }
}

static void fill_node(nmr_snapshot *snapshot, nmr_object *object, nmr_value *node) {
    nmr_heap_settle(snapshot->heap, object);
    const nmr_value *initial = object->initial;
    node->label = initial != NULL ? initial->label : 0;
    if (nmr_string_from_object(snapshot->heap, snapshot->arena, object, node)) {
        return;
    }
    const char *class_name = initial != NULL         ? initial->class_name
                             : object->klass != NULL ? object->klass->name
                                                     : NULL;
    node->class_name = nmr_arena_string(snapshot->arena, class_name);
    if (object->kind != NMR_OBJECT_INSTANCE) {
        node->kind = object->kind == NMR_OBJECT_NATIVE ? NMR_VALUE_NATIVE : NMR_VALUE_ARRAY;
        node->type = object->element_type;
        node->length = object->length;
        fill_elements(snapshot, object, node);
        return;
    }
    node->kind = NMR_VALUE_OBJECT;
    /* A constant array has no known length, so it is shown by offsets, as an object is. */
    if (class_name != NULL && nmr_text_ends_with(nmr_text_of(class_name), "]")) {
        node->class_name = NULL;
    }
    for (size_t i = 0; i < object->fields.count; i++) {
        add_field(snapshot, object, node, object->fields.items[i]);
    }
    if (initial == NULL) {
        add_cleared_fields(snapshot, object, node);
    }
}

static nmr_value *complete(nmr_snapshot *snapshot, nmr_value *value) {
    for (; !snapshot->arena->failed && snapshot->filled < snapshot->objects.count;
         snapshot->filled++) {
        fill_node(snapshot, snapshot->objects.items[snapshot->filled],
                  snapshot->values.items[snapshot->filled]);
    }
    return snapshot->arena->failed ? NULL : value;
}

nmr_value *nmr_snapshot_value(nmr_snapshot *snapshot, nmr_type type, uint64_t bits, uint32_t size) {
    return complete(snapshot, slot_value(snapshot, type, bits, size));
}

nmr_value *nmr_snapshot_object(nmr_snapshot *snapshot, nmr_object *object) {
    return complete(snapshot, node_for(snapshot, object));
}
