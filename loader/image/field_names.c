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
 * C1 notes every bytecode and C2 every store, so such an access lies in the code since the note
 * before, unless that note has claimed it. C2 leaves many loads without a note, so for those only
 * the last instruction counts: the load, or a copy or expansion of what it loaded.
 */
static void search_range(search *wanted, const nmr_scope *before, const nmr_scope *scope,
                         const nmr_field_name *names) {
    const nmr_analysis *analysis = wanted->analysis;
    const bool whole_range = wanted->stores || analysis->nmethod->info.compiler == NMR_COMPILER_C1;
    for (uint32_t offset = before != NULL ? before->offset : 0; offset < scope->latest_offset;
         offset++) {
        const nmr_site *site = nmr_site_at(analysis, offset);
        if (site == NULL || (!whole_range && nmr_site_end(site) < scope->offset)) {
            continue;
        }
        /* Shenandoah's barrier follows the load, and tests a flag of the thread. */
        const nmr_site *test =
            site->instruction.flow == NMR_FLOW_BRANCH && site > analysis->sites.items + 1 ? site - 1
                                                                                          : site;
        if (!whole_range && test > analysis->sites.items && nmr_site_in_thread(analysis, test) &&
            nmr_profile_knows(wanted->profile, NMR_VM_GC_STATE) &&
            test->address.offset == wanted->profile->value[NMR_VM_GC_STATE] &&
            (nmr_holds_of(analysis, test[-1].result) & NMR_HOLDS_OBJECT) != 0) {
            consider(wanted, nmr_def_load(analysis, nmr_root_of(analysis, test[-1].result)));
        }
        /* That of ZGC tests the value against the thread's bad mask. */
        if (!whole_range && nmr_site_in_thread(analysis, test) &&
            nmr_profile_knows(wanted->profile, NMR_VM_BAD_MASK) &&
            test->address.offset == wanted->profile->value[NMR_VM_BAD_MASK]) {
            for (size_t i = 0; i < NMR_COUNT(test->operands); i++) {
                consider(wanted, nmr_def_load(analysis, test->operands[i]));
            }
        }
        if (!whole_range && test != site && test->colouring == NMR_COLOURING_STRIPS) {
            consider(wanted, nmr_def_load(analysis, test->result));
        }
        const nmr_field_name *known = &names[site - analysis->sites.items];
        if (before == NULL || offset >= before->latest_offset || known->name == NULL ||
            known->guessed) {
            consider(wanted, site);
        }
        const nmr_origin *result = &nmr_def_of(analysis, site->result)->origin;
        const bool reference = (nmr_holds_of(analysis, site->result) & NMR_HOLDS_OBJECT) != 0;
        if (!whole_range && site->memory == NULL && reference && result->offset == 0 &&
            !result->variable && nmr_def_load(analysis, result->root) != NULL &&
            names[nmr_def_of(analysis, result->root)->site].name == NULL) {
            consider(wanted, nmr_def_load(analysis, result->root));
        }
    }
}

/* False unless the scope is that of a field access with a name. */
static bool start_search(search *wanted, const nmr_scope *scope) {
    nmr_text bytecode =
        nmr_text_of(scope != NULL && scope->bytecode != NULL ? scope->bytecode : "");
    wanted->stores = nmr_text_take(&bytecode, "put");
    const bool accesses = wanted->stores || nmr_text_take(&bytecode, "get");
    wanted->statics = nmr_text_equals(bytecode, "static");
    return accesses && scope != NULL && scope->operand != NULL;
}

/* The reference that is null when an edge is taken, or 0. */
static uint32_t null_on_edge(const nmr_analysis *analysis, const nmr_edge *edge) {
    const nmr_site *from = &analysis->sites.items[edge->site];
    const nmr_site *guard = nmr_block_guard(analysis, edge->block);
    uint32_t def = 0;
    int64_t constant = 0;
    if (edge->implicit) {
        return from->check_rival == NMR_NO_OFFSET ? from->address.root : 0;
    }
    const bool tests_zero =
        guard != NULL && nmr_compared_constant(analysis, guard, &def, &constant) && constant == 0;
    return tests_zero ? nmr_root_of(analysis, def) : 0;
}

/*
 * The stub or trap of a null check names the field that needed it. C1 makes the check with that
 * very access. C2 may make it anywhere, so there the name is a guess, made only when the code
 * loads, or stores, one field of the object.
 */
static void name_checked_access(const nmr_analysis *analysis, const nmr_profile *profile,
                                const nmr_block *block, nmr_field_name *names) {
    const nmr_site *call = &analysis->sites.items[block->last];
    search wanted = {.analysis = analysis, .profile = profile};
    const nmr_scope *scope =
        call->stub != NULL && call->stub->never_returns && call->oop_map != NULL
            ? nmr_scope_at(analysis->nmethod, call->oop_map->offset)
            : NULL;
    if (block->predecessors.count != 1 || scope == NULL || !start_search(&wanted, scope)) {
        return;
    }
    const nmr_site *check = &analysis->sites.items[block->predecessors.items[0].site];
    const uint32_t root = null_on_edge(analysis, &block->predecessors.items[0]);
    const bool c1 = analysis->nmethod->info.compiler == NMR_COMPILER_C1;
    for (size_t i = 0; root != 0 && i < analysis->sites.count && !wanted.ambiguous; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        if (c1 ? site == check : site->address.root == root) {
            consider(&wanted, site);
        }
    }
    if (wanted.found != NULL && !wanted.ambiguous) {
        names[wanted.found - analysis->sites.items] =
            (nmr_field_name){scope->operand, !c1 || check->check_paired};
    }
}

nmr_field_name *nmr_find_field_names(const nmr_analysis *analysis, const nmr_profile *profile) {
    const nmr_nmethod *nmethod = analysis->nmethod;
    nmr_field_name *names = NMR_NEW_ARRAY(analysis->arena, nmr_field_name, analysis->sites.count);
    if (names == NULL) {
        return NULL;
    }
    for (size_t i = 0; i < analysis->blocks.count; i++) {
        name_checked_access(analysis, profile, &analysis->blocks.items[i], names);
    }
    for (size_t i = 0; i < nmethod->scopes.count; i++) {
        const nmr_scope *scope = &nmethod->scopes.items[i];
        search wanted = {.analysis = analysis, .profile = profile};
        if (start_search(&wanted, scope) && nmr_oop_map_at(nmethod, scope->offset) == NULL) {
            search_range(&wanted, i > 0 ? scope - 1 : NULL, scope, names);
        }
        if (wanted.found != NULL && !wanted.ambiguous) {
            names[wanted.found - analysis->sites.items] = (nmr_field_name){.name = scope->operand};
        }
    }
    for (size_t i = 0; i < nmethod->field_notes.count; i++) {
        const nmr_site *site = nmr_site_at(analysis, nmethod->field_notes.items[i].offset);
        if (site != NULL) {
            names[site - analysis->sites.items] =
                (nmr_field_name){.name = nmethod->field_notes.items[i].name};
        }
    }
    return names;
}
