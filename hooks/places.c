/* Reads and writes the places of a run in progress. */
#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "hooks/run.h"

static void add_root(nmr_arena *arena, nmr_roots *roots, const char *name, nmr_object *object) {
    if (name != NULL && NMR_PUSH(arena, roots->objects, object) &&
        !NMR_PUSH(arena, roots->names, name)) {
        roots->objects.count--;
    }
}

/* The arguments come first, in their order. */
nmr_roots nmr_run_roots(nmr_run *run, nmr_arena *arena) {
    nmr_heap *heap = &run->heap;
    nmr_roots roots = {0};
    for (size_t i = 0; i < run->arguments.count; i++) {
        const nmr_run_argument *argument = &run->arguments.items[i];
        add_root(arena, &roots, argument->name,
                 nmr_heap_referent(heap, argument->type, argument->bits, NMR_WORD));
    }
    for (size_t i = 0; i < heap->constants.count; i++) {
        add_root(arena, &roots, heap->constants.items[i]->path.step.name, heap->constants.items[i]);
    }
    for (size_t i = 0; i < heap->labels.values.count; i++) {
        const nmr_value *value = heap->labels.values.items[i];
        const uint64_t id = nmr_map_get(&heap->by_value, (uintptr_t)value);
        if (id != 0) {
            add_root(arena, &roots, nmr_arena_format(arena, "#%u", value->label),
                     heap->objects.items[id - 1]);
        }
    }
    return roots;
}

static const nmr_field *field_named(const nmr_object *object, const char *name) {
    for (size_t i = 0; i < object->fields.count; i++) {
        if (object->fields.items[i].name != NULL &&
            strcmp(object->fields.items[i].name, name) == 0) {
            return &object->fields.items[i];
        }
    }
    return NULL;
}

static bool find_element(nmr_run *run, nmr_object *array, nmr_step step, nmr_cell *cell,
                         nmr_error *error) {
    if (array->kind == NMR_OBJECT_ARRAY && step.kind == NMR_STEP_NAME &&
        strcmp(step.name, "length") == 0) {
        *cell = (nmr_cell){array, run->image->layout.first_field, sizeof(int32_t), NMR_TYPE_INT};
        return true;
    }
    if (step.kind != NMR_STEP_INDEX || step.number >= array->length) {
        return nmr_fail(error, NMR_ERROR_INPUT, "%s is an array of %" PRIu64 " elements",
                        nmr_path_text(&run->text, array->path), array->length);
    }
    *cell = (nmr_cell){array, array->data_offset + step.number * array->element_size,
                       array->element_size, array->element_type};
    return true;
}

/* `value` is what is about to be written, which types a field that nothing else does. */
static bool find_cell(nmr_run *run, nmr_object *object, nmr_step step, nmr_value *value,
                      nmr_cell *cell, nmr_error *error) {
    nmr_heap_settle(&run->heap, object);
    if (object->kind != NMR_OBJECT_INSTANCE) {
        return find_element(run, object, step, cell, error);
    }
    if (step.kind == NMR_STEP_INDEX || step.number >= object->size) {
        return nmr_fail(error, NMR_ERROR_INPUT, "%s has no such slot",
                        nmr_path_text(&run->text, object->path));
    }
    const bool by_name = step.kind == NMR_STEP_NAME;
    const nmr_field *known =
        by_name ? field_named(object, step.name) : nmr_object_field(object, step.number);
    nmr_value any = {.kind = NMR_VALUE_ANY};
    const nmr_value_field written = {by_name ? step.name : NULL, !by_name, (uint32_t)step.number,
                                     value != NULL ? value : &any};
    const nmr_shape *content = NULL;
    nmr_field field;
    if (known == NULL &&
        !nmr_resolve_field(&run->heap, object, &written, &field, &content, error)) {
        return false;
    }
    known = known != NULL ? known : nmr_object_field(object, field.offset);
    field = known != NULL ? *known : field;
    *cell = (nmr_cell){object, field.offset, field.size, field.type};
    if (known == NULL && value != NULL) {
        field.name = nmr_arena_string(run->arena, field.name);
        NMR_PUSH(run->arena, object->fields, field);
    }
    return true;
}

static bool is_defined(const nmr_run *run, const nmr_cell *cell) {
    const nmr_object *object = cell->object;
    return cell->size != 0 &&
           (!object->open || cell->offset < object->data_offset ||
            nmr_heap_defined(&run->heap, object->address + cell->offset, cell->size) == cell->size);
}

static uint64_t bits_of(const nmr_run *run, const nmr_cell *cell) {
    return nmr_memory_load(run->memory, cell->object->address + cell->offset, cell->size);
}

static nmr_object *referent_of(const nmr_run *run, const nmr_cell *cell) {
    return is_defined(run, cell)
               ? nmr_heap_referent(&run->heap, cell->type, bits_of(run, cell), cell->size)
               : NULL;
}

