/*
 * Pairs C1's implicit checks with their stubs. C1 emits the stubs in the order of the instructions
 * that need them, so this is an alignment of two sequences.
 */
#include <string.h>

#include "loader/analysis/pairing.h"
#include "loader/analysis/passes.h"

enum {
    MAX_TABLE_CELLS = 1 << 24,
    SCORE_FITS = 2,
    SCORE_SAME_KIND = 4,
    SCORE_FIRST_USE = 8,
};

/* A stub that no branch reaches, and the offsets between which its instruction must lie. */
typedef struct orphan {
    const nmr_site *call;
    uint32_t offset;
    uint32_t earliest;
    uint32_t latest;
} orphan;

typedef struct candidate {
    nmr_site *site;
    bool first_use;
} candidate;

typedef struct sequences {
    NMR_ARRAY(orphan) orphans;
    NMR_ARRAY(candidate) candidates;
} sequences;

static bool is_check_stub(const nmr_site *call) {
    return call != NULL && call->oop_map != NULL && call->stub->never_returns &&
           (call->stub->kind == NMR_STUB_THROW_NEW || call->stub->kind == NMR_STUB_DEOPTIMIZE);
}

/* A compare of an array's length with a constant gets two stubs, and only the first is used. */
static bool repeats_stub(const nmr_analysis *analysis, const nmr_site *call) {
    const nmr_site *previous = call - 1;
    if (previous->instruction.mnemonic == ZYDIS_MNEMONIC_NOP && previous > analysis->sites.items) {
        previous--;
    }
    if (previous->stub != call->stub || previous->oop_map == NULL) {
        return false;
    }
    const nmr_scope *own = nmr_scope_at(analysis->nmethod, call->oop_map->offset);
    const nmr_scope *other = nmr_scope_at(analysis->nmethod, previous->oop_map->offset);
    return own != NULL && other != NULL && own->frames.count == other->frames.count &&
           nmr_relate_scopes(own, other).shared == own->frames.count;
}

/* A stub that is reached bounds the instructions of the stubs on both sides of it. */
static void find_orphans(nmr_analysis *analysis, sequences *found) {
    uint32_t earliest = 0;
    size_t unbounded = 0;
    for (size_t i = 0; i < analysis->blocks.count; i++) {
        const nmr_block *block = &analysis->blocks.items[i];
        const nmr_site *call = &analysis->sites.items[block->last];
        if (block->last == 0 || call->stub == NULL || !is_check_stub(call) ||
            repeats_stub(analysis, call)) {
            continue;
        }
        if (block->order == NMR_NONE && block->first + 1 >= block->last &&
            nmr_memory_operand(&analysis->sites.items[block->first].instruction) == NULL) {
            const orphan stub = {call, call->offset, earliest, NMR_NO_OFFSET};
            NMR_PUSH(analysis->arena, found->orphans, stub);
        } else if (block->predecessors.count == 1) {
            earliest = analysis->sites.items[block->predecessors.items[0].site].offset;
            for (; unbounded < found->orphans.count; unbounded++) {
                found->orphans.items[unbounded].latest = earliest;
            }
        }
    }
}

static bool does_what(const nmr_site *site, nmr_text bytecode) {
    const bool probes = nmr_site_compares(site) && site->address.offset == 0;
    if (nmr_text_starts_with(bytecode, "getfield")) {
        return !probes && !site->memory->written && !site->address.variable;
    }
    if (nmr_text_starts_with(bytecode, "putfield")) {
        return !site->address.variable && (site->memory->written || probes);
    }
    if (nmr_text_ends_with(bytecode, "aload") || nmr_text_ends_with(bytecode, "astore") ||
        nmr_text_equals(bytecode, "arraylength")) {
        return !probes;
    }
    return site->address.offset <= NMR_WORD;
}

/* 0 when the two cannot belong together. */
static int32_t score(const nmr_analysis *analysis, const orphan *stub, const candidate *check) {
    const nmr_site *site = check->site;
    const char *exception = stub->call->stub->exception;
    const bool for_division = exception != NULL && strstr(exception, "Arithmetic") != NULL;
    if (site->offset < stub->earliest || site->offset > stub->latest ||
        for_division != (site->instruction.mnemonic == ZYDIS_MNEMONIC_IDIV)) {
        return 0;
    }
    const nmr_scope *scope = nmr_scope_at(analysis->nmethod, stub->call->oop_map->offset);
    const bool same_kind = for_division || scope == NULL || scope->bytecode == NULL ||
                           does_what(site, nmr_text_of(scope->bytecode));
    return SCORE_FITS + (same_kind ? SCORE_SAME_KIND : 0) +
           (check->first_use ? SCORE_FIRST_USE : 0);
}

static void align(const nmr_analysis *analysis, const sequences *found, int32_t *best) {
    const size_t stubs = found->orphans.count;
    const size_t width = found->candidates.count + 1;
    for (size_t i = stubs; i-- > 0;) {
        for (size_t j = width - 1; j-- > 0;) {
            const int32_t pair =
                score(analysis, &found->orphans.items[i], &found->candidates.items[j]);
            int32_t most = pair > 0 ? pair + best[(i + 1) * width + j + 1] : 0;
            most = best[(i + 1) * width + j] > most ? best[(i + 1) * width + j] : most;
            best[i * width + j] = best[i * width + j + 1] > most ? best[i * width + j + 1] : most;
        }
    }
    for (size_t i = 0, j = 0; i < stubs && j + 1 < width;) {
        const int32_t pair = score(analysis, &found->orphans.items[i], &found->candidates.items[j]);
        if (pair > 0 && best[i * width + j] == pair + best[(i + 1) * width + j + 1]) {
            found->candidates.items[j].site->check_target = found->orphans.items[i++].offset;
            found->candidates.items[j++].site->check_paired = true;
        } else if (best[i * width + j] == best[(i + 1) * width + j]) {
            i++;
        } else {
            j++;
        }
    }
}

bool nmr_pair_c1_checks(nmr_analysis *analysis) {
    sequences found = {0};
    find_orphans(analysis, &found);
    for (size_t i = 0; i < analysis->sites.count; i++) {
        nmr_site *site = &analysis->sites.items[i];
        if (nmr_may_be_unprinted_check(analysis, site)) {
            const bool divides = site->instruction.mnemonic == ZYDIS_MNEMONIC_IDIV;
            const candidate check = {site, divides || !nmr_base_known_not_null(analysis, site)};
            NMR_PUSH(analysis->arena, found.candidates, check);
        }
    }
    const size_t cells = (found.orphans.count + 1) * (found.candidates.count + 1);
    if (cells <= MAX_TABLE_CELLS) {
        int32_t *best = NMR_NEW_ARRAY(analysis->arena, int32_t, cells);
        if (best != NULL) {
            align(analysis, &found, best);
        }
    }
    return !analysis->arena->failed;
}
