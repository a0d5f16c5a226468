/* Follows every path from each safepoint, to find the values that are used and are not in its map.
 */
#include "loader/analysis/safepoints.h"

#include <string.h>

#include "loader/analysis/passes.h"

enum {
    MAX_BLOCK_CELLS = 1 << 24,
};

static bool listed(const uint32_t *defs, size_t count, uint32_t def) {
    for (size_t i = 0; i < count; i++) {
        if (defs[i] == def) {
            return true;
        }
    }
    return false;
}

nmr_sources nmr_sources_of(const nmr_analysis *analysis, uint32_t def) {
    nmr_sources sources = {.defs = {nmr_root_of(analysis, def)}, .count = 1};
    for (size_t i = 0; i < sources.count; i++) {
        const nmr_def *merge = nmr_def_of(analysis, sources.defs[i]);
        for (size_t j = 0; j < merge->inputs.count && sources.count < NMR_MAX_SOURCES; j++) {
            const uint32_t root = nmr_root_of(analysis, merge->inputs.items[j]);
            if (!listed(sources.defs, sources.count, root)) {
                sources.defs[sources.count++] = root;
            }
        }
    }
    return sources;
}

bool nmr_site_needs_oop_map(const nmr_site *site) {
    static const bool WALKS_FRAMES[NMR_STUB_KIND_COUNT] = {
        [NMR_STUB_UNCOMMON_TRAP] = true,    [NMR_STUB_DEOPTIMIZE] = true,
        [NMR_STUB_NEW_INSTANCE] = true,     [NMR_STUB_NEW_ARRAY] = true,
        [NMR_STUB_NEW_MULTI_ARRAY] = true,  [NMR_STUB_THROW_NEW] = true,
        [NMR_STUB_COUNTER_OVERFLOW] = true, [NMR_STUB_REGISTER_FINALIZER] = true,
    };
    if (site->stub == NULL) {
        return site->poll != NMR_POLL_NONE && !site->poll_at_return;
    }
    const nmr_text callee = nmr_text_of(site->callee != NULL ? site->callee : "");
    const bool locks = nmr_text_starts_with(callee, "monitorenter") ||
                       nmr_text_equals(callee, "complete_monitor_locking");
    return site->instruction.flow == NMR_FLOW_CALL && !site->hands_over &&
           (site->java_call || locks || WALKS_FRAMES[site->stub->kind]);
}

static const nmr_oop_map_entry *entry_for(const nmr_oop_map *map, nmr_location location) {
    for (size_t i = 0; i < map->entries.count; i++) {
        const nmr_oop_map_entry *entry = &map->entries.items[i];
        if (entry->kind != NMR_OOP_CALLEE_SAVED && entry->location.kind == location.kind &&
            entry->location.index == location.index) {
            return entry;
        }
    }
    return NULL;
}

/* A derived pointer moves by as much as its base, so not at all unless the base is listed. */
const nmr_oop_map_entry *nmr_oop_map_updates(const nmr_oop_map *map, nmr_location location) {
    const nmr_oop_map_entry *entry = entry_for(map, location);
    if (entry == NULL || entry->kind != NMR_OOP_DERIVED) {
        return entry;
    }
    const nmr_oop_map_entry *base = entry_for(map, entry->base);
    return base != NULL && base->kind == NMR_OOP_FULL ? entry : NULL;
}

uint32_t nmr_def_at_safepoint(const nmr_analysis *analysis, const nmr_site *site,
                              nmr_location location) {
    const uint32_t cell = nmr_cell_of(analysis, location, site->depth);
    return site->cells != NULL && cell != NMR_NONE ? site->cells[cell] : 0;
}

typedef struct search {
    const nmr_analysis *analysis;
    nmr_arena *arena;
    nmr_use *at_blocks;   /* by block and cell */
    nmr_use *uses;        /* by cell, at the current instruction */
    nmr_use *own;         /* scratch, by cell */
    nmr_omissions *found; /* NULL until the uses have settled */
} search;

static nmr_use sure_use(const search *state, const nmr_site *site, nmr_use_kind kind) {
    return (nmr_use){(uint32_t)(site - state->analysis->sites.items), (uint8_t)kind,
                     NMR_SURELY_USED};
}

/* Says whether the debug info has values. */
static bool use_debug_info(const search *state, const nmr_site *site, nmr_use *uses) {
    const nmr_scope *scope = nmr_scope_at(state->analysis->nmethod, site->oop_map->offset);
    bool has_values = false;
    for (size_t i = 0; scope != NULL && i < scope->frames.count; i++) {
        const nmr_scope_frame *frame = &scope->frames.items[i];
        const nmr_scope_values *lists[] = {&frame->locals, &frame->stack};
        has_values |= frame->has_values;
        for (size_t j = 0; j < NMR_COUNT(lists); j++) {
            for (size_t k = 0; k < lists[j]->count; k++) {
                const nmr_scope_value *value = &lists[j]->items[k];
                if (value->kind == NMR_SCOPE_LOCATION &&
                    (value->type == NMR_SCOPE_REFERENCE ||
                     value->type == NMR_SCOPE_NARROW_REFERENCE)) {
                    nmr_add_use(uses, nmr_cell_of(state->analysis, value->location, site->depth),
                                sure_use(state, site, NMR_USE_DEBUG_INFO));
                }
            }
        }
    }
    return has_values;
}

