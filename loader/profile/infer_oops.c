/* Finds whether references are compressed, and their shift and base. */
#include <string.h>

#include "loader/profile/infer.h"

enum {
    USUAL_OOP_SHIFT = 3,
    HIGHEST_OOP_SHIFT = 5,
    NARROW_BITS = 32,
};

#define SPARE_HEAP_BASE INT64_C(0x1000000000)
#define HALF_OF_SHIFTED_SPAN (UINT64_C(1) << (NARROW_BITS + USUAL_OOP_SHIFT - 1))

/* Whether a value comes from a reference that was loaded in its compressed form. */
static bool from_narrow_load(const nmr_profile *profile, const nmr_analysis *analysis,
                             uint32_t root, uint32_t wanted) {
    const nmr_def *def = nmr_def_of(analysis, root);
    if (def->op == NMR_DEF_MERGE && def->inputs.count > 0 && (def->holds & wanted) != 0) {
        const uint32_t input = nmr_def_strip(analysis, def->inputs.items[0]);
        def = nmr_def_of(analysis, input);
        root = input;
    }
    return def->op == NMR_DEF_LOAD && def->size == sizeof(uint32_t) && (def->holds & wanted) != 0 &&
           nmr_class_word_load(analysis, profile, root) == NULL;
}

static void infer_narrow(nmr_profile *profile, int64_t shift, const nmr_site *site) {
    nmr_infer_at(profile, NMR_VM_COMPRESSED_OOPS, true, site);
    nmr_infer_at(profile, NMR_VM_OOP_SHIFT, shift, site);
}

static void infer_shift(nmr_profile *profile, const nmr_analysis *analysis, const nmr_site *site,
                        uint32_t wanted) {
    const nmr_origin *result = &nmr_def_of(analysis, site->result)->origin;
    const nmr_origin *stored = &nmr_def_of(analysis, site->stored)->origin;
    /* Code that is entered in its middle may find a compressed reference in a register. */
    const bool expands_entry_value = analysis->nmethod->gaps.lacks_entry && site->memory != NULL &&
                                     site->memory->base == NMR_HEAP_BASE_REGISTER &&
                                     site->address.shift > 0;
    if (expands_entry_value ||
        (site->memory != NULL && from_narrow_load(profile, analysis, site->address.root, wanted))) {
        infer_narrow(profile, site->address.shift, site);
    } else if (result->shift > 0 && from_narrow_load(profile, analysis, result->root, wanted)) {
        infer_narrow(profile, result->shift, site);
    } else if (site->memory != NULL && site->memory->size == sizeof(uint32_t) &&
               stored->shift < 0 && (nmr_holds_of(analysis, site->stored) & wanted) != 0 &&
               (nmr_holds_of(analysis, site->stored) & NMR_HOLDS_CLASS) == 0) {
        infer_narrow(profile, -stored->shift, site);
    }
}

/* The elements of an array that is declared to hold references show their size. */
static void infer_from_elements(nmr_profile *profile, const nmr_analysis *analysis,
                                const nmr_site *site) {
    const nmr_declared_type *declared = nmr_def_of(analysis, site->address.root)->declared;
    if (site->memory != NULL && site->address.variable && declared != NULL &&
        site->memory->size <= NMR_WORD && site->instruction.vectors_read == 0 &&
        site->instruction.vectors_written == 0 &&
        nmr_element_type(profile->arena, declared->class_name).type == NMR_TYPE_REFERENCE) {
        nmr_infer_at(profile, NMR_VM_COMPRESSED_OOPS, site->memory->size < NMR_WORD, site);
    }
}

/* The value that an instruction with an oop note holds, which may be the compressed form. */
static bool constant_oop(const nmr_site *site, uint64_t *address, uint64_t *held) {
    const nmr_operand *operand = &site->instruction.operands[1];
    if (site->relocation == NULL || site->relocation->kind != NMR_RELOCATION_OOP ||
        site->relocation->oop.address == 0 || operand->kind != NMR_OPERAND_IMMEDIATE) {
        return false;
    }
    *address = site->relocation->oop.address;
    *held = site->instruction.operands[0].size < NMR_WORD ? (uint32_t)operand->value
                                                          : (uint64_t)operand->value;
    return true;
}

