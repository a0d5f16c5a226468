/* The objects whose addresses are in the code: mirrors with their statics, strings and the rest. */
#include <string.h>

#include "base/error.h"
#include "loader/heap/heap.h"

static bool is_class(const nmr_constant *constant, const char *name) {
    return constant->oop.class_name != NULL && strcmp(constant->oop.class_name, name) == 0;
}

/*
 * C2 refers to a constant string's array directly, and nothing says whose it is. The two are made
 * together, so an array that touches a string in memory is taken to be that string's.
 */
static const nmr_constant *array_beside(const nmr_heap *heap, uint64_t string,
                                        const nmr_value_field *field) {
    const nmr_image *image = heap->image;
    const uint64_t after = string + nmr_align_word(field->offset + image->layout.reference_size);
    const uint64_t before =
        string - nmr_align_word(nmr_array_data_offset(&image->layout, 1) + field->value->length);
    const nmr_constant *found = NULL;
    for (size_t i = 0; i < image->shapes.constants.count; i++) {
        const nmr_constant *other = &image->shapes.constants.items[i];
        if (is_class(other, "byte[]") && nmr_heap_object_at(heap, other->oop.address) == NULL &&
            (other->oop.address == after || (other->oop.address == before && found == NULL))) {
            found = other;
        }
    }
    return found;
}

static nmr_path path_of(const nmr_constant *constant) {
    return (nmr_path){.step = {NMR_STEP_NAME, constant->name, 0}};
}

static nmr_object *add_string(nmr_heap *heap, const nmr_constant *constant, nmr_error *error) {
    const nmr_value *text = nmr_value_string(heap->arena, constant->oop.string);
    nmr_value *form = text != NULL ? nmr_string_as_object(heap, text) : NULL;
    if (form == NULL) {
        nmr_fail_memory(error);
        return NULL;
    }
    const nmr_value_field *field = &form->fields.items[0];
    const nmr_constant *array = array_beside(heap, constant->oop.address, field);
    if (array != NULL && nmr_heap_build_at(heap, field->value, array->shape, path_of(array),
                                           array->oop.address, error) == NULL) {
        return NULL;
    }
    nmr_object *string = nmr_heap_build_at(heap, form, constant->shape, path_of(constant),
                                           constant->oop.address, error);
    if (string != NULL) {
        string->string = true;
        string->text = text;
        heap->objects.items[nmr_map_get(&heap->by_value, (uintptr_t)field->value) - 1]->text = text;
    }
    return string;
}

nmr_object *nmr_heap_constant(nmr_heap *heap, const nmr_constant *constant, nmr_error *error) {
    nmr_object *object = nmr_heap_object_at(heap, constant->oop.address);
    if (object != NULL || constant->oop.string != NULL) {
        return object != NULL ? object : add_string(heap, constant, error);
    }
    nmr_value *values = NMR_NEW_ARRAY(heap->arena, nmr_value, 2);
    if (values == NULL) {
        nmr_fail_memory(error);
        return NULL;
    }
    values[0] = (nmr_value){.kind = NMR_VALUE_OBJECT, .class_name = constant->oop.class_name};
    object = nmr_heap_build_at(heap, &values[0], constant->shape, path_of(constant),
                               constant->oop.address, error);
    if (object != NULL && is_class(constant, "java.lang.String")) {
        object->text = &values[1];
    }
    return object;
}

/* Strings come first, so that each can claim its array. */
bool nmr_heap_add_constants(nmr_heap *heap, nmr_error *error) {
    const nmr_shapes *shapes = &heap->image->shapes;
    for (size_t i = 0; i < shapes->constants.count; i++) {
        const nmr_constant *constant = &shapes->constants.items[i];
        if (constant->oop.string != NULL && nmr_heap_constant(heap, constant, error) == NULL) {
            return false;
        }
    }
    for (size_t i = 0; i < shapes->constants.count; i++) {
        nmr_object *object = nmr_heap_constant(heap, &shapes->constants.items[i], error);
        if (object == NULL) {
            return false;
        }
        NMR_PUSH(heap->arena, heap->constants, object);
    }
    return !heap->arena->failed || nmr_fail_memory(error);
}

bool nmr_heap_build_constant(nmr_heap *heap, nmr_object *constant, nmr_value *value,
                             nmr_error *error) {
    if (constant->initial->fields.count > 0 ||
        nmr_map_get(&heap->by_value, (uintptr_t)value) != 0) {
        return nmr_fail(error, NMR_ERROR_INPUT,
                        "it is given twice, or its object is in use before it");
    }
    nmr_map_put(heap->arena, &heap->by_value, (uintptr_t)value, constant->id);
    constant->initial = value;
    for (size_t i = 0; i < value->fields.count; i++) {
        if (!nmr_heap_build_field(heap, constant, &value->fields.items[i], error)) {
            return false;
        }
    }
    return true;
}

nmr_object *nmr_heap_interned(const nmr_heap *heap, const nmr_value *value) {
    for (size_t i = 0; value->kind == NMR_VALUE_STRING && i < heap->constants.count; i++) {
        nmr_object *constant = heap->constants.items[i];
        if (constant->string && constant->text->length == value->length &&
            (value->length == 0 ||
             memcmp(constant->text->chars, value->chars, value->length * sizeof(uint16_t)) == 0)) {
            return constant;
        }
    }
    return NULL;
}

/* A dump shows only the low byte of each character, so even a text that looks whole may be wrong.
 */
void nmr_heap_note_constant_text(nmr_heap *heap, const nmr_object *object) {
    if (object->text == NULL || nmr_map_get(&heap->noted_texts, (uintptr_t)object->text) != 0) {
        return;
    }
    const nmr_object *named = object->path.parent != NULL ? object->path.parent : object;
    nmr_map_put(heap->arena, &heap->noted_texts, (uintptr_t)object->text, 1);
    nmr_heap_note_invention(
        heap, nmr_arena_format(heap->arena, "text of %s", nmr_path_text(heap->arena, named->path)),
        nmr_value_print(heap->arena, object->text));
}