/* What C2 moves into rbp or the frame on its way to a trap, and never reads, is for debug info. */
static void use_saved_values(const search *state, const nmr_site *trap, nmr_use *uses) {
    const nmr_analysis *analysis = state->analysis;
    if (analysis->nmethod->info.compiler != NMR_COMPILER_C2 || trap->stub == NULL ||
        trap->stub->kind != NMR_STUB_UNCOMMON_TRAP) {
        return;
    }
    for (const nmr_site *site = &analysis->sites.items[analysis->blocks.items[trap->block].first];
         site < trap; site++) {
        const nmr_instruction *instruction = &site->instruction;
        if ((instruction->gprs_read >> NMR_RBP & 1) != 0) {
            uses[NMR_RBP] = (nmr_use){0};
        }
        for (size_t i = 0; i < instruction->operand_count; i++) {
            const nmr_operand *operand = &instruction->operands[i];
            const uint32_t cell = nmr_operand_cell(analysis, site, operand);
            if (cell == NMR_RBP || (cell != NMR_NONE && cell >= NMR_FIRST_STACK_CELL)) {
                const bool saves = operand->written && nmr_copies(instruction);
                uses[cell] = saves ? sure_use(state, trap, NMR_USE_SAVED) : (nmr_use){0};
            }
        }
    }
}

static nmr_location location_of(const nmr_analysis *analysis, const nmr_site *site, uint32_t cell) {
    if (cell >= NMR_FIRST_STACK_CELL) {
        const int32_t bytes = (int32_t)(cell - NMR_FIRST_STACK_CELL) * NMR_CELL_SIZE;
        return (nmr_location){NMR_LOCATION_STACK, analysis->lowest_depth + bytes - site->depth};
    }
    return cell >= NMR_FIRST_VECTOR_CELL
               ? (nmr_location){NMR_LOCATION_VECTOR, (int32_t)(cell - NMR_FIRST_VECTOR_CELL)}
               : (nmr_location){NMR_LOCATION_GPR, (int32_t)cell};
}

static bool survives(const nmr_analysis *analysis, const nmr_site *site, uint32_t cell) {
    if (site->stub == NULL || cell >= NMR_FIRST_STACK_CELL) {
        return true;
    }
    const uint64_t clobbers = nmr_stub_clobbers(site->stub, analysis->convention) |
                              (uint64_t)nmr_stub_clobbers_vectors(site->stub, analysis->convention)
                                  << NMR_FIRST_VECTOR_CELL;
    return (clobbers >> cell & 1) == 0;
}

/* A reference that no entry of the map stands for, in any form. */
static bool is_loose_reference(const nmr_analysis *analysis, const nmr_site *site, uint32_t def) {
    if ((nmr_holds_of(analysis, def) & NMR_HOLDS_REFERENCE) == 0) {
        return false;
    }
    for (size_t i = 0; i < site->oop_map->entries.count; i++) {
        const nmr_location location = site->oop_map->entries.items[i].location;
        if (nmr_root_of(analysis, nmr_def_at_safepoint(analysis, site, location)) ==
            nmr_root_of(analysis, def)) {
            return false;
        }
    }
    return true;
}

static void list_omissions(search *state, const nmr_site *site) {
    const nmr_analysis *analysis = state->analysis;
    nmr_omissions *found = &state->found[site - analysis->sites.items];
    memset(state->own, 0, analysis->cell_count * sizeof(nmr_use));
    const bool has_values = use_debug_info(state, site, state->own);
    if (!has_values) {
        use_saved_values(state, site, state->own);
    }
    for (uint32_t cell = 0; cell < analysis->cell_count; cell++) {
        nmr_omission omission = {location_of(analysis, site, cell), site->cells[cell],
                                 state->own[cell]};
        if (omission.use.certainty == NMR_UNUSED && survives(analysis, site, cell)) {
            if (state->uses[cell].certainty >= NMR_LIKELY_USED) {
                omission.use = state->uses[cell];
            } else if (!has_values && is_loose_reference(analysis, site, omission.def)) {
                omission.use = sure_use(state, site, NMR_USE_UNPRINTED);
                omission.use.certainty = NMR_PERHAPS_USED;
            }
        }
        if (omission.use.certainty != NMR_UNUSED &&
            nmr_oop_map_updates(site->oop_map, omission.location) == NULL) {
            NMR_PUSH(state->arena, *found, omission);
        }
    }
}

