/* The depth of the stack at each instruction, the cells of the frame, and which cells are live. */
#include <string.h>

#include "loader/analysis/passes.h"

enum {
    MAX_STACK_CELLS = 4096,
    MAX_BLOCK_CELLS = 1 << 26, /* blocks times cells, which bounds the memory of a huge nmethod */
    MAX_DEPTH = 1 << 24,
    WORD_BITS = 64,
};

static int32_t depth_after(const nmr_site *site) {
    const nmr_instruction *instruction = &site->instruction;
    const nmr_operand *source = &instruction->operands[1];
    int64_t depth = site->depth;
    if (depth == NMR_UNKNOWN_DEPTH || instruction->flow != NMR_FLOW_NEXT ||
        (instruction->gprs_written >> NMR_RSP & 1) == 0) {
        return site->depth;
    }
    const bool immediate = source->kind == NMR_OPERAND_IMMEDIATE;
    const ZydisMnemonic mnemonic = instruction->mnemonic;
    if (mnemonic == ZYDIS_MNEMONIC_PUSH || mnemonic == ZYDIS_MNEMONIC_PUSHFQ) {
        depth -= NMR_WORD;
    } else if (mnemonic == ZYDIS_MNEMONIC_POP || mnemonic == ZYDIS_MNEMONIC_POPFQ) {
        depth += NMR_WORD;
    } else if (mnemonic == ZYDIS_MNEMONIC_SUB && immediate) {
        depth -= source->value;
    } else if ((mnemonic == ZYDIS_MNEMONIC_ADD && immediate) ||
               (mnemonic == ZYDIS_MNEMONIC_LEA && source->base == NMR_RSP &&
                source->index == NMR_NO_REGISTER)) {
        depth += source->value;
    } else {
        return NMR_UNKNOWN_DEPTH;
    }
    return depth > -MAX_DEPTH && depth < MAX_DEPTH ? (int32_t)depth : NMR_UNKNOWN_DEPTH;
}

static void spread_depth(nmr_analysis *analysis, const nmr_block *block) {
    nmr_site *sites = analysis->sites.items;
    for (uint32_t i = block->first; i < block->last; i++) {
        sites[i + 1].depth = depth_after(&sites[i]);
    }
    for (size_t i = 0; i < block->successors.count; i++) {
        const nmr_edge edge = block->successors.items[i];
        nmr_site *target = &sites[analysis->blocks.items[edge.block].first];
        if (target->depth == NMR_UNKNOWN_DEPTH) {
            target->depth = edge.implicit ? sites[edge.site].depth : depth_after(&sites[edge.site]);
        }
    }
}

/* Handlers and the targets of unprinted checks, which no edge reaches, run in the built frame. */
static void find_depths(nmr_analysis *analysis) {
    nmr_site *sites = analysis->sites.items;
    for (size_t i = 0; i < analysis->sites.count; i++) {
        sites[i].depth = NMR_UNKNOWN_DEPTH;
    }
    int32_t frame = 0;
    for (size_t i = 0; i < analysis->order.count; i++) {
        const nmr_block *block = &analysis->blocks.items[analysis->order.items[i]];
        const bool entry = nmr_block_is_entry(analysis, analysis->order.items[i]);
        if (entry) {
            sites[block->first].depth = 0;
        }
        spread_depth(analysis, block);
        for (uint32_t j = block->first; frame == 0 && j <= block->last; j++) {
            const int32_t after = depth_after(&sites[j]);
            if (sites[j].instruction.mnemonic == ZYDIS_MNEMONIC_SUB && after != sites[j].depth) {
                frame = after;
            }
        }
    }
    for (size_t i = 0; i < analysis->blocks.count; i++) {
        const nmr_block *block = &analysis->blocks.items[i];
        if (block->order == NMR_NONE) {
            if (sites[block->first].depth == NMR_UNKNOWN_DEPTH) {
                sites[block->first].depth = frame;
            }
            spread_depth(analysis, block);
        }
    }
}

