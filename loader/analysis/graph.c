/* Splits the code into basic blocks, and joins them by branches, jump tables and implicit checks.
 */
#include <string.h>

#include "loader/analysis/passes.h"

enum {
    MAX_TABLE_SETUP = 8,
};

typedef NMR_ARRAY(uint32_t) site_list;

static uint32_t site_index(const nmr_analysis *analysis, uint64_t offset) {
    return offset < analysis->nmethod->info.code_size ? analysis->site_at[offset] : NMR_NONE;
}

static bool falls_through(const nmr_site *site) {
    const nmr_flow flow = site->instruction.flow;
    return flow == NMR_FLOW_NEXT || flow == NMR_FLOW_BRANCH ||
           (flow == NMR_FLOW_CALL && !site->stub->never_returns);
}

/* The offset in the constants of the table that an indirect jump goes through, or NMR_NONE. */
static uint32_t table_of(const nmr_analysis *analysis, uint32_t jump) {
    const nmr_nmethod *nmethod = analysis->nmethod;
    const nmr_instruction *instruction = &analysis->sites.items[jump].instruction;
    const nmr_operand *slot = nmr_memory_operand(instruction);
    if (instruction->flow != NMR_FLOW_JUMP || slot == NULL || nmethod->constants == NULL) {
        return NMR_NONE;
    }
    for (uint32_t i = jump; i > 0 && jump - i < MAX_TABLE_SETUP; i--) {
        const nmr_instruction *setup = &analysis->sites.items[i - 1].instruction;
        const nmr_operand *source = &setup->operands[1];
        const uint64_t offset = (uint64_t)source->value - nmethod->constants_address;
        if (setup->operand_count == 2 && setup->operands[0].kind == NMR_OPERAND_GPR &&
            setup->operands[0].reg == slot->base && offset < nmethod->constants_size) {
            return (uint32_t)offset;
        }
    }
    return NMR_NONE;
}

/* A table ends where the next one starts, or at the first word that is no address in the code. */
static void add_table_targets(nmr_analysis *analysis, uint32_t table, const bool *table_starts,
                              site_list *targets) {
    const nmr_nmethod *nmethod = analysis->nmethod;
    for (uint32_t at = table; at + NMR_WORD <= nmethod->constants_size; at += NMR_WORD) {
        uint64_t address = 0;
        memcpy(&address, nmethod->constants + at, sizeof(address));
        const uint32_t target = site_index(analysis, address - nmethod->info.address);
        if (target == NMR_NONE || (at != table && table_starts[at])) {
            break;
        }
        NMR_PUSH(analysis->arena, *targets, target);
    }
}

/* The sites that a branch or jump can go to. */
static void find_targets(nmr_analysis *analysis, uint32_t index, const bool *table_starts,
                         site_list *targets) {
    const nmr_site *site = &analysis->sites.items[index];
    const uint32_t table = table_of(analysis, index);
    targets->count = 0;
    if (table != NMR_NONE) {
        add_table_targets(analysis, table, table_starts, targets);
    } else if (site->instruction.direct && site->stub == NULL) {
        const uint32_t target =
            site_index(analysis, site->instruction.target - analysis->nmethod->info.address);
        if (target != NMR_NONE) {
            NMR_PUSH(analysis->arena, *targets, target);
        }
    }
}

static void mark_leader(const nmr_analysis *analysis, bool *leaders, uint32_t offset) {
    if (site_index(analysis, offset) != NMR_NONE) {
        leaders[site_index(analysis, offset)] = true;
    }
}

static void find_leaders(nmr_analysis *analysis, const bool *table_starts, bool *leaders) {
    const nmr_nmethod *nmethod = analysis->nmethod;
    const uint32_t labels[] = {
        nmethod->unverified_entry, nmethod->verified_entry, nmethod->osr_entry,
        nmethod->stub_offset,      nmethod->deopt_handler,  nmethod->exception_handler,
    };
    for (size_t i = 0; i < NMR_COUNT(labels); i++) {
        mark_leader(analysis, leaders, labels[i]);
    }
    for (size_t i = 0; i < nmethod->block_notes.count; i++) {
        mark_leader(analysis, leaders, nmethod->block_notes.items[i].offset);
    }
    site_list targets = {0};
    for (uint32_t i = 0; i < analysis->sites.count; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        find_targets(analysis, i, table_starts, &targets);
        for (size_t j = 0; j < targets.count; j++) {
            leaders[targets.items[j]] = true;
        }
        mark_leader(analysis, leaders, site->check_target);
        if (i == 0 || nmr_site_end(site - 1) != site->offset || !falls_through(site - 1) ||
            site[-1].instruction.flow == NMR_FLOW_BRANCH) {
            /* Padding is one block, not one for each byte. */
            leaders[i] |= i == 0 || site->instruction.flow != NMR_FLOW_HALT ||
                          site[-1].instruction.flow != NMR_FLOW_HALT;
        }
    }
}

/* The compiler's own name where the input has one. A piece of such a block goes by its offset. */
static const char *block_name(nmr_analysis *analysis, uint32_t offset) {
    const nmr_block_note *note = nmr_block_note_at(analysis->nmethod, offset);
    if (note != NULL) {
        return note->name;
    }
    if (analysis->nmethod->block_notes.count > 0) {
        return nmr_arena_format(analysis->arena, "+0x%x", offset);
    }
    return nmr_arena_format(analysis->arena, "B%zu", analysis->blocks.count);
}

