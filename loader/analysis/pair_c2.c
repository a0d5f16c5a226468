/*
 * Pairs C2's implicit null checks with their traps. Each entry that the input lacks is a slot: one
 * for each orphan, and the rest for targets that have another way in. The slots go to the accesses
 * so that the objections add up to the least.
 */
#include "loader/analysis/pairing.h"
#include "loader/analysis/passes.h"

enum {
    MAX_SUSPECTS = 2048,
    MAX_SLOTS = 512,
    MAX_PAIRS = 1 << 22,
    MAX_ROUNDS = 8,
};

/* The best two targets for an access, of those that it could share. */
typedef struct sharing {
    const nmr_continuation *best;
    const nmr_continuation *second;
    int32_t doubt;
    int32_t second_doubt;
} sharing;

/* A printed check that has its target to itself. */
typedef struct printed {
    const nmr_site *site;
    const nmr_continuation *target;
} printed;

typedef struct pairing {
    nmr_analysis *analysis;
    nmr_continuations targets;
    NMR_ARRAY(nmr_continuation *) orphans; /* the first slots */
    NMR_ARRAY(printed) printed;
    NMR_ARRAY(nmr_suspect) suspects;
    sharing *shared; /* by suspect */
    uint32_t slots;
    uint32_t columns;  /* the suspects, then one for each slot that stands for no access */
    int32_t *doubts;   /* by slot and column */
    bool *precedes;    /* by two suspects: the first dominates the second, in one loop */
    uint8_t *disorder; /* by two orphans: nmr_doubt_order */
    uint32_t *column_of;
    uint32_t *slot_of; /* NMR_NONE for a free column */
} pairing;

static void find_suspects(pairing *state, uint32_t *const *cells_before) {
    nmr_analysis *analysis = state->analysis;
    for (size_t i = 0; i < analysis->sites.count; i++) {
        nmr_site *site = &analysis->sites.items[i];
        if (cells_before[i] != NULL && site->memory != NULL && !site->address.variable &&
            nmr_may_be_unprinted_check(analysis, site) &&
            !nmr_base_known_not_null(analysis, site)) {
            NMR_PUSH(analysis->arena, state->suspects,
                     nmr_describe_suspect(analysis, site, cells_before[i]));
        }
    }
}

static void count_slots(pairing *state) {
    const nmr_nmethod *nmethod = state->analysis->nmethod;
    for (size_t i = 0; i < state->targets.count; i++) {
        nmr_continuation *target = &state->targets.items[i];
        const nmr_edge *way_in = target->block->predecessors.items;
        if (target->orphan) {
            NMR_PUSH(state->analysis->arena, state->orphans, target);
        } else if (target->block->predecessors.count == 1 && way_in->implicit) {
            const printed check = {&state->analysis->sites.items[way_in->site], target};
            NMR_PUSH(state->analysis->arena, state->printed, check);
        }
    }
    const int64_t lacking =
        (int64_t)nmethod->gaps.implicit_check_count - (int64_t)nmethod->implicit_checks.count;
    const int64_t orphans = (int64_t)state->orphans.count;
    state->slots = (uint32_t)(lacking > orphans ? lacking : orphans);
    state->columns = (uint32_t)state->suspects.count + state->slots;
}

static bool precedes(const nmr_analysis *analysis, const nmr_site *a, const nmr_site *b) {
    if (a->block == b->block) {
        return a < b;
    }
    return analysis->blocks.items[a->block].loop == analysis->blocks.items[b->block].loop &&
           nmr_block_dominates(analysis, a->block, b->block);
}

static int32_t doubt_by_printed(const pairing *state, const nmr_site *site,
                                const nmr_continuation *target) {
    int32_t most = 0;
    for (size_t i = 0; i < state->printed.count; i++) {
        const printed *check = &state->printed.items[i];
        int32_t doubt = 0;
        if (precedes(state->analysis, site, check->site)) {
            doubt = nmr_doubt_order(state->analysis, target, check->target);
        } else if (precedes(state->analysis, check->site, site)) {
            doubt = nmr_doubt_order(state->analysis, check->target, target);
        }
        most = doubt > most ? doubt : most;
    }
    return most;
}

