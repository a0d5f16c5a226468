/* Builds shapes by unification: a value that is stored to a slot, or loaded from it, shares its
 * shape. */
#include "loader/image/shapes.h"

#include <stdlib.h>
#include <string.h>

#include "loader/profile/infer.h"

enum {
    MAX_CONSTANTS = 8,
    MAX_FIELD_END = 1 << 20,
};

typedef struct builder {
    nmr_shapes *shapes;
    const nmr_analysis *analysis;
    const nmr_profile *profile;
    const nmr_classes *classes;
    nmr_layout layout;
    nmr_shape spare;                /* stands in once memory has run out */
    NMR_ARRAY(nmr_shape *) pending; /* pairs that are still to be merged */
} builder;

static nmr_shape *find(nmr_shape *shape) {
    while (shape != NULL && shape->merged_into != NULL) {
        if (shape->merged_into->merged_into != NULL) {
            shape->merged_into = shape->merged_into->merged_into;
        }
        shape = shape->merged_into;
    }
    return shape;
}

static nmr_shape *new_shape(builder *build) {
    nmr_shapes *shapes = build->shapes;
    nmr_shape *shape = NMR_NEW(shapes->arena, nmr_shape);
    if (shape == NULL || !NMR_PUSH(shapes->arena, shapes->all, shape)) {
        return &build->spare;
    }
    shape->id = shapes->count++;
    return shape;
}

static nmr_shape *constant_shape(builder *build, uint32_t root) {
    nmr_shapes *shapes = build->shapes;
    const nmr_relocation *note = nmr_def_relocation(build->analysis, root);
    nmr_constant constant = {.oop = note != NULL ? note->oop : (nmr_constant_oop){0}};
    if (constant.oop.address == 0) {
        constant.oop.address = (uint64_t)nmr_def_of(build->analysis, root)->constant;
    }
    size_t unnamed = 0;
    for (size_t i = 0; i < shapes->constants.count; i++) {
        nmr_constant *known = &shapes->constants.items[i];
        if (known->oop.address == constant.oop.address) {
            if (known->oop.class_name == NULL && note != NULL) {
                known->oop = constant.oop;
            }
            return known->shape;
        }
        unnamed += known->oop.mirror_of == NULL;
    }
    constant.shape = new_shape(build);
    constant.shape->holds = NMR_HOLDS_REFERENCE;
    constant.name = constant.oop.mirror_of != NULL
                        ? constant.oop.mirror_of
                        : nmr_arena_format(shapes->arena, "const%zu", unnamed);
    NMR_PUSH(shapes->arena, shapes->constants, constant);
    return constant.shape;
}

static bool is_constant_object(const nmr_analysis *analysis, uint32_t root) {
    const nmr_def *value = nmr_def_of(analysis, root);
    const nmr_relocation *note = nmr_def_relocation(analysis, root);
    const bool hidden =
        (value->holds & NMR_HOLDS_OBJECT) != 0 && (value->holds & NMR_HOLDS_POINTER) != 0;
    return value->constant != 0 && (note != NULL ? note->kind == NMR_RELOCATION_OOP : hidden);
}

/* NULL for zero and other plain constants, which must not join the slots that they are stored to.
 */
static nmr_shape *shape_for(builder *build, uint32_t def) {
    const nmr_analysis *analysis = build->analysis;
    const uint32_t root = nmr_root_of(analysis, nmr_def_strip(analysis, def));
    const nmr_def *value = nmr_def_of(analysis, root);
    nmr_shape **known = &build->shapes->of_root[root];
    const bool constant = value->op == NMR_DEF_CONSTANT;
    if (root == 0 || root == analysis->entry_defs[NMR_HEAP_BASE_REGISTER] ||
        (constant && !is_constant_object(analysis, root))) {
        return NULL;
    }
    if (*known == NULL) {
        *known = constant ? constant_shape(build, root) : new_shape(build);
        find(*known)->holds |= value->holds;
        if (value->declared != NULL) {
            (*known)->declared = *value->declared;
        }
        if (nmr_is_new_object(build->profile, analysis, root)) {
            (*known)->holds |= NMR_HOLDS_REFERENCE;
        }
    }
    return find(*known);
}

