/* Finds where C2's implicit null checks could go on, and which values each such place needs. */
#include "loader/analysis/pairing.h"
#include "loader/analysis/passes.h"

enum {
    MAX_PATH = 256,
    BORROWING_MOVES = 2,
    POST_CALL_NOP_SIZE = 8,
    ACTION_BITS = 3,
    REASON_MASK = 31,
    MAYBE_RECOMPILE = 1,
};

/* The instructions from a continuation to its trap. */
typedef struct path {
    const nmr_site *sites[MAX_PATH];
    size_t count;
} path;

static void follow(const nmr_analysis *analysis, const nmr_continuation *target, path *way) {
    way->count = 0;
    for (const nmr_site *site = nmr_site_at(analysis, target->offset);
         site != target->call && way->count < MAX_PATH;) {
        const nmr_instruction *instruction = &site->instruction;
        way->sites[way->count++] = site;
        site = nmr_site_at(analysis, instruction->flow == NMR_FLOW_JUMP
                                         ? instruction->target - analysis->nmethod->info.address
                                         : nmr_site_end(site));
    }
}

/* The cell that held at the start what a cell holds after `end` steps; or NMR_NONE. */
static uint32_t source_of(const nmr_analysis *analysis, const path *way, size_t end,
                          uint32_t cell) {
    for (size_t i = end; i-- > 0 && cell != NMR_NONE;) {
        const nmr_site *site = way->sites[i];
        const nmr_operand *operands = site->instruction.operands;
        if (site->instruction.mnemonic == ZYDIS_MNEMONIC_POP && i > 0 &&
            nmr_operand_cell(analysis, site, &operands[0]) == cell) {
            const nmr_site *push = way->sites[--i];
            cell = nmr_operand_cell(analysis, push, &push->instruction.operands[0]);
        } else if (site->instruction.operand_count > 0 && operands[0].written &&
                   nmr_operand_cell(analysis, site, &operands[0]) == cell) {
            const bool copies = site->instruction.operand_count == 2 && !operands[0].read;
            cell = copies ? nmr_operand_cell(analysis, site, &operands[1]) : NMR_NONE;
        }
    }
    return cell;
}

static nmr_kept_cell describe_cell(const nmr_analysis *analysis, const nmr_continuation *target,
                                   const path *way, uint32_t cell) {
    nmr_kept_cell kept = {.cell = cell};
    const nmr_oop_map *map = target->call->oop_map;
    for (size_t i = 0; map != NULL && i < map->entries.count; i++) {
        const uint32_t mapped =
            nmr_cell_of(analysis, map->entries.items[i].location, target->call->depth);
        kept.reference |= source_of(analysis, way, way->count, mapped) == cell;
    }
    for (size_t i = 0; map != NULL && !kept.reference && i < way->count; i++) {
        const nmr_site *site = way->sites[i];
        const uint32_t saved = nmr_operand_cell(analysis, site, &site->instruction.operands[0]);
        kept.primitive |= site->instruction.operand_count == 2 &&
                          (saved == NMR_RBP || saved >= NMR_FIRST_STACK_CELL) &&
                          site->instruction.operands[0].value >= 0 &&
                          source_of(analysis, way, way->count, saved) == cell;
    }
    return kept;
}

static nmr_trap_kind kind_of(const nmr_analysis *analysis, const path *way) {
    for (size_t i = way->count; i-- > 0;) {
        const nmr_operand *operands = way->sites[i]->instruction.operands;
        if (way->sites[i]->instruction.mnemonic == ZYDIS_MNEMONIC_MOV &&
            operands[0].kind == NMR_OPERAND_GPR && operands[1].kind == NMR_OPERAND_IMMEDIATE &&
            operands[0].reg == analysis->convention->java[0]) {
            /* A request that is not negative names a class that was not loaded. */
            const int32_t request = (int32_t)operands[1].value;
            const uint32_t reason = ~(uint32_t)request >> ACTION_BITS & REASON_MASK;
            const uint32_t action = ~(uint32_t)request & ((1U << ACTION_BITS) - 1);
            if (request < 0 && reason < NMR_TRAP_OTHER) {
                return (nmr_trap_kind)reason;
            }
            return request < 0 && action == MAYBE_RECOMPILE ? NMR_TRAP_PREDICATE : NMR_TRAP_OTHER;
        }
    }
    return NMR_TRAP_OTHER;
}

