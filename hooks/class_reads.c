/*
 * Answers the code's reads of a Klass. A dump holds no class, so each word is worked out when it is
 * read, from names and from what the code is about to compare it with.
 */
#include <inttypes.h>
#include <string.h>

#include "hooks/run.h"

enum {
    PRIMARY_SUPER_COUNT = 8,
    MAX_KLASS_SIZE = 1 << 20,
    MAX_CHECK_DISTANCE = 4,     /* instructions past the end of the block */
    HAS_FINALIZER = 0x40000000, /* among the access flags */
    NARROW_BITS = 32,
};

/* Offsets in a Klass. Before JDK 8 it is an object, and these count from its header. */
typedef struct klass_layout {
    int64_t since;
    uint64_t super_check_offset;
    uint64_t secondary_super_cache; /* the secondary and then the primary supertypes follow it */
    uint64_t element_klass;
} klass_layout;

static const klass_layout KLASS_LAYOUTS[] = {
    {.since = 15, .super_check_offset = 20, .secondary_super_cache = 32, .element_klass = 224},
    {.since = 10, .super_check_offset = 16, .secondary_super_cache = 32, .element_klass = 232},
    {.since = 8, .super_check_offset = 12, .secondary_super_cache = 24, .element_klass = 232},
    {.since = 0, .super_check_offset = 28, .secondary_super_cache = 40, .element_klass = 224},
};

static const char OBJECT[] = "java.lang.Object";

/* Final classes, with all their supertypes but Object. */
static const struct {
    const char *name;
    const char *supertypes;
} FINAL_CLASSES[] = {
    {"java.lang.String", " java.io.Serializable java.lang.Comparable java.lang.CharSequence "
                         "java.lang.constant.Constable java.lang.constant.ConstantDesc "},
    {OBJECT, ""},
};

const nmr_class *nmr_class_of_access(nmr_run *run, const nmr_access *access) {
    const uint8_t registers[] = {access->operand->base, access->operand->index};
    const nmr_class *klass =
        nmr_class_at(&run->heap.classes, access->address - (uint64_t)access->operand->value);
    for (size_t i = 0; klass == NULL && i < NMR_COUNT(registers); i++) {
        if (registers[i] != NMR_NO_REGISTER) {
            klass = nmr_class_at(&run->heap.classes, nmr_machine_gpr(run->machine, registers[i]));
        }
    }
    return klass != NULL && access->address - klass->address < MAX_KLASS_SIZE ? klass : NULL;
}

static bool listed(nmr_arena *arena, const char *list, const char *name) {
    const char *word = nmr_arena_format(arena, " %s ", name);
    return word != NULL && strstr(list, word) != NULL;
}

bool nmr_take_subtypes(nmr_run *run) {
    const nmr_profile *profile = &run->image->profile;
    const nmr_case *input = run->request.input;
    for (size_t i = 0; i < profile->subtypes.count; i++) {
        NMR_PUSH(run->arena, run->subtypes, profile->subtypes.items[i]);
    }
    run->pinned_subtypes = run->subtypes.count;
    for (size_t i = 0; i < input->subtype_count; i++) {
        nmr_subtype subtype;
        if (!nmr_run_require(
                run, nmr_subtype_parse(run->arena, input->subtypes[i], &subtype, run->error))) {
            return false;
        }
        NMR_PUSH(run->arena, run->subtypes, subtype);
    }
    return true;
}

static bool same_class(const char *a, const char *b) {
    return nmr_class_name_matches(a, b) || nmr_class_name_matches(b, a);
}

/* Follows the known pairs upwards, each at most once. */
static bool stated(nmr_run *run, const char *sub, const char *super) {
    NMR_ARRAY(const char *) reached = {0};
    bool *followed = NMR_NEW_ARRAY(run->arena, bool, run->subtypes.count);
    NMR_PUSH(run->arena, reached, sub);
    for (size_t i = 0; followed != NULL && i < reached.count; i++) {
        if (same_class(reached.items[i], super)) {
            return true;
        }
        for (size_t j = 0; j < run->subtypes.count; j++) {
            if (!followed[j] && same_class(run->subtypes.items[j].sub, reached.items[i])) {
                followed[j] = true;
                NMR_PUSH(run->arena, reached, run->subtypes.items[j].super);
            }
        }
    }
    return false;
}

