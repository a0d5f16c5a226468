/* Recognises the slow calls of load barriers that the input leaves unnamed, by their guards. */
#include <string.h>

#include "loader/analysis/passes.h"

enum {
    LOWEST_REGION_SHIFT = 18,
    HIGHEST_REGION_SHIFT = 32,
    HAS_FORWARDED = 1, /* in Shenandoah's state byte */
    WEAK_ROOTS = 16,
    MAX_ADDRESS_DEPTH = 2,
};

/* Sums the constants of an address, and takes the shift of the one addend that may be none. */
static bool add_to_table(const nmr_analysis *analysis, uint32_t id, int depth,
                         nmr_region_table *table) {
    const nmr_def *def = nmr_def_of(analysis, id);
    int64_t value = 0;
    if (id == 0 || nmr_def_constant(analysis, id, &value)) {
        table->base += (uint64_t)value;
        return true;
    }
    if (def->op == NMR_DEF_ADD && def->scale <= 1 && depth < MAX_ADDRESS_DEPTH) {
        table->base += (uint64_t)def->constant;
        return add_to_table(analysis, def->a, depth + 1, table) &&
               add_to_table(analysis, def->b, depth + 1, table);
    }
    const bool region = def->op == NMR_DEF_SHIFT_RIGHT && def->size == NMR_WORD &&
                        def->constant >= LOWEST_REGION_SHIFT &&
                        def->constant <= HIGHEST_REGION_SHIFT && table->shift == 0;
    table->shift = def->constant;
    table->reference = def->a;
    return region;
}

static bool reads_region_table(const nmr_analysis *analysis, const nmr_site *site,
                               nmr_region_table *table) {
    if (site == NULL || site->memory == NULL || site->memory->size != 1 || site->memory->written ||
        site->memory->scale > 1) {
        return false;
    }
    *table = (nmr_region_table){.base = (uint64_t)site->memory->value};
    return add_to_table(analysis, site->base, 0, table) &&
           add_to_table(analysis, site->index, 0, table) && table->shift != 0;
}

static bool is_thread_byte(const nmr_analysis *analysis, uint32_t def) {
    int64_t offset = 0;
    def = nmr_def_strip(analysis, def);
    return nmr_def_from_thread(analysis, def, &offset) && nmr_def_of(analysis, def)->size == 1;
}

/* The bits of the state byte that a guard tests, or 0. C1 masks first and compares afterwards. */
static int64_t tested_state(const nmr_analysis *analysis, const nmr_site *guard) {
    const nmr_def *first = nmr_def_of(analysis, guard->operands[0]);
    const bool masked = first->op == NMR_DEF_AND;
    int64_t mask = 0;
    return (masked || guard->instruction.mnemonic == ZYDIS_MNEMONIC_TEST) &&
                   is_thread_byte(analysis, masked ? first->a : guard->operands[0]) &&
                   nmr_def_constant(analysis, masked ? first->b : guard->operands[1], &mask)
               ? mask
               : 0;
}

/* A reference can pass for a number, as where a vector loop aligns itself by an array's address. */
bool nmr_site_reads_collection_set(const nmr_analysis *analysis, const nmr_site *site,
                                   nmr_region_table *table) {
    if (!reads_region_table(analysis, site, table)) {
        return false;
    }
    const nmr_site *guard = nmr_block_guard(analysis, site->block);
    return (nmr_holds_of(analysis, table->reference) & NMR_HOLDS_PRIMITIVE) == 0 ||
           (guard != NULL && (tested_state(analysis, guard) & HAS_FORWARDED) != 0);
}

bool nmr_site_tests_bad_mask(const nmr_analysis *analysis, const nmr_site *site) {
    return site->instruction.mnemonic == ZYDIS_MNEMONIC_TEST &&
           nmr_site_in_thread(analysis, site) && site->memory->size == NMR_WORD &&
           site->instruction.operands[1].kind == NMR_OPERAND_GPR;
}

static bool is_merged(const nmr_analysis *analysis, uint32_t def) {
    for (size_t id = 1; id < analysis->defs.count; id++) {
        const nmr_def *merge = &analysis->defs.items[id];
        for (size_t i = 0; i < merge->inputs.count; i++) {
            if (nmr_root_of(analysis, merge->inputs.items[i]) == def && merge->used) {
                return true;
            }
        }
    }
    return false;
}

static const char *name_by_guard(const nmr_analysis *analysis, const nmr_site *call,
                                 const nmr_site *guard) {
    const bool c1 = analysis->nmethod->info.compiler == NMR_COMPILER_C1;
    const int64_t state = tested_state(analysis, guard);
    const nmr_site *load = nmr_def_load(analysis, nmr_def_strip(analysis, guard->operands[0]));
    nmr_region_table table;
    if (nmr_site_tests_bad_mask(analysis, guard)) {
        return c1 ? "load_barrier_on_oop_field_preloaded_runtime"
                  : "load_barrier_on_oop_field_preloaded";
    }
    if ((state & WEAK_ROOTS) != 0) {
        return c1 ? "shenandoah_load_reference_barrier_weak_slow" : "load_reference_barrier_weak";
    }
    if (reads_region_table(analysis, load, &table) ||
        ((state & HAS_FORWARDED) != 0 && (c1 || is_merged(analysis, call->result)))) {
        return c1 ? "shenandoah_load_reference_barrier_strong_slow"
                  : "load_reference_barrier_strong";
    }
    return (state & HAS_FORWARDED) != 0 ? "clone_barrier" : NULL;
}

/* JDK 11's ZGC has a stub for each register, and its notes name only the blob of them all. */
static bool name_register_stub(const nmr_analysis *analysis, nmr_site *call,
                               const nmr_site *guard) {
    const bool in_blob =
        call->callee != NULL && (strstr(call->callee, "zgc_load_barrier") != NULL ||
                                 strstr(call->callee, "barrier_stub_") != NULL);
    const bool bare = call->callee == NULL && guard != NULL &&
                      nmr_site_tests_bad_mask(analysis, guard) &&
                      analysis->nmethod->info.compiler == NMR_COMPILER_C2;
    if ((!in_blob && !bare) || call == analysis->sites.items ||
        call[-1].instruction.mnemonic != ZYDIS_MNEMONIC_LEA ||
        (bare && analysis->blocks.items[call->block].first + 1 != call - analysis->sites.items)) {
        return false;
    }
    call->stub = nmr_stub_of_register(call[-1].instruction.operands[0].reg);
    call->callee = call->stub->name;
    return true;
}

bool nmr_name_load_barriers(nmr_analysis *analysis) {
    bool named = false;
    for (size_t i = 0; i < analysis->sites.count; i++) {
        nmr_site *call = &analysis->sites.items[i];
        if (call->stub != nmr_stub_unknown(NMR_LINKAGE_LEAF) ||
            call->instruction.flow != NMR_FLOW_CALL || !nmr_site_reachable(analysis, call)) {
            continue;
        }
        const nmr_site *guard = nmr_block_guard(analysis, call->block);
        const char *name =
            guard != NULL && call->callee == NULL ? name_by_guard(analysis, call, guard) : NULL;
        if (name_register_stub(analysis, call, guard)) {
            named = true;
        } else if (name != NULL) {
            call->callee = name;
            call->stub = nmr_stub_find(nmr_text_of(name), analysis->nmethod->info.compiler);
            named = true;
        }
    }
    return named;
}
