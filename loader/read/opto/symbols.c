/*
 * Making up what the text leaves out: how pointers are compressed, and the addresses of classes and
 * objects. Bases are zero, which is right for every listing because code reaches a base only
 * through r12 and the nodes that encode and decode.
 */
#include <string.h>

#include "loader/read/listing/names.h"
#include "loader/read/opto/assembly.h"
#include "loader/read/scan.h"

enum {
    USUAL_OOP_SHIFT = 3,
    COMPACT_KLASS_SHIFT = 10,
    MOVE_SIZE = 3,
    COMPACT_LENGTH_OFFSET = 8,
    WIDE_LENGTH_OFFSET = 16,
    FIRST_CLASS = 0x20000000,
    CLASS_SPACING = 0x400,
    FIRST_OBJECT = 0x60000000,
    OBJECT_SPACING = 0x100000,
    MOST_OBJECTS = 0x100,
    FIRST_POLL_WORD = 5, /* in words; a displacement of one byte fits wherever the real one did */
    NEAR_WORDS = 63,
};

typedef struct constant {
    const char *key; /* all that the text says about which one it is */
    size_t uses;
} constant;

typedef NMR_ARRAY(constant) constants;

typedef struct resolver {
    nmr_opto_assembly *assembly;
    int64_t oop_shift; /* -1 while nothing shows it */
    int64_t klass_shift;
    int64_t poll_page;
    int64_t length_offset; /* in an array; 0 while nothing shows it */
    uint64_t thread_words; /* one bit for each of the first that the text uses */
    constants classes;
    constants objects;
    size_t own_count;
} resolver;

static nmr_opto_operand *memory_operand(nmr_opto_operation *operation) {
    for (size_t i = 0; i < operation->operand_count; i++) {
        if (operation->operands[i].kind == NMR_OPTO_MEMORY) {
            return &operation->operands[i];
        }
    }
    return NULL;
}

static nmr_opto_operation *origin_of_base(const resolver *r, nmr_opto_operation *operation) {
    const nmr_opto_operand *memory = memory_operand(operation);
    if (memory == NULL || memory->reg >= NMR_OPTO_GPR_COUNT || memory->reg == NMR_RSP ||
        memory->reg == NMR_R12 || memory->reg == NMR_R15) {
        return NULL;
    }
    nmr_opto_operand place = {.kind = NMR_OPTO_GPR, .reg = memory->reg};
    const nmr_opto_operation *origin = nmr_opto_origin(r->assembly, operation, &place);
    return origin != NULL ? &r->assembly->operations.items[origin - r->assembly->operations.items]
                          : NULL;
}

/* A mirror is known only by the static fields that are reached through it. */
static void name_mirror(const resolver *r, nmr_opto_operation *load, nmr_text remark) {
    nmr_text holder;
    if (nmr_skip_past(&remark, "Field: ") && nmr_contains(load->constant, "java/lang/Class")) {
        (void)nmr_text_take(&remark, "volatile ");
        if (nmr_take_until(&remark, ".", &holder) && !nmr_text_equals(holder, "java/lang/Class")) {
            load->relocation.oop.mirror_of =
                nmr_java_class_name(&r->assembly->draft->nmethod->arena, holder);
        }
    }
}

static void note_compared(const resolver *r, nmr_opto_operation *compare) {
    nmr_opto_operation *operations = r->assembly->operations.items;
    compare->is_examined = true;
    for (size_t i = 0; i < compare->operand_count; i++) {
        nmr_opto_operand place = compare->operands[i];
        const nmr_opto_operation *origin =
            place.kind == NMR_OPTO_GPR ? nmr_opto_origin(r->assembly, compare, &place) : NULL;
        if (origin != NULL) {
            operations[origin - operations].is_examined = true;
        }
    }
}

static void study(resolver *r, nmr_opto_operation *operation) {
    const nmr_opto_node *node = &r->assembly->nodes.items[operation->node];
    const nmr_opto_operand *memory = memory_operand(operation);
    nmr_opto_operation *origin = origin_of_base(r, operation);
    if (nmr_contains(node->text, "(compressed oop addressing)") && memory != NULL) {
        r->oop_shift = memory->shift;
    } else if ((origin != NULL && origin->mnemonic == ZYDIS_MNEMONIC_MOV &&
                origin->operands[0].size == sizeof(uint32_t) &&
                nmr_text_starts_with(origin->remark, "# compressed ptr")) ||
               (nmr_text_matches(node->text, "*code_heap_oop*") && node->size <= MOVE_SIZE)) {
        r->oop_shift = 0;
    } else if (r->oop_shift < 0 && nmr_text_matches(node->text, "*code_heap_oop*")) {
        r->oop_shift = USUAL_OOP_SHIFT;
    }
    if (memory != NULL && memory->reg == NMR_R15 &&
        (uint64_t)memory->value / sizeof(uint64_t) < NEAR_WORDS) {
        r->thread_words |= UINT64_C(1) << (uint64_t)memory->value / sizeof(uint64_t);
    }
    if (memory != NULL && nmr_text_equals(operation->remark, "# range")) {
        r->length_offset = memory->value;
    }
    if (operation->mnemonic == ZYDIS_MNEMONIC_CMP) {
        note_compared(r, operation);
    }
    if (origin == NULL) {
        return;
    }
    origin->is_examined = true;
    name_mirror(r, origin, operation->remark);
    if (operation->has_relocation && operation->relocation.kind == NMR_RELOCATION_POLL &&
        origin->operands[1].kind == NMR_OPTO_MEMORY && origin->operands[1].reg == NMR_R15) {
        r->poll_page = origin->operands[1].value;
    }
}

