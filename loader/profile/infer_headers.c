/* Finds the form of the object header, and how class pointers are compressed. */
#include <string.h>

#include "loader/profile/infer.h"

enum {
    MARK_SIZE = 8,
    MARK_HIGH_HALF = 4,
    HIGH_HALF_SHIFT = NMR_COMPACT_KLASS_SHIFT - 32,
    COMPACT_KLASS_ALIGNMENT_BITS = 10,
    USUAL_LENGTH_OFFSET = 12,
    WIDE_LENGTH_OFFSET = 16,
    FIRST_SUPERTYPE_OFFSET = 32, /* in a Klass */
    FIRST_JDK_TO_COMPRESS_CLASSES_ALONE = 15,
};

static bool at_fixed_offset(const nmr_site *site, int64_t offset) {
    return site != NULL && site->memory != NULL && !site->address.variable &&
           site->address.offset == offset;
}

bool nmr_is_new_object(const nmr_profile *profile, const nmr_analysis *analysis, uint32_t root) {
    int64_t offset = 0;
    return nmr_def_from_thread(analysis, root, &offset) &&
           nmr_profile_knows(profile, NMR_VM_TLAB_TOP) && offset == profile->value[NMR_VM_TLAB_TOP];
}

bool nmr_site_in_object(const nmr_profile *profile, const nmr_analysis *analysis,
                        const nmr_site *site) {
    const uint32_t holds = nmr_holds_of(analysis, site->address.root);
    return site->memory != NULL && ((holds & NMR_HOLDS_OBJECT) != 0 ||
                                    nmr_is_new_object(profile, analysis, site->address.root));
}

static const nmr_site *compact_class_load(const nmr_analysis *analysis, uint32_t id) {
    const nmr_def *def = nmr_def_of(analysis, id);
    const nmr_site *load = def->op == NMR_DEF_SHIFT_RIGHT ? nmr_def_load(analysis, def->a) : NULL;
    const bool whole = at_fixed_offset(load, 0) && def->constant == NMR_COMPACT_KLASS_SHIFT;
    const bool half = at_fixed_offset(load, MARK_HIGH_HALF) && def->constant == HIGH_HALF_SHIFT;
    return whole || half ? load : NULL;
}

const nmr_site *nmr_class_word_load(const nmr_analysis *analysis, const nmr_profile *profile,
                                    uint32_t def) {
    const uint32_t root = nmr_root_of(analysis, def);
    const nmr_site *load = profile->value[NMR_VM_COMPACT_HEADERS]
                               ? compact_class_load(analysis, root)
                               : nmr_def_load(analysis, root);
    const bool placed = profile->value[NMR_VM_COMPACT_HEADERS] || at_fixed_offset(load, MARK_SIZE);
    return load != NULL && placed && nmr_site_in_object(profile, analysis, load) ? load : NULL;
}

static void infer_class_word(nmr_profile *profile, const nmr_site *site) {
    nmr_infer_at(profile, NMR_VM_COMPACT_HEADERS, false, site);
    nmr_infer_at(profile, NMR_VM_COMPRESSED_CLASS_POINTERS, site->memory->size < NMR_WORD, site);
}

static void infer_from_class_use(nmr_profile *profile, const nmr_analysis *analysis,
                                 const nmr_site *site) {
    const nmr_site *compact = compact_class_load(analysis, site->result);
    const bool in_entry_check = analysis->nmethod->unverified_entry != NMR_NO_OFFSET &&
                                site->offset < analysis->nmethod->verified_entry;
    int64_t mark = 0;
    if (compact != NULL && nmr_site_in_object(profile, analysis, compact)) {
        nmr_infer_at(profile, NMR_VM_COMPACT_HEADERS, true, site);
    } else if (!nmr_site_in_object(profile, analysis, site)) {
        return;
    } else if (at_fixed_offset(site, MARK_SIZE) &&
               (in_entry_check ||
                ((nmr_holds_of(analysis, site->loaded) | nmr_holds_of(analysis, site->stored)) &
                 NMR_HOLDS_CLASS) != 0)) {
        infer_class_word(profile, site);
    } else if (at_fixed_offset(site, 0) &&
               nmr_is_new_object(profile, analysis, site->address.root) &&
               nmr_def_constant(analysis, site->stored, &mark) && (mark & NMR_UNLOCKED_MARK) != 0) {
        nmr_infer_at(profile, NMR_VM_COMPACT_HEADERS, mark >> NMR_COMPACT_KLASS_SHIFT != 0, site);
    }
}

