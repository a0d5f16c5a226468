/* The table of settings: their names, ranges and defaults, and reading and printing them. */
#include "loader/profile/profile.h"

#include <inttypes.h>
#include <string.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/text.h"
#include "emu/memory.h"
#include "loader/analysis/colours.h"

enum {
    FIRST_JDK_WITH_PACKED_ARRAYS = 23,
    MARK_SIZE = 8,
};

typedef struct setting {
    const char *key;
    const char *const *words; /* of a setting that is not a number; ends with NULL */
    int64_t lowest;
    int64_t highest;
    int64_t fallback;
    bool hex;
    bool optional; /* not shown while it is a default */
} setting;

static const char *const BOOLEANS[] = {"false", "true", NULL};
static const char *const SYSTEMS[] = {"linux", "windows", NULL};
static const char *const COLLECTORS[] = {
    [NMR_GC_G1] = "g1",
    [NMR_GC_SERIAL] = "serial",
    [NMR_GC_PARALLEL] = "parallel",
    [NMR_GC_CMS] = "cms",
    [NMR_GC_SHENANDOAH] = "shenandoah",
    [NMR_GC_Z] = "z",
    NULL,
};

#define HIGHEST_BASE ((int64_t)NMR_ADDRESS_LIMIT - 1)
#define THREAD_OFFSET(name) \
    { .key = (name), .highest = NMR_THREAD_SIZE - 8, .optional = true }