static void weigh_suspect(pairing *state, uint32_t column) {
    const nmr_suspect *suspect = &state->suspects.items[column];
    sharing shared = {.doubt = NMR_DOUBT_RULED_OUT, .second_doubt = NMR_DOUBT_RULED_OUT};
    size_t slot = 0;
    for (size_t i = 0; i < state->targets.count; i++) {
        const nmr_continuation *target = &state->targets.items[i];
        int32_t doubt = nmr_doubt_pair(state->analysis, suspect, target);
        if (target->orphan) {
            state->doubts[slot++ * state->columns + column] =
                doubt +
                (doubt < NMR_DOUBT_HOPELESS ? doubt_by_printed(state, suspect->site, target) : 0);
        }
        if (doubt < shared.second_doubt) {
            doubt += nmr_doubt_sharing(state->analysis, suspect, target);
        }
        if (doubt < shared.doubt) {
            shared = (sharing){target, shared.best, doubt, shared.doubt};
        } else if (doubt < shared.second_doubt) {
            shared.second = target;
            shared.second_doubt = doubt;
        }
    }
    state->shared[column] = shared;
    for (; slot < state->slots; slot++) {
        state->doubts[slot * state->columns + column] = shared.doubt;
    }
}

static bool weigh(pairing *state) {
    nmr_arena *arena = state->analysis->arena;
    const size_t count = state->suspects.count;
    state->shared = NMR_NEW_ARRAY(arena, sharing, count);
    state->doubts = NMR_NEW_ARRAY(arena, int32_t, (size_t)state->slots * state->columns);
    state->precedes = NMR_NEW_ARRAY(arena, bool, count *count);
    const size_t orphans = state->orphans.count;
    state->disorder = NMR_NEW_ARRAY(arena, uint8_t, orphans * orphans);
    state->slot_of = NMR_NEW_ARRAY(arena, uint32_t, state->columns);
    if (arena->failed) {
        return false;
    }
    for (size_t i = 0; i < (size_t)state->slots * state->columns; i++) {
        state->doubts[i] = NMR_DOUBT_HOPELESS;
    }
    for (size_t i = 0; i < orphans * orphans; i++) {
        state->disorder[i] = (uint8_t)nmr_doubt_order(
            state->analysis, state->orphans.items[i / orphans], state->orphans.items[i % orphans]);
    }
    for (uint32_t i = 0; i < count; i++) {
        weigh_suspect(state, i);
        for (size_t j = 0; j < count; j++) {
            state->precedes[i * count + j] = precedes(
                state->analysis, state->suspects.items[i].site, state->suspects.items[j].site);
        }
    }
    return true;
}

static bool holds_orphan(const pairing *state, uint32_t slot) {
    return slot < state->orphans.count && state->column_of[slot] < state->suspects.count;
}

/* The objections to a slot's present access, with those from the order of the other orphans. */
static int32_t doubt_slot(const pairing *state, uint32_t slot) {
    if (slot == NMR_NONE) {
        return 0;
    }
    const size_t count = state->suspects.count;
    const size_t orphans = state->orphans.count;
    const uint32_t column = state->column_of[slot];
    int32_t doubt = state->doubts[(size_t)slot * state->columns + column];
    for (uint32_t other = 0; holds_orphan(state, slot) && other < orphans; other++) {
        const uint32_t theirs = state->column_of[other];
        if (theirs < count) {
            doubt +=
                state->precedes[column * count + theirs] * state->disorder[slot * orphans + other];
            doubt +=
                state->precedes[theirs * count + column] * state->disorder[other * orphans + slot];
        }
    }
    return doubt;
}

/* Gives a slot another column, and that column's slot, if it has one, the first's. */
static void exchange(pairing *state, uint32_t slot, uint32_t column) {
    const uint32_t other = state->slot_of[column];
    const uint32_t left = state->column_of[slot];
    state->column_of[slot] = column;
    state->slot_of[column] = slot;
    state->slot_of[left] = other;
    if (other != NMR_NONE) {
        state->column_of[other] = left;
    }
}

/* How much that exchange would add to the objections. */
static int32_t cost_of_exchange(pairing *state, uint32_t slot, uint32_t column) {
    if (state->doubts[(size_t)slot * state->columns + column] > NMR_DOUBT_HOPELESS) {
        return NMR_DOUBT_RULED_OUT;
    }
    const uint32_t other = state->slot_of[column];
    const uint32_t left = state->column_of[slot];
    const int32_t before = doubt_slot(state, slot) + doubt_slot(state, other);
    exchange(state, slot, column);
    const int32_t after = doubt_slot(state, slot) + doubt_slot(state, other);
    exchange(state, slot, left);
    return after - before;
}