/* To copy between stack slots C2 borrows rax, and parks whatever it holds below the stack. */
static bool only_parks_rax(const path *way) {
    bool parks = false;
    for (size_t i = 0; i < way->count; i++) {
        const nmr_instruction *instruction = &way->sites[i]->instruction;
        const nmr_operand *memory = nmr_memory_operand(instruction);
        if (memory != NULL && memory->base == NMR_RSP && memory->value < 0) {
            parks = true;
            i += memory->written ? BORROWING_MOVES : 0;
        } else if ((instruction->gprs_read >> NMR_RAX & 1) != 0) {
            return false;
        }
    }
    return parks;
}

static void describe(nmr_analysis *analysis, nmr_continuation *target) {
    path way;
    follow(analysis, target, &way);
    target->kind = kind_of(analysis, &way);
    target->scope = nmr_scope_at(analysis->nmethod, nmr_site_end(target->call));
    for (uint32_t cell = 0; cell < analysis->cell_count; cell++) {
        if (nmr_cell_in(target->block->live_in, cell) && cell != NMR_RSP &&
            cell != NMR_THREAD_REGISTER && (cell != NMR_RAX || !only_parks_rax(&way))) {
            NMR_PUSH(analysis->arena, target->kept, describe_cell(analysis, target, &way, cell));
        }
    }
}

/* From JDK 19 on, a nop that is never run follows the call of a trap. */
static uint32_t first_real_site(const nmr_analysis *analysis, const nmr_block *block) {
    const nmr_site *first = &analysis->sites.items[block->first];
    const bool after_call = block->first > 0 && first[-1].instruction.flow == NMR_FLOW_CALL &&
                            first[-1].stub->never_returns;
    return block->first + (after_call && first->instruction.mnemonic == ZYDIS_MNEMONIC_NOP &&
                           first->instruction.length == POST_CALL_NOP_SIZE);
}

void nmr_find_continuations(nmr_analysis *analysis, uint32_t *const *cells_before,
                            nmr_continuations *found) {
    /* A block's predecessors leave out the code that no entry reaches, such as handlers. */
    bool *entered = NMR_NEW_ARRAY(analysis->arena, bool, analysis->blocks.count);
    for (size_t i = 0; entered != NULL && i < analysis->blocks.count; i++) {
        const nmr_block *block = &analysis->blocks.items[i];
        for (size_t j = 0; j < block->successors.count; j++) {
            entered[block->successors.items[j].block] |=
                first_real_site(analysis, block) <= block->last;
        }
    }
    for (size_t i = 0; entered != NULL && i < analysis->blocks.count; i++) {
        const nmr_block *block = &analysis->blocks.items[i];
        const uint32_t first = first_real_site(analysis, block);
        if (first > block->last) {
            continue;
        }
        nmr_continuation target = {
            .block = block,
            .offset = analysis->sites.items[first].offset,
            .orphan = !entered[i] && block->order == NMR_NONE,
            .cells = cells_before[block->first],
        };
        target.call = nmr_next_call(analysis, target.offset);
        if (target.call != NULL && target.call->stub->kind == NMR_STUB_UNCOMMON_TRAP) {
            describe(analysis, &target);
            for (size_t j = 0; j < block->predecessors.count; j++) {
                const nmr_edge edge = block->predecessors.items[j];
                target.owner = edge.implicit ? &analysis->sites.items[edge.site] : target.owner;
            }
            NMR_PUSH(analysis->arena, *found, target);
        }
    }
}
