/*
 * Encoding a statement to exactly the bytes that it has room for. Zydis gives the shortest form,
 * and HotSpot often emits a longer one, so the longer ones are searched in order of likelihood.
 */
#include "loader/read/text/encode.h"

#include <string.h>

#include "emu/instruction.h"

enum {
    CS_PREFIX = 0x2e,
};

typedef struct code {
    uint8_t bytes[NMR_MAX_INSTRUCTION_SIZE + 1];
    size_t length;
} code;

/* What is asked of Zydis beyond the statement. A placeholder forces a field to its own width. */
typedef struct choice {
    uint16_t memory_size;
    int64_t immediate; /* a placeholder, or 0 */
    int64_t displacement;
    enum {
        PLAIN,
        UNSIGNED_BYTE,
        REGISTER_IN_IMMEDIATE,
        TOP_FIRST, /* with the st(0) that an x87 statement leaves out */
        TOP_LAST,
        EVEX_MASKED,
        EVEX_UNMASKED,
        STYLE_COUNT,
    } style;
} choice;

typedef struct job {
    nmr_encoder *encoder;
    const nmr_statement *statement;
    uint64_t address;
    uint32_t length;
} job;

static const int64_t immediate_placeholders[] = {0, 0x12345678, 0x1234, 0x1234567812345678};
/* 64 stays one byte however EVEX scales it. */
static const int64_t displacement_placeholders[] = {0, 0x12345671, 64};
static const uint16_t memory_sizes[] = {8, 4, 16, 32, 64, 1, 2, 10};

static const struct {
    uint8_t count;
    ZydisBroadcastMode mode;
} broadcasts[] = {
    {2, ZYDIS_BROADCAST_MODE_1_TO_2},   {4, ZYDIS_BROADCAST_MODE_1_TO_4},
    {8, ZYDIS_BROADCAST_MODE_1_TO_8},   {16, ZYDIS_BROADCAST_MODE_1_TO_16},
    {32, ZYDIS_BROADCAST_MODE_1_TO_32},
};