static bool only_compared_with_its_like(const nmr_analysis *analysis, const nmr_site *load) {
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        if (site->instruction.mnemonic == ZYDIS_MNEMONIC_CMP &&
            (site->operands[0] == load->loaded || site->operands[1] == load->loaded) &&
            at_fixed_offset(nmr_def_load(analysis, site->operands[0]), MARK_SIZE) &&
            at_fixed_offset(nmr_def_load(analysis, site->operands[1]), MARK_SIZE)) {
            return true;
        }
    }
    return false;
}

static bool is_array(const nmr_analysis *analysis, uint32_t root, const bool *indexed) {
    const nmr_def *def = nmr_def_of(analysis, root);
    const char *declared = def->declared != NULL ? def->declared->class_name : NULL;
    /* A load barrier merges what was loaded with what it has healed. */
    for (size_t i = 0; def->op == NMR_DEF_MERGE && i < def->inputs.count; i++) {
        const uint32_t input = nmr_root_of(analysis, def->inputs.items[i]);
        if (nmr_def_load(analysis, input) != NULL && indexed[input]) {
            return true;
        }
    }
    return def->op != NMR_DEF_CONSTANT &&
           (indexed[root] || (declared != NULL && nmr_text_ends_with(nmr_text_of(declared), "]")));
}

/* A whole word after the mark is a class pointer in an array, or where supertypes are read from it.
 */
static void infer_wide_class_word(nmr_profile *profile, const nmr_analysis *analysis,
                                  const nmr_site *site, const bool *indexed) {
    const nmr_site *load = nmr_def_load(analysis, site->address.root);
    if (site->loaded != 0 && at_fixed_offset(site, MARK_SIZE) && site->memory->size == NMR_WORD &&
        nmr_site_in_object(profile, analysis, site) &&
        is_array(analysis, site->address.root, indexed)) {
        infer_class_word(profile, site);
    } else if (site->loaded != 0 && at_fixed_offset(load, MARK_SIZE) &&
               load->memory->size == NMR_WORD && nmr_site_in_object(profile, analysis, load) &&
               analysis->compressed_oops != NMR_PRESENCE_NO && site->memory->size == NMR_WORD &&
               !site->address.variable && site->address.offset >= FIRST_SUPERTYPE_OFFSET) {
        infer_class_word(profile, load);
    }
}

/* Where nothing uses the word after the mark as a class, whatever does use it makes it a field. */
static void infer_from_fields(nmr_profile *profile, const nmr_analysis *analysis,
                              const bool *indexed) {
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        const int64_t offset = site->address.offset;
        if (profile->value[NMR_VM_JDK] >= NMR_FIRST_JDK_WITH_COMPACT_HEADERS &&
            !nmr_profile_knows(profile, NMR_VM_COMPACT_HEADERS) &&
            nmr_site_in_object(profile, analysis, site) && !site->address.variable &&
            offset >= MARK_SIZE && offset < USUAL_LENGTH_OFFSET &&
            (site->loaded == 0 || is_array(analysis, site->address.root, indexed) ||
             !only_compared_with_its_like(analysis, site))) {
            nmr_infer_at(profile, NMR_VM_COMPACT_HEADERS, true, site);
        }
    }
}

/* An array's length is read before its elements, so it is the lowest word that is read of one. */
static void infer_from_arrays(nmr_profile *profile, const nmr_analysis *analysis,
                              const bool *indexed) {
    const nmr_site *lowest = NULL;
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        if (site->loaded != 0 && nmr_site_in_object(profile, analysis, site) &&
            !site->address.variable && site->memory->size == sizeof(int32_t) &&
            site->address.offset >= USUAL_LENGTH_OFFSET &&
            is_array(analysis, site->address.root, indexed) &&
            (lowest == NULL || site->address.offset < lowest->address.offset)) {
            lowest = site;
        }
    }
    if (lowest != NULL && !profile->value[NMR_VM_COMPACT_HEADERS] &&
        lowest->address.offset <= WIDE_LENGTH_OFFSET) {
        nmr_infer_at(profile, NMR_VM_COMPACT_HEADERS, false, lowest);
        nmr_infer_at(profile, NMR_VM_COMPRESSED_CLASS_POINTERS,
                     lowest->address.offset == USUAL_LENGTH_OFFSET, lowest);
    }
}