static const setting SETTINGS[NMR_VM_KEY_COUNT] = {
    [NMR_VM_JDK] = {.key = "jdk", .lowest = 6, .highest = 99, .fallback = 21},
    [NMR_VM_OS] = {.key = "os", .words = SYSTEMS},
    [NMR_VM_TRAP_NUMBERING] = {.key = "trap_numbering", .lowest = 6, .highest = 99, .fallback = 17},
    [NMR_VM_COMPRESSED_OOPS] = {.key = "compressed_oops", .words = BOOLEANS, .fallback = true},
    [NMR_VM_OOP_BASE] = {.key = "oop_base", .highest = HIGHEST_BASE, .hex = true},
    [NMR_VM_OOP_SHIFT] = {.key = "oop_shift", .highest = 5},
    [NMR_VM_COMPACT_HEADERS] = {.key = "compact_headers", .words = BOOLEANS},
    [NMR_VM_COMPRESSED_CLASS_POINTERS] = {.key = "compressed_class_pointers",
                                          .words = BOOLEANS,
                                          .fallback = true},
    [NMR_VM_KLASS_BASE] = {.key = "klass_base",
                           .highest = HIGHEST_BASE,
                           .fallback = INT64_C(0x600000000000),
                           .hex = true},
    [NMR_VM_KLASS_SHIFT] = {.key = "klass_shift", .highest = 10},
    [NMR_VM_GC] = {.key = "gc", .words = COLLECTORS},
    [NMR_VM_COLOURED_POINTERS] = {.key = "coloured_pointers", .words = BOOLEANS, .optional = true},
    [NMR_VM_GOOD_COLOUR] = {.key = "good_colour",
                            .lowest = NMR_FIRST_COLOUR,
                            .highest = NMR_COLOUR_BITS,
                            .fallback = NMR_FIRST_COLOUR,
                            .hex = true,
                            .optional = true},
    [NMR_VM_STORE_BUFFER_INDEX] = {.key = "store_buffer_index",
                                   .lowest = 0x200,
                                   .highest = 0x7f8,
                                   .fallback = 0x338,
                                   .optional = true},
    [NMR_VM_GENERATIONAL] = {.key = "generational", .words = BOOLEANS, .optional = true},
    [NMR_VM_CARD_BASE] = {.key = "card_base",
                          .lowest = -HIGHEST_BASE,
                          .highest = HIGHEST_BASE,
                          .fallback = INT64_C(0x610000000000),
                          .hex = true,
                          .optional = true},
    [NMR_VM_CARD_SHIFT] =
        {.key = "card_shift", .lowest = 7, .highest = 10, .fallback = 9, .optional = true},
    [NMR_VM_REGION_SHIFT] =
        {.key = "region_shift", .lowest = 18, .highest = 32, .fallback = 22, .optional = true},
    [NMR_VM_COLLECTION_SET] = {.key = "collection_set",
                               .highest = HIGHEST_BASE,
                               .hex = true,
                               .optional = true},
    [NMR_VM_YOUNG_CARD] =
        {.key = "young_card", .lowest = 1, .highest = 254, .fallback = 2, .optional = true},
    [NMR_VM_STRIP_MINING] = {.key = "strip_mining",
                             .highest = UINT32_MAX,
                             .fallback = 1000,
                             .optional = true},
    [NMR_VM_ENTRY_BARRIER_VALUE] = {.key = "entry_barrier_value",
                                    .lowest = INT32_MIN,
                                    .highest = INT32_MAX,
                                    .optional = true},
    [NMR_VM_ENTRY_BARRIER] = THREAD_OFFSET("entry_barrier"),
    [NMR_VM_POLL_WORD] = THREAD_OFFSET("poll_word"),
    [NMR_VM_POLL_PAGE] = THREAD_OFFSET("poll_page"),
    [NMR_VM_SAVED_EXCEPTION_PC] = THREAD_OFFSET("saved_exception_pc"),
    [NMR_VM_TLAB_TOP] = THREAD_OFFSET("tlab_top"),
    [NMR_VM_TLAB_END] = THREAD_OFFSET("tlab_end"),
    [NMR_VM_SATB_ACTIVE] = THREAD_OFFSET("satb_active"),
    [NMR_VM_SATB_INDEX] = THREAD_OFFSET("satb_index"),
    [NMR_VM_SATB_BUFFER] = THREAD_OFFSET("satb_buffer"),
    [NMR_VM_CARD_INDEX] = THREAD_OFFSET("card_index"),
    [NMR_VM_CARD_BUFFER] = THREAD_OFFSET("card_buffer"),
    [NMR_VM_CARD_TABLE] = THREAD_OFFSET("card_table"),
    [NMR_VM_GC_STATE] = THREAD_OFFSET("gc_state"),
    [NMR_VM_BAD_MASK] = THREAD_OFFSET("bad_mask"),
    [NMR_VM_STORE_BUFFER] = THREAD_OFFSET("store_buffer"),
    [NMR_VM_GOOD_COLOUR_FIELD] = THREAD_OFFSET("good_colour_field"),
    [NMR_VM_LOCK_STACK_TOP] = THREAD_OFFSET("lock_stack_top"),
};

static bool in_range(const setting *row, int64_t value) {
    return row->words != NULL || (value >= row->lowest && value <= row->highest);
}

static bool parse_value(const setting *row, nmr_text text, int64_t *value) {
    for (int64_t i = 0; row->words != NULL && row->words[i] != NULL; i++) {
        if (nmr_text_equals(text, row->words[i])) {
            *value = i;
            return true;
        }
    }
    return row->words == NULL && nmr_text_take_integer(&text, value) && text.length == 0 &&
           in_range(row, *value);
}

static nmr_vm_key find_key(nmr_text key) {
    size_t found = 0;
    while (found < NMR_VM_KEY_COUNT && !nmr_text_equals(key, SETTINGS[found].key)) {
        found++;
    }
    return (nmr_vm_key)found;
}

