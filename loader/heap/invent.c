/* Invents the values that a case leaves out, each a numbered choice whose first is the likeliest.
 */
#include <string.h>

#include "base/error.h"
#include "loader/heap/heap.h"

enum {
    MAX_OPTIONS = 32,
    MAX_DEPTH = 8,
    MAX_REPEATS = 2, /* of one shape along a path, which is how long an invented list gets */
    MAX_LENGTH = 4096,
    NATIVE_LENGTH = 4096,
    ELEMENT_CYCLE = 100,
    NULL_RARITY = 4,
};

static const int64_t NUMBERS[] = {1, 0, 2, 4, -1, 16};
static const int64_t LENGTHS[] = {4, 0, 1, 16, 64};

typedef struct options {
    int64_t values[MAX_OPTIONS];
    uint32_t count;
} options;

static uint64_t key_of(const char *what) {
    uint64_t key = 0;
    for (; *what != '\0'; what++) {
        key = nmr_mix(key ^ (uint8_t)*what);
    }
    return key;
}

static uint32_t choose(nmr_heap *heap, const char *what, uint32_t count, uint64_t seed) {
    if (what == NULL || count < 2) {
        return 0;
    }
    nmr_choice choice = {.key = key_of(what), .count = count};
    if (seed != 0) {
        choice.pick = (uint32_t)(nmr_mix(choice.key ^ nmr_mix(seed)) % count);
    }
    for (size_t i = 0; heap->forced != NULL && i < heap->forced->count; i++) {
        if (heap->forced->items[i].key == choice.key) {
            choice.pick = heap->forced->items[i].pick % count;
        }
    }
    if (nmr_map_get(&heap->invented_keys, choice.key) == 0) {
        NMR_PUSH(heap->arena, heap->made, choice);
    }
    return choice.pick;
}

uint32_t nmr_heap_choose(nmr_heap *heap, const char *what, uint32_t count) {
    return choose(heap, what, count, heap->seed);
}

void nmr_heap_note_invention(nmr_heap *heap, const char *what, const char *value) {
    if (what != NULL && value != NULL && nmr_map_get(&heap->invented_keys, key_of(what)) == 0) {
        nmr_map_put(heap->arena, &heap->invented_keys, key_of(what), 1);
        NMR_PUSH(heap->arena, heap->invented, (nmr_invention){what, value});
    }
}

static void offer(options *list, int64_t value) {
    for (uint32_t i = 0; i < list->count; i++) {
        if (list->values[i] == value) {
            return;
        }
    }
    if (list->count < MAX_OPTIONS) {
        list->values[list->count++] = value;
    }
}

static int64_t forced_number(const nmr_heap *heap, uint64_t key, int64_t otherwise) {
    for (size_t i = 0; heap->forced != NULL && i < heap->forced->count; i++) {
        if (heap->forced->items[i].key == key && heap->forced->items[i].numeric) {
            otherwise = heap->forced->items[i].number;
        }
    }
    return otherwise;
}

/* A search may force any number in a range, where the list holds only the likely ones. */
static int64_t choose_number(nmr_heap *heap, const char *what, const options *list, int64_t least,
                             int64_t most) {
    const size_t made = heap->made.count;
    const int64_t picked = list->values[nmr_heap_choose(heap, what, list->count)];
    int64_t number = what != NULL ? forced_number(heap, key_of(what), picked) : picked;
    number = number >= least && number <= most ? number : picked;
    if (heap->made.count > made) {
        heap->made.items[made].numeric = true;
        heap->made.items[made].number = number;
    }
    return number;
}

static uint64_t bits_of_number(nmr_type type, int64_t number) {
    const float single = (float)number;
    const double wide = (double)number;
    uint64_t bits = 0;
    if (!nmr_type_is_floating(type)) {
        return type == NMR_TYPE_BOOLEAN ? number != 0 : nmr_type_extend(type, (uint64_t)number);
    }
    memcpy(&bits, type == NMR_TYPE_FLOAT ? (const void *)&single : (const void *)&wide,
           nmr_type_size(type));
    return bits;
}

