/*
 * Pairs C1's implicit checks with their stubs. C1 emits the stubs in the order of the instructions
 * that need them, so this is an alignment of two sequences.
 */
#include <string.h>

#include "emu/memory.h"
#include "loader/analysis/pairing.h"
#include "loader/analysis/passes.h"

enum {
    MAX_TABLE_CELLS = 1 << 24,
    SCORE_SAME_SCOPE = 1,
    SCORE_FITS = 2,
    SCORE_SAME_KIND = 4,
    SCORE_FIRST_USE = 8,
    SCORE_PROBE = 16,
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
    bool tests_class;
} candidate;

typedef struct sequences {
    NMR_ARRAY(orphan) orphans;
    NMR_ARRAY(candidate) candidates;
    /* By orphan and candidate: the best score of all that come before them, and of the rest. */
    int32_t *before;
    int32_t *from;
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
    if (previous->stub != call->stub || previous->oop_map == NULL ||
        call->stub->kind != NMR_STUB_THROW_NEW) {
        return false;
    }
    const nmr_scope *own = nmr_scope_at(analysis->nmethod, call->oop_map->offset);
    const nmr_scope *other = nmr_scope_at(analysis->nmethod, previous->oop_map->offset);
    return own != NULL && other != NULL && own->frames.count == other->frames.count &&
           nmr_relate_scopes(own, other).shared == own->frames.count;
}

/*
 * By block, the offset of the only instruction that leads to it; 0 for none, NMR_NONE for several.
 * Unlike a block's predecessors, this takes in handlers and the code past a patch site.
 */
static uint32_t *find_sources(nmr_analysis *analysis) {
    uint32_t *sources = NMR_NEW_ARRAY(analysis->arena, uint32_t, analysis->blocks.count);
    for (size_t i = 0; sources != NULL && i < analysis->blocks.count; i++) {
        const nmr_block *block = &analysis->blocks.items[i];
        for (size_t j = 0; j < block->successors.count; j++) {
            const nmr_edge edge = block->successors.items[j];
            const nmr_site *source = &analysis->sites.items[edge.site];
            if (source->instruction.mnemonic != ZYDIS_MNEMONIC_NOP) {
                sources[edge.block] = sources[edge.block] == 0 ? source->offset : NMR_NONE;
            }
        }
    }
    return sources;
}

/* A stub that is reached bounds the instructions of the stubs on both sides of it. */
static void find_orphans(nmr_analysis *analysis, sequences *found) {
    uint32_t earliest = 0;
    size_t unbounded = 0;
    const uint32_t *sources = find_sources(analysis);
    for (size_t i = 0; sources != NULL && i < analysis->blocks.count; i++) {
        const nmr_block *block = &analysis->blocks.items[i];
        const nmr_site *call = &analysis->sites.items[block->last];
        if (block->last == 0 || call->stub == NULL || !is_check_stub(call) ||
            repeats_stub(analysis, call)) {
            continue;
        }
        if (sources[i] == 0 && block->first + 1 >= block->last &&
            nmr_memory_operand(&analysis->sites.items[block->first].instruction) == NULL) {
            const orphan stub = {call, call->offset, earliest, NMR_NO_OFFSET};
            NMR_PUSH(analysis->arena, found->orphans, stub);
        } else if (sources[i] != 0 && sources[i] != NMR_NONE) {
            earliest = sources[i];
            for (; unbounded < found->orphans.count; unbounded++) {
                found->orphans.items[unbounded].latest = earliest;
            }
        }
    }
}

/* Before it allocates an instance, C1 may ask whether the class is initialised. */
static bool tests_class(const nmr_analysis *analysis, const nmr_site *site) {
    const nmr_operand *operands = site->instruction.operands;
    return site->instruction.mnemonic == ZYDIS_MNEMONIC_CMP &&
           operands[0].kind == NMR_OPERAND_MEMORY && operands[0].size == 1 &&
           operands[0].base != NMR_THREAD_REGISTER && operands[0].value > NMR_WORD &&
           operands[1].kind == NMR_OPERAND_IMMEDIATE &&
           (nmr_holds_of(analysis, site->address.root) & NMR_HOLDS_OBJECT) == 0;
}

