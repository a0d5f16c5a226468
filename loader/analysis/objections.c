/* What speaks against an access being the implicit null check that goes on at a given trap. */
#include <string.h>

#include "base/text.h"
#include "loader/analysis/pairing.h"
#include "loader/analysis/passes.h"

enum {
    MAX_SITES_SEARCHED = 400,
    MAX_BLOCKS_APART = 12,
    KLASS_OFFSET = 8,
    LAST_LENGTH_OFFSET = 16,
};

static const nmr_site *trap_at(const nmr_analysis *analysis, uint32_t block) {
    const nmr_site *first = &analysis->sites.items[analysis->blocks.items[block].first];
    const nmr_site *call = nmr_next_call(analysis, first->offset);
    return call != NULL && call->stub->kind == NMR_STUB_UNCOMMON_TRAP ? call : NULL;
}

/* The scope of a call or poll, or of the trap that an instruction can leave for; or NULL. */
static const nmr_scope *landmark(const nmr_analysis *analysis, uint32_t index) {
    const nmr_site *site = &analysis->sites.items[index];
    const nmr_block *block = &analysis->blocks.items[site->block];
    if (site->oop_map != NULL) {
        return nmr_scope_at(analysis->nmethod, site->oop_map->offset);
    }
    for (size_t i = 0; i < block->successors.count; i++) {
        const nmr_edge edge = block->successors.items[i];
        const nmr_site *trap = edge.site == index ? trap_at(analysis, edge.block) : NULL;
        if (trap != NULL) {
            return nmr_scope_at(analysis->nmethod, nmr_site_end(trap));
        }
    }
    return NULL;
}

static const nmr_scope *landmark_before(const nmr_analysis *analysis, uint32_t index) {
    const nmr_scope *found = NULL;
    for (int steps = 0; found == NULL && steps < MAX_SITES_SEARCHED; steps++) {
        const nmr_block *block = &analysis->blocks.items[analysis->sites.items[index].block];
        if (index == block->first && block->dominator == NMR_NONE) {
            break;
        }
        index = index > block->first ? index - 1 : analysis->blocks.items[block->dominator].last;
        found = landmark(analysis, index);
    }
    return found;
}

/* Past a fork, either way would do: both come later in the bytecode. */
static const nmr_scope *landmark_after(const nmr_analysis *analysis, uint32_t index) {
    const nmr_scope *found = NULL;
    for (int steps = 0; found == NULL && steps < MAX_SITES_SEARCHED; steps++) {
        const nmr_block *block = &analysis->blocks.items[analysis->sites.items[index].block];
        if (index < block->last) {
            index++;
        } else {
            const nmr_edge *edges = block->successors.items;
            const size_t count = block->successors.count;
            if (count == 0 || edges[count - 1].implicit ||
                analysis->blocks.items[edges[count - 1].block].order <= block->order) {
                break;
            }
            index = analysis->blocks.items[edges[count - 1].block].first;
        }
        found = landmark(analysis, index);
    }
    return found;
}

nmr_suspect nmr_describe_suspect(const nmr_analysis *analysis, nmr_site *site,
                                 const uint32_t *cells) {
    const nmr_nmethod *nmethod = analysis->nmethod;
    const uint32_t index = (uint32_t)(site - analysis->sites.items);
    nmr_suspect suspect = {
        .site = site,
        .cells = cells,
        .before = landmark_before(analysis, index),
        .after = landmark_after(analysis, index),
        .sequel = landmark(analysis, analysis->blocks.items[site->block].last),
    };
    if ((nmr_holds_of(analysis, site->address.root) & NMR_HOLDS_OBJECT) == 0) {
        suspect.doubt += NMR_DOUBT_CLEAR;
    }
    if (nmr_base_merges_not_null(analysis, site)) {
        suspect.doubt += NMR_DOUBT_GRAVE;
    }
    const nmr_scope *next = nmr_scope_after(nmethod, site->offset);
    if (next != NULL && nmr_oop_map_at(nmethod, next->offset) == NULL) {
        suspect.own[0] = next;
    }
    if (next != NULL && next > nmethod->scopes.items && next[-1].latest_offset > site->offset) {
        suspect.own[1] = &next[-1];
    }
    return suspect;
}

