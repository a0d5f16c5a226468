/* Works out which bytes a written field means, from what the code does with objects of its shape.
 */
#include <string.h>

#include "base/error.h"
#include "loader/heap/heap.h"

enum {
    MAX_FIELD_OFFSET = 1 << 25,
};

static const nmr_shape_slot *slot_named(const nmr_shape *shape, const char *name) {
    for (size_t i = 0; shape != NULL && name != NULL && i < shape->slots.count; i++) {
        if (shape->slots.items[i].name != NULL && strcmp(shape->slots.items[i].name, name) == 0) {
            return &shape->slots.items[i];
        }
    }
    return NULL;
}

static bool holds_statics(const nmr_shapes *shapes, const nmr_shape *shape) {
    for (size_t i = 0; i < shapes->constants.count; i++) {
        if (shapes->constants.items[i].shape == shape) {
            return shapes->constants.items[i].oop.mirror_of != NULL;
        }
    }
    return false;
}

/* The code may name a field only where it reads it from another object of the same class. */
static const nmr_shape_slot *slot_named_elsewhere(const nmr_shapes *shapes, const nmr_shape *own,
                                                  const char *name) {
    const nmr_shape_slot *found = NULL;
    for (size_t i = 0; i < shapes->all.count; i++) {
        const nmr_shape *shape = shapes->all.items[i];
        const nmr_shape_slot *slot = shape->merged_into == NULL ? slot_named(shape, name) : NULL;
        if (slot == NULL || holds_statics(shapes, shape)) {
            continue;
        }
        if (found != NULL && found->offset != slot->offset) {
            return NULL;
        }
        found = slot;
    }
    const nmr_shape_slot *rival = found != NULL ? nmr_shape_slot_at(own, found->offset, 0) : NULL;
    const bool clashes = rival != NULL && (rival->name != NULL || rival->size != found->size);
    return clashes || holds_statics(shapes, own) ? NULL : found;
}

static bool refuse_name(nmr_heap *heap, const nmr_object *object, const char *name,
                        nmr_error *error) {
    const size_t count = object->shape != NULL ? object->shape->slots.count : 0;
    const nmr_shape_slot *slots = count > 0 ? object->shape->slots.items : NULL;
    nmr_buffer used = {.arena = heap->arena};
    const nmr_nmethod *nmethod = heap->image->nmethod;
    bool unnamed = false;
    for (size_t i = 0; i < count; i++) {
        const nmr_type type = nmr_heap_type(heap, slots[i].content, slots[i].size);
        nmr_buffer_format(&used, "%s@%u (%s%s%s)", i > 0 ? ", " : "", slots[i].offset,
                          slots[i].name != NULL ? slots[i].name : "",
                          slots[i].name != NULL ? ", " : "", nmr_type_name(type));
        unnamed |= slots[i].name == NULL;
    }
    return nmr_fail(error, NMR_ERROR_INPUT,
                    "the input names no field '%s' in %s. The code uses %s%s", name,
                    nmr_path_text(heap->arena, object->path),
                    count > 0 ? nmr_buffer_string(&used) : "none of its fields",
                    !unnamed ? ""
                    : nmethod->scopes.count > nmethod->oop_maps.count
                        ? ". Give the field by its offset"
                        : ". Give the field by its offset, or print the method with "
                          "-XX:+DebugNonSafepoints, which adds some names");
}

/* The bytes from an offset to the next field that the code uses or the value gives. */
static uint32_t room_at(const nmr_object *object, uint32_t offset) {
    uint32_t room = (offset & (0 - offset)) < NMR_WORD ? offset & (0 - offset) : NMR_WORD;
    for (size_t i = 0; object->shape != NULL && i < object->shape->slots.count; i++) {
        const uint32_t other = object->shape->slots.items[i].offset;
        room = other > offset && other - offset < room ? other - offset : room;
    }
    for (size_t i = 0; object->initial != NULL && i < object->initial->fields.count; i++) {
        const nmr_value_field *other = &object->initial->fields.items[i];
        if (other->has_offset && other->offset > offset && other->offset - offset < room) {
            room = other->offset - offset;
        }
    }
    return room;
}

static bool converts(const nmr_value *value, nmr_type type) {
    nmr_error ignored;
    uint64_t bits = 0;
    return nmr_value_convert(value, type, &bits, &ignored);
}

