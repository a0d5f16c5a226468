/*
 * What one instruction does with a stale pointer: passes it on, uses it, or makes it harmless. A
 * copy, an offset and a shift pass it on. A test for null or for alignment is no use.
 */
#include "loader/analysis/passes.h"
#include "loader/analysis/safepoints.h"

void nmr_add_use(nmr_use *uses, uint32_t cell, nmr_use use) {
    if (cell != NMR_NONE && use.certainty > NMR_UNUSED && use.certainty >= uses[cell].certainty) {
        uses[cell] = use;
    }
}

static nmr_use use_by(const nmr_analysis *analysis, const nmr_site *site, nmr_use_kind kind,
                      nmr_certainty certainty) {
    return (nmr_use){(uint32_t)(site - analysis->sites.items), (uint8_t)kind, (uint8_t)certainty};
}

static uint32_t gpr_cell(uint8_t gpr) {
    return gpr == NMR_NO_REGISTER ? NMR_NONE : gpr;
}

static uint32_t top_cell(const nmr_analysis *analysis, const nmr_site *site, int32_t index) {
    return nmr_cell_of(analysis, (nmr_location){NMR_LOCATION_STACK, index}, site->depth);
}

/* Where a pointer in an instruction's result can have come from. */
typedef struct flow {
    uint32_t to;
    uint32_t from[2];
} flow;

static flow flow_of(const nmr_analysis *analysis, const nmr_site *site) {
    const nmr_instruction *instruction = &site->instruction;
    const nmr_operand *source = &instruction->operands[1];
    const uint32_t first = nmr_operand_cell(analysis, site, &instruction->operands[0]);
    const uint32_t second = nmr_operand_cell(analysis, site, source);
    const flow none = {NMR_NONE, {NMR_NONE, NMR_NONE}};
    if (nmr_copies(instruction) || instruction->mnemonic == ZYDIS_MNEMONIC_XCHG) {
        return (flow){first, {second, NMR_NONE}};
    }
    if (nmr_moves_conditionally(instruction)) {
        return (flow){first, {first, second}};
    }
    if (instruction->operands[0].size != NMR_WORD) {
        return none;
    }
    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_PUSH:
        return (flow){top_cell(analysis, site, -NMR_WORD), {first, NMR_NONE}};
    case ZYDIS_MNEMONIC_POP:
        return (flow){first, {top_cell(analysis, site, 0), NMR_NONE}};
    case ZYDIS_MNEMONIC_LEA:
        return (flow){first, {gpr_cell(source->base), gpr_cell(source->index)}};
    case ZYDIS_MNEMONIC_ADD:
        return (flow){first, {first, second}};
    case ZYDIS_MNEMONIC_SUB:
        return second == NMR_NONE || second == NMR_HEAP_BASE_REGISTER
                   ? (flow){first, {first, NMR_NONE}}
                   : none;
    case ZYDIS_MNEMONIC_SHR:
    case ZYDIS_MNEMONIC_INC:
    case ZYDIS_MNEMONIC_DEC:
    case ZYDIS_MNEMONIC_SHL:
    case ZYDIS_MNEMONIC_OR: /* ZGC colours a pointer with shl and or */
        return (flow){first, {first, NMR_NONE}};
    default:
        return none;
    }
}

/*
 * A value that is put where a callee may look, and is not read before the call, is an argument.
 * That does not hold for a register that is only restored, which happens in a deeper frame.
 */
static nmr_use passed_on(const nmr_analysis *analysis, const nmr_site *site, nmr_use use) {
    const bool restores =
        site->instruction.mnemonic == ZYDIS_MNEMONIC_POP ||
        site->instruction.mnemonic == ZYDIS_MNEMONIC_PUSH ||
        (use.kind == NMR_USE_ARGUMENT && site->depth != analysis->sites.items[use.site].depth);
    if (use.certainty == NMR_PERHAPS_USED && !restores) {
        use.certainty = NMR_SURELY_USED;
    }
    return use;
}

