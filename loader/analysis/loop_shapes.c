/* Finds each loop's counter, tells expansions from loops of the source, and joins split loops. */
#include "loader/analysis/loop_shapes.h"

#include <stdlib.h>

enum {
    MAX_TRACED_DEFS = 256,
    XMM_SIZE = 16,
};

/* A search for the way in which a value follows from a phi. */
typedef struct trace {
    const nmr_analysis *analysis;
    uint32_t phi;
    uint32_t seen[MAX_TRACED_DEFS];
    size_t seen_count;
} trace;

bool nmr_goes_back(const nmr_analysis *analysis, uint32_t from, uint32_t to) {
    return analysis->blocks.items[to].order <= analysis->blocks.items[from].order;
}

static bool is_phi(const nmr_def *def) {
    return def->op == NMR_DEF_MERGE && def->site == NMR_NONE;
}

static bool first_visit(trace *search, uint32_t def) {
    for (size_t i = 0; i < search->seen_count; i++) {
        if (search->seen[i] == def) {
            return false;
        }
    }
    if (search->seen_count == MAX_TRACED_DEFS) {
        return false;
    }
    search->seen[search->seen_count++] = def;
    return true;
}

/* The operand that a step adds a constant to, or merely narrows; 0 for any other step. */
static uint32_t stepped_from(const nmr_analysis *analysis, const nmr_def *def, uint64_t *step) {
    int64_t constant = 0;
    *step = 0;
    switch (def->op) {
    case NMR_DEF_LOW_HALF:
    case NMR_DEF_EXTEND:
    case NMR_DEF_AND:
        return def->a;
    case NMR_DEF_SUBTRACT:
        if (!nmr_def_constant(analysis, def->b, &constant)) {
            return 0;
        }
        *step = 0 - (uint64_t)constant;
        return def->a;
    case NMR_DEF_ADD:
        if (def->b == 0 || nmr_def_constant(analysis, def->b, &constant)) {
            *step = (uint64_t)def->constant + (uint64_t)constant * def->scale;
            return def->a;
        }
        if (def->scale == 1 && (def->a == 0 || nmr_def_constant(analysis, def->a, &constant))) {
            *step = (uint64_t)def->constant + (uint64_t)constant;
            return def->b;
        }
        return 0;
    default:
        return 0;
    }
}

/* Whether on some path the value is the phi plus a constant, which is added to `*sum`. */
static bool reaches_phi(trace *search, uint32_t id, uint64_t *sum) {
    if (id == search->phi) {
        return true;
    }
    if (id == 0 || !first_visit(search, id)) {
        return false;
    }
    const nmr_def *def = nmr_def_of(search->analysis, id);
    for (size_t i = 0; is_phi(def) && i < def->inputs.count; i++) {
        if (reaches_phi(search, def->inputs.items[i], sum)) {
            return true;
        }
    }
    uint64_t step = 0;
    if (!reaches_phi(search, stepped_from(search->analysis, def, &step), sum)) {
        return false;
    }
    *sum += step;
    return true;
}

static bool follows_from(const nmr_analysis *analysis, uint32_t def, uint32_t phi, uint64_t *sum) {
    trace search = {.analysis = analysis, .phi = phi};
    *sum = 0;
    return reaches_phi(&search, def, sum);
}

static bool loop_holds(const nmr_analysis *analysis, uint32_t header, uint32_t block) {
    uint32_t loop = analysis->blocks.items[block].loop;
    while (loop != NMR_NONE && loop != header) {
        loop = analysis->blocks.items[loop].outer_loop;
    }
    return loop == header;
}

/* Skips constant steps, and merges outside the header, up to the first phi of the header. */
static uint32_t header_phi_of(const nmr_analysis *analysis, uint32_t header, uint32_t id) {
    for (int steps = 0; id != 0 && steps < MAX_TRACED_DEFS; steps++) {
        const nmr_def *def = nmr_def_of(analysis, id);
        uint64_t step = 0;
        if (!is_phi(def)) {
            id = stepped_from(analysis, def, &step);
        } else if (def->constant == header) {
            return id;
        } else {
            const uint32_t block = (uint32_t)def->constant;
            const bool within = analysis->blocks.items[block].loop == header;
            id = within && def->inputs.count > 0 ? def->inputs.items[0] : 0;
        }
    }
    return 0;
}

/* An int counter is preferred, since that makes it a counted loop to C2. */
static void take_counter(const nmr_analysis *analysis, nmr_loop_shape *loop, uint32_t tested,
                         uint32_t size) {
    const uint32_t phi = header_phi_of(analysis, loop->header, tested);
    if (phi == 0 || (loop->counter != 0 && loop->counter_size <= size)) {
        return;
    }
    const nmr_def *def = nmr_def_of(analysis, phi);
    for (size_t i = 0; i < def->inputs.count; i++) {
        const uint32_t input = def->inputs.items[i];
        uint64_t sum = 0;
        if (header_phi_of(analysis, loop->header, input) == phi &&
            follows_from(analysis, input, phi, &sum) && (uint32_t)sum != 0) {
            loop->counter = phi;
            loop->counter_size = size;
            loop->stride = size == NMR_WORD ? (int64_t)sum : (int32_t)sum;
            return;
        }
    }
}