static bool split_blocks(nmr_analysis *analysis, const bool *leaders) {
    analysis->blocks.count = 0;
    for (uint32_t i = 0; i < analysis->sites.count; i++) {
        nmr_site *site = &analysis->sites.items[i];
        if (leaders[i]) {
            const nmr_block block = {
                .first = i,
                .name = block_name(analysis, site->offset),
                .order = NMR_NONE,
                .dominator = NMR_NONE,
                .loop = NMR_NONE,
                .outer_loop = NMR_NONE,
            };
            if (!NMR_PUSH(analysis->arena, analysis->blocks, block)) {
                return false;
            }
        }
        site->block = (uint32_t)analysis->blocks.count - 1;
        analysis->blocks.items[site->block].last = i;
    }
    return true;
}

static void add_edge(nmr_analysis *analysis, uint32_t from, uint32_t to, bool implicit) {
    if (to == NMR_NONE) {
        return;
    }
    nmr_block *block = &analysis->blocks.items[analysis->sites.items[from].block];
    const nmr_edge edge = {from, analysis->sites.items[to].block, implicit};
    for (size_t i = block->successors.count; i-- > 0 && block->successors.items[i].site == from;) {
        if (block->successors.items[i].block == edge.block &&
            block->successors.items[i].implicit == implicit) {
            return;
        }
    }
    NMR_PUSH(analysis->arena, block->successors, edge);
}

/* Edges are added in the order of their sites, an instruction's implicit edge first. */
static void join_blocks(nmr_analysis *analysis, const bool *table_starts) {
    site_list targets = {0};
    for (uint32_t i = 0; i < analysis->sites.count; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        add_edge(analysis, i, site_index(analysis, site->check_target), true);
        if (analysis->blocks.items[site->block].last != i) {
            continue;
        }
        find_targets(analysis, i, table_starts, &targets);
        for (size_t j = 0; j < targets.count; j++) {
            add_edge(analysis, i, targets.items[j], false);
        }
        if (falls_through(site)) {
            add_edge(analysis, i, site_index(analysis, nmr_site_end(site)), false);
        }
    }
}

bool nmr_block_is_entry(const nmr_analysis *analysis, uint32_t block) {
    const nmr_nmethod *nmethod = analysis->nmethod;
    const uint32_t offset = analysis->sites.items[analysis->blocks.items[block].first].offset;
    if (nmethod->osr_entry != NMR_NO_OFFSET) {
        return offset == nmethod->osr_entry;
    }
    return offset == nmethod->verified_entry || offset == nmethod->unverified_entry;
}

static bool order_blocks(nmr_analysis *analysis) {
    const size_t count = analysis->blocks.count;
    uint32_t *stack = NMR_NEW_ARRAY(analysis->arena, uint32_t, count);
    size_t *next_edge = NMR_NEW_ARRAY(analysis->arena, size_t, count);
    bool *seen = NMR_NEW_ARRAY(analysis->arena, bool, count);
    uint32_t *order = NMR_NEW_ARRAY(analysis->arena, uint32_t, count);
    if (stack == NULL || next_edge == NULL || seen == NULL || order == NULL) {
        return false;
    }
    size_t first = count;
    for (uint32_t entry = 0; entry < count; entry++) {
        size_t depth = 0;
        if (!seen[entry] && nmr_block_is_entry(analysis, entry)) {
            seen[entry] = true;
            stack[depth++] = entry;
        }
        while (depth > 0) {
            const uint32_t top = stack[depth - 1];
            const nmr_block *block = &analysis->blocks.items[top];
            if (next_edge[top] == block->successors.count) {
                order[--first] = stack[--depth];
                continue;
            }
            const nmr_edge edge = block->successors.items[next_edge[top]++];
            NMR_PUSH(analysis->arena, analysis->blocks.items[edge.block].predecessors, edge);
            if (!seen[edge.block]) {
                seen[edge.block] = true;
                stack[depth++] = edge.block;
            }
        }
    }
    analysis->order.items = order + first;
    analysis->order.count = count - first;
    for (uint32_t i = 0; i < analysis->order.count; i++) {
        analysis->blocks.items[analysis->order.items[i]].order = i;
    }
    return true;
}

bool nmr_build_graph(nmr_analysis *analysis) {
    bool *leaders = NMR_NEW_ARRAY(analysis->arena, bool, analysis->sites.count);
    bool *table_starts = NMR_NEW_ARRAY(analysis->arena, bool, analysis->nmethod->constants_size);
    if (leaders == NULL || table_starts == NULL) {
        return false;
    }
    for (uint32_t i = 0; i < analysis->sites.count; i++) {
        const uint32_t table = table_of(analysis, i);
        if (table != NMR_NONE) {
            table_starts[table] = true;
        }
    }
    find_leaders(analysis, table_starts, leaders);
    if (!split_blocks(analysis, leaders)) {
        return false;
    }
    join_blocks(analysis, table_starts);
    return order_blocks(analysis) && !analysis->arena->failed;
}
