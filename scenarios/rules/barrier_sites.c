/* Which instructions load and store references, by where their values come from and go. */
#include <string.h>

#include "loader/profile/infer.h"
#include "scenarios/rules/barrier.h"

static bool may_access_slot(const nmr_image *image, const nmr_site *site) {
    const nmr_analysis *analysis = image->analysis;
    const uint32_t root = site->address.root;
    return site->memory != NULL && site->memory->size >= sizeof(uint32_t) &&
           site->poll == NMR_POLL_NONE && root != analysis->entry_defs[NMR_RSP] &&
           !nmr_site_in_thread(analysis, site) &&
           (nmr_holds_of(analysis, root) & NMR_HOLDS_CLASS) == 0 &&
           (site->address.variable || site->address.untraced ||
            site->address.offset >= image->layout.first_field);
}

/* The nmr_holds of what an instruction moves, or of what an exchange puts in its place. */
static uint32_t moved_holds(const nmr_analysis *analysis, const nmr_site *site) {
    const bool constant_object = site->memory->written && site->relocation != NULL &&
                                 site->relocation->kind == NMR_RELOCATION_OOP &&
                                 site->instruction.operands[1].kind == NMR_OPERAND_IMMEDIATE;
    uint32_t holds = nmr_holds_of(analysis, site->loaded) | nmr_holds_of(analysis, site->stored) |
                     (constant_object ? NMR_HOLDS_REFERENCE : 0);
    if (site->instruction.locked) {
        holds |=
            nmr_holds_of(analysis, site->operands[0]) | nmr_holds_of(analysis, site->operands[1]);
    }
    return holds;
}

static bool moves_primitive(const nmr_analysis *analysis, const nmr_site *site) {
    const uint32_t holds = moved_holds(analysis, site);
    return (holds & NMR_HOLDS_REFERENCE) == 0 &&
           ((holds & (NMR_HOLDS_PRIMITIVE | NMR_HOLDS_CLASS)) != 0 ||
            nmr_access_type(analysis, site) != NMR_TYPE_UNKNOWN);
}

bool nmr_has_reference_size(const nmr_image *image, const nmr_site *site) {
    return site->memory->size == image->layout.reference_size ||
           (site->memory->size == NMR_WORD &&
            !nmr_profile_knows(&image->profile, NMR_VM_COMPRESSED_OOPS));
}

/* Every element of an array counts as one slot. */
static uint64_t slot_key(const nmr_site *site) {
    return nmr_mix(site->address.root) +
           (site->address.variable ? 0 : (uint64_t)site->address.offset);
}

static nmr_type declared_element(const nmr_image *image, nmr_arena *arena, const nmr_site *site) {
    const nmr_declared_type *declared = nmr_def_of(image->analysis, site->address.root)->declared;
    return declared != NULL ? nmr_element_type(arena, declared->class_name).type : NMR_TYPE_UNKNOWN;
}

static bool shape_holds_object(const nmr_image *image, const nmr_site *site) {
    const nmr_shape *shape = nmr_shape_of(&image->shapes, image->analysis, site->address.root);
    const nmr_shape_slot *slot =
        nmr_shape_slot_at(shape, (uint32_t)site->address.offset, site->memory->size);
    const nmr_shape *content = slot != NULL ? slot->content : NULL;
    content = site->address.variable && shape != NULL ? shape->element : content;
    return content != NULL && (content->holds & NMR_HOLDS_OBJECT) != 0;
}

