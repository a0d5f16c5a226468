/*
 * Encoding the operations and placing them. Each node starts at its printed offset if the code
 * before it fits; otherwise it starts late, until there is room to catch up.
 */
#include <string.h>

#include "loader/read/opto/assembly.h"
#include "loader/read/scan.h"

enum {
    SHORT_BRANCH_SIZE = 2,
    JUMP_SIZE = 5,
    BRANCH_SIZE = 6,
    LONGEST_NOP = 9,
    LONGEST_NOP_RUN = 32, /* a longer gap is jumped over */
    JUMP_OPCODE = 0xe9,
    HALT_OPCODE = 0xf4,
    FIRST_BYTE_REGISTER_AFTER_HIGH = 4, /* Zydis lists ah to bh before spl */
};

static ZydisRegister gpr_of(uint8_t number, uint8_t size) {
    if (number == NMR_NO_REGISTER) {
        return ZYDIS_REGISTER_NONE;
    }
    if (size == 1) {
        const int32_t skipped =
            number >= FIRST_BYTE_REGISTER_AFTER_HIGH ? FIRST_BYTE_REGISTER_AFTER_HIGH : 0;
        return (ZydisRegister)(ZYDIS_REGISTER_AL + number + skipped);
    }
    return ZydisRegisterEncode(size == 2   ? ZYDIS_REGCLASS_GPR16
                               : size == 4 ? ZYDIS_REGCLASS_GPR32
                               : size == 8 ? ZYDIS_REGCLASS_GPR64
                                           : ZYDIS_REGCLASS_INVALID,
                               number);
}

static nmr_term term_of(const nmr_opto_assembly *assembly, const nmr_opto_operation *operation,
                        const nmr_opto_operand *operand, uint32_t length) {
    const int64_t address = (int64_t)assembly->draft->nmethod->info.address;
    switch (operand->kind) {
    case NMR_OPTO_GPR:
        return (nmr_term){.kind = NMR_TERM_REGISTER, .reg = gpr_of(operand->reg, operand->size)};
    case NMR_OPTO_VECTOR:
        return (nmr_term){.kind = NMR_TERM_REGISTER,
                          .reg = ZydisRegisterEncode(operand->size == 64   ? ZYDIS_REGCLASS_ZMM
                                                     : operand->size == 32 ? ZYDIS_REGCLASS_YMM
                                                                           : ZYDIS_REGCLASS_XMM,
                                                     operand->reg)};
    case NMR_OPTO_MEMORY:
        return (nmr_term){
            .kind = NMR_TERM_MEMORY,
            .reg = gpr_of(operand->reg, sizeof(uint64_t)),
            .index = gpr_of(operand->index, sizeof(uint64_t)),
            .scale = (uint8_t)(operand->index != NMR_NO_REGISTER ? 1 << operand->shift : 0),
            .value = operand->value,
        };
    case NMR_OPTO_NEARBY:
        return (nmr_term){.kind = NMR_TERM_MEMORY,
                          .reg = ZYDIS_REGISTER_RIP,
                          .value = operand->value - operation->offset - length};
    case NMR_OPTO_LABEL:
        return (nmr_term){.kind = NMR_TERM_TARGET,
                          .value = address + assembly->operations.items[operation->target].offset};
    case NMR_OPTO_EXTERNAL:
        return (nmr_term){.kind = NMR_TERM_TARGET, .value = address + operand->value};
    default:
        return (nmr_term){.kind = NMR_TERM_IMMEDIATE, .value = operand->value};
    }
}

static bool encode(nmr_opto_assembly *assembly, nmr_opto_operation *operation, uint32_t length) {
    nmr_statement statement = {
        .mnemonic = operation->mnemonic,
        .prefixes = operation->prefixes,
        .term_count = operation->operand_count,
    };
    for (size_t i = 0; i < operation->operand_count; i++) {
        const nmr_opto_operand *operand = &operation->operands[i];
        statement.terms[i] = term_of(assembly, operation, operand, length);
        if (statement.terms[i].kind == NMR_TERM_MEMORY &&
            operation->mnemonic != ZYDIS_MNEMONIC_LEA) {
            statement.memory_size = operand->size;
        }
    }
    nmr_normalise_statement(&statement);
    if (!nmr_encode(&assembly->encoder, &statement,
                    assembly->draft->nmethod->info.address + operation->offset, length,
                    operation->bytes)) {
        return false;
    }
    operation->length = length;
    return true;
}