/* A byte may be a boolean, and a word that is only tested for zero may be a reference. */
static uint64_t invent_primitive(nmr_heap *heap, nmr_type type, const nmr_shape *shape,
                                 const char *what) {
    options list = {0};
    const bool untyped = shape != NULL &&
                         nmr_type_size(type) == heap->image->layout.reference_size &&
                         (shape->holds & NMR_HOLDS_PRIMITIVE) == 0 && shape->constants.count == 1 &&
                         shape->constants.items[0] == 0;
    if (untyped || nmr_type_size(type) == 1) {
        offer(&list, 0);
    }
    for (size_t i = 0; i < (nmr_type_size(type) == 1 ? 2 : NMR_COUNT(NUMBERS)); i++) {
        offer(&list, NUMBERS[i]);
    }
    for (size_t i = 0; shape != NULL && type != NMR_TYPE_BOOLEAN && i < shape->constants.count;
         i++) {
        const uint64_t constant = (uint64_t)shape->constants.items[i];
        offer(&list, (int64_t)constant);
        if (constant != 0) {
            offer(&list, (int64_t)(constant + 1));
            offer(&list, (int64_t)(constant - 1));
        }
    }
    const bool flag = nmr_type_size(type) == 1;
    return bits_of_number(
        type, choose_number(heap, what, &list, flag ? 0 : INT64_MIN, flag ? 1 : INT64_MAX));
}

static const char *array_class(nmr_heap *heap, const nmr_shape *shape) {
    if (nmr_element_type(heap->arena, shape->declared.class_name).type != NMR_TYPE_UNKNOWN) {
        return shape->declared.class_name;
    }
    for (size_t i = 0; i < shape->classes.count; i++) {
        if (nmr_element_type(heap->arena, shape->classes.items[i]->name).type != NMR_TYPE_UNKNOWN) {
            return shape->classes.items[i]->name;
        }
    }
    const uint32_t size = shape->element_size != 0 ? shape->element_size : sizeof(int32_t);
    const nmr_type type = nmr_heap_type(heap, shape->element, size);
    return nmr_arena_format(heap->arena, "%s[]",
                            type == NMR_TYPE_REFERENCE ? "Object" : nmr_type_name(type));
}

static void invent_array(nmr_heap *heap, nmr_value *array, const nmr_shape *shape,
                         const char *what) {
    const nmr_shape_slot *length = nmr_shape_slot_at(shape, heap->image->layout.first_field, 0);
    options list = {0};
    for (size_t i = 0; i < NMR_COUNT(LENGTHS); i++) {
        offer(&list, LENGTHS[i]);
    }
    for (size_t i = 0; length != NULL && i < length->content->constants.count; i++) {
        const int64_t constant = length->content->constants.items[i];
        if (constant >= 0 && constant < MAX_LENGTH) {
            offer(&list, constant);
            offer(&list, constant + 1);
        }
    }
    const char *choice = nmr_arena_format(heap->arena, "%s.length", what);
    const uint64_t key = key_of(what);
    array->kind = NMR_VALUE_ARRAY;
    array->class_name = array_class(heap, shape);
    array->type = nmr_element_type(heap->arena, array->class_name).type;
    array->length = (uint64_t)choose_number(heap, choice, &list, 0, MAX_LENGTH);
    for (uint64_t i = 0; i < array->length; i++) {
        nmr_value_element element = {.index = i};
        if (array->type == NMR_TYPE_REFERENCE) {
            element.value = NMR_NEW(heap->arena, nmr_value);
        } else {
            element.bits =
                bits_of_number(array->type, forced_number(heap, nmr_mix(key + i),
                                                          (int64_t)(i % ELEMENT_CYCLE) + 1));
        }
        NMR_PUSH(heap->arena, array->elements, element);
    }
}

void nmr_heap_offer_element(nmr_heap *heap, const nmr_object *array, uint64_t index,
                            uint64_t bits) {
    const uint64_t key = nmr_mix(key_of(nmr_path_text(heap->arena, array->path)) + index);
    if (nmr_map_get(&heap->invented_keys, key) == 0) {
        nmr_map_put(heap->arena, &heap->invented_keys, key, 1);
        NMR_PUSH(heap->arena, heap->made,
                 (nmr_choice){.key = key,
                              .count = 1,
                              .numeric = true,
                              .number = (int64_t)nmr_type_extend(array->element_type, bits)});
    }
}

