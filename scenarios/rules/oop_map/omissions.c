/* References and derived pointers that a safepoint's map omits, though the code needs them. */
#include "scenarios/rules/oop_map/oop_map.h"

static bool may_come_as_reference(const nmr_analysis *analysis, const nmr_sources *sources) {
    bool input = false;
    for (size_t i = 0; i < sources->count; i++) {
        const nmr_def *def = nmr_def_of(analysis, sources->defs[i]);
        if ((def->holds & (NMR_HOLDS_PRIMITIVE | NMR_HOLDS_CLASS)) != 0 &&
            (def->holds & NMR_HOLDS_REFERENCE) == 0) {
            return false;
        }
        input |= def->op == NMR_DEF_LOAD || def->op == NMR_DEF_RESULT || def->op == NMR_DEF_ENTRY;
    }
    return input;
}

/* C2 does not map a value that it knows to be null. */
static bool always_null(const nmr_analysis *analysis, const nmr_sources *sources) {
    for (size_t i = 0; i < sources->count; i++) {
        const nmr_def *def = nmr_def_of(analysis, sources->defs[i]);
        if (def->op != NMR_DEF_MERGE && (def->op != NMR_DEF_CONSTANT || def->constant != 0) &&
            sources->defs[i] != analysis->entry_defs[NMR_HEAP_BASE_REGISTER]) {
            return false;
        }
    }
    return sources->count < NMR_MAX_SOURCES;
}

static bool is_reserved(nmr_location location) {
    return location.kind == NMR_LOCATION_GPR &&
           (location.index == NMR_RSP || location.index == NMR_THREAD_REGISTER);
}

/* What such a block holds is known only as well as the checks that lead to it were paired. */
static bool entered_by_guess(const nmr_analysis *analysis, const nmr_site *site) {
    const nmr_block *block = &analysis->blocks.items[site->block];
    bool guessed = block->predecessors.count > 0;
    for (size_t i = 0; i < block->predecessors.count; i++) {
        const nmr_edge *edge = &block->predecessors.items[i];
        guessed &= edge->implicit && analysis->sites.items[edge->site].check_paired;
    }
    return guessed;
}

const nmr_candidates *nmr_find_candidates(const nmr_image *image, nmr_arena *arena) {
    const nmr_analysis *analysis = image->analysis;
    nmr_arena scratch = {0};
    const nmr_omissions *omissions = nmr_find_omissions(analysis, &scratch);
    nmr_candidates *found =
        omissions != NULL ? NMR_NEW_ARRAY(arena, nmr_candidates, analysis->sites.count) : NULL;
    for (size_t site = 0; found != NULL && site < analysis->sites.count; site++) {
        for (size_t i = 0; i < omissions[site].count; i++) {
            nmr_omission omission = omissions[site].items[i];
            if (omission.use.certainty == NMR_SURELY_USED &&
                entered_by_guess(analysis, &analysis->sites.items[site])) {
                omission.use.certainty = NMR_LIKELY_USED;
            }
            const nmr_sources sources = nmr_sources_of(analysis, omission.def);
            const bool reference = omission.use.kind == NMR_USE_DEBUG_INFO ||
                                   nmr_sources_show_reference(image, &sources);
            if (!is_reserved(omission.location) && !always_null(analysis, &sources) &&
                (reference || may_come_as_reference(analysis, &sources))) {
                NMR_PUSH(arena, found[site], (nmr_candidate){omission, reference});
            }
        }
    }
    arena->failed |= scratch.failed;
    nmr_arena_free(&scratch);
    return found;
}

bool nmr_is_derived(const nmr_analysis *analysis, uint32_t def) {
    const nmr_origin *origin = &nmr_def_of(analysis, def)->origin;
    return origin->variable || origin->offset != 0;
}

static nmr_object *referent(const nmr_run *run, uint64_t bits, uint32_t size) {
    return nmr_heap_referent(&run->heap, NMR_TYPE_REFERENCE, bits, size);
}

nmr_object *nmr_base_object(nmr_run *run, nmr_location location, uint32_t def) {
    const nmr_origin *origin = &nmr_def_of(run->analysis, def)->origin;
    const uint64_t bits = nmr_run_read(run, location);
    if (origin->untraced) {
        nmr_object *around = nmr_heap_object_near(&run->heap, bits, true);
        return around != NULL && around->kind != NMR_OBJECT_NATIVE ? around : NULL;
    }
    if (origin->variable) {
        return referent(run, run->anchors[origin->root], NMR_WORD);
    }
    nmr_object *object = referent(run, bits - (uint64_t)origin->offset, NMR_WORD);
    const bool may_be_narrow = origin->offset == 0 && run->image->layout.reference_size < NMR_WORD;
    return object == NULL && may_be_narrow ? referent(run, bits, sizeof(uint32_t)) : object;
}

static const char *use_text(nmr_run *run, nmr_use use) {
    static const char *const PHRASES[] = {
        [NMR_USE_ACCESS] = "the code accesses memory through it",
        [NMR_USE_STORE] = "the code stores it",
        [NMR_USE_COMPARE] = "the code compares it",
        [NMR_USE_ARGUMENT] = "the code passes it to a callee",
        [NMR_USE_RETURN] = "the code returns it",
        [NMR_USE_OOP_MAP] = "an oop map lists it",
        [NMR_USE_DEBUG_INFO] = "the debug info names it",
        [NMR_USE_SAVED] = "the code has saved it for the interpreter",
    };
    const nmr_site *site = &run->analysis->sites.items[use.site];
    if (site == run->site && (use.kind == NMR_USE_DEBUG_INFO || use.kind == NMR_USE_SAVED)) {
        return PHRASES[use.kind];
    }
    return nmr_arena_format(&run->text, "%s at +0x%x", PHRASES[use.kind], site->offset);
}

static const char *doubt_of(nmr_run *run, const nmr_candidate *candidate,
                            const nmr_object *object) {
    if (candidate->omission.use.certainty != NMR_SURELY_USED) {
        return "that the inferred edge which leads to the use is real";
    }
    return !candidate->reference && nmr_was_invented(run, object->path)
               ? "that the invented value is a reference, and not a number"
               : NULL;
}

static void check_omission(nmr_run *run, const nmr_candidate *candidate) {
    const nmr_omission *omission = &candidate->omission;
    const nmr_object *object = nmr_base_object(run, omission->location, omission->def);
    if (object == NULL) {
        return;
    }
    if (omission->use.kind == NMR_USE_UNPRINTED) {
        nmr_run_unchecked(
            run, NMR_RULE_OOP_MAP,
            "a reference that only debug info could need: the input lacks its values");
        return;
    }
    const nmr_sources sources = nmr_sources_of(run->analysis, omission->def);
    if (!candidate->reference && !nmr_came_as_reference(run, &sources, object)) {
        return;
    }
    const char *use = use_text(run, omission->use);
    nmr_run_report(run, NMR_RULE_OOP_MAP, run->site, doubt_of(run, candidate, object),
                   "%s holds %s%s, which the oop map of %s does not update, though %s",
                   nmr_location_text(&run->text, omission->location),
                   nmr_is_derived(run->analysis, omission->def) ? "a pointer into " : "",
                   nmr_path_text(&run->text, object->path), nmr_safepoint_text(run, run->site),
                   use != NULL ? use : "");
}

void nmr_check_omissions(nmr_run *run, const nmr_candidates *candidates) {
    for (size_t i = 0; i < candidates->count; i++) {
        check_omission(run, &candidates->items[i]);
    }
}
