/* Drawing encodings, and the states to run them in. */
#include "tests/emu/sample.h"

#include <string.h>

#include "base/map.h"

enum {
    /* Legacy has four maps, VEX three maps of two lengths, and EVEX three maps of three. */
    LEGACY_ROWS = 4,
    VEX_ROWS = 6,
    EVEX_ROWS = 9,
    COMBINATIONS_PER_ROW = 4 * 2 * 256 * 8 * 2,
    NO_VEX_EXTENSION = 15,
    EVEX_BROADCAST_OR_ROUNDING = 0x10,
    MODRM_RIP_RELATIVE = 5,
    VECTOR_INDEX_ATTEMPTS = 100,
    POPF_SAFE_BITS = 0xeff,
};

typedef struct fields {
    unsigned prefix; /* none, 66, f3, f2 */
    unsigned wide;
    unsigned extension; /* R, X, B and R' */
    unsigned second;    /* vvvv and V', which are 0 when unused */
    bool plain;         /* registers 0-7, and no mask, broadcast or rounding */
} fields;

static uint64_t random_bits(uint64_t *seed) {
    return nmr_mix(++*seed);
}

uint64_t random_below(uint64_t *seed, uint64_t bound) {
    return random_bits(seed) % bound;
}

size_t sample_space(void) {
    return (size_t)(LEGACY_ROWS + 2 * (VEX_ROWS + EVEX_ROWS)) * COMBINATIONS_PER_ROW;
}

static unsigned take(size_t *combination, unsigned count) {
    unsigned digit = *combination % count;
    *combination /= count;
    return digit;
}

static uint8_t *legacy_head(uint64_t *seed, const fields *head, unsigned map, uint8_t *out) {
    static const uint8_t PREFIXES[] = {0, 0x66, 0xf3, 0xf2};
    static const uint8_t EXTRAS[] = {0xf0, 0xf0, 0x66, 0x66, 0x26, 0x2e, 0x3e};
    if (random_below(seed, 4) == 0) {
        *out++ = EXTRAS[random_below(seed, sizeof(EXTRAS))];
    }
    if (head->prefix != 0) {
        *out++ = PREFIXES[head->prefix];
    }
    if (head->wide != 0 || random_below(seed, 2) == 0) {
        *out++ = 0x40 | head->wide << 3 | (head->extension & 7);
    }
    if (map > 0) {
        *out++ = 0x0f;
    }
    if (map > 1) {
        *out++ = map == 2 ? 0x38 : 0x3a;
    }
    return out;
}

static uint8_t *vex_head(uint64_t *seed, const fields *head, unsigned row, uint8_t *out) {
    unsigned map = 1 + row % 3;
    unsigned last = (~head->second & 15) << 3 | (row / 3) << 2 | head->prefix;
    if (map == 1 && head->wide == 0 && random_below(seed, 2) == 0) {
        *out++ = 0xc5;
        *out++ = (head->extension & 1) << 7 | last;
    } else {
        *out++ = 0xc4;
        *out++ = (head->extension & 7) << 5 | map;
        *out++ = head->wide << 7 | last;
    }
    return out;
}

static uint8_t *evex_head(uint64_t *seed, const fields *head, unsigned row, uint8_t *out) {
    unsigned masking = random_below(seed, 2) == 0 ? random_bits(seed) & 0x87 : 0;
    masking |= random_below(seed, 4) == 0 ? EVEX_BROADCAST_OR_ROUNDING : 0;
    masking = head->plain ? 0 : masking;
    /* With embedded rounding, the two bits of the length choose among four directions. */
    unsigned length =
        (masking & EVEX_BROADCAST_OR_ROUNDING) != 0 && random_below(seed, 8) == 0 ? 3 : row / 3;
    *out++ = 0x62;
    *out++ = head->extension << 4 | (1 + row % 3);
    *out++ = head->wide << 7 | (~head->second & 15) << 3 | 4 | head->prefix;
    *out++ = masking | length << 5 | (~head->second & 16) >> 1;
    return out;
}

/* Zeros, ones, powers of two and their neighbours, shift counts, and floating-point specials. */
static uint64_t edge_value(uint64_t *seed) {
    static const uint64_t SPECIALS[] = {
        0x7ff0000000000000, 0xfff0000000000000, 0x7ff8000000000001, 0x7ff0000000000001,
        0x3ff0000000000000, 0x7f800000ff800000, 0x7fc000017f800001, 0x3f800000bf800000,
        0x8000000080000000, 0x7fffffff7fffffff, 0x8080808080808080, 0xffffffff00000000,
    };
    uint64_t near = random_below(seed, 3) - 1;
    uint64_t boundary = UINT64_C(1) << ((8 << random_below(seed, 4)) - 1);
    switch (random_below(seed, 9)) {
    case 0:
        return near;
    case 1:
        return boundary + near;
    case 2:
        return near - boundary;
    case 3:
        return (UINT64_C(1) << random_below(seed, 64)) + near;
    case 4:
        return random_below(seed, 70);
    case 5:
        return random_below(seed, 70) << 8 | random_below(seed, 70);
    case 6:
        return SPECIALS[random_below(seed, sizeof(SPECIALS) / sizeof(SPECIALS[0]))];
    default:
        return random_bits(seed);
    }
}