static bool is_branch(const nmr_opto_operation *operation) {
    return operation->hole == NULL && (operation->operands[0].kind == NMR_OPTO_LABEL ||
                                       operation->operands[0].kind == NMR_OPTO_EXTERNAL);
}

static uint32_t long_branch_size(const nmr_opto_operation *operation) {
    return operation->mnemonic == ZYDIS_MNEMONIC_JMP || operation->mnemonic == ZYDIS_MNEMONIC_CALL
               ? JUMP_SIZE
               : BRANCH_SIZE;
}

static void fail(const nmr_opto_assembly *assembly, nmr_opto_operation *operation) {
    const nmr_text text = assembly->nodes.items[operation->node].text;
    const nmr_text line = nmr_text_head(text, nmr_text_find(text, "\n"));
    const char *reason =
        nmr_arena_format(&assembly->draft->nmethod->arena,
                         "the OptoAssembly `%.*s` has no encoding", (int)line.length, line.data);
    operation->hole = reason != NULL ? reason : "";
}

/* A node of one instruction takes the size that it had, if an encoding has that size. */
static void measure(nmr_opto_assembly *assembly, size_t index) {
    nmr_opto_operation *operation = &assembly->operations.items[index];
    const uint32_t printed = assembly->nodes.items[operation->node].size;
    const bool is_last =
        index + 1 == assembly->operations.count || operation[1].node != operation->node;
    const bool alone = is_last && index > 0 && operation[-1].printed_offset != NMR_NO_OFFSET;
    if (is_branch(operation)) {
        operation->length = operation->is_short ? SHORT_BRANCH_SIZE : long_branch_size(operation);
        return;
    }
    if (nmr_opto_is_mark(operation) ||
        (operation->hole == NULL && alone && encode(assembly, operation, printed))) {
        return;
    }
    for (uint32_t length = 1; operation->hole == NULL; length++) {
        if (encode(assembly, operation, length)) {
            return;
        }
        if (length == NMR_MAX_INSTRUCTION_SIZE) {
            fail(assembly, operation);
        }
    }
    operation->length = alone && printed > 0 && printed != NMR_NO_OFFSET ? printed : 1;
}

/* Gives the size of the code. */
static uint64_t place(nmr_opto_assembly *assembly) {
    nmr_opto_operation *operations = assembly->operations.items;
    uint64_t end = 0;
    for (bool grew = true; grew;) {
        grew = false;
        end = 0;
        for (size_t i = 0; i < assembly->operations.count; i++) {
            const uint32_t printed = operations[i].printed_offset;
            end = printed != NMR_NO_OFFSET && printed > end ? printed : end;
            operations[i].offset = (uint32_t)end;
            end += operations[i].length;
        }
        for (size_t i = 0; i < assembly->operations.count; i++) {
            nmr_opto_operation *branch = &operations[i];
            if (is_branch(branch) && branch->length == SHORT_BRANCH_SIZE) {
                const int64_t distance =
                    (int64_t)operations[branch->target].offset - branch->offset - SHORT_BRANCH_SIZE;
                branch->length =
                    distance == (int8_t)distance ? branch->length : long_branch_size(branch);
                grew |= branch->length != SHORT_BRANCH_SIZE;
            }
        }
    }
    return end;
}

static void add_instruction(nmr_draft *draft, uint32_t offset) {
    (void)NMR_PUSH(&draft->nmethod->arena, draft->nmethod->instructions, offset);
}

