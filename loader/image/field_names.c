/*
 * Ties the field names in a dump to the accesses that they belong to. A bytecode note describes the
 * code that ends at its pc, and that pc may be rounded, so a name is taken only when one access
 * fits.
 */
#include "loader/image/shapes.h"
#include "loader/profile/infer.h"

typedef struct search {
    const nmr_analysis *analysis;
    const nmr_profile *profile;
    bool stores;
    bool statics;
    const nmr_site *found;
    bool ambiguous;
} search;

static void consider(search *wanted, const nmr_site *site) {
    if (site == NULL || !nmr_site_in_object(wanted->profile, wanted->analysis, site) ||
        site->address.variable || site->memory->written != wanted->stores ||
        site->memory->size > NMR_WORD ||
        site->address.offset < nmr_profile_layout(wanted->profile).first_field) {
        return;
    }
    const nmr_relocation *note = nmr_def_relocation(wanted->analysis, site->address.root);
    if (wanted->statics != (note != NULL && note->oop.mirror_of != NULL)) {
        return;
    }
    wanted->ambiguous |=
        wanted->found != NULL && (wanted->found->address.root != site->address.root ||
                                  wanted->found->address.offset != site->address.offset);
    wanted->found = site;
}

/*
 * C1 notes every bytecode, so all the code since the note before is this bytecode's. C2 leaves many
 * instructions without a note, so only the last one counts: the access, or the expansion of what it
 * loaded.
 */
static void search_range(search *wanted, uint32_t start, const nmr_scope *scope) {
    const nmr_analysis *analysis = wanted->analysis;
    const bool whole_range = analysis->nmethod->info.compiler == NMR_COMPILER_C1;
    for (uint32_t offset = start; offset < scope->latest_offset; offset++) {
        const nmr_site *site = nmr_site_at(analysis, offset);
        if (site == NULL || (!whole_range && nmr_site_end(site) < scope->offset)) {
            continue;
        }
        consider(wanted, site);
        const nmr_origin *result = &nmr_def_of(analysis, site->result)->origin;
        if (!whole_range && !wanted->stores && site->memory == NULL && result->shift > 0) {
            consider(wanted, nmr_def_load(analysis, result->root));
        }
    }
}

static bool is_safepoint(const nmr_nmethod *nmethod, const nmr_scope *scope) {
    return nmr_oop_map_at(nmethod, scope->offset) != NULL;
}

const char **nmr_find_field_names(const nmr_analysis *analysis, const nmr_profile *profile) {
    const nmr_nmethod *nmethod = analysis->nmethod;
    const char **names = NMR_NEW_ARRAY(analysis->arena, const char *, analysis->sites.count);
    for (size_t i = 0; names != NULL && i < nmethod->scopes.count; i++) {
        const nmr_scope *scope = &nmethod->scopes.items[i];
        nmr_text bytecode = nmr_text_of(scope->bytecode != NULL ? scope->bytecode : "");
        search wanted = {analysis, profile, .stores = nmr_text_take(&bytecode, "put")};
        if (scope->operand == NULL || is_safepoint(nmethod, scope) ||
            !(wanted.stores || nmr_text_take(&bytecode, "get"))) {
            continue;
        }
        wanted.statics = nmr_text_equals(bytecode, "static");
        search_range(&wanted, i > 0 ? scope[-1].offset : nmethod->verified_entry, scope);
        if (wanted.found != NULL && !wanted.ambiguous) {
            names[wanted.found - analysis->sites.items] = scope->operand;
        }
    }
    for (size_t i = 0; names != NULL && i < nmethod->field_notes.count; i++) {
        const nmr_site *site = nmr_site_at(analysis, nmethod->field_notes.items[i].offset);
        if (site != NULL) {
            names[site - analysis->sites.items] = nmethod->field_notes.items[i].name;
        }
    }
    return names;
}