static bool decode(sample *drawn, uint64_t address) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (!nmr_decode(drawn->bytes, sizeof(drawn->bytes), address, &drawn->instruction)) {
        return false;
    }
    drawn->form = nmr_form_of(&drawn->instruction);
    return drawn->form != NULL &&
           ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, drawn->bytes, sizeof(drawn->bytes),
                                               &drawn->decoded, drawn->operands));
}

/* The opcodes of gathers and scatters, in their map. */
static bool may_have_vector_index(size_t combination) {
    bool in_register = take(&combination, 2) != 0;
    take(&combination, 8);
    unsigned opcode = take(&combination, 256) & ~3U;
    take(&combination, 2);
    bool has_prefix_66 = take(&combination, 4) == 1;
    return !in_register && (opcode == 0x90 || opcode == 0xa0) && has_prefix_66 &&
           combination >= LEGACY_ROWS && (combination - LEGACY_ROWS) / 2 % 3 == 1;
}

static bool draw_once(uint64_t *seed, size_t combination, bool plain, sample *drawn) {
    bool in_register = take(&combination, 2) != 0;
    unsigned reg = take(&combination, 8);
    unsigned opcode = take(&combination, 256);
    fields head = {.extension = plain ? NO_VEX_EXTENSION : random_below(seed, 16), .plain = plain};
    head.wide = take(&combination, 2);
    head.prefix = take(&combination, 4);

    uint8_t *out = drawn->bytes;
    for (size_t i = 0; i < sizeof(drawn->bytes); i++) {
        out[i] = random_bits(seed);
    }
    if (combination < LEGACY_ROWS) {
        out = legacy_head(seed, &head, combination, out);
    } else {
        size_t row = combination - LEGACY_ROWS;
        head.second = take(&row, 2) != 0 ? random_below(seed, plain ? 8 : 32) : 0;
        out = row < VEX_ROWS ? vex_head(seed, &head, row, out)
                             : evex_head(seed, &head, row - VEX_ROWS, out);
    }
    unsigned rm = random_below(seed, 4) == 0 ? reg : random_below(seed, 8);
    out[0] = opcode;
    out[1] = (in_register ? 3 : random_below(seed, 3)) << 6 | reg << 3 | rm;
    if (!in_register && random_below(seed, 4) == 0) {
        out[1] = reg << 3 | MODRM_RIP_RELATIVE;
    }
    return decode(drawn, 0);
}

/* Few encodings of a gather are valid: it needs a SIB byte, a mask and distinct registers. */
bool sample_draw(uint64_t *seed, size_t combination, sample *drawn) {
    size_t attempts = may_have_vector_index(combination) ? VECTOR_INDEX_ATTEMPTS : 1;
    while (attempts-- > 0) {
        if (draw_once(seed, combination, false, drawn)) {
            return true;
        }
    }
    /* A mask register leaves little choice in the other fields. */
    bool in_register = combination % 2 != 0;
    return in_register && combination >= (size_t)LEGACY_ROWS * COMBINATIONS_PER_ROW &&
           draw_once(seed, combination, true, drawn);
}

uint64_t sample_data_address(uint64_t *seed) {
    uint64_t offset = random_below(seed, 256);
    return NATIVE_DATA + 384 + (random_below(seed, 3) == 0 ? offset : offset & ~UINT64_C(63));
}

static bool uses_stack(const sample *placed) {
    for (size_t i = placed->decoded.operand_count_visible; i < placed->decoded.operand_count; i++) {
        if (placed->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY && !placed->instruction.string) {
            return true;
        }
    }
    return false;
}

static void patch(sample *placed, size_t offset, size_t bits, uint64_t value) {
    memcpy(placed->bytes + offset, &value, bits / 8);
}

void sample_place(uint64_t *seed, sample *placed, uint64_t address) {
    const ZydisDecodedInstructionRaw *raw = &placed->decoded.raw;
    const nmr_operand *memory = nmr_memory_operand(&placed->instruction);
    uint64_t immediate = edge_value(seed);
    if (placed->instruction.direct) {
        immediate = (32 + random_below(seed, 64)) * (random_below(seed, 2) == 0 ? 1 : UINT64_MAX);
    }
    patch(placed, raw->imm[0].offset, raw->imm[0].size, immediate);
    if (memory != NULL && memory->base == NMR_NO_REGISTER) {
        bool relative = (placed->decoded.attributes & ZYDIS_ATTRIB_IS_RELATIVE) != 0;
        uint64_t origin = relative ? address + placed->instruction.length : 0;
        patch(placed, raw->disp.offset, raw->disp.size, sample_data_address(seed) - origin);
    } else if (uses_stack(placed)) {
        patch(placed, raw->disp.offset, raw->disp.size, random_below(seed, 32) - 16);
    }
    decode(placed, address);
}