/* Where a place leads: to a root, when `cell.object` is NULL, or else to a slot. */
typedef struct destination {
    size_t root;
    nmr_object *root_object;
    nmr_cell cell;
} destination;

static bool follow(nmr_run *run, const char *text, nmr_value *value, destination *end,
                   nmr_error *error) {
    const nmr_roots roots = nmr_run_roots(run, &run->text);
    nmr_place place;
    if (!nmr_place_parse(&run->text, text, roots.names.items, roots.names.count, &place, error)) {
        return false;
    }
    *end = (destination){.root = place.root};
    end->root_object = place.root < roots.objects.count ? roots.objects.items[place.root] : NULL;
    nmr_object *object = end->root_object;
    for (size_t i = 0; i < place.steps.count; i++) {
        object = i > 0 ? referent_of(run, &end->cell) : object;
        if (object == NULL) {
            return nmr_fail(error, NMR_ERROR_INPUT,
                            "%s: step %zu is from null, a number, or a slot that has no value yet",
                            text, i + 1);
        }
        if (!find_cell(run, object, place.steps.items[i], i + 1 == place.steps.count ? value : NULL,
                       &end->cell, error)) {
            return nmr_error_prefix(error, "%s", text);
        }
    }
    return true;
}

const char *nmr_run_get(nmr_run *run, const char *place, nmr_error *error) {
    destination end;
    if (!follow(run, place, NULL, &end, error)) {
        return NULL;
    }
    nmr_snapshot snapshot = {.heap = &run->heap, .arena = &run->text};
    const nmr_value *value = NULL;
    if (end.cell.object != NULL && !is_defined(run, &end.cell)) {
        return "?";
    }
    if (end.cell.object != NULL) {
        value =
            nmr_snapshot_value(&snapshot, end.cell.type, bits_of(run, &end.cell), end.cell.size);
    } else if (end.root_object != NULL) {
        value = nmr_snapshot_object(&snapshot, end.root_object);
    } else {
        const nmr_run_argument *argument = &run->arguments.items[end.root];
        value = nmr_snapshot_value(&snapshot, argument->type, argument->bits, NMR_WORD);
    }
    const char *text = value != NULL ? nmr_value_print(&run->text, value) : NULL;
    if (text == NULL) {
        nmr_fail_memory(error);
    }
    return text;
}

nmr_object *nmr_place_object(nmr_run *run, const char *place, nmr_error *error) {
    destination end;
    if (!follow(run, place, NULL, &end, error)) {
        return NULL;
    }
    nmr_object *object = end.cell.object != NULL ? referent_of(run, &end.cell) : end.root_object;
    if (object == NULL) {
        nmr_fail(error, NMR_ERROR_INPUT, "%s holds no object or buffer", place);
    }
    return object;
}

bool nmr_place_set(nmr_run *run, const char *place, const char *literal, nmr_error *error) {
    nmr_value *value = nmr_value_parse(run->arena, literal, &run->heap.labels, error);
    destination end;
    if (value == NULL || !nmr_labels_check(&run->heap.labels, error) ||
        !follow(run, place, value, &end, error)) {
        return false;
    }
    nmr_cell *cell = &end.cell;
    if (cell->object == NULL || cell->offset < cell->object->data_offset ||
        value->kind == NMR_VALUE_ANY) {
        return nmr_fail(error, NMR_ERROR_INPUT,
                        "%s cannot be set to %s: only a field or an element takes a value", place,
                        literal);
    }
    /* A zero that was given or invented may stand for null. */
    nmr_field *field = nmr_object_field(cell->object, cell->offset);
    const bool reference = value->kind != NMR_VALUE_PRIMITIVE && value->kind != NMR_VALUE_NATIVE;
    if (field != NULL && reference && nmr_heap_fits_reference(&run->heap, cell->size) &&
        bits_of(run, cell) == 0) {
        field->type = cell->type = NMR_TYPE_REFERENCE;
    }
    const nmr_shape_slot *slot =
        nmr_shape_slot_at(cell->object->shape, (uint32_t)cell->offset, cell->size);
    const nmr_shape *element = cell->object->shape != NULL ? cell->object->shape->element : NULL;
    const nmr_shape *content =
        cell->object->kind == NMR_OBJECT_INSTANCE && slot != NULL ? slot->content : element;
    uint64_t bits = 0;
    if (!nmr_run_realise(run, value, content, nmr_arena_string(run->arena, place), &cell->type,
                         &bits)) {
        return nmr_error_prefix(error, "%s", place);
    }
    bits = cell->type == NMR_TYPE_REFERENCE ? nmr_heap_encode(&run->heap, bits, cell->size) : bits;
    nmr_memory_store(run->memory, cell->object->address + cell->offset, cell->size, bits);
    nmr_heap_define(&run->heap, cell->object->address + cell->offset, cell->size);
    return true;
}
