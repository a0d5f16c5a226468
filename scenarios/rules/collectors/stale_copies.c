/* Carries stale references through the instructions that copy, expand and spill them. */
#include "scenarios/rules/collectors/stale_copies.h"

enum {
    LONGEST_POINTER_SHIFT = 16, /* compresses or uncolours; a longer one gives a region's number */
};

nmr_stale_copy *nmr_copy_in_cell(nmr_unhealed *unhealed, uint32_t cell) {
    return cell < NMR_FIRST_STACK_CELL && (unhealed->cells >> cell & 1) != 0
               ? &unhealed->registers[cell]
               : NULL;
}

static nmr_stale_copy *in_slot(nmr_unhealed *unhealed, uint64_t address) {
    for (size_t i = 0; i < unhealed->stack.count; i++) {
        if (unhealed->stack.items[i].address == address) {
            return &unhealed->stack.items[i];
        }
    }
    return NULL;
}

nmr_stale_copy *nmr_copy_in_location(nmr_unhealed *unhealed, nmr_run *run, nmr_location location) {
    if (location.kind == NMR_LOCATION_STACK) {
        return in_slot(unhealed, nmr_machine_gpr(run->machine, NMR_RSP) + (uint64_t)location.index);
    }
    return nmr_copy_in_cell(unhealed, nmr_cell_of(run->analysis, location, 0));
}

static bool on_stack(const nmr_operand *operand) {
    return operand->kind == NMR_OPERAND_MEMORY && operand->base == NMR_RSP;
}

uint32_t nmr_register_cell(const nmr_operand *operand) {
    return operand->kind == NMR_OPERAND_GPR      ? operand->reg
           : operand->kind == NMR_OPERAND_VECTOR ? NMR_FIRST_VECTOR_CELL + (uint32_t)operand->reg
                                                 : NMR_NONE;
}

static uint64_t address_of(nmr_run *run, const nmr_operand *operand) {
    return nmr_operand_address(operand, nmr_machine_cpu(run->machine));
}

nmr_stale_copy *nmr_copy_in_address(nmr_unhealed *unhealed, const nmr_operand *operand) {
    nmr_stale_copy *base = nmr_copy_in_cell(unhealed, operand->base);
    return base != NULL ? base : nmr_copy_in_cell(unhealed, operand->index);
}

nmr_stale_copy *nmr_copy_in_operand(nmr_unhealed *unhealed, nmr_run *run,
                                    const nmr_operand *operand) {
    if (operand->kind == NMR_OPERAND_ADDRESS) {
        return nmr_copy_in_address(unhealed, operand);
    }
    return on_stack(operand) && unhealed->stack.count > 0
               ? in_slot(unhealed, address_of(run, operand))
               : nmr_copy_in_cell(unhealed, nmr_register_cell(operand));
}

nmr_stale_copy nmr_copy_take(const nmr_unhealed *unhealed, nmr_stale_copy *source) {
    if (source == NULL) {
        return (nmr_stale_copy){0};
    }
    nmr_stale_copy copy = *source;
    source->read = true;
    copy.read = false;
    copy.branches = unhealed->branches;
    return copy;
}

void nmr_copy_to_cell(nmr_unhealed *unhealed, uint32_t cell, nmr_stale_copy copy) {
    if (cell < NMR_FIRST_STACK_CELL) {
        unhealed->registers[cell] = copy;
        unhealed->cells &= ~(UINT64_C(1) << cell);
        unhealed->cells |= (uint64_t)(copy.load != NULL) << cell;
    }
}

void nmr_copy_to_slot(nmr_unhealed *unhealed, nmr_run *run, uint64_t address, uint32_t size,
                      nmr_stale_copy copy) {
    for (size_t i = unhealed->stack.count; i-- > 0;) {
        if (unhealed->stack.items[i].address - address < size) {
            unhealed->stack.items[i] = unhealed->stack.items[--unhealed->stack.count];
        }
    }
    if (copy.load != NULL) {
        copy.address = address;
        NMR_PUSH(run->arena, unhealed->stack, copy);
    }
}

static void put(nmr_unhealed *unhealed, nmr_run *run, const nmr_operand *operand,
                nmr_stale_copy copy) {
    if (on_stack(operand)) {
        nmr_copy_to_slot(unhealed, run, address_of(run, operand), operand->size, copy);
    } else if (operand->kind == NMR_OPERAND_MEMORY) {
        unhealed->storing = copy;
    } else {
        nmr_copy_to_cell(unhealed, nmr_register_cell(operand), copy);
    }
}