/* A string's one reference follows two words of other fields, and is to an array. */
static void infer_from_string(nmr_profile *profile, const nmr_analysis *analysis,
                              const nmr_site *site, bool *indexed) {
    const nmr_declared_type *declared = nmr_def_of(analysis, site->address.root)->declared;
    if (declared == NULL || declared->class_name == NULL ||
        strcmp(declared->class_name, "java.lang.String") != 0 || site->address.variable ||
        (nmr_holds_of(analysis, site->loaded) & NMR_HOLDS_OBJECT) == 0 ||
        site->address.offset <= MARK_SIZE) {
        return;
    }
    indexed[site->loaded] = true;
    const int64_t first_field = site->address.offset - NMR_WORD;
    if (site->memory->size < NMR_WORD &&
        profile->value[NMR_VM_JDK] >= NMR_FIRST_JDK_WITH_REFERENCES_LAST) {
        nmr_infer_at(profile, NMR_VM_COMPACT_HEADERS, first_field == MARK_SIZE, site);
        nmr_infer_at(profile, NMR_VM_COMPRESSED_CLASS_POINTERS, first_field < WIDE_LENGTH_OFFSET,
                     site);
    }
}

static void infer_decoding(nmr_profile *profile, const nmr_analysis *analysis, const nmr_site *site,
                           nmr_origin origin) {
    if (origin.root != 0 && !origin.variable &&
        nmr_class_word_load(analysis, profile, origin.root) != NULL) {
        nmr_infer_at(profile, NMR_VM_KLASS_BASE, origin.offset, site);
        nmr_infer_at(profile, NMR_VM_KLASS_SHIFT, origin.shift, site);
    }
}

/* A class word is whole where memory is read through it, or it meets a whole class pointer. */
static void infer_class_encoding(nmr_profile *profile, const nmr_analysis *analysis,
                                 const nmr_site *site) {
    if (site->memory != NULL) {
        nmr_origin origin = site->address;
        origin.offset -= site->memory->value;
        origin.variable = origin.untraced;
        infer_decoding(profile, analysis, site, origin);
    }
    if (site->instruction.mnemonic == ZYDIS_MNEMONIC_CMP &&
        site->instruction.operands[0].size == NMR_WORD) {
        for (size_t i = 0; i < NMR_COUNT(site->operands); i++) {
            infer_decoding(profile, analysis, site,
                           nmr_def_of(analysis, site->operands[i])->origin);
        }
    }
    if (site->stub != NULL && site->stub->kind != NMR_STUB_UNKNOWN && site->stub->arguments > 0) {
        infer_decoding(profile, analysis, site, nmr_def_of(analysis, site->arguments[0])->origin);
    }
}

void nmr_infer_headers(nmr_profile *profile, const nmr_analysis *analysis) {
    bool *indexed = NMR_NEW_ARRAY(profile->arena, bool, analysis->defs.count);
    if (indexed == NULL) {
        return;
    }
    if (profile->value[NMR_VM_GC] == NMR_GC_Z && nmr_profile_knows(profile, NMR_VM_JDK) &&
        profile->value[NMR_VM_JDK] < FIRST_JDK_TO_COMPRESS_CLASSES_ALONE) {
        nmr_profile_infer(profile, NMR_VM_COMPRESSED_CLASS_POINTERS, false, "the collector");
    }
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        infer_from_class_use(profile, analysis, site);
        infer_from_string(profile, analysis, site, indexed);
        indexed[site->address.root] |= site->address.variable && site->address.offset > 0 &&
                                       !nmr_is_new_object(profile, analysis, site->address.root);
    }
    for (size_t i = 0; i < analysis->sites.count; i++) {
        infer_wide_class_word(profile, analysis, &analysis->sites.items[i], indexed);
    }
    infer_from_fields(profile, analysis, indexed);
    infer_from_arrays(profile, analysis, indexed);
    for (size_t i = 0; i < analysis->sites.count; i++) {
        infer_class_encoding(profile, analysis, &analysis->sites.items[i]);
    }
    if (profile->value[NMR_VM_COMPACT_HEADERS]) {
        nmr_profile_infer(profile, NMR_VM_KLASS_SHIFT, COMPACT_KLASS_ALIGNMENT_BITS,
                          "compact headers");
    }
}