/* The instruction whose flags the block's last one branches on; or NULL. */
static const nmr_site *branch_condition(const nmr_analysis *analysis, const nmr_block *block) {
    const nmr_site *site = &analysis->sites.items[block->last];
    if (site->instruction.flow != NMR_FLOW_BRANCH ||
        site->instruction.mnemonic == ZYDIS_MNEMONIC_JO ||
        site->instruction.mnemonic == ZYDIS_MNEMONIC_JNO) {
        return NULL;
    }
    for (uint32_t i = block->last; i-- > block->first;) {
        if (analysis->sites.items[i].instruction.writes_flags) {
            return &analysis->sites.items[i];
        }
    }
    return NULL;
}

/* The compilers branch on compares. Only a hand-written sequence branches on these. */
static bool is_hand_written(const nmr_site *condition) {
    switch (condition->instruction.mnemonic) {
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_INC:
    case ZYDIS_MNEMONIC_DEC:
    case ZYDIS_MNEMONIC_CMPXCHG:
    case ZYDIS_MNEMONIC_PCMPESTRI:
    case ZYDIS_MNEMONIC_VPCMPESTRI:
        return true;
    default:
        return false;
    }
}

static bool leaves_loop(const nmr_analysis *analysis, uint32_t header, const nmr_block *block) {
    for (size_t i = 0; i < block->successors.count; i++) {
        const nmr_edge *edge = &block->successors.items[i];
        if (!edge->implicit && !loop_holds(analysis, header, edge->block)) {
            return true;
        }
    }
    return false;
}

static void read_block(const nmr_analysis *analysis, const nmr_block *block, nmr_loop_shape *loop) {
    for (uint32_t i = block->first; i <= block->last; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        const nmr_operand *memory = nmr_memory_operand(&site->instruction);
        loop->has_poll |= site->poll != NMR_POLL_NONE;
        loop->has_vectors |= memory != NULL && memory->size >= XMM_SIZE;
    }
    const nmr_site *condition = branch_condition(analysis, block);
    if (condition == NULL || !leaves_loop(analysis, loop->header, block)) {
        return;
    }
    if (is_hand_written(condition)) {
        loop->part = NMR_LOOP_EXPANSION;
    }
    for (size_t i = 0; nmr_site_compares(condition) && i < NMR_COUNT(condition->operands); i++) {
        take_counter(analysis, loop, condition->operands[i],
                     condition->instruction.operands[0].size);
    }
}

static void add_loop(nmr_loop_shapes *shapes, const nmr_analysis *analysis, uint32_t header) {
    const nmr_block *block = &analysis->blocks.items[header];
    const bool natural = block->loop == header;
    const uint32_t around = natural ? block->outer_loop : block->loop;
    nmr_loop_shape loop = {
        .header = header,
        .outer = around != NMR_NONE ? shapes->headed_by[around] : NMR_NONE,
        .main = (uint32_t)shapes->loops.count,
    };
    bool entered_again = false;
    for (size_t i = 0; i < block->predecessors.count; i++) {
        const uint32_t source = analysis->sites.items[block->predecessors.items[i].site].block;
        if (nmr_goes_back(analysis, source, header)) {
            entered_again = true;
            loop.irreducible |= !nmr_block_dominates(analysis, header, source);
        }
    }
    loop.depth = loop.outer != NMR_NONE ? shapes->loops.items[loop.outer].depth + 1 : 0;
    if (entered_again && NMR_PUSH(analysis->arena, shapes->loops, loop)) {
        shapes->headed_by[header] = loop.main;
    }
}

/* Whether one loop's counter starts where another's stopped. */
static bool continues(const nmr_analysis *analysis, const nmr_loop_shape *later,
                      const nmr_loop_shape *earlier) {
    uint64_t sum = 0;
    return follows_from(analysis, later->counter, earlier->counter, &sum);
}

/* A strip loop computes min(what is left, trips * stride) with a conditional move. */
static uint64_t strip_bound(const nmr_analysis *analysis, const nmr_loop_shape *outer,
                            const nmr_loop_shape *inner) {
    const nmr_block *header = &analysis->blocks.items[outer->header];
    const int64_t stride = llabs(inner->stride);
    if (outer->counter != 0 || header->successors.count != 1 ||
        header->successors.items[0].block != inner->header) {
        return 0;
    }
    for (uint32_t i = header->first; i <= header->last; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        int64_t bound = site->instruction.operands[1].value;
        if (site->instruction.mnemonic == ZYDIS_MNEMONIC_CMP &&
            (site->instruction.operands[1].kind == NMR_OPERAND_IMMEDIATE ||
             nmr_def_constant(analysis, site->operands[1], &bound) ||
             nmr_def_constant(analysis, site->operands[0], &bound)) &&
            bound > stride && bound % stride == 0) {
            return (uint64_t)(bound / stride);
        }
    }
    return 0;
}