static void forget_registers(nmr_use *uses, uint32_t gprs, uint32_t vectors, nmr_certainty up_to) {
    for (uint64_t left = gprs | (uint64_t)vectors << NMR_FIRST_VECTOR_CELL; left != 0;
         left &= left - 1) {
        nmr_use *use = &uses[__builtin_ctzll(left)];
        *use = use->certainty <= up_to ? (nmr_use){0} : *use;
    }
}

/* A write ends a cell's uses. A read explains a value, which then need not be an argument. */
static void forget(const nmr_analysis *analysis, const nmr_site *site, nmr_use *uses) {
    const nmr_instruction *instruction = &site->instruction;
    const nmr_operand *memory = nmr_memory_operand(instruction);
    const uint32_t slot = memory != NULL ? nmr_operand_cell(analysis, site, memory) : NMR_NONE;
    forget_registers(uses, instruction->gprs_written, instruction->vectors_written,
                     NMR_SURELY_USED);
    forget_registers(uses, instruction->gprs_read, 0, NMR_PERHAPS_USED);
    for (uint32_t cell = slot; slot != NMR_NONE && cell < analysis->cell_count &&
                               (cell - slot) * NMR_CELL_SIZE < memory->size;
         cell++) {
        if (memory->written || uses[cell].certainty == NMR_PERHAPS_USED) {
            uses[cell] = (nmr_use){0};
        }
    }
}

static bool is_null(const nmr_analysis *analysis, uint32_t def) {
    int64_t value = 0;
    return def == analysis->entry_defs[NMR_HEAP_BASE_REGISTER] ||
           (nmr_def_constant(analysis, def, &value) && value == 0);
}

static void use_operands(const nmr_analysis *analysis, const nmr_site *site, nmr_use *uses) {
    const nmr_instruction *instruction = &site->instruction;
    /* G1 compares the regions of two addresses with xor. */
    const bool differs = instruction->mnemonic == ZYDIS_MNEMONIC_XOR &&
                         instruction->operands[0].size == NMR_WORD &&
                         !nmr_zeroes_register(instruction);
    const bool compares = (differs || instruction->mnemonic == ZYDIS_MNEMONIC_CMP) &&
                          !nmr_ignores_operands(site) && !is_null(analysis, site->operands[0]) &&
                          !is_null(analysis, site->operands[1]);
    const bool stores = site->memory != NULL && site->memory->written;
    if (instruction->mnemonic == ZYDIS_MNEMONIC_CMPXCHG) {
        nmr_add_use(uses, NMR_RAX, use_by(analysis, site, NMR_USE_COMPARE, NMR_SURELY_USED));
    }
    for (size_t i = 0; i < instruction->operand_count; i++) {
        const nmr_operand *operand = &instruction->operands[i];
        if (operand->kind == NMR_OPERAND_MEMORY && operand->base != NMR_RSP) {
            const nmr_use access = use_by(analysis, site, NMR_USE_ACCESS, NMR_SURELY_USED);
            nmr_add_use(uses, gpr_cell(operand->base), access);
            nmr_add_use(uses, gpr_cell(operand->index), access);
        } else if ((compares || stores) && operand->size >= sizeof(uint32_t)) {
            nmr_add_use(
                uses, nmr_operand_cell(analysis, site, operand),
                use_by(analysis, site, stores ? NMR_USE_STORE : NMR_USE_COMPARE, NMR_SURELY_USED));
        }
    }
}

/*
 * Arguments take their registers in order. C2 makes no needless move, so one that it fills just
 * before a call shows that those before it hold arguments too.
 */