static void size_frame(nmr_analysis *analysis) {
    int64_t lowest = 0;
    int64_t highest = 0;
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        const nmr_operand *memory = nmr_memory_operand(&site->instruction);
        if (site->depth == NMR_UNKNOWN_DEPTH) {
            continue;
        }
        lowest = site->depth < lowest ? site->depth : lowest;
        if (memory != NULL && memory->base == NMR_RSP && site->depth + memory->value > highest) {
            highest = site->depth + memory->value;
        }
    }
    /* To copy 4 bytes between stack slots, C2 parks rax in the word below rsp. */
    lowest -= lowest % NMR_CELL_SIZE + NMR_WORD;
    size_t cells = (size_t)(highest + NMR_WORD - lowest) / NMR_CELL_SIZE;
    const size_t affordable = MAX_BLOCK_CELLS / (analysis->blocks.count + 1);
    cells = cells < MAX_STACK_CELLS ? cells : MAX_STACK_CELLS;
    analysis->lowest_depth = (int32_t)lowest;
    analysis->cell_count =
        NMR_FIRST_STACK_CELL + (uint32_t)(cells < affordable ? cells : affordable);
}

size_t nmr_cell_words(const nmr_analysis *analysis) {
    return (analysis->cell_count + WORD_BITS - 1) / WORD_BITS;
}

bool nmr_cell_in(const uint64_t *set, uint32_t cell) {
    return (set[cell / WORD_BITS] >> cell % WORD_BITS & 1) != 0;
}

static void set_cell(uint64_t *set, uint32_t cell, bool live) {
    if (cell != NMR_NONE) {
        const uint64_t bit = UINT64_C(1) << cell % WORD_BITS;
        set[cell / WORD_BITS] = live ? set[cell / WORD_BITS] | bit : set[cell / WORD_BITS] & ~bit;
    }
}

uint32_t nmr_operand_cell(const nmr_analysis *analysis, const nmr_site *site,
                          const nmr_operand *operand) {
    if (operand->kind == NMR_OPERAND_GPR) {
        return operand->reg;
    }
    if (operand->kind == NMR_OPERAND_VECTOR) {
        return NMR_FIRST_VECTOR_CELL + (uint32_t)operand->reg;
    }
    if (operand->kind != NMR_OPERAND_MEMORY || operand->base != NMR_RSP ||
        operand->index != NMR_NO_REGISTER) {
        return NMR_NONE;
    }
    const nmr_location slot = {NMR_LOCATION_STACK, (int32_t)operand->value};
    /* A pop works out its operand's address after it has moved rsp. */
    const bool pops = site->instruction.mnemonic == ZYDIS_MNEMONIC_POP;
    return nmr_cell_of(analysis, slot, pops ? depth_after(site) : site->depth);
}

bool nmr_zeroes_register(const nmr_instruction *instruction) {
    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_XOR:
    case ZYDIS_MNEMONIC_PXOR:
    case ZYDIS_MNEMONIC_XORPS:
    case ZYDIS_MNEMONIC_XORPD:
    case ZYDIS_MNEMONIC_VPXOR:
    case ZYDIS_MNEMONIC_VPXORD:
    case ZYDIS_MNEMONIC_VPXORQ:
    case ZYDIS_MNEMONIC_VXORPS:
    case ZYDIS_MNEMONIC_VXORPD: {
        const nmr_operand *last = &instruction->operands[instruction->operand_count - 1];
        return last->kind == last[-1].kind && last->reg == last[-1].reg &&
               last->size >= sizeof(uint32_t);
    }
    default:
        return false;
    }
}

static void use_debug_info(const nmr_analysis *analysis, const nmr_site *site, uint64_t *live) {
    for (size_t i = 0; i < site->oop_map->entries.count; i++) {
        const nmr_location location = site->oop_map->entries.items[i].location;
        set_cell(live, nmr_cell_of(analysis, location, site->depth), true);
    }
    const nmr_scope *scope = nmr_scope_at(analysis->nmethod, site->oop_map->offset);
    for (size_t i = 0; scope != NULL && i < scope->frames.count; i++) {
        const nmr_scope_frame *frame = &scope->frames.items[i];
        const nmr_scope_values *lists[] = {&frame->locals, &frame->stack};
        for (size_t j = 0; j < NMR_COUNT(lists); j++) {
            for (size_t k = 0; k < lists[j]->count; k++) {
                const nmr_scope_value *value = &lists[j]->items[k];
                if (value->kind == NMR_SCOPE_LOCATION) {
                    set_cell(live, nmr_cell_of(analysis, value->location, site->depth), true);
                }
            }
        }
    }
}