/* By root: whether a value is dereferenced, stored, passed on or returned. */
static bool *find_escapes(const nmr_analysis *analysis, nmr_arena *arena) {
    bool *escapes = NMR_NEW_ARRAY(arena, bool, analysis->defs.count);
    for (size_t i = 0; escapes != NULL && i < analysis->sites.count; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        const bool returns = site->instruction.flow == NMR_FLOW_RETURN &&
                             analysis->signature != NULL &&
                             analysis->signature->result.type == NMR_TYPE_REFERENCE;
        escapes[nmr_root_of(analysis, site->stored)] = true;
        escapes[site->memory != NULL ? site->address.root : 0] = true;
        escapes[returns || site->virtual_call ? nmr_root_of(analysis, site->arguments[0]) : 0] =
            true;
    }
    for (bool changed = escapes != NULL; changed;) {
        changed = false;
        for (uint32_t id = 1; id < analysis->defs.count; id++) {
            const nmr_def *def = nmr_def_of(analysis, id);
            for (size_t i = 0; escapes[nmr_root_of(analysis, id)] && i < def->inputs.count; i++) {
                const uint32_t input = nmr_root_of(analysis, def->inputs.items[i]);
                changed |= !escapes[input];
                escapes[input] = true;
            }
        }
    }
    return escapes;
}

int64_t nmr_referent_offset(const nmr_image *image, uint32_t size) {
    return (image->layout.first_field + size - 1) / size * (int64_t)size;
}

static bool is_clear(const char *method) {
    return method != NULL && nmr_text_matches(nmr_text_of(method), "java.lang.ref.*::clear*");
}

/* Debug info ties a store to its method only roughly, so any mention of the method counts. */
static bool mentions_clear(const nmr_image *image, nmr_arena *arena) {
    const nmr_scope *seen = NULL;
    bool found = is_clear(image->nmethod->info.method);
    for (size_t i = 0; !found && i < image->analysis->sites.count; i++) {
        const nmr_site *site = &image->analysis->sites.items[i];
        const nmr_scope *scope = site->memory != NULL ? nmr_site_scope(image, site) : seen;
        const nmr_frames frames =
            scope != seen ? nmr_site_frames(image, arena, site) : (nmr_frames){0};
        found = frames.count > 0 && is_clear(frames.items[0].method);
        seen = scope;
    }
    return found;
}

const nmr_reference_site *nmr_find_reference_sites(const nmr_image *image, nmr_arena *arena) {
    const nmr_analysis *analysis = image->analysis;
    nmr_reference_site *found = NMR_NEW_ARRAY(arena, nmr_reference_site, analysis->sites.count);
    nmr_arena scratch = {0};
    nmr_map reference_slots = {0};
    const bool *escapes = find_escapes(analysis, &scratch);
    const bool clears = mentions_clear(image, &scratch);
    for (size_t i = 0; found != NULL && i < analysis->sites.count; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        const bool slot = may_access_slot(image, site);
        const nmr_type element = slot ? declared_element(image, &scratch, site) : NMR_TYPE_UNKNOWN;
        found[i].possible = slot && !moves_primitive(analysis, site) && nmr_type_size(element) == 0;
        found[i].certain =
            found[i].possible &&
            (element == NMR_TYPE_REFERENCE
                 ? site->address.variable || site->address.offset > image->layout.first_field
                 : nmr_has_reference_size(image, site) &&
                       (moved_holds(analysis, site) & NMR_HOLDS_REFERENCE) != 0);
        if (found[i].certain) {
            nmr_map_put(&scratch, &reference_slots, slot_key(site), 1);
        }
    }
    for (size_t i = 0; found != NULL && escapes != NULL && i < analysis->sites.count; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        if (!found[i].possible) {
            continue;
        }
        const bool sized = nmr_has_reference_size(image, site);
        found[i].certain |= sized && nmr_map_get(&reference_slots, slot_key(site)) != 0;
        const bool likely = sized && ((moved_holds(analysis, site) & NMR_HOLDS_OBJECT) != 0 ||
                                      shape_holds_object(image, site));
        const bool reference =
            (found[i].certain || likely) && nmr_site_in_object(&image->profile, analysis, site);
        found[i].loads = reference && site->memory->read;
        found[i].stores = reference && site->memory->written;
        found[i].escapes = site->loaded != 0 && escapes[nmr_root_of(analysis, site->loaded)];
        found[i].may_clear = clears && site->memory->written && !site->address.variable &&
                             site->address.offset == nmr_referent_offset(image, site->memory->size);
    }
    arena->failed |= scratch.failed;
    nmr_arena_free(&scratch);
    return arena->failed ? NULL : found;
}