/* The stale operand that an instruction's result stands for as well, or NULL. */
static nmr_stale_copy *source_of(nmr_unhealed *unhealed, nmr_run *run) {
    const nmr_instruction *instruction = &run->site->instruction;
    const nmr_operand *operands = instruction->operands;
    nmr_stale_copy *first = nmr_copy_in_operand(unhealed, run, &operands[0]);
    nmr_stale_copy *second =
        instruction->operand_count > 1 ? nmr_copy_in_operand(unhealed, run, &operands[1]) : NULL;
    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVD:
    case ZYDIS_MNEMONIC_MOVQ:
    case ZYDIS_MNEMONIC_VMOVD:
    case ZYDIS_MNEMONIC_VMOVQ:
    case ZYDIS_MNEMONIC_LEA:
    case ZYDIS_MNEMONIC_XCHG:
    case ZYDIS_MNEMONIC_CMPXCHG:
        return second;
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_OR:
        return first != NULL ? first : second;
    case ZYDIS_MNEMONIC_SUB:
        return second == NULL ? first : NULL;
    case ZYDIS_MNEMONIC_SHL:
    case ZYDIS_MNEMONIC_SHR:
        return operands[1].kind == NMR_OPERAND_IMMEDIATE &&
                       operands[1].value <= LONGEST_POINTER_SHIFT
                   ? first
                   : NULL;
    case ZYDIS_MNEMONIC_POP:
        return in_slot(unhealed, nmr_machine_gpr(run->machine, NMR_RSP));
    default:
        return NULL;
    }
}

static uint64_t low_half(uint64_t bits) {
    return (uint32_t)bits;
}

/* The move is taken to have happened if it changes its target, which the next step shows. */
static void begin_conditional_move(nmr_unhealed *unhealed, nmr_run *run) {
    const nmr_operand *operands = run->site->instruction.operands;
    unhealed->moving = nmr_copy_take(unhealed, nmr_copy_in_operand(unhealed, run, &operands[1]));
    unhealed->target = operands[0].reg;
    unhealed->bits = low_half(nmr_machine_gpr(run->machine, operands[0].reg));
    unhealed->moves = true;
}

void nmr_copies_transfer(nmr_unhealed *unhealed, nmr_run *run) {
    const nmr_instruction *instruction = &run->site->instruction;
    const nmr_operand *operands = instruction->operands;
    const ZydisMnemonic mnemonic = instruction->mnemonic;
    if (mnemonic >= ZYDIS_MNEMONIC_CMOVB && mnemonic <= ZYDIS_MNEMONIC_CMOVZ) {
        begin_conditional_move(unhealed, run);
        return;
    }
    const nmr_stale_copy result = nmr_copy_take(unhealed, source_of(unhealed, run));
    const bool gives = mnemonic == ZYDIS_MNEMONIC_XCHG || mnemonic == ZYDIS_MNEMONIC_PUSH;
    const nmr_stale_copy given =
        nmr_copy_take(unhealed, gives ? nmr_copy_in_operand(unhealed, run, &operands[0]) : NULL);
    unhealed->cells &= ~(instruction->gprs_written | (uint64_t)instruction->vectors_written
                                                         << NMR_FIRST_VECTOR_CELL);
    if (operands[0].written) {
        put(unhealed, run, &operands[0], result);
    }
    if (mnemonic == ZYDIS_MNEMONIC_XCHG) {
        put(unhealed, run, &operands[1], given);
    } else if (mnemonic == ZYDIS_MNEMONIC_PUSH) {
        nmr_copy_to_slot(unhealed, run, nmr_machine_gpr(run->machine, NMR_RSP) - NMR_WORD, NMR_WORD,
                         given);
    }
}

void nmr_copies_settle(nmr_unhealed *unhealed, nmr_run *run) {
    if (unhealed->moves &&
        low_half(nmr_machine_gpr(run->machine, unhealed->target)) != unhealed->bits) {
        nmr_copy_to_cell(unhealed, unhealed->target, unhealed->moving);
    }
    unhealed->moves = false;
    unhealed->storing.load = NULL;
}