static bool is_splittable(const nmr_loop_shape *loop) {
    return loop->part != NMR_LOOP_EXPANSION && loop->counter_size == sizeof(int32_t);
}

/* The loop around all parts of this one's loop of the source. */
static uint32_t nest_of(const nmr_loop_shapes *shapes, const nmr_loop_shape *loop) {
    return loop->strip_trips != 0 ? shapes->loops.items[loop->outer].outer : loop->outer;
}

static uint32_t previous_part(const nmr_loop_shapes *shapes, const nmr_analysis *analysis,
                              uint32_t index) {
    const nmr_loop_shape *loop = &shapes->loops.items[index];
    for (uint32_t i = index; is_splittable(loop) && i-- > 0;) {
        const nmr_loop_shape *earlier = &shapes->loops.items[i];
        if (is_splittable(earlier) && nest_of(shapes, earlier) == nest_of(shapes, loop) &&
            (earlier->stride < 0) == (loop->stride < 0) && continues(analysis, loop, earlier)) {
            return i;
        }
    }
    return NMR_NONE;
}

/*
 * A main loop is strip-mined or takes longer strides than its neighbours. One that is not unrolled
 * shows only by lying between two others.
 */
static bool is_main(const nmr_loop_shape *loop, const nmr_loop_shape *before,
                    const nmr_loop_shape *after) {
    if (loop->strip_trips != 0) {
        return true;
    }
    const int64_t stride = llabs(loop->stride);
    if (before == NULL) {
        return after != NULL && after->strip_trips == 0 && llabs(after->stride) < stride;
    }
    return before->part == NMR_LOOP_WHOLE &&
           (llabs(before->stride) < stride ||
            (after != NULL && after->strip_trips == 0 && llabs(after->stride) == stride &&
             llabs(before->stride) == stride));
}

static bool join_parts(nmr_loop_shapes *shapes, const nmr_analysis *analysis) {
    const size_t count = shapes->loops.count;
    nmr_loop_shape *loops = shapes->loops.items;
    nmr_loop_shape **before = NMR_NEW_ARRAY(analysis->arena, nmr_loop_shape *, count);
    nmr_loop_shape **after = NMR_NEW_ARRAY(analysis->arena, nmr_loop_shape *, count);
    if (before == NULL || after == NULL) {
        return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t previous = previous_part(shapes, analysis, i);
        if (previous != NMR_NONE) {
            before[i] = &loops[previous];
            after[previous] = after[previous] != NULL ? after[previous] : &loops[i];
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        nmr_loop_shape *loop = &loops[i];
        const nmr_loop_part last = before[i] != NULL ? before[i]->part : NMR_LOOP_WHOLE;
        if (is_splittable(loop) && is_main(loop, before[i], after[i])) {
            loop->part = NMR_LOOP_MAIN;
            if (before[i] != NULL && last == NMR_LOOP_WHOLE) {
                before[i]->part = NMR_LOOP_PRE;
                before[i]->main = i;
            }
        } else if (last == NMR_LOOP_MAIN ||
                   (last == NMR_LOOP_POST && llabs(before[i]->stride) > llabs(loop->stride))) {
            loop->part = NMR_LOOP_POST;
            loop->main = before[i]->main;
        }
    }
    return true;
}

bool nmr_find_loop_shapes(nmr_loop_shapes *shapes, const nmr_analysis *analysis) {
    *shapes = (nmr_loop_shapes){
        .headed_by = NMR_NEW_ARRAY(analysis->arena, uint32_t, analysis->blocks.count)};
    if (shapes->headed_by == NULL) {
        return false;
    }
    for (size_t i = 0; i < analysis->blocks.count; i++) {
        shapes->headed_by[i] = NMR_NONE;
    }
    for (size_t i = 0; i < analysis->order.count; i++) {
        add_loop(shapes, analysis, analysis->order.items[i]);
    }
    for (size_t i = 0; i < analysis->order.count; i++) {
        const nmr_block *block = &analysis->blocks.items[analysis->order.items[i]];
        if (block->loop != NMR_NONE && shapes->headed_by[block->loop] != NMR_NONE) {
            read_block(analysis, block, &shapes->loops.items[shapes->headed_by[block->loop]]);
        }
    }
    for (uint32_t i = 0; i < shapes->loops.count; i++) {
        nmr_loop_shape *loop = &shapes->loops.items[i];
        nmr_loop_shape *outer = loop->outer != NMR_NONE ? &shapes->loops.items[loop->outer] : NULL;
        if (loop->part == NMR_LOOP_EXPANSION && loop->has_poll) {
            loop->part = NMR_LOOP_WHOLE;
        }
        if (outer != NULL && is_splittable(loop)) {
            loop->strip_trips = strip_bound(analysis, outer, loop);
        }
        if (outer != NULL && loop->strip_trips != 0) {
            outer->part = NMR_LOOP_STRIP;
            outer->main = i;
        }
    }
    const bool splits = analysis->nmethod->info.compiler != NMR_COMPILER_C1;
    return (!splits || join_parts(shapes, analysis)) && !analysis->arena->failed;
}