static bool is_subtype_by_name(nmr_run *run, const char *sub, const char *super) {
    nmr_arena *arena = run->arena;
    for (;;) {
        if (nmr_class_name_matches(sub, super) || strcmp(super, OBJECT) == 0) {
            return true;
        }
        const nmr_declared_type element = nmr_element_type(arena, sub);
        const nmr_declared_type wanted = nmr_element_type(arena, super);
        if (element.type == NMR_TYPE_UNKNOWN && wanted.type == NMR_TYPE_UNKNOWN) {
            break;
        }
        if (element.class_name == NULL || wanted.class_name == NULL) {
            return element.type != NMR_TYPE_UNKNOWN && nmr_could_hold_array(super);
        }
        sub = element.class_name;
        super = wanted.class_name;
    }
    for (size_t i = 0; i < NMR_COUNT(FINAL_CLASSES); i++) {
        if (strcmp(sub, FINAL_CLASSES[i].name) == 0 || strcmp(super, FINAL_CLASSES[i].name) == 0) {
            return strcmp(sub, FINAL_CLASSES[i].name) == 0 &&
                   listed(arena, FINAL_CLASSES[i].supertypes, super);
        }
    }
    if (stated(run, sub, super)) {
        return true;
    }
    const char *what = nmr_arena_format(arena, "%s is a subtype of %s", sub, super);
    const bool chosen = nmr_heap_choose(&run->heap, what, 2) == 1;
    nmr_heap_note_invention(&run->heap, what, chosen ? "true" : "false");
    if (chosen) {
        NMR_PUSH(arena, run->subtypes, (nmr_subtype){sub, super});
    }
    return chosen;
}

/* Each answer is kept, since a loop may ask the same a million times. */
bool nmr_is_subtype(nmr_run *run, const nmr_class *sub, const nmr_class *super) {
    const uint64_t key = sub->narrow << NARROW_BITS | (uint32_t)super->narrow;
    uint64_t answer = nmr_map_get(&run->subtype_answers, key);
    if (answer == 0) {
        const bool named = sub->name != NULL && super->name != NULL;
        answer = sub == super || (named && is_subtype_by_name(run, sub->name, super->name))
                     ? NMR_PRESENCE_YES
                     : NMR_PRESENCE_NO;
        nmr_map_put(run->arena, &run->subtype_answers, key, answer);
    }
    return answer == NMR_PRESENCE_YES;
}

/* A slot of the supertype display holds whichever of the classes it is compared with fits. */
static uint64_t supertype_slot(nmr_run *run, const nmr_class *klass) {
    const nmr_shape *shape = nmr_shape_of(&run->image->shapes, run->analysis, run->site->loaded);
    if (run->site->address.variable || shape == NULL || shape->classes.count == 0) {
        const nmr_class *super = run->supertype;
        return super != NULL && nmr_is_subtype(run, klass, super) ? super->address : 0;
    }
    for (size_t i = 0; i < shape->classes.count; i++) {
        if (shape->classes.items[i] == klass) {
            return klass->address;
        }
    }
    for (size_t i = 0; i < shape->classes.count; i++) {
        if (nmr_is_subtype(run, klass, shape->classes.items[i])) {
            return shape->classes.items[i]->address;
        }
    }
    return 0;
}

static bool compared_with_class(const nmr_run *run) {
    const nmr_shape *shape = nmr_shape_of(&run->image->shapes, run->analysis, run->site->loaded);
    return run->site->address.variable ? run->supertype != NULL
                                       : shape != NULL && shape->classes.count > 0;
}

static bool becomes_mark(const nmr_run *run) {
    const nmr_analysis *analysis = run->analysis;
    const nmr_block *block = &analysis->blocks.items[run->site->block];
    for (const nmr_site *site = run->site; site <= &analysis->sites.items[block->last]; site++) {
        /* Valhalla adds bits to the prototype on its way. */
        const bool stores = site->stored == run->site->loaded ||
                            (run->site->instruction.mnemonic == ZYDIS_MNEMONIC_OR &&
                             site->stored == run->site->result);
        if (stores && site->address.offset == 0 && !site->address.variable) {
            return true;
        }
    }
    return false;
}