nmr_scope_relation nmr_relate_scopes(const nmr_scope *a, const nmr_scope *b) {
    nmr_scope_relation found = {0};
    for (; found.shared < a->frames.count && found.shared < b->frames.count; found.shared++) {
        const nmr_scope_frame *left = &a->frames.items[a->frames.count - 1 - found.shared];
        const nmr_scope_frame *right = &b->frames.items[b->frames.count - 1 - found.shared];
        if (strcmp(left->method, right->method) != 0) {
            break;
        }
        if (left->bci != right->bci) {
            found.order = left->bci < right->bci ? -1 : 1;
            break;
        }
    }
    return found;
}

static bool is_within(const nmr_scope *inner, const nmr_scope *outer) {
    return inner != NULL && nmr_relate_scopes(outer, inner).shared == outer->frames.count;
}

/*
 * The access is mostly that of the trap's own bytecode, or in the method that it invokes. So is a
 * range or class check that follows it. But an access often bears the scope of a neighbour.
 */
static int32_t doubt_own_scope(const nmr_suspect *suspect, const nmr_scope *trap) {
    if (is_within(suspect->own[0], trap) || is_within(suspect->own[1], trap) ||
        is_within(suspect->sequel, trap)) {
        return 0;
    }
    const nmr_scope *own = suspect->own[0];
    if (own == NULL) {
        return NMR_DOUBT_CLEAR;
    }
    /* A load that is folded into its use bears the scope of that later bytecode. */
    const nmr_scope_relation found = nmr_relate_scopes(trap, own);
    if (found.shared + 1 >= trap->frames.count) {
        return found.order < 0 ? NMR_DOUBT_CLEAR - NMR_DOUBT_SLIGHT : NMR_DOUBT_CLEAR;
    }
    return NMR_DOUBT_CLEAR + NMR_DOUBT_SLIGHT;
}

/* Traps and calls keep the order of the bytecode, except where a loop starts over between two. */
static int32_t doubt_landmarks(const nmr_suspect *suspect, const nmr_scope *trap) {
    const bool early =
        suspect->before != NULL && nmr_relate_scopes(trap, suspect->before).order < 0;
    const bool late = suspect->after != NULL && nmr_relate_scopes(trap, suspect->after).order > 0;
    if (suspect->before != NULL && suspect->after != NULL &&
        nmr_relate_scopes(suspect->before, suspect->after).order > 0) {
        return early && late ? NMR_DOUBT_CLEAR : 0;
    }
    return early || late ? 2 * NMR_DOUBT_CLEAR : 0;
}

static int32_t doubt_bytecode(const nmr_analysis *analysis, const nmr_site *site,
                              nmr_text bytecode) {
    const int64_t offset = site->address.offset;
    const uint32_t loaded = nmr_holds_of(analysis, site->loaded);
    if (nmr_text_ends_with(bytecode, "aload") || nmr_text_ends_with(bytecode, "astore") ||
        nmr_text_equals(bytecode, "arraylength")) {
        const bool length = offset <= LAST_LENGTH_OFFSET && !site->memory->written &&
                            site->memory->size == sizeof(int32_t) &&
                            (loaded & NMR_HOLDS_REFERENCE) == 0;
        return length ? 0 : NMR_DOUBT_GRAVE;
    }
    if (nmr_text_equals(bytecode, "checkcast") || nmr_text_equals(bytecode, "instanceof")) {
        return offset <= KLASS_OFFSET ? 0 : NMR_DOUBT_CLEAR;
    }
    if (nmr_text_equals(bytecode, "getfield")) {
        return site->memory->read && (loaded & NMR_HOLDS_CLASS) == 0 ? 0 : NMR_DOUBT_CLEAR;
    }
    if (nmr_text_equals(bytecode, "putfield")) {
        return site->memory->written ? 0 : NMR_DOUBT_SLIGHT;
    }
    return 0;
}

/* Whether a value is what a register happened to hold on entry. */
static bool is_leftover(const nmr_analysis *analysis, const nmr_def *def) {
    return def->op == NMR_DEF_ENTRY && def->declared == NULL &&
           def->constant != NMR_HEAP_BASE_REGISTER &&
           (def->constant == NMR_RBP ||
            (analysis->signature != NULL && !analysis->nmethod->info.osr));
}