/* A compare with a header, whose result nothing uses: it has no purpose but to fault. */
static bool is_probe(const nmr_site *site) {
    const nmr_operand *memory = nmr_memory_operand(&site->instruction);
    const nmr_operand *first = &site->instruction.operands[0];
    return site->instruction.mnemonic == ZYDIS_MNEMONIC_CMP && memory != NULL &&
           memory->value == 0 && memory->index == NMR_NO_REGISTER &&
           first->kind == NMR_OPERAND_GPR && first->reg == NMR_RAX;
}

/* The jump that stands in for the access of a field which is not resolved yet. */
static bool awaits_field(const nmr_analysis *analysis, const nmr_site *site) {
    const nmr_instruction *jump = &site->instruction;
    const nmr_site *call =
        jump->flow == NMR_FLOW_JUMP && jump->direct
            ? nmr_site_at(analysis, jump->target - analysis->nmethod->info.address)
            : NULL;
    return call != NULL && call > site && call->callee != NULL &&
           strstr(call->callee, "access_field") != NULL;
}

/* The instruction tells this, not its values: those of a handler's code are not traced. */
static bool does_what(const nmr_site *site, nmr_text bytecode) {
    const nmr_operand *memory = nmr_memory_operand(&site->instruction);
    if (memory == NULL) {
        return nmr_text_ends_with(bytecode, "field");
    }
    const bool probes = is_probe(site);
    const bool indexed = site->address.variable;
    if (nmr_text_starts_with(bytecode, "getfield")) {
        return !probes && !memory->written && !indexed;
    }
    if (nmr_text_starts_with(bytecode, "putfield")) {
        return !indexed && (memory->written || probes);
    }
    if (nmr_text_ends_with(bytecode, "aload") || nmr_text_ends_with(bytecode, "astore") ||
        nmr_text_equals(bytecode, "arraylength")) {
        return !probes;
    }
    return memory->value <= NMR_WORD && !memory->written;
}

/* 0 when the two cannot belong together. */
static int32_t score(const nmr_analysis *analysis, const orphan *stub, const candidate *check) {
    const nmr_site *site = check->site;
    if (site->offset < stub->earliest || site->offset > stub->latest) {
        return 0;
    }
    const char *exception = stub->call->stub->exception;
    const bool for_division = exception != NULL && strstr(exception, "Arithmetic") != NULL;
    const nmr_scope *scope = nmr_scope_at(analysis->nmethod, stub->call->oop_map->offset);
    const char *bytecode = scope != NULL ? scope->bytecode : NULL;
    if (for_division != (site->instruction.mnemonic == ZYDIS_MNEMONIC_IDIV) ||
        (bytecode != NULL && (strcmp(bytecode, "new") == 0) != check->tests_class)) {
        return 0;
    }
    /* A predicate's scope is that of the loop, and says nothing of the access. */
    const bool same_kind = for_division || bytecode == NULL || check->tests_class ||
                           stub->call->stub->kind == NMR_STUB_DEOPTIMIZE ||
                           does_what(site, nmr_text_of(bytecode));
    const nmr_scope *own = nmr_scope_after(analysis->nmethod, site->offset);
    const bool same_scope =
        own != NULL && scope != NULL && nmr_relate_scopes(scope, own).shared == scope->frames.count;
    return SCORE_FITS + (same_kind ? SCORE_SAME_KIND : 0) + (same_scope ? SCORE_SAME_SCOPE : 0) +
           (check->first_use ? SCORE_FIRST_USE : 0) + (is_probe(site) ? SCORE_PROBE : 0);
}

static int32_t larger(int32_t a, int32_t b) {
    return a > b ? a : b;
}

static int32_t score_at(const nmr_analysis *analysis, const sequences *found, size_t i, size_t j) {
    return score(analysis, &found->orphans.items[i], &found->candidates.items[j]);
}