static bool is_class(const nmr_opto_operation *operation) {
    return nmr_contains(operation->constant, "precise ") ||
           nmr_contains(operation->constant, "klassptr:") ||
           nmr_text_starts_with(operation->constant, "narrowklass");
}

/* Gives the constant's place among those of its kind, and counts the use. */
static size_t identify(resolver *r, nmr_opto_operation *operation, bool counts) {
    nmr_opto_assembly *assembly = r->assembly;
    nmr_text type = operation->constant;
    (void)(nmr_text_take(&type, "narrowoop: ") || nmr_text_take(&type, "narrowklass: "));
    const char *mirror_of = operation->relocation.oop.mirror_of;
    const char *key = is_class(operation) ? nmr_opto_class_of(assembly->scratch, type)
                      : mirror_of != NULL ? mirror_of
                                          : nmr_text_copy(assembly->scratch, type);
    constants *known = is_class(operation) ? &r->classes : &r->objects;
    size_t index = 0;
    while (key != NULL && index < known->count && strcmp(known->items[index].key, key) != 0) {
        index++;
    }
    if (key == NULL ||
        (index == known->count && !NMR_PUSH(assembly->scratch, *known, (constant){.key = key}))) {
        return SIZE_MAX;
    }
    known->items[index].uses += counts;
    return index;
}

static const char *place_constant(resolver *r, nmr_opto_operation *operation,
                                  nmr_opto_operand *operand) {
    nmr_relocation *relocation = &operation->relocation;
    size_t index = identify(r, operation, false);
    const char *name = nmr_opto_class_of(&r->assembly->draft->nmethod->arena, operation->constant);
    const bool narrow = operand->symbol == NMR_OPTO_NARROW_CONSTANT;
    if (index == SIZE_MAX || name == NULL || nmr_text_matches(operation->constant, "*exact+*")) {
        return "which is not a whole object or class";
    }
    operation->has_relocation = true;
    if (is_class(operation)) {
        *relocation = (nmr_relocation){.kind = NMR_RELOCATION_CLASS, .name = name};
        operand->value =
            (FIRST_CLASS + (int64_t)index * CLASS_SPACING) >> (narrow ? r->klass_shift : 0);
        return NULL;
    }
    const bool is_ambiguous = r->objects.items[index].uses > 1 && relocation->oop.mirror_of == NULL;
    /* A string that is only handed on can be a string of its own. */
    const bool is_own =
        is_ambiguous && !operation->is_examined && strcmp(name, "java.lang.String") == 0;
    index = is_own ? r->objects.count + r->own_count++ : index;
    if (index >= MOST_OBJECTS || (is_ambiguous && !is_own)) {
        return "and does not say which of its constants of that type are one object";
    }
    relocation->kind = NMR_RELOCATION_OOP;
    relocation->oop.class_name = name;
    relocation->oop.address = FIRST_OBJECT + index * OBJECT_SPACING;
    operand->value = (int64_t)(relocation->oop.address >> (narrow ? r->oop_shift : 0));
    return NULL;
}

static void resolve_shift(nmr_opto_operation *operation, nmr_opto_operand *operand, int64_t shift) {
    if (operand->kind == NMR_OPTO_IMMEDIATE) {
        operand->value = shift;
    } else if (shift != 0) {
        operand->shift = (uint8_t)shift;
    } else {
        operation->mnemonic = ZYDIS_MNEMONIC_MOV;
        *operand = (nmr_opto_operand){
            .kind = NMR_OPTO_GPR, .size = sizeof(uint64_t), .reg = operand->index};
    }
    if (shift == 0 && operand->kind == NMR_OPTO_IMMEDIATE) {
        operation->mnemonic = ZYDIS_MNEMONIC_INVALID;
        operation->operand_count = 0;
    }
}