void sample_state(uint64_t *seed, test_state *state) {
    nmr_cpu *cpu = &state->cpu;
    uint64_t palette[32];
    for (size_t i = 0; i < 32; i++) {
        palette[i] = edge_value(seed);
    }
    /* Drawing from a palette makes operands equal far more often than chance would. */
    for (size_t i = 0; i < NMR_GPR_COUNT; i++) {
        cpu->gpr[i] = palette[random_below(seed, 32)];
    }
    for (size_t i = 0; i < NMR_MASK_COUNT; i++) {
        cpu->mask[i] = palette[random_below(seed, 32)];
    }
    for (size_t i = 0; i < sizeof(cpu->vector) / 8; i++) {
        cpu->vector[i / 8].u64[i % 8] = palette[random_below(seed, 32)];
    }
    for (size_t i = 0; i < NATIVE_DATA_SIZE; i += 8) {
        memcpy(&state->data[i], &palette[random_below(seed, 32)], 8);
    }
    cpu->rflags = random_bits(seed) & (NMR_STATUS_FLAGS | NMR_FLAG_DIRECTION);
    cpu->mxcsr = NMR_MXCSR_DEFAULT | (random_bits(seed) & NMR_MXCSR_ROUNDING);
}

static void aim(uint64_t *seed, const nmr_operand *memory, bool on_stack, nmr_cpu *cpu) {
    uint64_t distance = sample_data_address(seed) - memory->value;
    bool indexed = memory->index != NMR_NO_REGISTER;
    if (indexed && (on_stack || memory->base == NMR_NO_REGISTER)) {
        cpu->gpr[memory->index] = random_below(seed, 9);
    }
    if (memory->base == NMR_NO_REGISTER) {
        return;
    }
    if (memory->base == memory->index) {
        cpu->gpr[memory->base] = (int64_t)distance / (memory->scale + 1);
    } else {
        cpu->gpr[memory->base] = distance - (indexed ? cpu->gpr[memory->index] * memory->scale : 0);
    }
}

static void put(test_state *state, uint64_t address, uint64_t value, size_t size) {
    memcpy(&state->data[address - NATIVE_DATA], &value, size);
}

static void fit_values(uint64_t *seed, const nmr_instruction *instruction, nmr_cpu *cpu) {
    const nmr_operand *first = &instruction->operands[0];
    if (instruction->repeated) {
        cpu->gpr[NMR_RCX] = random_below(seed, 12);
    }
    if (instruction->mnemonic == ZYDIS_MNEMONIC_DIV ||
        instruction->mnemonic == ZYDIS_MNEMONIC_IDIV) {
        uint64_t extension = 0 - (cpu->gpr[NMR_RAX] >> (8 * first->size - 1) & 1);
        cpu->gpr[NMR_RDX] = random_below(seed, 2) == 0 ? extension : cpu->gpr[NMR_RDX];
    }
    if (instruction->flow != NMR_FLOW_NEXT && first->kind == NMR_OPERAND_GPR) {
        cpu->gpr[first->reg] = instruction->address - SLOT_ENTRY;
    }
    if (instruction->mnemonic == ZYDIS_MNEMONIC_LEAVE) {
        cpu->gpr[NMR_RBP] = sample_data_address(seed);
    }
}

/* Few enough values that lanes of a scatter often collide. */
static void fit_indices(uint64_t *seed, const sample *placed, nmr_vector *indices) {
    size_t size = placed->form->source_element;
    for (size_t at = 0; at < NMR_VECTOR_SIZE; at += size) {
        uint64_t index = random_below(seed, 24) - 12;
        memcpy(&indices->u8[at], &index, size);
    }
}

void sample_fit_state(uint64_t *seed, const sample *placed, test_state *state) {
    const nmr_instruction *instruction = &placed->instruction;
    const nmr_operand *memory = nmr_memory_operand(instruction);
    uint64_t landing = instruction->address - SLOT_ENTRY;
    nmr_cpu *cpu = &state->cpu;
    cpu->rip = instruction->address;
    fit_values(seed, instruction, cpu);
    if (uses_stack(placed)) {
        cpu->gpr[NMR_RSP] = sample_data_address(seed);
    }
    for (size_t i = 0; i < instruction->operand_count; i++) {
        if (instruction->operands[i].kind == NMR_OPERAND_MEMORY) {
            aim(seed, &instruction->operands[i], uses_stack(placed), cpu);
        }
    }
    if (memory != NULL && memory->index_size != 0) {
        fit_indices(seed, placed, &cpu->vector[memory->index_vector]);
    }
    if (instruction->flow == NMR_FLOW_RETURN) {
        put(state, cpu->gpr[NMR_RSP], landing, 8);
    } else if (instruction->mnemonic == ZYDIS_MNEMONIC_POPFQ) {
        put(state, cpu->gpr[NMR_RSP], random_bits(seed) & POPF_SAFE_BITS, 8);
    } else if (memory != NULL && instruction->flow != NMR_FLOW_NEXT) {
        put(state, nmr_operand_address(memory, cpu), landing, 8);
    } else if (memory != NULL && random_below(seed, 4) == 0) {
        put(state, nmr_operand_address(memory, cpu), cpu->gpr[NMR_RAX], 8);
    }
}