static void add_class(builder *build, nmr_shape *shape, const nmr_class *klass) {
    for (size_t i = 0; i < shape->classes.count; i++) {
        if (shape->classes.items[i] == klass) {
            return;
        }
    }
    NMR_PUSH(build->shapes->arena, shape->classes, klass);
}

static void add_constant(builder *build, nmr_shape *shape, int64_t constant) {
    for (size_t i = 0; i < shape->constants.count; i++) {
        if (shape->constants.items[i] == constant) {
            return;
        }
    }
    if (shape->constants.count < MAX_CONSTANTS) {
        NMR_PUSH(build->shapes->arena, shape->constants, constant);
    }
}

static void merge_later(builder *build, nmr_shape *a, nmr_shape *b) {
    if (a != NULL && b != NULL && NMR_PUSH(build->shapes->arena, build->pending, a) &&
        !NMR_PUSH(build->shapes->arena, build->pending, b)) {
        build->pending.count--;
    }
}

/* A name that is sure replaces a guess. Two that differ otherwise cancel out. */
static void merge_name(nmr_shape_slot *known, const nmr_shape_slot *other) {
    const bool both = known->name != NULL && other->name != NULL;
    known->named_twice |=
        other->named_twice || (both && known->name_guessed == other->name_guessed &&
                               strcmp(known->name, other->name) != 0);
    if (other->name != NULL && (known->name == NULL || !other->name_guessed)) {
        known->name = other->name;
        known->name_guessed = other->name_guessed;
    }
    known->name = known->named_twice ? NULL : known->name;
}

static void add_slot(builder *build, nmr_shape *shape, nmr_shape_slot slot) {
    nmr_shape_slot *known = (nmr_shape_slot *)nmr_shape_slot_at(shape, slot.offset, slot.size);
    if (known == NULL) {
        slot.content = slot.content != NULL ? slot.content : new_shape(build);
        NMR_PUSH(build->shapes->arena, shape->slots, slot);
        return;
    }
    merge_name(known, &slot);
    merge_later(build, known->content, slot.content);
}

static void add_element(builder *build, nmr_shape *shape, uint32_t size, nmr_shape *content) {
    shape->array = true;
    if (size != 0 && (shape->element_size == 0 || size < shape->element_size)) {
        shape->element_size = size;
    }
    merge_later(build, shape->element, content);
    shape->element = shape->element != NULL ? shape->element : content;
}

static void absorb(builder *build, nmr_shape *kept, nmr_shape *gone) {
    gone->merged_into = kept;
    kept->holds |= gone->holds;
    kept->stride = kept->stride != 0 ? kept->stride : gone->stride;
    if (kept->declared.type == NMR_TYPE_UNKNOWN) {
        kept->declared = gone->declared;
    }
    for (size_t i = 0; i < gone->slots.count; i++) {
        add_slot(build, kept, gone->slots.items[i]);
    }
    if (gone->array) {
        add_element(build, kept, gone->element_size, gone->element);
    }
    for (size_t i = 0; i < gone->classes.count; i++) {
        add_class(build, kept, gone->classes.items[i]);
    }
    for (size_t i = 0; i < gone->constants.count; i++) {
        add_constant(build, kept, gone->constants.items[i]);
    }
}

/* Says whether anything was merged. */
static bool merge_pending(builder *build) {
    bool merged = false;
    while (build->pending.count > 0) {
        nmr_shape *a = find(build->pending.items[--build->pending.count]);
        nmr_shape *b = find(build->pending.items[--build->pending.count]);
        if (a != b) {
            absorb(build, a->id < b->id ? a : b, a->id < b->id ? b : a);
            merged = true;
        }
    }
    return merged;
}

static bool clears_new_object(const builder *build, const nmr_site *site) {
    return nmr_is_new_object(build->profile, build->analysis, site->address.root) &&
           (site->address.variable || site->memory->size > NMR_WORD ||
            (site->stored != 0 &&
             nmr_shape_of(build->shapes, build->analysis, site->stored) == NULL &&
             nmr_def_of(build->analysis, site->stored)->constant == 0));
}

/*
 * A stored value shares the slot's shape so that each can type the other. A reference is typed
 * already, and sharing would only mix up the classes of all that one container holds.
 */
