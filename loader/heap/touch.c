/* What an access does to the heap's records: a load defines what it reads, and a store adds a
 * field. */
#include <string.h>

#include "base/error.h"
#include "loader/heap/heap.h"

enum {
    MAX_TRACKED_FIELDS = 256, /* past which a store that defines nothing is not looked up */
};

static const char *name_at(const nmr_heap *heap, const nmr_site *site) {
    const nmr_image *image = heap->image;
    return site != NULL ? image->shapes.field_names[site - image->analysis->sites.items].name
                        : NULL;
}

static const nmr_shape *shape_of(const nmr_heap *heap, uint32_t def) {
    return nmr_shape_of(&heap->image->shapes, heap->image->analysis, def);
}

/* The value's own uses come first, since objects of several classes may share a shape. */
static nmr_type type_of(const nmr_heap *heap, const nmr_site *site, uint32_t def, uint32_t size) {
    const uint32_t holds = nmr_holds_of(heap->image->analysis, def);
    const nmr_type implied = nmr_access_type(heap->image->analysis, site);
    if (implied != NMR_TYPE_UNKNOWN && nmr_type_size(implied) == size) {
        return implied;
    }
    if ((holds & NMR_HOLDS_OBJECT) != 0 && nmr_heap_fits_reference(heap, size)) {
        return NMR_TYPE_REFERENCE;
    }
    const nmr_type type = nmr_heap_type(heap, shape_of(heap, def), size);
    const bool contradicted = type == NMR_TYPE_REFERENCE && (holds & NMR_HOLDS_PRIMITIVE) != 0;
    return contradicted ? nmr_heap_type(heap, NULL, size) : type;
}

static nmr_value_field *initial_field(nmr_heap *heap, nmr_value *initial, uint32_t offset) {
    for (size_t i = 0; i < initial->fields.count && i < MAX_TRACKED_FIELDS; i++) {
        if (initial->fields.items[i].offset == offset) {
            return &initial->fields.items[i];
        }
    }
    const nmr_value_field field = {.has_offset = true, .offset = offset};
    return NMR_PUSH(heap->arena, initial->fields, field)
               ? &initial->fields.items[initial->fields.count - 1]
               : NULL;
}

static bool write_invented(nmr_heap *heap, const nmr_cell *cell, nmr_value *value,
                           const nmr_shape *content, nmr_path path, nmr_error *error) {
    const uint64_t address = cell->object->address + cell->offset;
    uint64_t bits = value->bits;
    if (value->kind != NMR_VALUE_PRIMITIVE &&
        !nmr_heap_build(heap, value, content, path, &bits, error)) {
        return false;
    }
    if (cell->type == NMR_TYPE_REFERENCE) {
        bits = nmr_heap_encode(heap, bits, cell->size);
    }
    nmr_memory_store(heap->memory, address, cell->size, bits);
    nmr_heap_define(heap, address, cell->size);
    return true;
}

/* A name that the input gives to two offsets would not say which is meant in a saved case. */
static bool is_sole_name(const nmr_shape *shape, const char *name) {
    size_t count = 0;
    for (size_t i = 0; name != NULL && i < shape->slots.count; i++) {
        count +=
            shape->slots.items[i].name != NULL && strcmp(shape->slots.items[i].name, name) == 0;
    }
    return count == 1;
}

/* Whether a saved case gives an object the same shape, through its parents', and so its names. */
static bool keeps_shape(const nmr_object *object) {
    for (; object->path.parent != NULL; object = object->path.parent) {
        const nmr_shape *outer = object->path.parent->shape;
        bool found = outer != NULL && outer->element == object->shape;
        for (size_t i = 0; outer != NULL && i < outer->slots.count; i++) {
            found |= outer->slots.items[i].content == object->shape;
        }
        if (!found) {
            return false;
        }
    }
    return true;
}