/* Invented graphs are shallow and have no cycle, so a walk through one ends. */
static bool should_end(const nmr_shape *shape, nmr_path path) {
    uint32_t depth = 0;
    uint32_t repeats = 0;
    for (const nmr_object *object = path.parent; object != NULL && depth < MAX_DEPTH;
         object = object->path.parent) {
        depth++;
        repeats += object->shape == shape;
    }
    return depth >= MAX_DEPTH || repeats >= MAX_REPEATS;
}

static nmr_value *invent_reference(nmr_heap *heap, nmr_value *value, const char *declared,
                                   const nmr_shape *shape, nmr_path path, const char *what) {
    const bool receiver = path.parent == NULL && strcmp(what, "this") == 0;
    const bool ends = should_end(shape, path);
    /* A seed may end a graph early now and then, but it may not make one endless. */
    const bool varies = !ends && nmr_mix(key_of(what) + heap->seed) % NULL_RARITY == 0;
    const bool null = !receiver && (choose(heap, what, 2, varies ? heap->seed : 0) == 0) == ends;
    nmr_shape expected = shape != NULL ? *shape : (nmr_shape){0};
    if (!nmr_could_hold_array(declared)) {
        expected.declared.class_name = declared;
        expected.array = nmr_element_type(heap->arena, declared).type != NMR_TYPE_UNKNOWN;
    }
    declared = expected.declared.class_name;
    if (null) {
        value->kind = NMR_VALUE_NULL;
    } else if (expected.array) {
        invent_array(heap, value, &expected, what);
    } else if (declared != NULL && strcmp(declared, "java.lang.String") == 0) {
        return nmr_value_string(heap->arena, "text");
    } else {
        value->kind = NMR_VALUE_OBJECT;
    }
    return value;
}

nmr_value *nmr_heap_invent(nmr_heap *heap, nmr_declared_type slot, const nmr_shape *shape,
                           nmr_path path) {
    const nmr_type type = slot.type;
    const char *what = nmr_path_text(heap->arena, path);
    nmr_value *value = NMR_NEW(heap->arena, nmr_value);
    if (value == NULL) {
        return NULL;
    }
    if (type == NMR_TYPE_REFERENCE) {
        value = invent_reference(heap, value, slot.class_name, shape, path, what);
    } else if (type == NMR_TYPE_LONG && shape != NULL &&
               (shape->holds & NMR_HOLDS_NATIVE_ADDRESS) != 0) {
        *value = (nmr_value){.kind = NMR_VALUE_NATIVE,
                             .type = NMR_TYPE_BYTE,
                             .class_name = "byte[]",
                             .length = NATIVE_LENGTH};
    } else {
        *value = (nmr_value){.kind = NMR_VALUE_PRIMITIVE,
                             .type = type,
                             .bits = invent_primitive(heap, type, shape, what)};
    }
    if (value == NULL || heap->arena->failed) {
        return NULL;
    }
    nmr_heap_note_invention(heap, what, nmr_value_print(heap->arena, value));
    return value;
}

bool nmr_heap_decide_class(nmr_heap *heap, nmr_object *object, nmr_error *error) {
    if (object->klass != NULL || object->initial == NULL) {
        return true;
    }
    const nmr_shape *shape = object->shape;
    const char *names[MAX_OPTIONS];
    uint32_t count = 0;
    for (size_t i = 0; shape != NULL && i < shape->classes.count && count + 1 < MAX_OPTIONS; i++) {
        const char *name = shape->classes.items[i]->name;
        if (name != NULL && nmr_element_type(heap->arena, name).type == NMR_TYPE_UNKNOWN) {
            names[count++] = name;
        }
    }
    const bool declared = shape != NULL && shape->declared.class_name != NULL && !shape->array;
    names[count++] = declared ? shape->declared.class_name : "java.lang.Object";
    const char *what =
        nmr_arena_format(heap->arena, "class of %s", nmr_path_text(heap->arena, object->path));
    const char *name = names[nmr_heap_choose(heap, what, count)];
    object->klass = nmr_class_named(&heap->classes, name, error);
    if (object->klass == NULL) {
        return false;
    }
    object->initial->class_name = name;
    nmr_heap_note_invention(heap, what, name);
    nmr_heap_write_class(heap, object, object->klass);
    return true;
}