static void resolve(resolver *r, nmr_opto_operation *operation, nmr_opto_operand *operand) {
    const char *failure = NULL;
    switch (operand->symbol) {
    case NMR_OPTO_NO_SYMBOL:
        break;
    case NMR_OPTO_OOP_SHIFT:
        resolve_shift(operation, operand, r->oop_shift);
        break;
    case NMR_OPTO_KLASS_SHIFT:
        resolve_shift(operation, operand, r->klass_shift);
        break;
    case NMR_OPTO_POLL_PAGE:
        operand->value = r->poll_page;
        break;
    case NMR_OPTO_POLL_WORD:
        operand->value = r->poll_page - (int64_t)sizeof(uint64_t);
        break;
    case NMR_OPTO_NARROW_CONSTANT:
    case NMR_OPTO_WIDE_CONSTANT:
        failure = place_constant(r, operation, operand);
        break;
    }
    if (failure != NULL) {
        operation->hole = nmr_arena_format(
            &r->assembly->draft->nmethod->arena, "the OptoAssembly has the constant `%.*s`, %s",
            (int)operation->constant.length, operation->constant.data, failure);
    }
}

/* The poll's word lies just before the address of its page. Only a loop's poll shows where. */
static int64_t spare_poll_page(const resolver *r) {
    size_t word = FIRST_POLL_WORD;
    while (word < NEAR_WORDS && (r->thread_words >> word & 3) != 0) {
        word++;
    }
    return (int64_t)((word + 1) * sizeof(uint64_t));
}

static void state(const resolver *r, const char *key, int64_t value, const char *reason) {
    nmr_nmethod *nmethod = r->assembly->draft->nmethod;
    const nmr_vm_fact fact = {key, nmr_arena_format(&nmethod->arena, "%d", (int)value), reason};
    (void)NMR_PUSH(&nmethod->arena, nmethod->vm_facts, fact);
}

static void state_flag(const resolver *r, const char *key, bool value) {
    nmr_nmethod *nmethod = r->assembly->draft->nmethod;
    const nmr_vm_fact fact = {key, value ? "true" : "false", "the remarks of the OptoAssembly"};
    (void)NMR_PUSH(&nmethod->arena, nmethod->vm_facts, fact);
}

/* Each read of an array's length has a remark, so no other access may be taken for one. */
static void state_layout(const resolver *r) {
    const nmr_text text = r->assembly->draft->opto;
    const bool has_wide_word = nmr_contains(text, "# class") || nmr_contains(text, "# ptr ! Field");
    if (nmr_contains(text, "# compressed ptr")) {
        state_flag(r, "compressed_oops", true);
    }
    if (r->assembly->compact_headers || r->length_offset != 0) {
        state_flag(r, "compact_headers", r->assembly->compact_headers);
    }
    if (r->length_offset != 0 || nmr_contains(text, "# compressed klass") || !has_wide_word) {
        state_flag(r, "compressed_class_pointers", r->length_offset != WIDE_LENGTH_OFFSET);
    }
}

void nmr_opto_resolve_symbols(nmr_opto_assembly *assembly) {
    static const char made_up[] = "made up, as OptoAssembly prints none";
    const nmr_text text = assembly->draft->opto;
    resolver r = {.assembly = assembly, .oop_shift = -1};
    nmr_opto_operation *end = assembly->operations.items + assembly->operations.count;
    for (nmr_opto_operation *operation = assembly->operations.items; operation < end; operation++) {
        study(&r, operation);
    }
    r.oop_shift = r.oop_shift < 0 ? 0 : r.oop_shift;
    r.poll_page = r.poll_page != 0 ? r.poll_page : spare_poll_page(&r);
    /* Before JDK 8 a class is an object, and is compressed as one. */
    const bool classes_are_objects = nmr_contains(text, "narrowoop: precise klass") ||
                                     nmr_contains(text, "decode_heap_oop_not_null rscratch1");
    assembly->compact_headers |= r.length_offset == COMPACT_LENGTH_OFFSET;
    r.klass_shift = assembly->compact_headers ? COMPACT_KLASS_SHIFT
                    : classes_are_objects     ? r.oop_shift
                                              : 0;
    for (nmr_opto_operation *operation = assembly->operations.items; operation < end; operation++) {
        if (operation->constant.length > 0) {
            (void)identify(&r, operation, true);
        }
    }
    for (nmr_opto_operation *operation = assembly->operations.items; operation < end; operation++) {
        for (size_t i = 0; i < operation->operand_count; i++) {
            resolve(&r, operation, &operation->operands[i]);
        }
    }
    state(&r, "oop_shift", r.oop_shift, "how the OptoAssembly uses compressed references");
    state(&r, "oop_base", 0, made_up);
    state(&r, "klass_shift", r.klass_shift, made_up);
    state(&r, "klass_base", 0, made_up);
    state_layout(&r);
}
