/* Builds the objects, arrays, strings and native buffers of a value graph in guest memory. */
#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "loader/heap/heap.h"

static bool refuse_full(const nmr_heap *heap, nmr_path path, nmr_error *error) {
    if (heap->misplaced != NULL) {
        return nmr_fail(error, NMR_ERROR_INPUT, "%s", heap->misplaced);
    }
    if (!heap->full) {
        return nmr_fail_memory(error);
    }
    return nmr_fail(error, NMR_ERROR_INPUT,
                    "%s does not fit in the heap, which has %" PRIu64
                    " MiB for this nmethod and at most %d objects",
                    nmr_path_text(heap->arena, path),
                    (heap->image->heap.end - heap->image->heap.start) >> 20, NMR_MAX_OBJECTS);
}

static uint64_t instance_size(const nmr_heap *heap, const nmr_value *value) {
    uint64_t end = heap->image->shapes.largest_field_end;
    for (size_t i = 0; i < value->fields.count; i++) {
        const nmr_value_field *field = &value->fields.items[i];
        end = field->has_offset && field->offset > end ? field->offset : end;
    }
    return (end + UINT64_C(3) * NMR_WORD) & ~(uint64_t)(NMR_WORD - 1);
}

/* A byte[] may be read in wider units, and code that tests for classes may take several kinds. */
static bool suits_shape(const nmr_object *object) {
    const nmr_shape *shape = object->shape;
    return !shape->array || shape->stride == 0 || shape->classes.count > 0 ||
           object->address != 0 || object->kind == NMR_OBJECT_NATIVE ||
           object->element_size == shape->stride || object->element_size == 1;
}

/* Gives a value its object, if it has none yet. Its contents are written later. */
static nmr_object *place(nmr_heap *heap, nmr_value *value, const nmr_shape *shape, nmr_path path,
                         uint64_t address, nmr_error *error) {
    const uint64_t id = nmr_map_get(&heap->by_value, (uintptr_t)value);
    nmr_object *known = id != 0 ? heap->objects.items[id - 1] : nmr_heap_interned(heap, value);
    if (known != NULL && address == 0) {
        nmr_map_put(heap->arena, &heap->by_value, (uintptr_t)value, known->id);
        return known;
    }
    nmr_value *form = value->kind == NMR_VALUE_STRING ? nmr_string_as_object(heap, value) : value;
    if (form == NULL) {
        nmr_fail_memory(error);
        return NULL;
    }
    nmr_object object = {.address = address, .shape = shape, .initial = form, .path = path};
    if (form->kind == NMR_VALUE_OBJECT) {
        object.size = address != 0 ? NMR_CONSTANT_EXTENT : instance_size(heap, form);
        object.open = true;
        object.string = value->kind == NMR_VALUE_STRING;
    } else {
        const bool wide = shape != NULL && shape->element_size == NMR_WORD &&
                          nmr_heap_fits_reference(heap, NMR_WORD);
        object.kind = form->kind == NMR_VALUE_NATIVE ? NMR_OBJECT_NATIVE : NMR_OBJECT_ARRAY;
        object.element_type = form->type;
        object.length = form->length;
        nmr_heap_size_array(heap, &object, wide ? NMR_WORD : heap->image->layout.reference_size);
    }
    if (shape != NULL && !suits_shape(&object)) {
        nmr_fail(error, NMR_ERROR_INPUT,
                 "%s: the code uses it as an array with elements of %u bytes",
                 nmr_path_text(heap->arena, path), shape->stride);
        return NULL;
    }
    if (form->class_name != NULL && object.kind != NMR_OBJECT_NATIVE) {
        object.klass = nmr_class_named(&heap->classes, form->class_name, error);
        if (object.klass == NULL) {
            return NULL;
        }
    }
    nmr_object *placed = nmr_heap_add(heap, object);
    if (placed == NULL) {
        refuse_full(heap, path, error);
        return NULL;
    }
    nmr_map_put(heap->arena, &heap->by_value, (uintptr_t)value, placed->id);
    if (placed->kind != NMR_OBJECT_NATIVE) {
        nmr_heap_write_header(heap, placed);
    }
    return placed;
}

static bool address_of(nmr_heap *heap, nmr_value *value, const nmr_shape *shape, nmr_path path,
                       uint64_t *address, nmr_error *error) {
    const nmr_object *object = NULL;
    if (value->kind != NMR_VALUE_NULL) {
        object = place(heap, value, shape, path, 0, error);
    }
    *address = object != NULL ? object->address : 0;
    return object != NULL || value->kind == NMR_VALUE_NULL;
}

static bool write_field(nmr_heap *heap, nmr_object *object, nmr_value_field *written,
                        nmr_error *error) {
    nmr_field field;
    const nmr_shape *content = NULL;
    if (!nmr_resolve_field(heap, object, written, &field, &content, error)) {
        return false;
    }
    written->has_offset = true;
    written->offset = field.offset;
    if (written->value->kind == NMR_VALUE_ANY) {
        return true;
    }
    const nmr_path path = {object, nmr_heap_step(heap, object, field.offset, field.name)};
    const uint64_t address = object->address + field.offset;
    uint64_t bits = 0;
    if (nmr_heap_defined(heap, address, field.size) != 0) {
        return nmr_fail(error, NMR_ERROR_INPUT, "%s overlaps a field that is already given",
                        nmr_path_text(heap->arena, path));
    }
    if (written->value->kind == NMR_VALUE_PRIMITIVE) {
        if (!nmr_value_convert(written->value, field.type, &bits, error)) {
            return nmr_error_prefix(error, "%s", nmr_path_text(heap->arena, path));
        }
    } else if (!address_of(heap, written->value, content, path, &bits, error)) {
        return false;
    } else if (field.type == NMR_TYPE_REFERENCE) {
        bits = nmr_heap_encode(heap, bits, field.size);
    }
    if (bits != 0 || field.type != NMR_TYPE_INT) {
        nmr_heap_learn_type(heap, content, field.type);
    }
    nmr_memory_store(heap->memory, address, field.size, bits);
    nmr_heap_define(heap, address, field.size);
    return NMR_PUSH(heap->arena, object->fields, field) || nmr_fail_memory(error);
}