static int32_t doubt_cell(const nmr_analysis *analysis, const nmr_suspect *suspect,
                          const nmr_continuation *target, nmr_kept_cell kept) {
    const uint32_t value = suspect->cells[kept.cell];
    const nmr_def *def = nmr_def_of(analysis, value);
    const uint32_t holds = nmr_holds_of(analysis, value);
    if (def->op == NMR_DEF_UNDEFINED || is_leftover(analysis, def)) {
        return NMR_DOUBT_GRAVE;
    }
    if (kept.reference && (holds & NMR_HOLDS_REFERENCE) == 0 &&
        ((holds & (NMR_HOLDS_PRIMITIVE | NMR_HOLDS_CLASS)) != 0 || def->op == NMR_DEF_OTHER)) {
        return NMR_DOUBT_GRAVE;
    }
    if (kept.primitive && (holds & NMR_HOLDS_REFERENCE) != 0) {
        return NMR_DOUBT_GRAVE;
    }
    /* At a null check's trap the compiler knows the value, and puts the constant in its place. */
    if (def->origin.root == suspect->site->address.root && target->kind == NMR_TRAP_NULL_CHECK) {
        return NMR_DOUBT_CLEAR;
    }
    return 0;
}

static bool keeps_base(const nmr_analysis *analysis, const nmr_suspect *suspect,
                       const nmr_continuation *target) {
    for (size_t i = 0; i < target->kept.count; i++) {
        const uint32_t value = suspect->cells[target->kept.items[i].cell];
        if (nmr_root_of(analysis, value) == suspect->site->address.root) {
            return true;
        }
    }
    return false;
}

/* The trap of a predicate or of a test against null need not share a bytecode with its access. */
static int32_t doubt_purpose(const nmr_analysis *analysis, const nmr_suspect *suspect,
                             const nmr_continuation *target) {
    const char *name = target->scope->bytecode;
    const nmr_text bytecode = nmr_text_of(name != NULL ? name : "");
    if (nmr_text_ends_with(bytecode, "div") || nmr_text_ends_with(bytecode, "rem")) {
        return NMR_DOUBT_RULED_OUT;
    }
    if (target->kind == NMR_TRAP_PREDICATE) {
        return doubt_own_scope(suspect, target->scope) == 0 ? 0 : NMR_DOUBT_CLEAR;
    }
    if (target->kind == NMR_TRAP_OTHER && nmr_text_starts_with(bytecode, "if")) {
        if (!nmr_text_ends_with(bytecode, "null") && !nmr_text_starts_with(bytecode, "if_acmp")) {
            return NMR_DOUBT_GRAVE;
        }
        /* The interpreter repeats the test, and needs the value for it. */
        return keeps_base(analysis, suspect, target) ? NMR_DOUBT_SLIGHT : NMR_DOUBT_GRAVE;
    }
    return doubt_own_scope(suspect, target->scope) +
           doubt_bytecode(analysis, suspect->site, bytecode);
}

int32_t nmr_doubt_pair(const nmr_analysis *analysis, const nmr_suspect *suspect,
                       const nmr_continuation *target) {
    int32_t doubt = suspect->doubt;
    if (target->kind == NMR_TRAP_RANGE_CHECK || target->kind == NMR_TRAP_NULL_ASSERT ||
        target->kind == NMR_TRAP_BIMORPHIC) {
        return NMR_DOUBT_RULED_OUT;
    }
    for (size_t i = 0; i < target->kept.count && doubt < NMR_DOUBT_RULED_OUT; i++) {
        doubt += doubt_cell(analysis, suspect, target, target->kept.items[i]);
    }
    if (target->scope != NULL && doubt < NMR_DOUBT_RULED_OUT) {
        doubt += doubt_landmarks(suspect, target->scope) + doubt_purpose(analysis, suspect, target);
    }
    return doubt < NMR_DOUBT_RULED_OUT ? doubt : NMR_DOUBT_RULED_OUT;
}

/* Whether a block is the other or one of its nearest dominators, and how far up; or NMR_NONE. */
static uint32_t steps_up(const nmr_analysis *analysis, uint32_t from, uint32_t to) {
    for (uint32_t steps = 0; steps < MAX_BLOCKS_APART && from != NMR_NONE; steps++) {
        if (from == to) {
            return steps;
        }
        from = analysis->blocks.items[from].dominator;
    }
    return NMR_NONE;
}