static bool refuse_pin(nmr_profile *profile, const char *pin, nmr_vm_key key, nmr_error *error) {
    nmr_buffer wanted = {.arena = profile->arena};
    if (key == NMR_VM_KEY_COUNT) {
        nmr_buffer_add(&wanted, "key=value, where the key is one of ");
        for (size_t i = 0; i < NMR_VM_KEY_COUNT; i++) {
            nmr_buffer_format(&wanted, "%s, ", SETTINGS[i].key);
        }
        nmr_buffer_add(&wanted, "or subtype=SUB:SUPER");
    } else if (SETTINGS[key].words != NULL) {
        for (size_t i = 0; SETTINGS[key].words[i] != NULL; i++) {
            nmr_buffer_format(&wanted, "%s%s", i > 0 ? ", " : "one of ", SETTINGS[key].words[i]);
        }
    } else {
        nmr_buffer_format(&wanted, "a number from %" PRId64 " to %" PRId64, SETTINGS[key].lowest,
                          SETTINGS[key].highest);
    }
    return nmr_fail(error, NMR_ERROR_INPUT, "VM setting '%s': expected %s", pin,
                    nmr_buffer_string(&wanted));
}

bool nmr_subtype_parse(nmr_arena *arena, const char *text, nmr_subtype *subtype, nmr_error *error) {
    const char *colon = strchr(text, ':');
    if (colon == NULL || colon == text || colon[1] == '\0') {
        return nmr_fail(error, NMR_ERROR_INPUT, "subtype '%s': expected SUB:SUPER", text);
    }
    subtype->sub = nmr_text_copy(arena, (nmr_text){text, (size_t)(colon - text)});
    subtype->super = nmr_arena_string(arena, colon + 1);
    return !arena->failed || nmr_fail_memory(error);
}

static bool take_pin(nmr_profile *profile, const char *pin, nmr_error *error) {
    const nmr_text text = nmr_text_of(pin);
    const nmr_text name = nmr_text_head(text, nmr_text_find(text, "="));
    const nmr_text value = nmr_text_tail(text, name.length + 1);
    if (nmr_text_equals(name, "subtype")) {
        nmr_subtype subtype;
        return nmr_subtype_parse(profile->arena, value.data, &subtype, error) &&
               (NMR_PUSH(profile->arena, profile->subtypes, subtype) || nmr_fail_memory(error));
    }
    const nmr_vm_key key = find_key(name);
    if (key == NMR_VM_KEY_COUNT || !parse_value(&SETTINGS[key], value, &profile->value[key])) {
        return refuse_pin(profile, pin, key, error);
    }
    profile->source[key] = NMR_SOURCE_GIVEN;
    return true;
}

bool nmr_profile_start(nmr_profile *profile, nmr_arena *arena, const nmr_nmethod *nmethod,
                       const char *const *pins, size_t pin_count, nmr_error *error) {
    *profile = (nmr_profile){.arena = arena};
    for (size_t key = 0; key < NMR_VM_KEY_COUNT; key++) {
        profile->value[key] = SETTINGS[key].fallback;
    }
    for (size_t i = 0; i < pin_count; i++) {
        if (!take_pin(profile, pins[i], error)) {
            return false;
        }
    }
    for (size_t i = 0; i < nmethod->vm_facts.count; i++) {
        const nmr_vm_fact *fact = &nmethod->vm_facts.items[i];
        const nmr_vm_key key = find_key(nmr_text_of(fact->key));
        const nmr_source source = fact->implied_by != NULL ? NMR_SOURCE_INFERRED : NMR_SOURCE_READ;
        int64_t value = 0;
        if (key != NMR_VM_KEY_COUNT && profile->source[key] < source &&
            parse_value(&SETTINGS[key], nmr_text_of(fact->value), &value)) {
            profile->value[key] = value;
            profile->source[key] = source;
            profile->evidence[key] = fact->implied_by;
        }
    }
    return true;
}

/* A card mark tells no collector from another, and Shenandoah shares G1's SATB stubs. */
static bool contradicts_pin(const nmr_profile *profile, int64_t shown) {
    const int64_t pinned = profile->value[NMR_VM_GC];
    return profile->source[NMR_VM_GC] == NMR_SOURCE_GIVEN && shown != pinned &&
           shown != NMR_GC_SERIAL && !(shown == NMR_GC_G1 && pinned == NMR_GC_SHENANDOAH);
}

