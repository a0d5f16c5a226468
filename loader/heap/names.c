/* Names objects and slots by the path on which they were first reached. */
#include <inttypes.h>

#include "loader/heap/heap.h"

static void add_step(nmr_buffer *text, nmr_step step, bool root) {
    if (step.kind == NMR_STEP_INDEX) {
        nmr_buffer_format(text, "[%" PRId64 "]", (int64_t)step.number);
    } else if (step.kind == NMR_STEP_OFFSET) {
        nmr_buffer_format(text, ".@%" PRId64, (int64_t)step.number);
    } else {
        nmr_buffer_format(text, "%s%s", root ? "" : ".", step.name);
    }
    if (root && step.number != 0) {
        nmr_buffer_format(text, "%" PRIu64, step.number);
    }
}

const char *nmr_path_text(nmr_arena *arena, nmr_path path) {
    NMR_ARRAY(nmr_step) steps = {0};
    NMR_PUSH(arena, steps, path.step);
    for (const nmr_object *object = path.parent; object != NULL; object = object->path.parent) {
        NMR_PUSH(arena, steps, object->path.step);
    }
    nmr_buffer text = {.arena = arena};
    for (size_t i = steps.count; i-- > 0;) {
        add_step(&text, steps.items[i], i + 1 == steps.count);
    }
    return nmr_buffer_string(&text);
}

static nmr_step named(const char *name) {
    return (nmr_step){NMR_STEP_NAME, name, 0};
}

nmr_step nmr_heap_step(nmr_heap *heap, nmr_object *object, int64_t offset, const char *field_name) {
    const nmr_layout *layout = &heap->image->layout;
    nmr_heap_settle(heap, object);
    if (object->kind != NMR_OBJECT_NATIVE && offset >= 0 && offset < layout->first_field &&
        nmr_object_field(object, (uint64_t)offset) == NULL) {
        return named(offset == 0 ? "<mark>" : "<class>");
    }
    if (object->kind == NMR_OBJECT_ARRAY && offset == layout->first_field) {
        return named("length");
    }
    if (object->kind != NMR_OBJECT_INSTANCE) {
        const int64_t bytes = offset - object->data_offset;
        const int64_t size = object->element_size;
        return (nmr_step){NMR_STEP_INDEX, NULL, (uint64_t)(bytes / size - (bytes % size < 0))};
    }
    const nmr_field *field = nmr_object_field(object, (uint64_t)offset);
    const nmr_shape_slot *slot = nmr_shape_slot_at(object->shape, (uint32_t)offset, 0);
    if (field != NULL && field->name != NULL) {
        return named(field->name);
    }
    field_name = field_name == NULL && slot != NULL ? slot->name : field_name;
    return field_name != NULL ? named(field_name)
                              : (nmr_step){NMR_STEP_OFFSET, NULL, (uint64_t)offset};
}

const char *nmr_heap_brief(const nmr_heap *heap, nmr_arena *arena, nmr_type type, uint64_t bits,
                           uint32_t size) {
    const nmr_object *object = nmr_heap_referent(heap, type, bits, size);
    if (object != NULL) {
        return nmr_path_text(arena, object->path);
    }
    if (type == NMR_TYPE_REFERENCE) {
        const uint64_t address = nmr_decode_reference(heap->image, bits, size);
        return address == 0 ? "null" : nmr_arena_format(arena, "0x%" PRIx64, bits);
    }
    nmr_buffer text = {.arena = arena};
    nmr_primitive_print(&text, type, nmr_type_extend(type, bits));
    return nmr_buffer_string(&text);
}