/* In an array that has a `?`, every other element is defined. */
static void open_array(nmr_heap *heap, nmr_object *array) {
    const nmr_value *value = array->initial;
    const uint64_t data = array->address + array->data_offset;
    uint64_t next = 0;
    for (size_t i = 0; i < value->elements.count; i++) {
        const nmr_value_element *element = &value->elements.items[i];
        if (element->value != NULL && element->value->kind == NMR_VALUE_ANY) {
            nmr_heap_define(heap, data + next * array->element_size,
                            (element->index - next) * array->element_size);
            next = element->index + 1;
            array->open = true;
        }
    }
    if (array->open) {
        nmr_heap_define(heap, data + next * array->element_size,
                        (array->length - next) * array->element_size);
    }
}

static bool write_elements(nmr_heap *heap, nmr_object *array, nmr_error *error) {
    const nmr_value *value = array->initial;
    const nmr_shape *content = array->shape != NULL ? array->shape->element : NULL;
    const char *element_class = nmr_element_type(heap->arena, value->class_name).class_name;
    nmr_heap_learn_type(heap, content, array->element_type);
    for (size_t i = 0; i < value->elements.count; i++) {
        const nmr_value_element *element = &value->elements.items[i];
        const nmr_path path = {array, {NMR_STEP_INDEX, NULL, element->index}};
        uint64_t bits = element->bits;
        if (element->value != NULL && element->value->kind == NMR_VALUE_ANY) {
            continue;
        }
        if (element->value != NULL) {
            if (!nmr_check_assignable(heap->arena, element->value, element_class, error)) {
                return nmr_error_prefix(error, "%s", nmr_path_text(heap->arena, path));
            }
            if (!address_of(heap, element->value, content, path, &bits, error)) {
                return false;
            }
            bits = nmr_heap_encode(heap, bits, array->element_size);
        }
        if (bits != 0) {
            nmr_memory_store(heap->memory,
                             array->address + array->data_offset +
                                 element->index * array->element_size,
                             array->element_size, bits);
        }
    }
    open_array(heap, array);
    return true;
}

/* Writing an object may place others, which the loop then reaches: no recursion, for long chains.
 */
static bool write_contents(nmr_heap *heap, size_t first, nmr_error *error) {
    for (size_t i = first; i < heap->objects.count; i++) {
        nmr_object *object = heap->objects.items[i];
        if (object->kind != NMR_OBJECT_INSTANCE && !write_elements(heap, object, error)) {
            return false;
        }
        for (size_t j = 0; j < object->initial->fields.count; j++) {
            if (!write_field(heap, object, &object->initial->fields.items[j], error)) {
                return false;
            }
        }
    }
    return !heap->arena->failed || nmr_fail_memory(error);
}

bool nmr_heap_build(nmr_heap *heap, nmr_value *value, const nmr_shape *shape, nmr_path path,
                    uint64_t *address, nmr_error *error) {
    const size_t first = heap->objects.count;
    return address_of(heap, value, shape, path, address, error) &&
           write_contents(heap, first, error);
}

bool nmr_heap_build_field(nmr_heap *heap, nmr_object *object, nmr_value_field *field,
                          nmr_error *error) {
    const size_t first = heap->objects.count;
    return write_field(heap, object, field, error) && write_contents(heap, first, error);
}

nmr_object *nmr_heap_build_at(nmr_heap *heap, nmr_value *value, const nmr_shape *shape,
                              nmr_path path, uint64_t address, nmr_error *error) {
    const size_t first = heap->objects.count;
    nmr_object *object = place(heap, value, shape, path, address, error);
    return object != NULL && write_contents(heap, first, error) ? object : NULL;
}

/* Nothing is known of which class extends which, so only the array dimensions are compared. */
static bool could_be_instance(nmr_arena *arena, const char *actual, const char *declared) {
    for (;;) {
        const nmr_declared_type given = nmr_element_type(arena, actual);
        const nmr_declared_type wanted = nmr_element_type(arena, declared);
        if (wanted.type == NMR_TYPE_UNKNOWN) {
            return given.type == NMR_TYPE_UNKNOWN || nmr_could_hold_array(declared);
        }
        if (given.type != NMR_TYPE_REFERENCE || wanted.type != NMR_TYPE_REFERENCE) {
            return given.type == wanted.type;
        }
        actual = given.class_name;
        declared = wanted.class_name;
    }
}

bool nmr_check_assignable(nmr_arena *arena, const nmr_value *value, const char *class_name,
                          nmr_error *error) {
    const char *given = value->class_name != NULL ? value->class_name : "an object";
    if (value->kind == NMR_VALUE_PRIMITIVE || value->kind == NMR_VALUE_NATIVE) {
        given = value->kind == NMR_VALUE_NATIVE ? "a native buffer" : nmr_type_name(value->type);
    } else if (value->kind == NMR_VALUE_NULL || value->kind == NMR_VALUE_ANY ||
               could_be_instance(arena, value->class_name, class_name)) {
        return true;
    }
    return nmr_fail(error, NMR_ERROR_INPUT, "expected %s, not %s",
                    class_name != NULL ? class_name : "a reference",
                    value->kind == NMR_VALUE_STRING ? "a string" : given);
}