static nmr_shape *stored_shape(builder *build, const nmr_site *site) {
    nmr_shape *value = shape_for(build, site->stored);
    if (value == NULL || (value->holds & NMR_HOLDS_REFERENCE) == 0) {
        return value;
    }
    nmr_shape *content = new_shape(build);
    content->holds = NMR_HOLDS_REFERENCE;
    return content;
}

static void note_access(builder *build, const nmr_site *site) {
    const nmr_origin *address = &site->address;
    const uint32_t size = site->memory->size;
    const bool object = nmr_site_in_object(build->profile, build->analysis, site);
    if (!object || (!address->variable && (address->offset < build->layout.first_field ||
                                           address->offset >= MAX_FIELD_END || size > NMR_WORD))) {
        return;
    }
    nmr_shape *shape = shape_for(build, address->root);
    nmr_shape *content =
        site->loaded != 0 ? shape_for(build, site->loaded) : stored_shape(build, site);
    const bool zero = site->stored == build->analysis->entry_defs[NMR_HEAP_BASE_REGISTER];
    if (shape == NULL || clears_new_object(build, site) ||
        (zero && nmr_is_new_object(build->profile, build->analysis, address->root))) {
        return;
    }
    content = content != NULL ? content : new_shape(build);
    if (content->declared.type == NMR_TYPE_UNKNOWN) {
        content->declared.type = nmr_access_type(build->analysis, site);
    }
    if (address->variable) {
        const bool scalar =
            (site->instruction.vectors_read | site->instruction.vectors_written) == 0 ||
            nmr_access_type(build->analysis, site) != NMR_TYPE_UNKNOWN;
        add_element(build, shape, scalar ? size : 0, scalar ? content : NULL);
        shape->stride =
            size > 1 && size == site->memory->scale && shape->stride == 0 ? size : shape->stride;
    } else {
        const nmr_field_name name = build->shapes->field_names[site - build->analysis->sites.items];
        add_slot(build, shape,
                 (nmr_shape_slot){(uint32_t)address->offset, size, name.name, false, name.guessed,
                                  content});
    }
}

/* A class is compared either with the object's own, or with a supertype that is read from that. */
static void note_compare(builder *build, const nmr_site *site) {
    const nmr_analysis *analysis = build->analysis;
    uint32_t def = 0;
    int64_t constant = 0;
    if (!nmr_compared_constant(analysis, site, &def, &constant)) {
        return;
    }
    const nmr_site *supertype = nmr_def_load(analysis, def);
    const nmr_site *load = nmr_class_word_load(analysis, build->profile, def);
    if (load == NULL && supertype != NULL) {
        load = nmr_class_word_load(analysis, build->profile, supertype->address.root);
    }
    const uint32_t other = site->operands[site->operands[0] == def];
    const nmr_class *klass = nmr_class_of_def(build->classes, analysis, other);
    nmr_shape *object = load != NULL ? shape_for(build, load->address.root) : NULL;
    nmr_shape *value = shape_for(build, def);
    if (object != NULL && klass != NULL) {
        add_class(build, object, klass);
    }
    if (value != NULL && klass != NULL && (nmr_holds_of(analysis, def) & NMR_HOLDS_CLASS) != 0) {
        add_class(build, value, klass);
    } else if (value != NULL) {
        add_constant(build, value, constant);
    }
}

static void note_site(builder *build, const nmr_site *site) {
    const nmr_analysis *analysis = build->analysis;
    for (size_t i = 0; i < NMR_COUNT(site->operands); i++) {
        if (nmr_def_of(analysis, site->operands[i])->op == NMR_DEF_CONSTANT) {
            shape_for(build, site->operands[i]);
        }
    }
    if (site->memory != NULL) {
        note_access(build, site);
    }
    note_compare(build, site);
    if (site->instruction.flow == NMR_FLOW_RETURN && analysis->signature != NULL &&
        analysis->signature->result.type == NMR_TYPE_REFERENCE) {
        nmr_shape *result = shape_for(build, site->arguments[0]);
        if (result != NULL && result->declared.type == NMR_TYPE_UNKNOWN) {
            result->declared = analysis->signature->result;
        }
    }
    merge_pending(build);
}

