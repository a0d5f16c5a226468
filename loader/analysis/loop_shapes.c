/* Finds each loop's counter, tells expansions from loops of the source, and joins split loops. */
#include "loader/analysis/loop_shapes.h"

#include <stdlib.h>

#include "loader/analysis/induction.h"

enum {
    TENTH = 0x66666667, /* the multiplier that divides an int by ten */
    MAX_DIGIT_LOOP_SIZE = 32,
    XMM_SIZE = 16,
};

bool nmr_goes_back(const nmr_analysis *analysis, uint32_t from, uint32_t to) {
    return analysis->blocks.items[to].order <= analysis->blocks.items[from].order;
}

/* An int counter is preferred, since that makes it a counted loop to C2. */
static void take_counter(const nmr_analysis *analysis, nmr_loop_shape *loop, uint32_t tested,
                         uint32_t size) {
    uint64_t sum = 0;
    const uint32_t phi = nmr_induction_phi(analysis, loop->header, tested, &sum);
    if (phi == 0 || (loop->counter != 0 && loop->counter_size <= size)) {
        return;
    }
    const nmr_def *def = nmr_def_of(analysis, phi);
    for (size_t i = 0; i < def->inputs.count; i++) {
        if (nmr_induction_phi(analysis, loop->header, def->inputs.items[i], &sum) == phi &&
            (uint32_t)sum != 0) {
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
    case ZYDIS_MNEMONIC_BT:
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
        if (!edge->implicit && !nmr_loop_holds(analysis, header, edge->block)) {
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

/* The constant in min(what is left, trips * stride), which is made with a conditional move. */
static uint64_t trips_in_minimum(const nmr_analysis *analysis, const nmr_block *block,
                                 int64_t stride) {
    int64_t bound = 0;
    for (uint32_t i = block->first; i <= block->last; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        const nmr_instruction *instruction = &site->instruction;
        if (instruction->mnemonic == ZYDIS_MNEMONIC_CMP) {
            bound = instruction->operands[1].value;
            if (instruction->operands[1].kind != NMR_OPERAND_IMMEDIATE &&
                !nmr_def_constant(analysis, site->operands[1], &bound) &&
                !nmr_def_constant(analysis, site->operands[0], &bound)) {
                bound = 0;
            }
        } else if (instruction->reads_flags && instruction->flow == NMR_FLOW_NEXT &&
                   bound > stride && bound % stride == 0) {
            return (uint64_t)(bound / stride);
        }
    }
    return 0;
}

/* A strip loop has no counter of its own: it tests that of the loop within. */
static uint64_t strip_bound(const nmr_analysis *analysis, const nmr_loop_shape *outer,
                            const nmr_loop_shape *inner) {
    uint64_t trips = 0;
    bool shares_counter = false;
    for (size_t i = 0; outer->counter == 0 && i < analysis->blocks.count; i++) {
        const nmr_block *block = &analysis->blocks.items[i];
        if (trips == 0 && (block->loop == outer->header || block->loop == inner->header)) {
            trips = trips_in_minimum(analysis, block, llabs(inner->stride));
        }
        const nmr_site *test =
            block->loop == outer->header ? branch_condition(analysis, block) : NULL;
        shares_counter |=
            test != NULL && (nmr_may_follow_from(analysis, test->operands[0], inner->counter) ||
                             nmr_may_follow_from(analysis, test->operands[1], inner->counter));
    }
    return shares_counter ? trips : 0;
}

/*
 * To concatenate an int, C2 builds two loops of its own: one counts the digits by a constant table,
 * and one stores them.
 */
static bool converts_digits(const nmr_analysis *analysis, const nmr_loop_shape *loop) {
    const nmr_block *header = &analysis->blocks.items[loop->header];
    bool divides = false;
    bool stores = false;
    if (loop->counter != 0 || header->last - header->first > MAX_DIGIT_LOOP_SIZE ||
        !leaves_loop(analysis, loop->header, header)) {
        return false;
    }
    for (uint32_t i = header->first; i <= header->last; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        const nmr_relocation *base =
            site->memory != NULL ? nmr_def_relocation(analysis, site->address.root) : NULL;
        if (base != NULL && base->kind == NMR_RELOCATION_OOP && site->address.variable) {
            return true;
        }
        divides |= site->instruction.mnemonic == ZYDIS_MNEMONIC_IMUL &&
                   site->instruction.operands[2].value == TENTH;
        stores |= site->memory != NULL && site->memory->written;
    }
    return divides && stores;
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
            (earlier->stride < 0) == (loop->stride < 0) &&
            nmr_may_follow_from(analysis, loop->counter, earlier->counter)) {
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
    const bool optimised = analysis->nmethod->info.compiler != NMR_COMPILER_C1;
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
        const bool expansion =
            loop->part == NMR_LOOP_EXPANSION || (optimised && converts_digits(analysis, loop));
        loop->part = expansion && !loop->has_poll ? NMR_LOOP_EXPANSION : NMR_LOOP_WHOLE;
        if (optimised && outer != NULL && is_splittable(loop)) {
            loop->strip_trips = strip_bound(analysis, outer, loop);
        }
        if (outer != NULL && loop->strip_trips != 0) {
            outer->part = NMR_LOOP_STRIP;
            outer->main = i;
        }
    }
    return (!optimised || join_parts(shapes, analysis)) && !analysis->arena->failed;
}

bool nmr_loop_polls_every_trip(const nmr_analysis *analysis, const nmr_loop_shape *loop) {
    const nmr_compiler compiler = analysis->nmethod->info.compiler;
    if (loop->irreducible || loop->part == NMR_LOOP_EXPANSION || compiler == NMR_COMPILER_JVMCI ||
        compiler == NMR_COMPILER_NATIVE) {
        return false;
    }
    return compiler == NMR_COMPILER_C1 || loop->counter_size != sizeof(int32_t);
}