static bool invent_field(nmr_heap *heap, nmr_object *object, uint32_t offset, uint32_t size,
                         const nmr_site *site, nmr_error *error) {
    if (object->string) {
        return nmr_fail(error, NMR_ERROR_INPUT,
                        "%s is a string, but the code reads it at @%u, where a string has no "
                        "field. If it is one, pin the layout with --vm compact_headers=, "
                        "compressed_class_pointers= or compressed_oops=",
                        nmr_path_text(heap->arena, object->path), offset);
    }
    const nmr_shape_slot *slot = nmr_shape_slot_at(object->shape, offset, size);
    const nmr_shape *content = slot != NULL ? slot->content : NULL;
    nmr_cell cell = {object, offset, size, nmr_heap_type(heap, content, size)};
    if (site != NULL) {
        content = shape_of(heap, site->loaded);
        cell.type = type_of(heap, site, site->loaded, size);
    }
    const char *own_name = slot != NULL ? slot->name : NULL;
    const nmr_field field = {offset, size, cell.type,
                             .name = own_name != NULL ? own_name : name_at(heap, site)};
    const nmr_path path = {object, nmr_heap_step(heap, object, offset, field.name)};
    nmr_value *value = nmr_heap_invent(heap, (nmr_declared_type){.type = cell.type}, content, path);
    nmr_value_field *recorded = value != NULL ? initial_field(heap, object->initial, offset) : NULL;
    if (recorded == NULL || !NMR_PUSH(heap->arena, object->fields, field)) {
        return nmr_fail_memory(error);
    }
    recorded->name = is_sole_name(object->shape, own_name) && keeps_shape(object) ? own_name : NULL;
    recorded->value = value;
    return write_invented(heap, &cell, value, content, path, error);
}

/* An integer that was given with nothing to tell its width takes that of the load. */
static void widen_field(nmr_heap *heap, nmr_object *object, uint32_t offset, uint32_t size) {
    nmr_field *field = nmr_object_field(object, offset);
    const uint64_t address = object->address + offset;
    if (field != NULL && field->type == NMR_TYPE_INT && size == NMR_WORD &&
        nmr_heap_defined(heap, address, size) == field->size &&
        nmr_shape_slot_at(object->shape, offset, field->size) == NULL) {
        const uint64_t bits = nmr_memory_load(heap->memory, address, field->size);
        nmr_memory_store(heap->memory, address, size, nmr_type_extend(field->type, bits));
        nmr_heap_define(heap, address, size);
        field->size = size;
        field->type = NMR_TYPE_LONG;
    }
}

static bool fill_instance(nmr_heap *heap, nmr_object *object, uint64_t offset, uint32_t size,
                          const nmr_site *site, nmr_error *error) {
    const uint64_t first = heap->image->layout.first_field;
    const uint64_t end = offset + size;
    if (offset >= first) {
        widen_field(heap, object, (uint32_t)offset, size);
    }
    for (uint64_t at = offset > first ? offset : first; at < end;) {
        uint32_t piece = NMR_WORD;
        while (piece > 0 && (piece > end - at || (at != offset && at % piece != 0) ||
                             nmr_heap_defined(heap, object->address + at, piece) != 0)) {
            piece /= 2;
        }
        if (piece > 0 &&
            !invent_field(heap, object, (uint32_t)at, piece, piece == size ? site : NULL, error)) {
            return false;
        }
        at += piece > 0 ? piece : 1;
    }
    return true;
}

static nmr_value_element *element_at(const nmr_value *array, uint64_t index) {
    size_t low = 0;
    size_t high = array->elements.count;
    while (high - low > 1) {
        const size_t middle = low + (high - low) / 2;
        *(array->elements.items[middle].index <= index ? &low : &high) = middle;
    }
    return &array->elements.items[low];
}

static bool fill_array(nmr_heap *heap, nmr_object *array, uint64_t offset, uint32_t size,
                       const nmr_site *site, nmr_error *error) {
    const uint64_t start = offset > array->data_offset ? offset - array->data_offset : 0;
    for (uint64_t index = start / array->element_size;
         index < array->length && array->data_offset + index * array->element_size < offset + size;
         index++) {
        const nmr_cell cell = {array, array->data_offset + index * array->element_size,
                               array->element_size, array->element_type};
        if (nmr_heap_defined(heap, array->address + cell.offset, cell.size) != 0) {
            continue;
        }
        const nmr_shape *content =
            site != NULL && size == cell.size ? shape_of(heap, site->loaded) : NULL;
        const nmr_path path = {array, {NMR_STEP_INDEX, NULL, index}};
        nmr_value *value = nmr_heap_invent(
            heap, nmr_element_type(heap->arena, array->initial->class_name), content, path);
        if (value == NULL) {
            return nmr_fail_memory(error);
        }
        const bool primitive = value->kind == NMR_VALUE_PRIMITIVE;
        *element_at(array->initial, index) =
            (nmr_value_element){index, primitive ? value->bits : 0, primitive ? NULL : value};
        if (!write_invented(heap, &cell, value, content, path, error)) {
            return false;
        }
    }
    return true;
}