/* The assignment knows nothing of the order, which concerns two pairs at a time. */
static void heed_order(pairing *state) {
    bool changed = true;
    for (int round = 0; changed && round < MAX_ROUNDS; round++) {
        changed = false;
        for (uint32_t slot = 0; slot < state->orphans.count; slot++) {
            for (uint32_t column = 0; column < state->suspects.count; column++) {
                if (cost_of_exchange(state, slot, column) < 0) {
                    exchange(state, slot, column);
                    changed = true;
                }
            }
        }
    }
}

static bool solve(pairing *state) {
    if (!weigh(state)) {
        return false;
    }
    state->column_of =
        nmr_assign(state->analysis->arena, state->doubts, state->slots, state->columns);
    if (state->column_of == NULL) {
        return false;
    }
    for (uint32_t column = 0; column < state->columns; column++) {
        state->slot_of[column] = NMR_NONE;
    }
    for (uint32_t slot = 0; slot < state->slots; slot++) {
        state->slot_of[state->column_of[slot]] = slot;
    }
    heed_order(state);
    return true;
}

static const nmr_continuation *target_of(const pairing *state, uint32_t slot, uint32_t column) {
    return slot < state->orphans.count ? state->orphans.items[slot] : state->shared[column].best;
}

/*
 * The target that an access could have instead with no clear objection more; or NULL. Where the
 * chosen pair is itself doubtful, it takes two to dismiss a rival.
 */
static const nmr_continuation *find_rival(pairing *state, uint32_t column) {
    const uint32_t own = state->slot_of[column];
    const nmr_continuation *rival = NULL;
    int32_t least =
        doubt_slot(state, own) >= 2 * NMR_DOUBT_CLEAR ? 2 * NMR_DOUBT_CLEAR : NMR_DOUBT_CLEAR;
    const sharing *shared = &state->shared[column];
    if (own >= state->orphans.count && shared->second_doubt - shared->doubt < least) {
        least = shared->second_doubt - shared->doubt;
        rival = shared->second;
    }
    for (uint32_t slot = 0; slot < state->slots; slot++) {
        const nmr_continuation *target = target_of(state, slot, column);
        if (target != NULL && target != target_of(state, own, column)) {
            const int32_t cost = cost_of_exchange(state, slot, column);
            rival = cost < least ? target : rival;
            least = cost < least ? cost : least;
        }
    }
    return rival;
}

static void record(pairing *state) {
    for (uint32_t column = 0; column < state->suspects.count; column++) {
        const uint32_t slot = state->slot_of[column];
        if (slot == NMR_NONE) {
            continue;
        }
        const nmr_continuation *target = target_of(state, slot, column);
        if (target != NULL &&
            state->doubts[(size_t)slot * state->columns + column] < NMR_DOUBT_HOPELESS) {
            const nmr_continuation *rival = find_rival(state, column);
            nmr_site *site = state->suspects.items[column].site;
            site->check_paired = true;
            site->check_target = target->offset;
            site->check_rival = rival != NULL ? rival->offset : NMR_NO_OFFSET;
        }
    }
}

bool nmr_pair_c2_checks(nmr_analysis *analysis, uint32_t *const *cells_before) {
    pairing state = {.analysis = analysis};
    nmr_find_continuations(analysis, cells_before, &state.targets);
    find_suspects(&state, cells_before);
    count_slots(&state);
    /* Code beyond these bounds keeps its checks unpaired. */
    if (analysis->arena->failed || state.suspects.count > MAX_SUSPECTS || state.slots > MAX_SLOTS ||
        state.suspects.count * state.targets.count > MAX_PAIRS) {
        return !analysis->arena->failed;
    }
    if (!solve(&state)) {
        return false;
    }
    /* Who else may share an orphan shows only once it has an owner. */
    if (state.slots > state.orphans.count) {
        for (uint32_t slot = 0; slot < state.orphans.count; slot++) {
            if (holds_orphan(&state, slot)) {
                state.orphans.items[slot]->owner = state.suspects.items[state.column_of[slot]].site;
            }
        }
        if (!solve(&state)) {
            return false;
        }
    }
    record(&state);
    return true;
}
