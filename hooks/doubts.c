/* Finds the guess that a value or an access rests on, which makes a finding about it suspect. */
#include "hooks/doubts.h"

#include <string.h>

/* Code that skips checks: through Unsafe, or by intrinsics that serve arrays of some types only. */
static const struct {
    const char *methods;
    uint8_t widest_element; /* 0 means any object */
    bool takes_addresses;   /* from its caller, so that no input keeps its invariant for sure */
} UNCHECKED[] = {
    {.methods = "sun.misc.Unsafe::*", .takes_addresses = true},
    {.methods = "java.lang.String*", .widest_element = sizeof(uint16_t)},
    {.methods = "java.lang.AbstractStringBuilder::*", .widest_element = sizeof(uint16_t)},
    {.methods = "java.lang.Integer::*Chars", .widest_element = 1},
    {.methods = "java.lang.Long::*Chars", .widest_element = 1},
    {.methods = "java.lang.System$*"},
    {.methods = "java.lang.Class::*"},
    {.methods = "java.lang.Thread*"},
    {.methods = "java.lang.ScopedValue*"},
    {.methods = "java.lang.invoke.*"},
    {.methods = "java.lang.reflect.*"},
    {.methods = "java.io.*"},
    {.methods = "java.math.*"},
    {.methods = "java.nio.*"},
    {.methods = "java.util.concurrent.*"},
    {.methods = "java.util.zip.*"},
    {.methods = "java.util.Base64*"},
    {.methods = "java.util.DualPivotQuicksort*"},
    {.methods = "java.util.UUID::*"},
    {.methods = "jdk.internal.*"},
    {.methods = "jdk.incubator.*"},
    {.methods = "sun.*"},
    {.methods = "com.sun.crypto.*"},
};

typedef enum library_use {
    USE_NONE,
    USE_GUARDED, /* a caller that passes well-formed objects cannot break it */
    USE_RAW,
} library_use;

bool nmr_is_made_up(const nmr_run *run, const char *place) {
    const nmr_case *input = run->request.input;
    for (size_t i = 0; place != NULL && i < input->invented_count; i++) {
        if (strcmp(input->invented[i], place) == 0) {
            return true;
        }
    }
    for (size_t i = 0; place != NULL && i < run->heap.invented.count; i++) {
        if (strcmp(run->heap.invented.items[i].what, place) == 0) {
            return true;
        }
    }
    return false;
}

static bool invented_argument(const nmr_run *run, size_t first) {
    for (size_t i = first; i < run->arguments.count; i++) {
        if (nmr_is_made_up(run, run->arguments.items[i].name)) {
            return true;
        }
    }
    return false;
}

static const char *doubt_of_entry(const nmr_run *run, const nmr_def *def) {
    if (def->constant == NMR_NONE) {
        return invented_argument(run, 0)
                   ? "that a real execution reaches the loop with these locals"
                   : NULL;
    }
    const bool of_runtime = def->constant == NMR_RSP || def->constant == NMR_THREAD_REGISTER ||
                            def->constant == NMR_HEAP_BASE_REGISTER;
    const bool guessed = !of_runtime && def->declared == NULL && !run->image->nmethod->info.osr &&
                         invented_argument(run, run->analysis->arguments.count);
    return guessed ? "the types of the parameters, which --sig gives" : NULL;
}

/* Whether some object has a byte here that a boolean could not hold. */
static bool has_odd_byte(const nmr_run *run, int64_t offset) {
    for (size_t i = 0; i < run->heap.objects.count; i++) {
        const nmr_object *object = run->heap.objects.items[i];
        const nmr_field *field = nmr_object_field(object, (uint64_t)offset);
        if (field != NULL && field->size == 1 &&
            nmr_memory_load(run->memory, object->address + field->offset, 1) > 1) {
            return true;
        }
    }
    return false;
}