static void infer_from_narrow_constant(nmr_profile *profile, const nmr_site *site) {
    uint64_t address = 0;
    uint64_t narrow = 0;
    if (!constant_oop(site, &address, &narrow) || narrow == address) {
        return;
    }
    int64_t shift = nmr_profile_knows(profile, NMR_VM_OOP_SHIFT) ? profile->value[NMR_VM_OOP_SHIFT]
                                                                 : USUAL_OOP_SHIFT;
    for (int64_t other = 0; other <= HIGHEST_OOP_SHIFT; other++) {
        shift = narrow << other == address ? other : shift;
    }
    infer_narrow(profile, shift, site);
    nmr_infer_at(profile, NMR_VM_OOP_BASE, (int64_t)(address - (narrow << shift)), site);
}

/* C2 names r12 in addresses even when it is zero, but adds or subtracts it only when it is not. */
static bool uses_heap_base(const nmr_analysis *analysis, const nmr_site *site) {
    const ZydisMnemonic mnemonic = site->instruction.mnemonic;
    return (mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB) &&
           site->operands[1] == analysis->entry_defs[NMR_HEAP_BASE_REGISTER] &&
           site->operands[1] != 0;
}

static void infer_from_restored_base(nmr_profile *profile, const nmr_analysis *analysis,
                                     const nmr_site *site) {
    const nmr_operand *base = &site->instruction.operands[1];
    if (nmr_site_restores_heap_base(analysis, site)) {
        nmr_infer_at(profile, NMR_VM_COMPRESSED_OOPS, true, site);
        nmr_infer_at(profile, NMR_VM_OOP_BASE,
                     base->kind == NMR_OPERAND_IMMEDIATE ? base->value : 0, site);
    }
}

/* Any base will do, so long as the constant objects can be compressed with it. */
static void infer_base(nmr_profile *profile, const nmr_analysis *analysis) {
    const nmr_site *based = NULL;
    const nmr_site *highest = NULL;
    uint64_t low = UINT64_MAX;
    uint64_t high = 0;
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        uint64_t address = 0;
        uint64_t held = 0;
        based = based == NULL && uses_heap_base(analysis, site) ? site : based;
        if (constant_oop(site, &address, &held)) {
            low = address < low ? address : low;
            highest = address > high ? site : highest;
            high = address > high ? address : high;
        }
    }
    if (high >> NARROW_BITS != 0) {
        nmr_infer_at(profile, NMR_VM_OOP_SHIFT, USUAL_OOP_SHIFT, highest);
    }
    const uint64_t span = UINT64_C(1) << (NARROW_BITS + profile->value[NMR_VM_OOP_SHIFT]);
    if (high >= span) {
        const uint64_t aligned = low & ~(span - 1);
        const uint64_t base = high - aligned < span ? aligned : low - (span - (high - low)) / 2;
        nmr_infer_at(profile, NMR_VM_OOP_BASE, (int64_t)(base & ~UINT64_C(0xffff)), highest);
    } else if (based != NULL && highest == NULL) {
        nmr_infer_at(profile, NMR_VM_OOP_BASE, SPARE_HEAP_BASE, based);
    }
}

/*
 * The default shift is 0 because that is the one which leaves no trace in the code: with any other,
 * code that expands or compresses a reference shows it.
 */
void nmr_infer_oops(nmr_profile *profile, const nmr_analysis *analysis) {
    if (profile->value[NMR_VM_GC] == NMR_GC_Z) {
        nmr_profile_infer(profile, NMR_VM_COMPRESSED_OOPS, false, "the collector");
    }
    for (size_t i = 0; i < analysis->sites.count; i++) {
        infer_from_restored_base(profile, analysis, &analysis->sites.items[i]);
        infer_shift(profile, analysis, &analysis->sites.items[i], NMR_HOLDS_REFERENCE);
        infer_from_elements(profile, analysis, &analysis->sites.items[i]);
    }
    if (analysis->compressed_oops != NMR_PRESENCE_UNKNOWN) {
        nmr_profile_infer(profile, NMR_VM_COMPRESSED_OOPS,
                          analysis->compressed_oops == NMR_PRESENCE_YES, "the uses of references");
    }
    for (size_t i = 0; i < analysis->sites.count; i++) {
        infer_from_narrow_constant(profile, &analysis->sites.items[i]);
    }
    for (size_t i = 0; i < analysis->sites.count; i++) {
        infer_shift(profile, analysis, &analysis->sites.items[i], NMR_HOLDS_LIKELY_REFERENCE);
    }
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        if (site->loaded != 0 && site->memory->size == NMR_WORD &&
            (nmr_holds_of(analysis, site->loaded) & NMR_HOLDS_LIKELY_REFERENCE) != 0) {
            nmr_infer_at(profile, NMR_VM_COMPRESSED_OOPS, false, site);
        }
    }
    if (profile->value[NMR_VM_COMPRESSED_OOPS]) {
        infer_base(profile, analysis);
    }
}