bool nmr_heap_fill(nmr_heap *heap, nmr_object *object, uint64_t offset, uint32_t size,
                   const nmr_site *site, nmr_error *error) {
    if (offset >= heap->image->layout.first_field) {
        nmr_heap_note_constant_text(heap, object);
    }
    if (!object->open || nmr_heap_defined(heap, object->address + offset, size) == size) {
        return true;
    }
    return object->kind == NMR_OBJECT_INSTANCE
               ? fill_instance(heap, object, offset, size, site, error)
               : fill_array(heap, object, offset, size, site, error);
}

/* A store that spans several fields leaves them as they are, and adds what lies between. */
static void add_fields(nmr_heap *heap, nmr_object *object, nmr_field stored) {
    const uint64_t address = object->address + stored.offset;
    if (stored.size <= NMR_WORD && nmr_heap_defined(heap, address, stored.size) == 0) {
        NMR_PUSH(heap->arena, object->fields, stored);
        return;
    }
    for (uint32_t at = 0; at < stored.size;) {
        const bool word = (stored.offset + at) % sizeof(int32_t) == 0 &&
                          stored.size - at >= sizeof(int32_t) &&
                          nmr_heap_defined(heap, address + at, sizeof(int32_t)) == 0;
        const uint32_t piece = word ? sizeof(int32_t) : 1;
        if (nmr_heap_defined(heap, address + at, piece) == 0) {
            NMR_PUSH(
                heap->arena, object->fields,
                (nmr_field){stored.offset + at, piece, .type = nmr_heap_type(heap, NULL, piece)});
        }
        at += piece;
    }
}

/* Clearing a new object shows nothing about its fields. */
static bool clears(const nmr_heap *heap, const nmr_object *object, uint64_t offset, uint32_t size,
                   const nmr_site *site) {
    return object->initial == NULL && name_at(heap, site) == NULL && size >= sizeof(int32_t) &&
           shape_of(heap, site->stored) == NULL &&
           nmr_memory_load(heap->memory, object->address + offset,
                           size < NMR_WORD ? size : NMR_WORD) == 0;
}

void nmr_heap_note_store(nmr_heap *heap, nmr_object *object, uint64_t offset, uint32_t size,
                         const nmr_site *site) {
    if (object->shape == NULL && object->initial == NULL) {
        object->shape = shape_of(heap, site->address.root);
    }
    if (object->initial == NULL && offset >= heap->image->layout.first_field) {
        nmr_heap_settle(heap, object);
    }
    if (object->kind != NMR_OBJECT_INSTANCE) {
        if (object->open) {
            nmr_heap_define(heap, object->address + offset, size);
        }
        return;
    }
    const bool new_array = object->initial == NULL && object->klass != NULL &&
                           object->klass->name != NULL &&
                           nmr_text_ends_with(nmr_text_of(object->klass->name), "]");
    if (offset < heap->image->layout.first_field || new_array ||
        clears(heap, object, offset, size, site)) {
        return;
    }
    const nmr_shape_slot *slot =
        nmr_shape_slot_at(shape_of(heap, site->address.root), (uint32_t)offset, size);
    nmr_field stored = {(uint32_t)offset, size, NMR_TYPE_UNKNOWN, .name = name_at(heap, site)};
    stored.name = stored.name == NULL && slot != NULL ? slot->name : stored.name;
    if (size <= NMR_WORD) {
        const bool typed = shape_of(heap, site->stored) != NULL ||
                           site->colouring == NMR_COLOURING_NULL ||
                           nmr_access_type(heap->image->analysis, site) != NMR_TYPE_UNKNOWN;
        stored.type = typed ? type_of(heap, site, site->stored, size)
                            : nmr_heap_type(heap, slot != NULL ? slot->content : NULL, size);
    }
    nmr_field *known =
        object->fields.count < MAX_TRACKED_FIELDS ? nmr_object_field(object, offset) : NULL;
    if (known != NULL && known->size == size) {
        known->type = stored.type == NMR_TYPE_REFERENCE ? stored.type : known->type;
        known->name = known->name != NULL ? known->name : stored.name;
    } else {
        add_fields(heap, object, stored);
        nmr_heap_define(heap, object->address + offset, size);
    }
}