/* The predicates of a loop share a trap, and come one after the other. */
static int32_t doubt_distance(const nmr_analysis *analysis, const nmr_site *site,
                              const nmr_continuation *target) {
    const nmr_block *trap = &analysis->blocks.items[target->call->block];
    const nmr_block *blocks[] = {target->block, trap};
    uint32_t least = NMR_NONE;
    for (size_t i = 0; i < NMR_COUNT(blocks); i++) {
        for (size_t j = 0; j < blocks[i]->predecessors.count; j++) {
            uint32_t other = analysis->sites.items[blocks[i]->predecessors.items[j].site].block;
            if (trap_at(analysis, other) != NULL) {
                other = analysis->blocks.items[other].dominator;
            }
            /* A null check mostly comes before the range checks that depend on it. */
            const uint32_t above = steps_up(analysis, site->block, other);
            const uint32_t up = above != NMR_NONE ? above + 2 : NMR_NONE;
            const uint32_t down = steps_up(analysis, other, site->block);
            least = up < least ? up : least;
            least = down < least ? down : least;
        }
    }
    if (least == NMR_NONE) {
        return NMR_DOUBT_CLEAR;
    }
    return least <= 1 ? 0 : NMR_DOUBT_SLIGHT;
}

/* Whether two accesses are at one offset, through bases that are not loaded from different fields.
 */
static bool look_alike(const nmr_analysis *analysis, const nmr_site *a, const nmr_site *b) {
    const nmr_site *left = nmr_def_load(analysis, a->address.root);
    const nmr_site *right = nmr_def_load(analysis, b->address.root);
    return a->address.offset == b->address.offset &&
           (left == NULL || right == NULL || left->address.variable || right->address.variable ||
            left->address.offset == right->address.offset);
}

int32_t nmr_doubt_sharing(const nmr_analysis *analysis, const nmr_suspect *suspect,
                          const nmr_continuation *target) {
    int32_t doubt = NMR_DOUBT_SLIGHT;
    if (target->kind != NMR_TRAP_NULL_CHECK) {
        doubt += doubt_distance(analysis, suspect->site, target);
    }
    /* The trap of a branch that was never taken is shared only by that branch's copies. */
    if (target->kind != NMR_TRAP_NULL_CHECK && target->kind != NMR_TRAP_PREDICATE &&
        target->kind != NMR_TRAP_INTRINSIC) {
        doubt += NMR_DOUBT_CLEAR;
    }
    /* A connector is made for one edge. */
    if (&analysis->blocks.items[target->call->block] != target->block) {
        doubt += NMR_DOUBT_CLEAR;
    }
    /* The checks that share any other trap are the copies that loop optimisations made of one. */
    if (target->kind != NMR_TRAP_PREDICATE && target->owner != NULL &&
        !look_alike(analysis, target->owner, suspect->site)) {
        doubt += 2 * NMR_DOUBT_CLEAR;
    }
    bool differs = false;
    for (size_t i = 0; target->cells != NULL && i < target->kept.count; i++) {
        const uint32_t cell = target->kept.items[i].cell;
        const uint32_t passed = nmr_root_of(analysis, target->cells[cell]);
        differs |= passed != nmr_root_of(analysis, suspect->cells[cell]) &&
                   nmr_def_of(analysis, passed)->op != NMR_DEF_MERGE;
    }
    return doubt + (differs ? NMR_DOUBT_CLEAR : 0);
}

/*
 * C2 lays out the traps that no branch reaches by falling frequency, and a check runs no more often
 * than one that dominates it. A branch that was never taken counts as rarer than a null check.
 */
int32_t nmr_doubt_order(const nmr_analysis *analysis, const nmr_continuation *first,
                        const nmr_continuation *second) {
    const nmr_block *blocks = analysis->blocks.items;
    const bool sorted = &blocks[first->call->block] == first->block &&
                        &blocks[second->call->block] == second->block &&
                        (first->kind == second->kind || first->kind == NMR_TRAP_NULL_CHECK);
    const bool backwards = first->scope != NULL && second->scope != NULL &&
                           nmr_relate_scopes(first->scope, second->scope).order > 0;
    return (sorted && first->offset > second->offset ? NMR_DOUBT_CLEAR : 0) +
           (backwards ? NMR_DOUBT_SLIGHT : 0);
}