static void note_def(builder *build, uint32_t id) {
    const nmr_def *def = nmr_def_of(build->analysis, id);
    if (def->op == NMR_DEF_ENTRY || def->op == NMR_DEF_RESULT) {
        shape_for(build, id);
    }
    for (size_t i = 0; def->used && i < def->inputs.count; i++) {
        /* Constant objects stay apart, so that each keeps the names of its own fields. */
        const uint32_t input = nmr_root_of(build->analysis, def->inputs.items[i]);
        if (nmr_def_of(build->analysis, input)->op != NMR_DEF_CONSTANT) {
            merge_later(build, shape_for(build, id), shape_for(build, input));
            merge_pending(build);
        }
    }
}

/* In an array, an access at a fixed offset is to an element too. */
static bool fold_elements(builder *build, nmr_shape *shape) {
    const nmr_declared_type element =
        nmr_element_type(build->shapes->arena, shape->declared.class_name);
    shape->array = element.type != NMR_TYPE_UNKNOWN ||
                   (shape->array && nmr_could_hold_array(shape->declared.class_name));
    for (size_t i = 0; shape->array && i < shape->slots.count; i++) {
        const nmr_shape_slot *slot = &shape->slots.items[i];
        if (slot->offset > build->layout.first_field && slot->name == NULL) {
            add_element(build, shape, slot->size, slot->content);
        }
    }
    nmr_shape *content = find(shape->element);
    const bool learns =
        content != NULL && content->declared.class_name == NULL && element.class_name != NULL;
    if (learns) {
        content->declared = element;
        content->holds |= NMR_HOLDS_REFERENCE;
    }
    return merge_pending(build) || learns;
}

static int by_offset(const void *left, const void *right) {
    const nmr_shape_slot *a = left;
    const nmr_shape_slot *b = right;
    return a->offset != b->offset ? (a->offset < b->offset ? -1 : 1) : (int)a->size - (int)b->size;
}

static void finish(builder *build) {
    nmr_shapes *shapes = build->shapes;
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = 0; i < shapes->all.count; i++) {
            changed |= shapes->all.items[i]->merged_into == NULL &&
                       fold_elements(build, shapes->all.items[i]);
        }
    }
    for (size_t i = 0; i < shapes->all.count; i++) {
        nmr_shape *shape = shapes->all.items[i];
        shape->element = find(shape->element);
        if (shape->slots.count > 1) {
            qsort(shape->slots.items, shape->slots.count, sizeof(nmr_shape_slot), by_offset);
        }
        for (size_t j = 0; j < shape->slots.count; j++) {
            nmr_shape_slot *slot = &shape->slots.items[j];
            slot->content = find(slot->content);
            if (!shape->array && slot->offset + slot->size > shapes->largest_field_end) {
                shapes->largest_field_end = slot->offset + slot->size;
            }
        }
    }
    for (size_t i = 0; i < build->analysis->defs.count; i++) {
        shapes->of_root[i] = find(shapes->of_root[i]);
    }
    for (size_t i = 0; i < shapes->constants.count; i++) {
        shapes->constants.items[i].shape = find(shapes->constants.items[i].shape);
    }
}

bool nmr_shapes_build(nmr_shapes *shapes, const nmr_analysis *analysis, const nmr_profile *profile,
                      const nmr_classes *classes) {
    *shapes = (nmr_shapes){
        .arena = analysis->arena,
        .of_root = NMR_NEW_ARRAY(analysis->arena, nmr_shape *, analysis->defs.count),
        .field_names = nmr_find_field_names(analysis, profile),
    };
    if (shapes->of_root == NULL || shapes->field_names == NULL) {
        return false;
    }
    builder build = {.shapes = shapes,
                     .analysis = analysis,
                     .profile = profile,
                     .classes = classes,
                     .layout = nmr_profile_layout(profile)};
    for (uint32_t id = 1; id < analysis->defs.count; id++) {
        note_def(&build, id);
    }
    for (size_t i = 0; i < analysis->sites.count; i++) {
        note_site(&build, &analysis->sites.items[i]);
    }
    finish(&build);
    return !shapes->arena->failed;
}