/*
 * A slot's width is known, but often not its type, and the code may read only the low part of a
 * wider field. So the literal's own type stands wherever the code does not contradict it.
 */
static nmr_type primitive_type(const nmr_heap *heap, const nmr_value *value,
                               const nmr_shape_slot *slot, uint32_t room) {
    const uint32_t own_size = nmr_type_size(value->type);
    if (slot == NULL) {
        return own_size <= room
                   ? value->type
                   : nmr_shape_type(NULL, 1U << (31 - __builtin_clz(room)), &heap->image->layout);
    }
    nmr_type type = nmr_shape_type(slot->content, slot->size, &heap->image->layout);
    type =
        type == NMR_TYPE_REFERENCE ? nmr_shape_type(NULL, slot->size, &heap->image->layout) : type;
    const bool integer =
        (slot->content->holds & NMR_HOLDS_PRIMITIVE) != 0 && !nmr_type_is_floating(type);
    if (nmr_type_is_floating(value->type) && (!integer || own_size == slot->size) &&
        slot->size >= sizeof(float)) {
        return slot->size == sizeof(float) ? NMR_TYPE_FLOAT : NMR_TYPE_DOUBLE;
    }
    if (nmr_type_is_floating(type) || nmr_type_is_floating(value->type)) {
        return type;
    }
    if (own_size == slot->size &&
        (value->type == NMR_TYPE_BOOLEAN || value->type == NMR_TYPE_CHAR)) {
        return value->type;
    }
    if (value->type == NMR_TYPE_LONG && room == NMR_WORD) {
        return NMR_TYPE_LONG;
    }
    if (!converts(value, type) && slot->size == sizeof(int16_t)) {
        type = type == NMR_TYPE_CHAR ? NMR_TYPE_SHORT : NMR_TYPE_CHAR;
    }
    return converts(value, type) || own_size > room ? type : value->type;
}

/* Where the code tests for several classes, one offset may be a reference in only some of them. */
static bool surely_holds(const nmr_object *object, const nmr_shape_slot *slot, nmr_holds holds) {
    const uint32_t both = NMR_HOLDS_REFERENCE | NMR_HOLDS_PRIMITIVE;
    return slot != NULL && (slot->content->holds & both) == holds &&
           (holds == NMR_HOLDS_REFERENCE || (slot->content->holds & NMR_HOLDS_OBJECT) == 0) &&
           (object->shape == NULL || object->shape->classes.count < 2);
}

static bool choose_type(const nmr_heap *heap, const nmr_object *object, const nmr_value *value,
                        const nmr_shape_slot *slot, nmr_field *field, nmr_error *error) {
    if (value->kind == NMR_VALUE_ANY) {
        field->size = slot != NULL ? slot->size : 0;
        field->type =
            slot != NULL ? nmr_heap_type(heap, slot->content, slot->size) : NMR_TYPE_UNKNOWN;
        return true;
    }
    if (value->kind == NMR_VALUE_PRIMITIVE) {
        if (surely_holds(object, slot, NMR_HOLDS_REFERENCE) && value->bits != 0) {
            return nmr_fail(error, NMR_ERROR_INPUT,
                            "the code uses it as a reference, not a number");
        }
        field->type = primitive_type(heap, value, slot, room_at(object, field->offset));
        field->size = nmr_type_size(field->type);
        return true;
    }
    const bool native = value->kind == NMR_VALUE_NATIVE;
    field->type = native ? NMR_TYPE_LONG : NMR_TYPE_REFERENCE;
    field->size = slot != NULL ? slot->size
                  : native     ? NMR_WORD
                               : heap->image->layout.reference_size;
    if (native ? field->size != NMR_WORD || surely_holds(object, slot, NMR_HOLDS_REFERENCE)
               : !nmr_heap_fits_reference(heap, field->size) ||
                     surely_holds(object, slot, NMR_HOLDS_PRIMITIVE)) {
        return nmr_fail(
            error, NMR_ERROR_INPUT, "the code uses it as %s, not as %s",
            nmr_type_name(nmr_heap_type(heap, slot != NULL ? slot->content : NULL, field->size)),
            native ? "an address" : "a reference");
    }
    return true;
}