bool nmr_encoder_open(nmr_encoder *encoder, nmr_arena *arena) {
    (void)ZydisDecoderInit(&encoder->decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    encoder->checker = nmr_disassembler_new(false);
    return encoder->checker != NULL && nmr_vocabulary_init(&encoder->vocabulary, arena);
}

void nmr_encoder_close(nmr_encoder *encoder) {
    nmr_disassembler_free(encoder->checker);
}

static const nmr_term *term_of_kind(const nmr_statement *statement, nmr_term_kind kind) {
    for (size_t i = 0; i < statement->term_count; i++) {
        if (statement->terms[i].kind == kind) {
            return &statement->terms[i];
        }
    }
    return NULL;
}

static void put_number(uint8_t *bytes, size_t size, int64_t number) {
    for (size_t i = 0; i < size; i++) {
        bytes[i] = (uint8_t)((uint64_t)number >> 8 * i);
    }
}

/* The long form keeps its displacement, in which the JVM stores data after a call. */
static bool encode_nop(const nmr_statement *statement, uint32_t length, uint8_t *bytes) {
    enum {
        OPERAND_SIZE_PREFIX = 0x66,
        LONGEST_PLAIN = 4,
        LONG_FORM = 8,
    };
    const bool has_operand = statement->term_count > 0;
    if ((statement->prefixes & ~ZYDIS_ATTRIB_HAS_OPERANDSIZE) != 0 ||
        (!has_operand && length > LONGEST_PLAIN)) {
        return false;
    }
    const uint32_t body = !has_operand ? 1 : length < LONG_FORM ? length : LONG_FORM;
    memset(bytes, OPERAND_SIZE_PREFIX, length - body);
    (void)ZydisEncoderNopFill(bytes + length - body, body);
    if (body == LONG_FORM) {
        put_number(bytes + length - sizeof(int32_t), sizeof(int32_t), statement->terms[0].value);
    }
    return true;
}

static ZydisEncoderOperand operand_of(const job *work, const nmr_term *term, const choice *chosen) {
    ZydisEncoderOperand operand = {.type = ZYDIS_OPERAND_TYPE_IMMEDIATE};
    switch (term->kind) {
    case NMR_TERM_REGISTER:
        operand.type = ZYDIS_OPERAND_TYPE_REGISTER;
        operand.reg.value = term->reg;
        break;
    case NMR_TERM_MEMORY:
        operand.type = ZYDIS_OPERAND_TYPE_MEMORY;
        operand.mem.base = term->reg;
        operand.mem.index = term->index;
        operand.mem.scale = term->scale;
        operand.mem.displacement = chosen->displacement != 0 ? chosen->displacement : term->value;
        operand.mem.size = chosen->memory_size;
        break;
    case NMR_TERM_IMMEDIATE:
        operand.imm.s = chosen->immediate != 0           ? chosen->immediate
                        : chosen->style >= UNSIGNED_BYTE ? (uint8_t)term->value
                                                         : term->value;
        break;
    case NMR_TERM_TARGET:
        operand.imm.u = (uint64_t)term->value - work->address - work->length;
        break;
    }
    return operand;
}

static void describe_branch(const job *work, ZydisEncoderRequest *request) {
    enum {
        SHORT_BRANCH_SIZE = 2,
    };
    if (term_of_kind(work->statement, NMR_TERM_TARGET) != NULL) {
        const bool is_short = work->length == SHORT_BRANCH_SIZE;
        request->branch_width = is_short ? ZYDIS_BRANCH_WIDTH_8 : ZYDIS_BRANCH_WIDTH_32;
    } else if (request->mnemonic == ZYDIS_MNEMONIC_RET || request->mnemonic == ZYDIS_MNEMONIC_JMP ||
               request->mnemonic == ZYDIS_MNEMONIC_CALL) {
        request->branch_type = ZYDIS_BRANCH_TYPE_NEAR;
    }
}

static ZydisEncoderRequest request_of(const job *work, const choice *chosen) {
    const nmr_statement *statement = work->statement;
    ZydisEncoderRequest request = {
        .machine_mode = ZYDIS_MACHINE_MODE_LONG_64,
        .allowed_encodings = chosen->style >= EVEX_MASKED
                                 ? ZYDIS_ENCODABLE_ENCODING_EVEX
                                 : ZYDIS_ENCODABLE_ENCODING_LEGACY | ZYDIS_ENCODABLE_ENCODING_VEX,
        .mnemonic = statement->mnemonic,
        .prefixes = statement->prefixes,
        .evex = {.zeroing_mask = statement->zeroing,
                 .rounding = statement->rounding,
                 .sae = statement->suppresses_exceptions},
    };
    const nmr_term top = {.reg = ZYDIS_REGISTER_ST0};
    if (chosen->style == TOP_FIRST) {
        request.operands[request.operand_count++] = operand_of(work, &top, chosen);
    }
    for (size_t i = 0; i < statement->term_count; i++) {
        request.operands[request.operand_count++] = operand_of(work, &statement->terms[i], chosen);
        if (i == 0 && chosen->style == EVEX_MASKED) {
            const nmr_term mask = {
                .reg = statement->mask != ZYDIS_REGISTER_NONE ? statement->mask : ZYDIS_REGISTER_K0,
            };
            request.operands[request.operand_count++] = operand_of(work, &mask, chosen);
        }
    }
    if (chosen->style == TOP_LAST) {
        request.operands[request.operand_count++] = operand_of(work, &top, chosen);
    }
    if (chosen->style == REGISTER_IN_IMMEDIATE) {
        request.operands[NMR_MAX_TERMS - 1].reg.is4 = true;
    }
    for (size_t i = 0; i < NMR_COUNT(broadcasts); i++) {
        if (broadcasts[i].count == statement->broadcast) {
            request.evex.broadcast = broadcasts[i].mode;
        }
    }
    describe_branch(work, &request);
    return request;
}

static void insert(code *result, size_t at, uint8_t byte) {
    memmove(result->bytes + at + 1, result->bytes + at, result->length - at);
    result->bytes[at] = byte;
    result->length++;
}

/* The forms with the accumulator or a count of one built in have general ones a byte longer. */
static bool generalise_opcode(code *result, size_t at) {
    const uint8_t opcode = result->bytes[at];
    const uint8_t wide = opcode & 1;
    uint8_t modrm = 0xc0;
    if ((opcode & 0xc6) == 0x04) { /* add, or, adc, sbb, and, sub, xor, cmp */
        result->bytes[at] = 0x80 | wide;
        modrm |= opcode & 0x38;
    } else if ((opcode & 0xfe) == 0xa8) { /* test */
        result->bytes[at] = 0xf6 | wide;
    } else if ((opcode & 0xf8) == 0x90) { /* xchg */
        result->bytes[at] = 0x87;
        modrm |= opcode & 0x07;
    } else if ((opcode & 0xfe) == 0xd0) { /* shifts and rotations */
        result->bytes[at] = 0xc0 | wide;
        insert(result, result->length, 1);
        return true;
    } else {
        return false;
    }
    insert(result, at + 1, modrm);
    return true;
}

static bool has_byte_operand(const nmr_statement *statement) {
    for (size_t i = 0; i < statement->term_count; i++) {
        if (ZydisRegisterGetClass(statement->terms[i].reg) == ZYDIS_REGCLASS_GPR8) {
            return true;
        }
    }
    return false;
}

/* Makes the encoding one byte longer, where the instruction set has such a form. */
static void lengthen(const job *work, const ZydisDecodedInstruction *decoded, code *result) {
    const bool has_rex = (decoded->attributes & ZYDIS_ATTRIB_HAS_REX) != 0;
    const bool moves_stack =
        decoded->mnemonic == ZYDIS_MNEMONIC_PUSH || decoded->mnemonic == ZYDIS_MNEMONIC_POP;
    const size_t at = decoded->raw.prefix_count - (size_t)has_rex;
    if (decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_VEX && result->bytes[at] == 0xc5) {
        const uint8_t fields = result->bytes[at + 1];
        result->bytes[at] = 0xc4;
        result->bytes[at + 1] = fields & 0x7f;
        insert(result, at + 1, (fields & 0x80) | 0x61);
    } else if (decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY &&
               !generalise_opcode(result, at + has_rex) && !has_rex) {
        /* A REX prefix that changes nothing. */
        if (has_byte_operand(work->statement)) {
            insert(result, at, 0x40);
        } else if ((moves_stack && term_of_kind(work->statement, NMR_TERM_MEMORY) != NULL) ||
                   decoded->mnemonic == ZYDIS_MNEMONIC_STOSB) {
            insert(result, at, 0x48);
        }
    }
}

static bool read_bytes(nmr_encoder *encoder, const uint8_t *bytes, size_t length, uint64_t address,
                       nmr_statement *statement) {
    char text[NMR_DISASSEMBLY_SIZE];
    return nmr_disassemble(encoder->checker, bytes, length, address, text) == length &&
           nmr_parse_statement(&encoder->vocabulary, NMR_SYNTAX_ATT, nmr_text_of(text), statement);
}

static bool reads_back(const job *work, const code *result) {
    nmr_statement read;
    return read_bytes(work->encoder, result->bytes, result->length, work->address, &read) &&
           nmr_statements_agree(work->statement, &read);
}

static bool try_choice(const job *work, const choice *chosen, code *result) {
    const ZydisEncoderRequest request = request_of(work, chosen);
    ZydisDecodedInstruction decoded;
    ZyanUSize length = NMR_MAX_INSTRUCTION_SIZE;
    if (ZYAN_FAILED(ZydisEncoderEncodeInstruction(&request, result->bytes, &length)) ||
        (length != work->length && length + 1 != work->length) ||
        ZYAN_FAILED(ZydisDecoderDecodeInstruction(&work->encoder->decoder, NULL, result->bytes,
                                                  length, &decoded))) {
        return false;
    }
    result->length = length;
    if (chosen->immediate != 0) {
        put_number(result->bytes + decoded.raw.imm[0].offset, decoded.raw.imm[0].size / 8U,
                   term_of_kind(work->statement, NMR_TERM_IMMEDIATE)->value);
    }
    if (chosen->displacement != 0) {
        put_number(result->bytes + decoded.raw.disp.offset, decoded.raw.disp.size / 8U,
                   term_of_kind(work->statement, NMR_TERM_MEMORY)->value);
    }
    if (length < work->length) {
        lengthen(work, &decoded, result);
    }
    return result->length == work->length && reads_back(work, result);
}

static bool search_widths(const job *work, choice chosen, code *result) {
    const bool has_immediate = term_of_kind(work->statement, NMR_TERM_IMMEDIATE) != NULL;
    const bool has_memory = term_of_kind(work->statement, NMR_TERM_MEMORY) != NULL;
    for (size_t d = 0; d < (has_memory ? NMR_COUNT(displacement_placeholders) : 1); d++) {
        for (size_t i = 0; i < (has_immediate ? NMR_COUNT(immediate_placeholders) : 1); i++) {
            chosen.displacement = displacement_placeholders[d];
            chosen.immediate = immediate_placeholders[i];
            if (try_choice(work, &chosen, result)) {
                return true;
            }
        }
    }
    return false;
}

static bool suits(const nmr_statement *statement, const choice *chosen) {
    switch (chosen->style) {
    case UNSIGNED_BYTE:
        return term_of_kind(statement, NMR_TERM_IMMEDIATE) != NULL;
    case REGISTER_IN_IMMEDIATE:
        return statement->term_count == NMR_MAX_TERMS;
    case TOP_FIRST:
    case TOP_LAST:
        return nmr_is_x87(statement) && statement->term_count == 1;
    case EVEX_MASKED:
    case EVEX_UNMASKED:
        return ZydisMnemonicGetString(statement->mnemonic)[0] == 'v';
    default:
        return true;
    }
}

static bool search(const job *work, uint16_t memory_size, code *result) {
    for (choice chosen = {.memory_size = memory_size}; chosen.style < STYLE_COUNT; chosen.style++) {
        if (suits(work->statement, &chosen) && search_widths(work, chosen, result)) {
            return true;
        }
    }
    return false;
}

/* The commonest instructions, which spares them the search. */
static bool takes_size_of_register(ZydisMnemonic mnemonic) {
    return mnemonic == ZYDIS_MNEMONIC_MOV || mnemonic == ZYDIS_MNEMONIC_CMP ||
           mnemonic == ZYDIS_MNEMONIC_TEST || mnemonic == ZYDIS_MNEMONIC_ADD;
}

/* Where the text gives no size that works, the instruction must leave only one possible. */
static bool search_sizes(const job *work, code *result) {
    const nmr_statement *statement = work->statement;
    if (term_of_kind(statement, NMR_TERM_MEMORY) == NULL) {
        return search(work, 0, result);
    }
    if (statement->memory_size != 0 && search(work, statement->memory_size, result)) {
        return true;
    }
    const uint32_t register_size =
        nmr_register_size(&statement->terms[statement->terms[0].kind == NMR_TERM_MEMORY]);
    if (statement->memory_size == 0 && takes_size_of_register(statement->mnemonic) &&
        register_size != 0) {
        return search(work, (uint16_t)register_size, result);
    }
    bool found = false;
    for (size_t i = 0; i < NMR_COUNT(memory_sizes); i++) {
        code candidate;
        if (search(work, memory_sizes[i], &candidate)) {
            if (found && memcmp(candidate.bytes, result->bytes, work->length) != 0) {
                return false;
            }
            *result = candidate;
            found = true;
        }
    }
    return found;
}

static bool search_readings(job work, code *result) {
    const nmr_statement *stated = work.statement;
    nmr_statement reading;
    for (uint32_t i = 0; i < NMR_READING_COUNT; i++) {
        reading = *stated;
        work.statement = &reading;
        if (nmr_reread_statement(&reading, i, work.address + work.length) &&
            search_sizes(&work, result)) {
            return true;
        }
    }
    return false;
}

bool nmr_encode(nmr_encoder *encoder, const nmr_statement *statement, uint64_t address,
                uint32_t length, uint8_t *bytes) {
    if (length == 0 || length > NMR_MAX_INSTRUCTION_SIZE) {
        return false;
    }
    if (statement->mnemonic == ZYDIS_MNEMONIC_NOP) {
        return encode_nop(statement, length, bytes);
    }
    const uint32_t padding = statement->padding;
    const job work = {encoder, statement, address + padding, length - padding};
    code result;
    if (padding >= length || !search_readings(work, &result)) {
        return false;
    }
    memset(bytes, CS_PREFIX, padding);
    memcpy(bytes + padding, result.bytes, work.length);
    return true;
}

bool nmr_bytes_agree(nmr_encoder *encoder, const nmr_statement *statement, uint64_t address,
                     uint32_t length, const uint8_t *bytes) {
    nmr_statement read;
    if (!read_bytes(encoder, bytes, length, address, &read)) {
        return false;
    }
    for (uint32_t i = 0; i < NMR_READING_COUNT; i++) {
        nmr_statement reading = *statement;
        if (nmr_reread_statement(&reading, i, address + length) &&
            nmr_statements_agree(&reading, &read)) {
            return true;
        }
    }
    return statement->mnemonic == ZYDIS_MNEMONIC_NOP && read.mnemonic == ZYDIS_MNEMONIC_NOP;
}

uint32_t nmr_encodable_lengths(nmr_encoder *encoder, const nmr_statement *statement,
                               uint64_t address) {
    uint32_t lengths = 0;
    for (uint32_t length = 1; length <= NMR_MAX_INSTRUCTION_SIZE; length++) {
        uint8_t bytes[NMR_MAX_INSTRUCTION_SIZE];
        lengths |= (uint32_t)nmr_encode(encoder, statement, address, length, bytes) << length;
    }
    return lengths;
}