void nmr_profile_infer(nmr_profile *profile, nmr_vm_key key, int64_t value, const char *evidence) {
    if (key == NMR_VM_GC && !profile->gc_shown) {
        profile->gc_shown = true;
        profile->rival_gc = contradicts_pin(profile, value) ? COLLECTORS[value] : NULL;
    }
    if (profile->source[key] == NMR_SOURCE_DEFAULT && in_range(&SETTINGS[key], value)) {
        profile->value[key] = value;
        profile->source[key] = NMR_SOURCE_INFERRED;
        profile->evidence[key] = evidence;
    }
}

bool nmr_profile_knows(const nmr_profile *profile, nmr_vm_key key) {
    return profile->source[key] != NMR_SOURCE_DEFAULT;
}

static const char *value_text(const nmr_profile *profile, size_t key) {
    const int64_t value = profile->value[key];
    if (SETTINGS[key].words != NULL) {
        return SETTINGS[key].words[value];
    }
    if (SETTINGS[key].hex && value > 0) {
        return nmr_arena_format(profile->arena, "0x%" PRIx64, (uint64_t)value);
    }
    return nmr_arena_format(profile->arena, "%" PRId64, value);
}

const nmr_setting *nmr_profile_settings(const nmr_profile *profile, size_t *count) {
    NMR_ARRAY(nmr_setting) shown = {0};
    for (size_t key = 0; key < NMR_VM_KEY_COUNT; key++) {
        if (!SETTINGS[key].optional || profile->source[key] != NMR_SOURCE_DEFAULT) {
            const nmr_setting row = {SETTINGS[key].key, value_text(profile, key),
                                     profile->source[key], profile->evidence[key]};
            NMR_PUSH(profile->arena, shown, row);
        }
    }
    for (size_t i = 0; i < profile->subtypes.count; i++) {
        const nmr_subtype *subtype = &profile->subtypes.items[i];
        const char *value = nmr_arena_format(profile->arena, "%s:%s", subtype->sub, subtype->super);
        NMR_PUSH(profile->arena, shown, (nmr_setting){"subtype", value, NMR_SOURCE_GIVEN, NULL});
    }
    *count = shown.count;
    return profile->arena->failed ? NULL : shown.items;
}

const char *nmr_vm_key_name(nmr_vm_key key) {
    return SETTINGS[key].key;
}

const char *nmr_source_name(nmr_source source) {
    static const char *const NAMES[] = {
        [NMR_SOURCE_DEFAULT] = "default",
        [NMR_SOURCE_INFERRED] = "inferred",
        [NMR_SOURCE_READ] = "read",
        [NMR_SOURCE_GIVEN] = "given",
    };
    return NAMES[source];
}

nmr_layout nmr_profile_layout(const nmr_profile *profile) {
    const int64_t *value = profile->value;
    nmr_layout layout = {
        .reference_size = value[NMR_VM_COMPRESSED_OOPS] ? sizeof(uint32_t) : sizeof(uint64_t),
        .aligns_elements = value[NMR_VM_JDK] < FIRST_JDK_WITH_PACKED_ARRAYS,
    };
    if (!value[NMR_VM_COMPACT_HEADERS]) {
        layout.klass_offset = MARK_SIZE;
        layout.klass_size =
            value[NMR_VM_COMPRESSED_CLASS_POINTERS] ? sizeof(uint32_t) : sizeof(uint64_t);
    }
    layout.first_field = MARK_SIZE + layout.klass_size;
    return layout;
}

uint32_t nmr_array_data_offset(const nmr_layout *layout, uint32_t element_size) {
    const uint32_t end = layout->first_field + (uint32_t)sizeof(int32_t);
    const bool aligned = layout->aligns_elements || element_size == sizeof(uint64_t);
    return aligned ? (end + MARK_SIZE - 1) & ~(uint32_t)(MARK_SIZE - 1) : end;
}