static void pass_safepoint(search *state, const nmr_site *site) {
    const nmr_oop_map *map = site->oop_map;
    for (size_t i = 0; i < map->entries.count; i++) {
        const uint32_t cell =
            nmr_cell_of(state->analysis, map->entries.items[i].location, site->depth);
        if (cell != NMR_NONE && map->entries.items[i].kind != NMR_OOP_CALLEE_SAVED &&
            state->uses[cell].certainty != NMR_SURELY_USED) {
            state->uses[cell] = sure_use(state, site, NMR_USE_OOP_MAP);
        }
    }
    use_debug_info(state, site, state->uses);
}

/* A runtime call that nothing names may be one that never comes back. */
static void doubt_return(search *state, const nmr_site *site) {
    if (site->stub == NULL || site->stub->kind != NMR_STUB_UNKNOWN || site->java_call ||
        site->callee != NULL || state->analysis->nmethod->info.compiler == NMR_COMPILER_C2) {
        return;
    }
    for (uint32_t cell = 0; cell < state->analysis->cell_count; cell++) {
        if (state->uses[cell].certainty == NMR_SURELY_USED) {
            state->uses[cell].certainty = NMR_LIKELY_USED;
        }
    }
}

/* Arguments on the stack are written in the block of their call. */
static void follow_edge(search *state, nmr_edge edge) {
    const nmr_analysis *analysis = state->analysis;
    const nmr_use *there = &state->at_blocks[(size_t)edge.block * analysis->cell_count];
    const bool guessed = edge.implicit && analysis->sites.items[edge.site].check_paired;
    for (uint32_t cell = 0; cell < analysis->cell_count; cell++) {
        nmr_use use = there[cell];
        if (use.certainty == NMR_PERHAPS_USED && (guessed || cell >= NMR_FIRST_STACK_CELL)) {
            continue;
        }
        use.certainty =
            guessed && use.certainty == NMR_SURELY_USED ? NMR_LIKELY_USED : use.certainty;
        if (use.certainty > state->uses[cell].certainty) {
            state->uses[cell] = use;
        }
    }
}

/* Says whether a cell has a surer use at the block's start than before. */
static bool walk_block(search *state, uint32_t index) {
    const nmr_analysis *analysis = state->analysis;
    const nmr_block *block = &analysis->blocks.items[index];
    const nmr_edge *edges = block->successors.items;
    size_t left = block->successors.count;
    memset(state->uses, 0, analysis->cell_count * sizeof(nmr_use));
    for (; left > 0 && !edges[left - 1].implicit; left--) {
        follow_edge(state, edges[left - 1]);
    }
    for (uint32_t i = block->last + 1; i-- > block->first;) {
        const nmr_site *site = &analysis->sites.items[i];
        doubt_return(state, site);
        if (state->found != NULL && site->cells != NULL && site->depth != NMR_UNKNOWN_DEPTH) {
            list_omissions(state, site);
        }
        nmr_uses_before(analysis, site, state->uses);
        if (site->oop_map != NULL) {
            pass_safepoint(state, site);
        }
        for (; left > 0 && edges[left - 1].site == i; left--) {
            follow_edge(state, edges[left - 1]);
        }
    }
    nmr_use *known = &state->at_blocks[(size_t)index * analysis->cell_count];
    bool changed = false;
    for (uint32_t cell = 0; cell < analysis->cell_count; cell++) {
        if (state->uses[cell].certainty > known[cell].certainty) {
            known[cell] = state->uses[cell];
            changed = true;
        }
    }
    return changed;
}

static bool walk_blocks(search *state) {
    bool changed = false;
    for (size_t i = state->analysis->order.count; i-- > 0;) {
        changed |= walk_block(state, state->analysis->order.items[i]);
    }
    return changed;
}

nmr_omissions *nmr_find_omissions(const nmr_analysis *analysis, nmr_arena *arena) {
    const size_t cells = analysis->cell_count;
    if (analysis->blocks.count * cells > MAX_BLOCK_CELLS) {
        return NULL;
    }
    nmr_arena scratch = {0};
    search state = {
        .analysis = analysis,
        .arena = arena,
        .at_blocks = NMR_NEW_ARRAY(&scratch, nmr_use, analysis->blocks.count * cells),
        .uses = NMR_NEW_ARRAY(&scratch, nmr_use, cells),
        .own = NMR_NEW_ARRAY(&scratch, nmr_use, cells),
    };
    nmr_omissions *found = NMR_NEW_ARRAY(arena, nmr_omissions, analysis->sites.count);
    arena->failed |= scratch.failed;
    if (!arena->failed) {
        while (walk_blocks(&state)) {
        }
        state.found = found;
        walk_blocks(&state);
    }
    nmr_arena_free(&scratch);
    return arena->failed ? NULL : found;
}