static const char *doubt_of_load(nmr_run *run, const nmr_site *load) {
    if ((nmr_holds_of(run->analysis, load->address.root) & NMR_HOLDS_CLASS) != 0) {
        return "what the JVM's record of a class holds";
    }
    if (load->memory->size == 1 && !load->address.variable &&
        has_odd_byte(run, load->address.offset)) {
        return nmr_arena_format(run->arena, "that the byte at @%d is no boolean",
                                (int)load->address.offset);
    }
    return NULL;
}

static const char *doubt_of_def(nmr_run *run, const nmr_def *def) {
    const nmr_site *sites = run->analysis->sites.items;
    switch (def->op) {
    case NMR_DEF_ENTRY:
        return doubt_of_entry(run, def);
    case NMR_DEF_LOAD:
        return doubt_of_load(run, &sites[def->site]);
    case NMR_DEF_RESULT:
        return sites[def->site].stub->kind == NMR_STUB_UNKNOWN
                   ? nmr_arena_format(run->arena, "the mocked result of %s",
                                      nmr_callee_text(run->arena, &sites[def->site]))
                   : NULL;
    default:
        return NULL;
    }
}

static bool has_run(const nmr_run *run, const nmr_def *def) {
    const nmr_analysis *analysis = run->analysis;
    if (def->site == NMR_NONE) {
        return true;
    }
    const nmr_block *block = &analysis->blocks.items[analysis->sites.items[def->site].block];
    return run->visits[block->first] > 0;
}

const char *nmr_doubt_of_value(nmr_run *run, uint32_t def) {
    const nmr_analysis *analysis = run->analysis;
    nmr_arena arena = {0};
    bool *seen = NMR_NEW_ARRAY(&arena, bool, analysis->defs.count);
    NMR_ARRAY(uint32_t) pending = {0};
    NMR_PUSH(&arena, pending, def);
    const char *doubt = NULL;
    while (doubt == NULL && !arena.failed && pending.count > 0) {
        const uint32_t id = pending.items[--pending.count];
        const nmr_def *value = nmr_def_of(analysis, id);
        if (id == 0 || seen[id] || !has_run(run, value)) {
            continue;
        }
        seen[id] = true;
        doubt = doubt_of_def(run, value);
        const nmr_site *load = nmr_def_load(analysis, id);
        NMR_PUSH(&arena, pending, load != NULL ? load->base : value->a);
        NMR_PUSH(&arena, pending, load != NULL ? load->index : value->b);
        for (size_t i = 0; i < value->inputs.count; i++) {
            NMR_PUSH(&arena, pending, value->inputs.items[i]);
        }
    }
    run->arena->failed |= arena.failed;
    nmr_arena_free(&arena);
    return doubt;
}

const char *nmr_doubt_of_address(nmr_run *run, const nmr_site *site) {
    const char *doubt = nmr_doubt_of_value(run, site->base);
    return doubt != NULL ? doubt : nmr_doubt_of_value(run, site->index);
}

static library_use use_by(const char *method, const nmr_object *object) {
    const bool array = object != NULL && object->kind == NMR_OBJECT_ARRAY;
    for (size_t i = 0; method != NULL && i < NMR_COUNT(UNCHECKED); i++) {
        const uint8_t widest = UNCHECKED[i].widest_element;
        if ((widest == 0 || !array || object->element_size <= widest) &&
            nmr_text_matches(nmr_text_of(method), UNCHECKED[i].methods)) {
            return UNCHECKED[i].takes_addresses ? USE_RAW : USE_GUARDED;
        }
    }
    return USE_NONE;
}

static bool accesses_array(const nmr_scope *scope) {
    const nmr_text bytecode = nmr_text_of(scope->bytecode != NULL ? scope->bytecode : "");
    const nmr_text untyped = nmr_text_tail(bytecode, 1);
    return nmr_text_equals(untyped, "aload") || nmr_text_equals(untyped, "astore");
}

/* Only a note that ends with the very instruction is sure to be about it. */
static bool is_noted_as_array_access(const nmr_nmethod *nmethod, const nmr_site *site) {
    const nmr_scope *scope = nmr_scope_at(nmethod, nmr_site_end(site));
    return scope != NULL && scope->latest_offset == scope->offset && accesses_array(scope);
}