static const char *class_constant(const nmr_site *site, uint32_t size) {
    return site->relocation != NULL && site->relocation->kind == NMR_RELOCATION_CLASS &&
                   site->instruction.operands[1].kind == NMR_OPERAND_IMMEDIATE &&
                   site->instruction.operands[0].size == size
               ? site->relocation->name
               : NULL;
}

/* An allocation has its class in both forms, which gives the encoding. */
static void infer_from_class(nmr_profile *profile, const nmr_analysis *analysis,
                             const nmr_site *whole) {
    const uint64_t address = (uint64_t)whole->instruction.operands[1].value;
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        const char *name = class_constant(site, sizeof(uint32_t));
        if (name != NULL && strcmp(name, whole->relocation->name) == 0) {
            const uint64_t narrow = (uint32_t)site->instruction.operands[1].value;
            const int64_t shift = narrow == address ? 0 : USUAL_OOP_SHIFT;
            infer_narrow(profile, shift, site);
            nmr_infer_at(profile, NMR_VM_OOP_BASE, (int64_t)(address - (narrow << shift)), site);
        }
    }
}

/* Any encoding will do that can hold the class. */
static void infer_from_class_address(nmr_profile *profile, const nmr_site *site) {
    const uint64_t address = (uint64_t)site->instruction.operands[1].value;
    if (class_constant(site, NMR_WORD) == NULL || address >> NARROW_BITS == 0) {
        return;
    }
    nmr_infer_at(profile, NMR_VM_OOP_SHIFT, USUAL_OOP_SHIFT, site);
    if (address >> (NARROW_BITS + USUAL_OOP_SHIFT) != 0) {
        nmr_infer_at(profile, NMR_VM_OOP_BASE,
                     (int64_t)((address - HALF_OF_SHIFTED_SPAN) & ~UINT64_C(0xffff)), site);
    }
}

static void copy_setting(nmr_profile *profile, nmr_vm_key to, nmr_vm_key from) {
    if (profile->source[to] != NMR_SOURCE_GIVEN) {
        profile->source[to] = NMR_SOURCE_DEFAULT;
        nmr_profile_infer(profile, to, profile->value[from], "classes are objects before JDK 8");
    }
}

/* Before JDK 8 a class is an object, so class pointers and references have one encoding. */
void nmr_infer_permgen_classes(nmr_profile *profile, const nmr_analysis *analysis) {
    for (size_t i = 0; i < analysis->sites.count; i++) {
        if (!nmr_profile_knows(profile, NMR_VM_OOP_BASE) &&
            class_constant(&analysis->sites.items[i], NMR_WORD) != NULL) {
            infer_from_class(profile, analysis, &analysis->sites.items[i]);
        }
    }
    if (nmr_profile_knows(profile, NMR_VM_COMPRESSED_CLASS_POINTERS)) {
        nmr_profile_infer(profile, NMR_VM_COMPRESSED_OOPS,
                          profile->value[NMR_VM_COMPRESSED_CLASS_POINTERS], "the class word");
    }
    if (nmr_profile_knows(profile, NMR_VM_KLASS_SHIFT)) {
        nmr_profile_infer(profile, NMR_VM_OOP_SHIFT, profile->value[NMR_VM_KLASS_SHIFT],
                          "the class word");
    }
    for (size_t i = 0; i < analysis->sites.count; i++) {
        infer_from_class_address(profile, &analysis->sites.items[i]);
    }
    nmr_infer_oops(profile, analysis);
    copy_setting(profile, NMR_VM_COMPRESSED_CLASS_POINTERS, NMR_VM_COMPRESSED_OOPS);
    copy_setting(profile, NMR_VM_KLASS_BASE, NMR_VM_OOP_BASE);
    copy_setting(profile, NMR_VM_KLASS_SHIFT, NMR_VM_OOP_SHIFT);
}