/* The arguments of a callee with no model are not known, so every argument register counts. */
static void live_before_call(const nmr_analysis *analysis, const nmr_site *site, uint64_t *live) {
    const nmr_stub *stub = site->stub;
    if (site->instruction.flow == NMR_FLOW_CALL) {
        live[0] &= ~(uint64_t)nmr_stub_clobbers(stub, analysis->convention);
        live[0] &= ~((uint64_t)nmr_stub_clobbers_vectors(stub, analysis->convention)
                     << NMR_FIRST_VECTOR_CELL);
    }
    if (stub->linkage == NMR_LINKAGE_LEAF &&
        (stub->kind == NMR_STUB_UNKNOWN || stub->kind == NMR_STUB_FLOATING_REMAINDER)) {
        set_cell(live, NMR_FIRST_VECTOR_CELL, true);
        set_cell(live, NMR_FIRST_VECTOR_CELL + 1, true);
    }
    uint32_t count = stub->arguments;
    if (stub->kind == NMR_STUB_UNKNOWN && stub->linkage == NMR_LINKAGE_JAVA) {
        count = NMR_JAVA_GPR_ARGUMENTS;
    } else if (stub->kind == NMR_STUB_UNKNOWN && stub->linkage == NMR_LINKAGE_LEAF) {
        count = NMR_LEAF_ARGUMENTS;
    }
    for (uint32_t i = 0; i < count; i++) {
        const nmr_location argument = nmr_stub_argument(stub, analysis->convention, i);
        set_cell(live, nmr_cell_of(analysis, argument, site->depth), true);
    }
}

void nmr_live_before(const nmr_analysis *analysis, const nmr_site *site, uint64_t *live) {
    const nmr_instruction *instruction = &site->instruction;
    const nmr_location top = {NMR_LOCATION_STACK, 0};
    live[0] &= ~(instruction->gprs_written | (uint64_t)instruction->vectors_written
                                                 << NMR_FIRST_VECTOR_CELL);
    if (site->stub != NULL) {
        live_before_call(analysis, site, live);
    }
    if (instruction->mnemonic == ZYDIS_MNEMONIC_PUSH) {
        set_cell(live, nmr_cell_of(analysis, top, depth_after(site)), false);
    } else if (instruction->mnemonic == ZYDIS_MNEMONIC_POP) {
        set_cell(live, nmr_cell_of(analysis, top, site->depth), true);
    } else if (instruction->flow == NMR_FLOW_RETURN) {
        set_cell(live, NMR_RAX, true);
        set_cell(live, NMR_FIRST_VECTOR_CELL, true);
    }
    const nmr_operand *memory = nmr_memory_operand(instruction);
    if (memory != NULL) {
        set_cell(live, nmr_operand_cell(analysis, site, memory), memory->read);
    }
    if (!nmr_zeroes_register(instruction)) {
        live[0] |= instruction->gprs_read | (uint64_t)instruction->vectors_read
                                                << NMR_FIRST_VECTOR_CELL;
    }
    if (site->oop_map != NULL) {
        use_debug_info(analysis, site, live);
    }
}

static bool update_block(nmr_analysis *analysis, nmr_block *block, uint64_t *live) {
    const size_t words = nmr_cell_words(analysis);
    size_t edge = block->successors.count;
    memset(live, 0, words * sizeof(*live));
    for (uint32_t i = block->last + 1; i-- > block->first;) {
        /* An implicit edge leaves before its instruction, and any other after it. */
        for (int implicit = 0; implicit <= 1; implicit++) {
            for (; edge > 0 && block->successors.items[edge - 1].site == i &&
                   block->successors.items[edge - 1].implicit == implicit;
                 edge--) {
                const uint32_t target = block->successors.items[edge - 1].block;
                for (size_t word = 0; word < words; word++) {
                    live[word] |= analysis->blocks.items[target].live_in[word];
                }
            }
            if (!implicit) {
                nmr_live_before(analysis, &analysis->sites.items[i], live);
            }
        }
    }
    const bool changed = memcmp(block->live_in, live, words * sizeof(*live)) != 0;
    memcpy(block->live_in, live, words * sizeof(*live));
    return changed;
}

bool nmr_find_liveness(nmr_analysis *analysis) {
    find_depths(analysis);
    size_frame(analysis);
    const size_t words = nmr_cell_words(analysis);
    const size_t count = analysis->blocks.count;
    uint64_t *sets = NMR_NEW_ARRAY(analysis->arena, uint64_t, (count + 1) * words);
    if (sets == NULL) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        analysis->blocks.items[i].live_in = sets + i * words;
    }
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = analysis->order.count; i-- > 0;) {
            nmr_block *block = &analysis->blocks.items[analysis->order.items[i]];
            changed |= update_block(analysis, block, sets + count * words);
        }
        for (size_t i = count; i-- > 0;) {
            if (analysis->blocks.items[i].order == NMR_NONE) {
                changed |= update_block(analysis, &analysis->blocks.items[i], sets + count * words);
            }
        }
    }
    return true;
}