/* Of several accesses at one offset, the one that suits the literal; else the widest. */
static const nmr_shape_slot *best_slot(const nmr_heap *heap, const nmr_shape *shape,
                                       uint32_t offset, const nmr_value *value) {
    uint32_t size = value->kind == NMR_VALUE_NATIVE ? NMR_WORD : heap->image->layout.reference_size;
    if (value->kind == NMR_VALUE_PRIMITIVE) {
        size = value->type == NMR_TYPE_INT ? NMR_WORD : nmr_type_size(value->type);
        /* A wide store may be two narrow ones merged. */
        if (size == NMR_WORD && nmr_shape_slot_at(shape, offset + sizeof(int32_t), 0) != NULL) {
            size = value->type == NMR_TYPE_INT ? sizeof(int32_t) : size;
        }
    }
    const nmr_shape_slot *slot = nmr_shape_slot_at(shape, offset, size);
    for (size = NMR_WORD; slot == NULL && size > 0; size /= 2) {
        slot = nmr_shape_slot_at(shape, offset, size);
    }
    return slot;
}

/* An offset that is not sure is listed as invented, if the code uses it in this object. */
static const nmr_shape_slot *find_named(nmr_heap *heap, const nmr_object *object,
                                        const char *name) {
    const nmr_shape_slot *own = slot_named(object->shape, name);
    const nmr_shape_slot *slot =
        own != NULL ? own : slot_named_elsewhere(&heap->image->shapes, object->shape, name);
    if (slot != NULL && (own == NULL || own->name_guessed) &&
        nmr_shape_slot_at(object->shape, slot->offset, 0) != NULL) {
        const char *place =
            nmr_path_text(heap->arena, (nmr_path){object, {NMR_STEP_NAME, name, 0}});
        nmr_heap_note_invention(
            heap, nmr_arena_format(heap->arena, "offset of %s", place),
            nmr_arena_format(heap->arena, "@%u, %s", slot->offset,
                             own != NULL ? "from its null check" : "as in other objects"));
    }
    return slot;
}

/* An access of 8 bytes may be to two fields at once, but a narrower one is to one. */
static bool splits_slot(const nmr_shape *shape, uint32_t offset) {
    for (size_t i = 0; shape != NULL && shape->classes.count < 2 && i < shape->slots.count; i++) {
        const nmr_shape_slot *slot = &shape->slots.items[i];
        if (slot->size < NMR_WORD && offset > slot->offset && offset < slot->offset + slot->size) {
            return true;
        }
    }
    return false;
}

/* Code that does not show the form of the header may be for compact ones. */
static uint32_t lowest_offset(const nmr_image *image) {
    const bool open = !nmr_profile_knows(&image->profile, NMR_VM_COMPACT_HEADERS) &&
                      image->profile.value[NMR_VM_JDK] >= NMR_FIRST_JDK_WITH_COMPACT_HEADERS;
    return open ? NMR_WORD : image->layout.first_field;
}

bool nmr_resolve_field(nmr_heap *heap, const nmr_object *object, const nmr_value_field *written,
                       nmr_field *field, const nmr_shape **content, nmr_error *error) {
    const nmr_image *image = heap->image;
    const nmr_shape_slot *slot = NULL;
    *field = (nmr_field){
        .offset = written->offset, .name = written->name, .by_offset = written->name == NULL};
    if (!written->has_offset) {
        slot = find_named(heap, object, written->name);
        if (slot == NULL) {
            return refuse_name(heap, object, written->name, error);
        }
        field->offset = slot->offset;
    }
    const nmr_shape_slot *own = best_slot(heap, object->shape, field->offset, written->value);
    slot =
        own != NULL && (slot == NULL || slot->name == NULL || own->size == slot->size) ? own : slot;
    field->name = field->name == NULL && slot != NULL ? slot->name : field->name;
    *content = slot != NULL ? slot->content : NULL;
    if (field->offset < lowest_offset(image) || field->offset > MAX_FIELD_OFFSET) {
        nmr_fail(error, NMR_ERROR_INPUT, "fields lie from @%u to @%d here", lowest_offset(image),
                 MAX_FIELD_OFFSET);
    } else if (slot == NULL && splits_slot(object->shape, field->offset)) {
        nmr_fail(error, NMR_ERROR_INPUT, "it lies inside a field that the code uses");
    } else if (choose_type(heap, object, written->value, slot, field, error)) {
        return true;
    }
    const nmr_step step = {field->name != NULL ? NMR_STEP_NAME : NMR_STEP_OFFSET, field->name,
                           field->name != NULL ? 0 : field->offset};
    return nmr_error_prefix(error, "%s", nmr_path_text(heap->arena, (nmr_path){object, step}));
}