static void fill(nmr_draft *draft, uint32_t offset, uint32_t end, bool is_reached) {
    if (is_reached && end - offset > LONGEST_NOP_RUN) {
        const uint32_t distance = end - offset - JUMP_SIZE;
        add_instruction(draft, offset);
        draft->code[offset++] = JUMP_OPCODE;
        for (size_t i = 0; i < sizeof(distance); i++) {
            draft->code[offset++] = (uint8_t)(distance >> 8 * i);
        }
        is_reached = false;
    }
    /* What nothing reaches must not seem to lead into the code after it. */
    const uint32_t nops_end = is_reached || offset == end ? end : end - 1;
    while (offset < nops_end) {
        const uint32_t length = nops_end - offset < LONGEST_NOP ? nops_end - offset : LONGEST_NOP;
        add_instruction(draft, offset);
        (void)ZydisEncoderNopFill(draft->code + offset, length);
        offset += length;
    }
    if (offset < end) {
        add_instruction(draft, offset);
        draft->code[offset] = HALT_OPCODE;
    }
}

static bool depends_on_place(const nmr_opto_operation *operation) {
    for (size_t i = 0; i < operation->operand_count; i++) {
        if (operation->operands[i].kind >= NMR_OPTO_NEARBY) {
            return true;
        }
    }
    return false;
}

static void write_operation(nmr_opto_assembly *assembly, nmr_opto_operation *operation) {
    nmr_draft *draft = assembly->draft;
    if (operation->hole == NULL && depends_on_place(operation) &&
        !encode(assembly, operation, operation->length)) {
        fail(assembly, operation);
    }
    if (operation->hole != NULL) {
        const nmr_hole hole = {operation->offset, operation->length, operation->hole};
        (void)NMR_PUSH(&draft->nmethod->arena, draft->nmethod->holes, hole);
    } else if (operation->length > 0) {
        memcpy(draft->code + operation->offset, operation->bytes, operation->length);
        add_instruction(draft, operation->offset);
    }
}

static void write_pool(const nmr_opto_assembly *assembly) {
    nmr_nmethod *nmethod = assembly->draft->nmethod;
    const size_t size = assembly->pool.count * NMR_OPTO_CONSTANT_SIZE;
    uint8_t *bytes = NMR_NEW_ARRAY(&nmethod->arena, uint8_t, size);
    for (size_t i = 0; i < size && bytes != NULL; i++) {
        const uint64_t bits = assembly->pool.items[(size - 1 - i) / NMR_OPTO_CONSTANT_SIZE];
        bytes[i] = (uint8_t)(bits >> 8 * (i % sizeof(bits)));
    }
    nmethod->constants = size > 0 ? bytes : NULL;
    nmethod->constants_size = (uint32_t)size;
    nmethod->constants_address = size > 0 ? nmethod->info.address - size : 0;
}

void nmr_opto_lay_out(nmr_opto_assembly *assembly) {
    nmr_draft *draft = assembly->draft;
    for (size_t i = 0; i < assembly->operations.count; i++) {
        measure(assembly, i);
    }
    const uint64_t size = place(assembly);
    if (size > NMR_MAX_NMETHOD_SIZE) {
        nmr_draft_defect(draft, draft->opto_line, "an nmethod is limited to %d MiB",
                         NMR_MAX_NMETHOD_SIZE >> 20);
        assembly->operations.count = 0;
        draft->nmethod->info.code_size = draft->nmethod->stub_offset = 0;
        return;
    }
    if (!nmr_draft_reserve_code(draft, (uint32_t)size)) {
        return;
    }
    draft->nmethod->stub_offset = (uint32_t)size;
    uint32_t end = 0;
    bool is_reached = true;
    for (size_t i = 0; i < assembly->operations.count; i++) {
        nmr_opto_operation *operation = &assembly->operations.items[i];
        fill(draft, end, operation->offset, is_reached);
        write_operation(assembly, operation);
        end = operation->offset + operation->length;
        is_reached = operation->length > 0 ? nmr_opto_falls_through(operation)
                                           : is_reached || operation->is_block;
    }
    write_pool(assembly);
}
