/* Dominators, by Cooper, Harvey and Kennedy's iteration, and the natural loops that they give. */
#include "loader/analysis/passes.h"

static uint32_t source_of(const nmr_analysis *analysis, nmr_edge edge) {
    return analysis->sites.items[edge.site].block;
}

static uint32_t common_dominator(const nmr_block *blocks, uint32_t a, uint32_t b) {
    while (a != b && a != NMR_NONE && b != NMR_NONE) {
        if (blocks[a].order > blocks[b].order) {
            a = blocks[a].dominator;
        } else {
            b = blocks[b].dominator;
        }
    }
    return a == b ? a : NMR_NONE;
}

static void find_dominators(nmr_analysis *analysis) {
    nmr_block *blocks = analysis->blocks.items;
    bool changed = true;
    for (bool first_round = true; changed; first_round = false) {
        changed = first_round;
        for (uint32_t i = 0; i < analysis->order.count; i++) {
            nmr_block *block = &blocks[analysis->order.items[i]];
            if (nmr_block_is_entry(analysis, analysis->order.items[i])) {
                continue;
            }
            uint32_t dominator = NMR_NONE;
            bool started = false;
            for (size_t j = 0; j < block->predecessors.count; j++) {
                const uint32_t source = source_of(analysis, block->predecessors.items[j]);
                if (!first_round || blocks[source].order < i) {
                    dominator = started ? common_dominator(blocks, dominator, source) : source;
                    started = true;
                }
            }
            changed |= dominator != block->dominator;
            block->dominator = dominator;
        }
    }
}

typedef NMR_ARRAY(uint32_t) block_list;

static void push_sources(nmr_analysis *analysis, uint32_t target, uint32_t header,
                         block_list *work) {
    const nmr_block *block = &analysis->blocks.items[target];
    for (size_t i = 0; i < block->predecessors.count; i++) {
        const uint32_t source = source_of(analysis, block->predecessors.items[i]);
        if (nmr_block_dominates(analysis, header, source)) {
            NMR_PUSH(analysis->arena, *work, source);
        }
    }
}

/* Inner loops have been found already, so one that is met is taken whole. */
static void collect_loop(nmr_analysis *analysis, uint32_t header, block_list *work) {
    nmr_block *blocks = analysis->blocks.items;
    push_sources(analysis, header, header, work);
    if (work->count > 0) {
        blocks[header].loop = header;
    }
    while (work->count > 0) {
        uint32_t member = work->items[--work->count];
        if (blocks[member].loop == NMR_NONE) {
            blocks[member].loop = header;
        } else {
            member = blocks[member].loop;
            while (blocks[member].outer_loop != NMR_NONE) {
                member = blocks[member].outer_loop;
            }
            if (member == header) {
                continue;
            }
            blocks[member].outer_loop = header;
        }
        push_sources(analysis, member, header, work);
    }
}

bool nmr_find_loops(nmr_analysis *analysis) {
    find_dominators(analysis);
    block_list work = {0};
    for (size_t i = analysis->order.count; i-- > 0;) {
        collect_loop(analysis, analysis->order.items[i], &work);
    }
    return !analysis->arena->failed;
}

bool nmr_loop_holds(const nmr_analysis *analysis, uint32_t header, uint32_t block) {
    uint32_t loop = analysis->blocks.items[block].loop;
    while (loop != NMR_NONE && loop != header) {
        loop = analysis->blocks.items[loop].outer_loop;
    }
    return loop == header;
}