/* Java's own accesses add the size of the header. Unsafe has it in the offset that it is given. */
static bool has_raw_offset(const nmr_run *run, const nmr_site *site) {
    return site->address.variable && site->address.offset == 0 && !site->instruction.repeated &&
           site->memory->scale <= 1 &&
           (site->index == 0 || nmr_def_of(run->analysis, site->index)->origin.shift == 0);
}

static bool compares_length(const nmr_run *run, const nmr_site *site, const nmr_object *array) {
    const nmr_analysis *analysis = run->analysis;
    for (size_t i = 0; nmr_site_compares(site) && i < NMR_COUNT(site->operands); i++) {
        const nmr_site *load = nmr_def_load(analysis, nmr_def_strip(analysis, site->operands[i]));
        if (load != NULL && !load->address.variable &&
            load->address.offset == run->image->layout.first_field &&
            nmr_shape_of(&run->image->shapes, analysis, load->address.root) == array->shape) {
            return true;
        }
    }
    return false;
}

/*
 * With a constant base offset, Unsafe looks just like Java, and may leave no note. But even code
 * that has lost a range check shows a trace of one: it compares the length, or names the bytecode.
 */
static bool shows_no_check(const nmr_run *run, const nmr_object *object) {
    const nmr_nmethod *nmethod = run->image->nmethod;
    if (object == NULL || object->initial == NULL || nmethod->scopes.count == 0) {
        return false;
    }
    for (size_t i = 0; i < run->analysis->sites.count; i++) {
        if (compares_length(run, &run->analysis->sites.items[i], object)) {
            return false;
        }
    }
    for (size_t i = 0; i < nmethod->scopes.count; i++) {
        if (accesses_array(&nmethod->scopes.items[i])) {
            return false;
        }
    }
    return true;
}

/* Most loads have no note, so any method that was inlined could be the one that makes it. */
static library_use use_of(const nmr_run *run, const nmr_site *site, const nmr_object *object) {
    const nmr_nmethod *nmethod = run->image->nmethod;
    if (site->memory != NULL && is_noted_as_array_access(nmethod, site)) {
        return USE_NONE;
    }
    if (use_by(nmethod->info.method, object) != USE_NONE || shows_no_check(run, object) ||
        (site->memory != NULL && has_raw_offset(run, site))) {
        return USE_RAW;
    }
    library_use use = USE_NONE;
    for (size_t i = 0; i < nmethod->scopes.count; i++) {
        const nmr_scope *scope = &nmethod->scopes.items[i];
        for (size_t j = 0; j < scope->frames.count; j++) {
            const library_use inlined = use_by(scope->frames.items[j].method, object);
            use = inlined > use ? inlined : use;
        }
    }
    return use;
}

bool nmr_may_be_unchecked(const nmr_run *run, const nmr_site *site, const nmr_object *object) {
    return use_of(run, site, object) != USE_NONE;
}

/* An array that is an argument, or the characters of a string that was built from its text. */
static bool is_well_formed(const nmr_object *object) {
    if (object == NULL || object->kind != NMR_OBJECT_ARRAY || object->initial == NULL) {
        return false;
    }
    return object->path.parent == NULL || object->path.parent->string;
}

/* Whether the run has an object whose fields someone chose one by one. */
static bool has_loose_fields(const nmr_run *run) {
    for (size_t i = 0; i < run->heap.objects.count; i++) {
        const nmr_object *object = run->heap.objects.items[i];
        if (object->initial != NULL && object->initial->kind == NMR_VALUE_OBJECT &&
            !object->string && object->initial->fields.count > 0) {
            return true;
        }
    }
    return false;
}

const char *nmr_doubt_of_library(nmr_run *run, const nmr_site *site, const nmr_object *object) {
    const library_use use = use_of(run, site, object);
    const bool kept = use == USE_GUARDED && is_well_formed(object) && !has_loose_fields(run) &&
                      run->unmodelled_calls == 0;
    return use == USE_NONE || kept ? NULL
                                   : "that the inputs keep the invariants behind an unchecked "
                                     "intrinsic or Unsafe access";
}