/* Builds differ in where an array class has its element's, but the code reads that as a class. */
static bool used_as_supertype(const nmr_run *run, const klass_layout *layout) {
    const nmr_analysis *analysis = run->analysis;
    const nmr_block *block = &analysis->blocks.items[run->site->block];
    const nmr_site *end = analysis->sites.items + analysis->sites.count;
    for (const nmr_site *site = run->site;
         site < end && site <= &analysis->sites.items[block->last] + MAX_CHECK_DISTANCE; site++) {
        if (site->memory != NULL && site->address.root == run->site->loaded &&
            site->memory->size == sizeof(int32_t) && !site->address.variable &&
            (uint64_t)site->address.offset == layout->super_check_offset) {
            return true;
        }
    }
    return false;
}

static bool word_at_known_offset(nmr_run *run, const nmr_class *klass, uint64_t offset,
                                 uint64_t *word) {
    const klass_layout *layout = KLASS_LAYOUTS;
    while (layout->since > run->image->profile.value[NMR_VM_JDK]) {
        layout++;
    }
    const uint64_t secondary_supers = layout->secondary_super_cache + NMR_WORD;
    const uint64_t primary_supers = secondary_supers + NMR_WORD;
    nmr_arena_reset(&run->text);
    const char *element = nmr_element_type(&run->text, klass->name).class_name;
    if (offset == layout->super_check_offset) {
        /* Its true depth is unknown, and any primary slot does: it is filled when it is read. */
        run->supertype = klass;
        *word = primary_supers;
    } else if (offset == secondary_supers) {
        *word = run->image->spare;
    } else if (offset == layout->secondary_super_cache ||
               offset - primary_supers < (uint64_t)PRIMARY_SUPER_COUNT * NMR_WORD) {
        *word = supertype_slot(run, klass);
        return compared_with_class(run);
    } else if (element != NULL &&
               (offset == layout->element_klass || used_as_supertype(run, layout))) {
        const nmr_class *found = nmr_class_named(&run->heap.classes, element, run->error);
        nmr_run_require(run, found != NULL);
        *word = found != NULL ? found->address : 0;
    } else {
        return false;
    }
    return true;
}

/* Whether what is loaded only serves to find the target of a call. */
static bool feeds_dispatch(const nmr_run *run) {
    const nmr_site *call = nmr_next_call(run->analysis, run->site->offset);
    return call != NULL && call->memory != NULL && call->address.root == run->site->loaded;
}

/* Object's constructor tests this flag of its receiver's class. */
static bool tests_for_finalizer(const nmr_run *run) {
    int64_t mask = 0;
    const nmr_block *block = &run->analysis->blocks.items[run->site->block];
    for (const nmr_site *site = run->site; site <= &run->analysis->sites.items[block->last];
         site++) {
        if (site->instruction.mnemonic == ZYDIS_MNEMONIC_TEST &&
            site->operands[0] == run->site->loaded &&
            nmr_def_constant(run->analysis, site->operands[1], &mask) && mask == HAS_FINALIZER) {
            return true;
        }
    }
    return false;
}

bool nmr_read_class(nmr_run *run, const nmr_class *klass, const nmr_access *access) {
    const nmr_image *image = run->image;
    const uint64_t offset = access->address - klass->address;
    const nmr_shape *shape = nmr_shape_of(&image->shapes, run->analysis, run->site->loaded);
    const char *name = klass->name != NULL ? klass->name : "the receiver's class";
    uint64_t word = 0;
    if (!access->read) {
        return true;
    }
    if (becomes_mark(run)) {
        word = NMR_UNLOCKED_MARK |
               (image->layout.klass_size == 0 ? klass->narrow << NMR_COMPACT_KLASS_SHIFT : 0);
    } else if (feeds_dispatch(run)) {
        word = image->spare;
    } else if (tests_for_finalizer(run)) {
        nmr_heap_note_invention(&run->heap,
                                nmr_arena_format(run->arena, "%s has a finalizer", name), "false");
    } else if (access->size == 1 && shape != NULL && shape->constants.count == 1 &&
               shape->constants.items[0] != 0) {
        word = (uint64_t)shape->constants.items[0];
        nmr_heap_note_invention(&run->heap, nmr_arena_format(run->arena, "%s is initialised", name),
                                "true");
    } else if (!word_at_known_offset(run, klass, offset, &word)) {
        return nmr_run_stop(
            run, NMR_OUTCOME_UNSUPPORTED,
            "the input does not hold the word at offset %" PRIu64 " in the class %s", offset, name);
    }
    nmr_memory_store(run->memory, access->address,
                     access->size < NMR_WORD ? access->size : NMR_WORD, word);
    return nmr_run_goes_on(run);
}
