/*
 * Pairs C2's implicit null checks with their traps. A trap that no branch reaches must belong to a
 * first access of some reference, and it must find there every value that it saves.
 */
#include <stdlib.h>
#include <string.h>

#include "loader/analysis/passes.h"

enum {
    MAX_PAIRS = 1 << 22,
    SCORE_ORPHAN = 1000,
    SCORE_SHARED = 500,
    PENALTY_KEEPS_NULL = 100,
    BONUS_KEEPS_VALUE = 4,
};

typedef struct trap {
    const nmr_block *block;
    const nmr_site *call;
} trap;

typedef struct pair {
    uint32_t site;
    uint32_t trap;
    int32_t score;
} pair;

static int by_score(const void *left, const void *right) {
    const pair *a = left;
    const pair *b = right;
    if (a->score != b->score) {
        return a->score > b->score ? -1 : 1;
    }
    return a->site != b->site ? (a->site < b->site ? -1 : 1) : (a->trap < b->trap ? -1 : 1);
}

/* 0 when the trap cannot belong to the access. */
static int32_t score(const nmr_analysis *analysis, const trap *target, const nmr_site *site,
                     const uint32_t *cells) {
    int32_t total = target->block->order == NMR_NONE ? SCORE_ORPHAN : SCORE_SHARED;
    for (uint32_t cell = 0; cell < analysis->cell_count; cell++) {
        if (!nmr_cell_in(target->block->live_in, cell) || cell == NMR_RSP) {
            continue;
        }
        if (cells[cell] == 0) {
            return 0;
        }
        const bool null = nmr_root_of(analysis, cells[cell]) == site->address.root;
        total += null ? -PENALTY_KEEPS_NULL : BONUS_KEEPS_VALUE;
    }
    return total > 0 ? total : 1;
}

bool nmr_pair_c2_checks(nmr_analysis *analysis, uint32_t *const *cells_before) {
    NMR_ARRAY(trap) traps = {0};
    for (size_t i = 0; i < analysis->blocks.count; i++) {
        const nmr_block *block = &analysis->blocks.items[i];
        const nmr_site *call = nmr_next_call(analysis, analysis->sites.items[block->first].offset);
        if (block->order == NMR_NONE && call != NULL &&
            call->stub->kind == NMR_STUB_UNCOMMON_TRAP && call->block == i) {
            NMR_PUSH(analysis->arena, traps, (trap){block, call});
        }
    }
    NMR_ARRAY(pair) pairs = {0};
    for (uint32_t i = 0; i < analysis->sites.count && pairs.count < MAX_PAIRS; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        if (cells_before[i] == NULL || !nmr_may_be_unprinted_check(analysis, site) ||
            site->address.variable || nmr_base_known_not_null(analysis, site)) {
            continue;
        }
        for (uint32_t j = 0; j < traps.count; j++) {
            const pair found = {i, j, score(analysis, &traps.items[j], site, cells_before[i])};
            if (found.score > 0) {
                NMR_PUSH(analysis->arena, pairs, found);
            }
        }
    }
    bool *taken = NMR_NEW_ARRAY(analysis->arena, bool, traps.count);
    if (analysis->arena->failed || pairs.count == 0) {
        return !analysis->arena->failed;
    }
    qsort(pairs.items, pairs.count, sizeof(pair), by_score);
    for (size_t i = 0; i < pairs.count; i++) {
        nmr_site *site = &analysis->sites.items[pairs.items[i].site];
        const trap *target = &traps.items[pairs.items[i].trap];
        if (!site->check_paired && !taken[pairs.items[i].trap]) {
            taken[pairs.items[i].trap] = true;
            site->check_paired = true;
            site->check_target = analysis->sites.items[target->block->first].offset;
        }
    }
    return true;
}