static void fill_tables(const nmr_analysis *analysis, const sequences *found) {
    const size_t stubs = found->orphans.count;
    const size_t width = found->candidates.count + 1;
    for (size_t i = 0; i < stubs; i++) {
        for (size_t j = 0; j + 1 < width; j++) {
            const int32_t *best = &found->before[i * width + j];
            found->before[(i + 1) * width + j + 1] =
                larger(score_at(analysis, found, i, j) + best[0], larger(best[1], best[width]));
        }
    }
    for (size_t i = stubs; i-- > 0;) {
        for (size_t j = width - 1; j-- > 0;) {
            int32_t *best = &found->from[i * width + j];
            best[0] = larger(score_at(analysis, found, i, j) + best[width + 1],
                             larger(best[1], best[width]));
        }
    }
}

/* Another stub that a candidate has in an alignment that is as good, or nearly. */
static uint32_t find_rival(const nmr_analysis *analysis, const sequences *found, size_t own,
                           size_t j) {
    const size_t width = found->candidates.count + 1;
    for (size_t i = 0; i < found->orphans.count; i++) {
        const int32_t pair = i != own ? score_at(analysis, found, i, j) : 0;
        if (pair > 0 &&
            found->before[i * width + j] + pair + found->from[(i + 1) * width + j + 1] >=
                found->from[0] - SCORE_SAME_SCOPE) {
            return found->orphans.items[i].offset;
        }
    }
    return NMR_NO_OFFSET;
}

static void align(const nmr_analysis *analysis, const sequences *found) {
    const size_t width = found->candidates.count + 1;
    for (size_t i = 0, j = 0; i < found->orphans.count && j + 1 < width;) {
        const int32_t pair = score_at(analysis, found, i, j);
        const int32_t *best = &found->from[i * width + j];
        if (pair > 0 && best[0] == pair + best[width + 1]) {
            nmr_site *site = found->candidates.items[j].site;
            site->check_paired = true;
            site->check_rival = find_rival(analysis, found, i, j++);
            site->check_target = found->orphans.items[i++].offset;
        } else if (best[0] == best[width]) {
            i++;
        } else {
            j++;
        }
    }
}

/* A handler's checks have stubs too, which would otherwise be given to the code around it. */
static bool may_be_untraced_check(const nmr_analysis *analysis, const nmr_site *site) {
    const nmr_operand *memory = nmr_memory_operand(&site->instruction);
    return !nmr_site_reachable(analysis, site) && site->offset < analysis->nmethod->stub_offset &&
           (site->instruction.mnemonic == ZYDIS_MNEMONIC_IDIV ||
            (memory != NULL && memory->base != NMR_RSP && memory->base != NMR_THREAD_REGISTER &&
             memory->base != NMR_NO_REGISTER && memory->index == NMR_NO_REGISTER &&
             memory->value >= 0 && memory->value < NMR_PAGE_SIZE));
}

static void find_candidates(nmr_analysis *analysis, sequences *found) {
    for (size_t i = 0; i < analysis->sites.count; i++) {
        nmr_site *site = &analysis->sites.items[i];
        candidate check = {.site = site, .tests_class = tests_class(analysis, site)};
        if (!nmr_may_lack_entry(analysis, site)) {
            continue;
        }
        const bool divides = site->instruction.mnemonic == ZYDIS_MNEMONIC_IDIV;
        if (check.tests_class || is_probe(site) || awaits_field(analysis, site) ||
            may_be_untraced_check(analysis, site)) {
            check.first_use = check.tests_class || divides || is_probe(site);
        } else if (nmr_may_be_unprinted_check(analysis, site)) {
            check.first_use = divides || !nmr_base_known_not_null(analysis, site);
        } else {
            continue;
        }
        NMR_PUSH(analysis->arena, found->candidates, check);
    }
}

bool nmr_pair_c1_checks(nmr_analysis *analysis) {
    sequences found = {0};
    find_orphans(analysis, &found);
    find_candidates(analysis, &found);
    const size_t cells = (found.orphans.count + 1) * (found.candidates.count + 1);
    if (cells <= MAX_TABLE_CELLS) {
        found.before = NMR_NEW_ARRAY(analysis->arena, int32_t, cells);
        found.from = NMR_NEW_ARRAY(analysis->arena, int32_t, cells);
        if (found.before != NULL && found.from != NULL) {
            fill_tables(analysis, &found);
            align(analysis, &found);
        }
    }
    return !analysis->arena->failed;
}
