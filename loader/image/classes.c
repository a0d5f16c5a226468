/* The classes that the code names, and those made up for a run, each with its two pointers. */
#include "loader/image/classes.h"

#include <string.h>

#include "base/error.h"
#include "loader/profile/infer.h"

enum {
    CLASS_SPACING = 1024,
    FIRST_SPARE_OFFSET = 0x30000000, /* from the class base: within the range of every encoding */
    MAX_HEADER_DISTANCE = 32,        /* instructions from the new top to the class word */
};

/* Names in java.lang may be written without their package even where the code does not use them. */
static const char *const WELL_KNOWN[] = {"Object", "String"};

static const char *const ARRAY_SUPERTYPES[] = {
    "java.lang.Object",
    "java.lang.Cloneable",
    "java.io.Serializable",
};

bool nmr_could_hold_array(const char *class_name) {
    for (size_t i = 0; class_name != NULL && i < NMR_COUNT(ARRAY_SUPERTYPES); i++) {
        if (nmr_class_name_matches(class_name, ARRAY_SUPERTYPES[i])) {
            return true;
        }
    }
    return class_name == NULL;
}

uint64_t nmr_class_address(const nmr_profile *profile, uint64_t narrow) {
    return (uint64_t)profile->value[NMR_VM_KLASS_BASE] +
           (narrow << profile->value[NMR_VM_KLASS_SHIFT]);
}

static nmr_class *find_exact(const nmr_classes *classes, const char *name) {
    for (; classes != NULL; classes = classes->named) {
        for (size_t i = 0; i < classes->items.count; i++) {
            const char *known = classes->items.items[i]->name;
            if (known == NULL || name == NULL ? known == name : strcmp(known, name) == 0) {
                return classes->items.items[i];
            }
        }
    }
    return NULL;
}

static const nmr_class *find_pointer(const nmr_classes *classes, uint64_t pointer, bool narrow) {
    for (; classes != NULL; classes = classes->named) {
        for (size_t i = 0; i < classes->items.count; i++) {
            const nmr_class *klass = classes->items.items[i];
            if ((narrow ? klass->narrow : klass->address) == pointer) {
                return klass;
            }
        }
    }
    return NULL;
}

const nmr_class *nmr_class_at(const nmr_classes *classes, uint64_t address) {
    return find_pointer(classes, address, false);
}

const nmr_class *nmr_class_with_narrow(const nmr_classes *classes, uint64_t narrow) {
    return find_pointer(classes, narrow, true);
}

static nmr_class *add_class(nmr_classes *classes, const char *name) {
    nmr_class *klass = NMR_NEW(classes->arena, nmr_class);
    if (klass == NULL || !NMR_PUSH(classes->arena, classes->items, klass)) {
        return NULL;
    }
    klass->name = name;
    return klass;
}

static uint64_t spare_narrow(nmr_classes *classes) {
    const int64_t shift = classes->profile->value[NMR_VM_KLASS_SHIFT];
    do {
        classes->next_narrow += (uint64_t)CLASS_SPACING >> shift;
    } while (nmr_class_with_narrow(classes, classes->next_narrow) != NULL);
    return classes->next_narrow;
}

/* A 32-bit immediate is a whole pointer too where the class space is low, as C1 and stubs take it.
 */
static bool holds_narrow(const nmr_profile *profile, const nmr_analysis *analysis,
                         const nmr_site *site) {
    if (!profile->value[NMR_VM_COMPRESSED_CLASS_POINTERS]) {
        return false;
    }
    return site->instruction.operands[0].size < NMR_WORD &&
           analysis->nmethod->info.compiler != NMR_COMPILER_C1;
}

/* Two loaders may each have a class of one name, so a pointer that differs is another class. */
static void note_class(nmr_classes *classes, const nmr_analysis *analysis, const nmr_site *site) {
    const nmr_operand *operand = &site->instruction.operands[1];
    if (site->relocation == NULL || site->relocation->kind != NMR_RELOCATION_CLASS ||
        operand->kind != NMR_OPERAND_IMMEDIATE) {
        return;
    }
    const bool narrow = holds_narrow(classes->profile, analysis, site);
    const uint64_t pointer = narrow ? (uint32_t)operand->value : (uint64_t)operand->value;
    if (find_pointer(classes, pointer, narrow) != NULL) {
        return;
    }
    nmr_class *klass = find_exact(classes, site->relocation->name);
    if (klass == NULL || (narrow ? klass->narrow : klass->address) != 0) {
        klass = add_class(classes, site->relocation->name);
    }
    if (klass != NULL) {
        *(narrow ? &klass->narrow : &klass->address) = pointer;
    }
}

const nmr_class *nmr_class_of_def(const nmr_classes *classes, const nmr_analysis *analysis,
                                  uint32_t def) {
    int64_t value = 0;
    if (!nmr_def_constant(analysis, def, &value) || value == 0) {
        return NULL;
    }
    const nmr_class *whole = nmr_class_at(classes, (uint64_t)value);
    return whole != NULL ? whole : nmr_class_with_narrow(classes, (uint32_t)value);
}