static uint32_t java_arguments_shown(const nmr_analysis *analysis, const nmr_site *call) {
    const nmr_site *first = &analysis->sites.items[analysis->blocks.items[call->block].first];
    const bool has_receiver =
        call->virtual_call ||
        (call->relocation != NULL && call->relocation->kind == NMR_RELOCATION_OPT_VIRTUAL_CALL);
    uint32_t count = has_receiver;
    uint32_t touched = 0;
    for (const nmr_site *site = call; analysis->nmethod->info.compiler == NMR_COMPILER_C2 &&
                                      site-- > first && site->stub == NULL &&
                                      site->check_target == NMR_NO_OFFSET &&
                                      !nmr_may_be_unprinted_check(analysis, site);) {
        const nmr_instruction *instruction = &site->instruction;
        const bool fills = nmr_copies(instruction) || nmr_zeroes_register(instruction);
        for (uint32_t i = count; fills && i < NMR_JAVA_GPR_ARGUMENTS; i++) {
            if (((instruction->gprs_written & ~touched) >> analysis->convention->java[i] & 1) !=
                0) {
                count = i + 1;
            }
        }
        touched |= (uint32_t)instruction->gprs_read | instruction->gprs_written;
    }
    return count;
}

static void use_arguments(const nmr_analysis *analysis, const nmr_site *site, nmr_use *uses) {
    const nmr_stub *stub = site->stub;
    const uint32_t sure = site->java_call ? java_arguments_shown(analysis, site) : stub->arguments;
    uint32_t count = stub->arguments;
    if (site->java_call) {
        count = NMR_JAVA_GPR_ARGUMENTS;
        for (uint32_t cell = NMR_FIRST_STACK_CELL; cell < analysis->cell_count; cell++) {
            nmr_add_use(uses, cell, use_by(analysis, site, NMR_USE_ARGUMENT, NMR_PERHAPS_USED));
        }
    } else if (stub->kind == NMR_STUB_UNKNOWN) {
        count = stub->linkage == NMR_LINKAGE_C1 ? 1 : NMR_LEAF_ARGUMENTS;
    }
    for (uint32_t i = 0; i < count; i++) {
        const nmr_location location = nmr_stub_argument(stub, analysis->convention, i);
        nmr_add_use(uses, nmr_cell_of(analysis, location, site->depth),
                    use_by(analysis, site, NMR_USE_ARGUMENT,
                           i < sure ? NMR_SURELY_USED : NMR_PERHAPS_USED));
    }
}

static void use_result(const nmr_analysis *analysis, const nmr_site *site, nmr_use *uses) {
    const nmr_signature *signature = analysis->signature;
    if (signature == NULL || signature->result.type == NMR_TYPE_REFERENCE) {
        nmr_add_use(uses, NMR_RAX,
                    use_by(analysis, site, NMR_USE_RETURN,
                           signature != NULL ? NMR_SURELY_USED : NMR_PERHAPS_USED));
    }
}

void nmr_uses_before(const nmr_analysis *analysis, const nmr_site *site, nmr_use *uses) {
    if (site->stub != NULL) {
        if (site->instruction.flow == NMR_FLOW_CALL) {
            forget_registers(uses, nmr_stub_clobbers(site->stub, analysis->convention),
                             nmr_stub_clobbers_vectors(site->stub, analysis->convention),
                             NMR_SURELY_USED);
        }
        use_arguments(analysis, site, uses);
        return;
    }
    if (site->instruction.flow == NMR_FLOW_RETURN) {
        use_result(analysis, site, uses);
        return;
    }
    const flow passes = flow_of(analysis, site);
    const bool swaps = site->instruction.mnemonic == ZYDIS_MNEMONIC_XCHG;
    const nmr_use carried = passes.to != NMR_NONE ? uses[passes.to] : (nmr_use){0};
    const nmr_use swapped =
        swaps && passes.from[0] != NMR_NONE ? uses[passes.from[0]] : (nmr_use){0};
    forget(analysis, site, uses);
    if (passes.to != NMR_NONE) {
        uses[passes.to] = swapped;
    }
    for (size_t i = 0; i < NMR_COUNT(passes.from); i++) {
        /* A move of a register to itself is padding. */
        const bool idle = passes.from[i] == passes.to && (swaps || nmr_copies(&site->instruction));
        nmr_add_use(uses, passes.from[i], idle ? carried : passed_on(analysis, site, carried));
    }
    use_operands(analysis, site, uses);
}