/* The slow path of an allocation passes the class to its stub. */
const nmr_class *nmr_class_allocated_at(const nmr_classes *classes, const nmr_analysis *analysis,
                                        const nmr_site *store) {
    const nmr_block *block = &analysis->blocks.items[store->block];
    if (block->predecessors.count != 1) {
        return NULL;
    }
    const nmr_site *branch = &analysis->sites.items[block->predecessors.items[0].site];
    const nmr_block *test = &analysis->blocks.items[branch->block];
    for (size_t i = 0; i < test->successors.count; i++) {
        const uint32_t other = test->successors.items[i].block;
        const nmr_site *first = &analysis->sites.items[analysis->blocks.items[other].first];
        const nmr_site *call =
            other != store->block ? nmr_next_call(analysis, first->offset) : NULL;
        if (call != NULL &&
            (call->stub->kind == NMR_STUB_NEW_INSTANCE || call->stub->kind == NMR_STUB_NEW_ARRAY)) {
            return nmr_class_of_def(classes, analysis, call->arguments[0]);
        }
    }
    return NULL;
}

/* A compact header has no note, and C1 compresses a class itself: the header store tells. */
static void note_allocation(nmr_classes *classes, const nmr_analysis *analysis,
                            const nmr_site *store) {
    const nmr_profile *profile = classes->profile;
    const nmr_layout layout = nmr_profile_layout(profile);
    if (store->stored == 0 || !nmr_site_in_thread(analysis, store) ||
        !nmr_is_new_object(profile, analysis, nmr_root_of(analysis, store->stored))) {
        return;
    }
    nmr_class *klass = (nmr_class *)nmr_class_allocated_at(classes, analysis, store);
    const nmr_origin *top = &nmr_def_of(analysis, store->stored)->origin;
    if (klass != NULL && !top->variable && top->offset > 0 && top->offset <= INT32_MAX) {
        klass->instance_size = (uint32_t)top->offset;
    }
    const nmr_site *end = analysis->sites.items + analysis->sites.count;
    for (const nmr_site *site = store;
         klass != NULL && klass->narrow == 0 && site < end && site < store + MAX_HEADER_DISTANCE;
         site++) {
        int64_t word = 0;
        if (site->stored != 0 && site->address.root == nmr_root_of(analysis, store->stored) &&
            site->address.offset == layout.klass_offset && layout.klass_size != NMR_WORD &&
            nmr_def_constant(analysis, site->stored, &word)) {
            klass->narrow =
                layout.klass_size == 0 ? (uint64_t)word >> NMR_COMPACT_KLASS_SHIFT : (uint32_t)word;
        }
    }
}

static void complete_pointers(nmr_classes *classes, const nmr_profile *profile) {
    const bool decodes = nmr_profile_knows(profile, NMR_VM_KLASS_BASE);
    const uint64_t base = (uint64_t)profile->value[NMR_VM_KLASS_BASE];
    const int64_t shift = profile->value[NMR_VM_KLASS_SHIFT];
    classes->next_narrow = (uint64_t)FIRST_SPARE_OFFSET >> shift;
    for (size_t i = 0; i < classes->items.count; i++) {
        nmr_class *klass = classes->items.items[i];
        if (klass->narrow == 0) {
            klass->narrow = decodes ? (klass->address - base) >> shift : spare_narrow(classes);
        } else if (klass->address == 0) {
            klass->address = nmr_class_address(profile, klass->narrow);
        }
    }
}

bool nmr_classes_collect(nmr_classes *classes, const nmr_profile *profile,
                         const nmr_analysis *analysis) {
    *classes = (nmr_classes){.arena = profile->arena, .profile = profile};
    for (size_t i = 0; i < analysis->sites.count; i++) {
        note_class(classes, analysis, &analysis->sites.items[i]);
    }
    for (size_t i = 0; i < analysis->sites.count; i++) {
        note_allocation(classes, analysis, &analysis->sites.items[i]);
    }
    complete_pointers(classes, profile);
    return !classes->arena->failed;
}

static const char *qualify(nmr_arena *arena, const char *written) {
    const size_t length = strcspn(written, "[");
    for (size_t i = 0; i < NMR_COUNT(WELL_KNOWN); i++) {
        if (strlen(WELL_KNOWN[i]) == length && strncmp(written, WELL_KNOWN[i], length) == 0) {
            return nmr_arena_format(arena, "java.lang.%s", written);
        }
    }
    return nmr_arena_string(arena, written);
}

/* Sets `found` to the class that a short name means, if there is one. */
static bool find_written(const nmr_classes *classes, const char *written, const nmr_class **found,
                         nmr_error *error) {
    for (; classes != NULL; classes = classes->named) {
        for (size_t i = 0; i < classes->items.count; i++) {
            const nmr_class *klass = classes->items.items[i];
            if (klass->name == NULL || !(nmr_class_name_matches(written, klass->name) ||
                                         nmr_class_name_matches(klass->name, written))) {
                continue;
            }
            if (*found != NULL && strcmp((*found)->name, klass->name) != 0) {
                return nmr_fail(error, NMR_ERROR_INPUT, "%s could mean %s or %s: write it in full",
                                written, (*found)->name, klass->name);
            }
            *found = *found != NULL ? *found : klass;
        }
    }
    return true;
}

const nmr_class *nmr_class_named(nmr_classes *classes, const char *written, nmr_error *error) {
    const nmr_class *found = find_exact(classes, written);
    if (found == NULL && written != NULL && !find_written(classes, written, &found, error)) {
        return NULL;
    }
    if (found != NULL) {
        return found;
    }
    const uint64_t narrow = spare_narrow(classes);
    nmr_class *klass =
        add_class(classes, written != NULL ? qualify(classes->arena, written) : NULL);
    if (klass == NULL) {
        nmr_fail_memory(error);
        return NULL;
    }
    klass->narrow = narrow;
    klass->address = nmr_class_address(classes->profile, narrow);
    return klass;
}
