/*
 * The twin gets copies of the operands, a 256-bit half at a time, with any broadcast spelled out.
 * The write mask is applied afterwards. Lane sizes come from Zydis, and not from the row under
 * test.
 */
#include "tests/emu/twin.h"

#include <string.h>

#include "base/arena.h"

enum {
    HALF = 32,
    INT3 = 0xcc,
    OPERAND_ADDRESS = NATIVE_DATA,
};

#define TWIN(evex, vex) \
    { ZYDIS_MNEMONIC_##evex, ZYDIS_MNEMONIC_##vex }

/* Twins that go by another name. */
static const ZydisMnemonic TWINS[][2] = {
    TWIN(VMOVDQU8, VMOVDQU),
    TWIN(VMOVDQU16, VMOVDQU),
    TWIN(VMOVDQU32, VMOVDQU),
    TWIN(VMOVDQU64, VMOVDQU),
    TWIN(VMOVDQA32, VMOVDQA),
    TWIN(VMOVDQA64, VMOVDQA),
    TWIN(VPANDD, VPAND),
    TWIN(VPANDQ, VPAND),
    TWIN(VPANDND, VPANDN),
    TWIN(VPANDNQ, VPANDN),
    TWIN(VPORD, VPOR),
    TWIN(VPORQ, VPOR),
    TWIN(VPXORD, VPXOR),
    TWIN(VPXORQ, VPXOR),
    TWIN(VBROADCASTI32X2, VPBROADCASTQ),
    TWIN(VBROADCASTF32X2, VPBROADCASTQ),
    TWIN(VBROADCASTI32X4, VBROADCASTI128),
    TWIN(VBROADCASTI64X2, VBROADCASTI128),
    TWIN(VBROADCASTF32X4, VBROADCASTF128),
    TWIN(VBROADCASTF64X2, VBROADCASTF128),
    TWIN(VBROADCASTI32X8, VMOVDQU),
    TWIN(VBROADCASTI64X4, VMOVDQU),
    TWIN(VBROADCASTF32X8, VMOVDQU),
    TWIN(VBROADCASTF64X4, VMOVDQU),
    TWIN(VINSERTI32X4, VINSERTI128),
    TWIN(VINSERTI64X2, VINSERTI128),
    TWIN(VINSERTF32X4, VINSERTF128),
    TWIN(VINSERTF64X2, VINSERTF128),
    TWIN(VEXTRACTI32X4, VEXTRACTI128),
    TWIN(VEXTRACTI64X2, VEXTRACTI128),
    TWIN(VEXTRACTF32X4, VEXTRACTF128),
    TWIN(VEXTRACTF64X2, VEXTRACTF128),
};

static ZydisMnemonic twin_mnemonic(ZydisMnemonic mnemonic) {
    for (size_t i = 0; i < NMR_COUNT(TWINS); i++) {
        if (TWINS[i][0] == mnemonic) {
            return TWINS[i][1];
        }
    }
    return mnemonic;
}

static bool is_named(const sample *evex, const char *part) {
    return strstr(ZydisMnemonicGetString(evex->instruction.mnemonic), part) != NULL;
}

/* Zydis counts the write mask as the second operand. */
static const ZydisDecodedOperand *described(const sample *evex, size_t position) {
    bool has_mask = evex->operands[1].encoding == ZYDIS_OPERAND_ENCODING_MASK;
    return &evex->operands[position + (position > 0 && has_mask)];
}

static bool is_scalar(const sample *evex) {
    return strstr(ZydisISASetGetString(evex->decoded.meta.isa_set), "SCALAR") != NULL;
}

static size_t half_count(const sample *evex) {
    return !is_scalar(evex) && evex->decoded.avx.vector_length == 512 ? 2 : 1;
}

static size_t broadcast_copies(const sample *evex) {
    switch (evex->decoded.avx.broadcast.mode) {
    case ZYDIS_BROADCAST_MODE_1_TO_2:
        return 2;
    case ZYDIS_BROADCAST_MODE_1_TO_4:
        return 4;
    case ZYDIS_BROADCAST_MODE_1_TO_8:
        return 8;
    default:
        return 16;
    }
}

static bool is_shift(const sample *evex) {
    return is_named(evex, "vpsll") || is_named(evex, "vpsrl") || is_named(evex, "vpsra");
}

/* Both halves see all of a shift count, and of what is broadcast. */
static bool is_shared(const sample *evex, size_t position) {
    return (position == 1 && is_named(evex, "broadcast")) ||
           (position == 2 && is_shift(evex) && described(evex, 2)->size == 128);
}

/* How many bytes of an operand one run of the twin uses. */
static size_t piece_size(const sample *evex, size_t position) {
    nmr_operand_kind kind = evex->instruction.operands[position].kind;
    size_t size = described(evex, kind == NMR_OPERAND_MASK ? 1 : position)->size / 8;
    if (kind == NMR_OPERAND_MEMORY && evex->instruction.broadcast) {
        size *= broadcast_copies(evex);
    }
    /* Zydis gives the whole register, of which a widening from bytes to quadwords uses half. */
    if (position == 1 && is_named(evex, "xbq")) {
        size = evex->decoded.avx.vector_length / 64;
    }
    return is_shared(evex, position) ? size : size / half_count(evex);
}

/* VEX broadcasts from memory what EVEX can take from a general register, and shifts only
 * registers. */
static bool goes_to_memory(const sample *evex, size_t position) {
    nmr_operand_kind kind = evex->instruction.operands[position].kind;
    return (kind == NMR_OPERAND_MEMORY && !(position == 1 && is_shift(evex))) ||
           (kind == NMR_OPERAND_GPR && is_named(evex, "broadcast"));
}

static ZydisEncoderOperand twin_operand(const sample *evex, size_t position, size_t half,
                                        uint64_t address) {
    const ZydisDecodedOperand *original = described(evex, position);
    ZydisEncoderOperand operand = {.type = original->type};
    size_t size = piece_size(evex, position);
    if (goes_to_memory(evex, position)) {
        bool from_register = original->type == ZYDIS_OPERAND_TYPE_REGISTER;
        operand.type = ZYDIS_OPERAND_TYPE_MEMORY;
        operand.mem.displacement = (int64_t)address;
        operand.mem.size = from_register ? evex->operands[0].element_size / 8 : size;
    } else if (original->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        /* These two have a bit of the immediate for each lane. */
        bool by_lane = is_named(evex, "vshufpd") || is_named(evex, "vpermilpd");
        operand.imm.u = original->imm.value.u >> (by_lane ? 4 * half : 0);
    } else if (evex->instruction.operands[position].kind == NMR_OPERAND_GPR) {
        operand.reg.value = original->reg.value;
    } else {
        operand.type = ZYDIS_OPERAND_TYPE_REGISTER;
        operand.reg.value =
            ZydisRegisterEncode(size > 16 ? ZYDIS_REGCLASS_YMM : ZYDIS_REGCLASS_XMM, position);
    }
    return operand;
}

/* The length, or 0. */
static size_t encode(const sample *evex, size_t half, uint64_t address, uint8_t *bytes) {
    const nmr_instruction *instruction = &evex->instruction;
    const nmr_operand *memory = nmr_memory_operand(instruction);
    ZydisEncoderRequest request = {
        .machine_mode = ZYDIS_MACHINE_MODE_LONG_64,
        .allowed_encodings = ZYDIS_ENCODABLE_ENCODING_VEX,
        .mnemonic = twin_mnemonic(instruction->mnemonic),
        .operand_count = instruction->operand_count,
    };
    if (instruction->encoding != NMR_ENCODING_EVEX || (memory != NULL && memory->index_size != 0) ||
        (half_count(evex) > 1 && (evex->form->traits & NMR_TRAIT_NO_TWIN) != 0)) {
        return 0;
    }
    for (size_t i = 0; i < instruction->operand_count; i++) {
        request.operands[i] = twin_operand(evex, i, half, address);
    }
    ZyanUSize length = NMR_MAX_INSTRUCTION_SIZE;
    return ZYAN_SUCCESS(ZydisEncoderEncodeInstruction(&request, bytes, &length)) ? length : 0;
}

bool twin_exists(const sample *evex) {
    uint8_t bytes[NMR_MAX_INSTRUCTION_SIZE];
    return encode(evex, 0, OPERAND_ADDRESS, bytes) != 0;
}

static bool host_has_twin(const sample *evex) {
    uint8_t bytes[NMR_MAX_INSTRUCTION_SIZE];
    size_t length = encode(evex, 0, OPERAND_ADDRESS, bytes);
    ZydisDecoder decoder;
    ZydisDecodedInstruction decoded;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return length != 0 && native_has(ZYDIS_ISA_EXT_AVX2) &&
           ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, length, &decoded)) &&
           native_runs(&decoded);
}

static uint8_t *place_of(const nmr_operand *operand, test_state *state) {
    switch (operand->kind) {
    case NMR_OPERAND_MEMORY:
        return &state->data[nmr_operand_address(operand, &state->cpu) - NATIVE_DATA];
    case NMR_OPERAND_GPR:
        return (uint8_t *)&state->cpu.gpr[operand->reg];
    default:
        return state->cpu.vector[operand->reg].u8;
    }
}

static void copy_operand(const sample *evex, size_t position, size_t half, test_state *from,
                         uint8_t *to) {
    const nmr_operand *operand = &evex->instruction.operands[position];
    const uint8_t *bytes = place_of(operand, from);
    size_t start = is_shared(evex, position) ? 0 : half * piece_size(evex, position);
    for (size_t i = 0; i < HALF; i++) {
        to[i] = bytes[(start + i) % operand->size];
    }
}

static size_t lane_size(const sample *evex) {
    bool compares = evex->instruction.operands[0].kind == NMR_OPERAND_MASK;
    return described(evex, compares ? 1 : 0)->element_size / 8;
}

/* A narrowing conversion fills part of its destination, and an extract takes part of a vector. */
static size_t lane_count(const sample *evex) {
    if (is_scalar(evex)) {
        return 1;
    }
    size_t source = is_named(evex, "vcvt") ? described(evex, 1)->element_size / 8 : 0;
    size_t size = source > lane_size(evex) ? source : lane_size(evex);
    size_t bits =
        is_named(evex, "vextract") ? evex->operands[0].size : evex->decoded.avx.vector_length;
    return size == 0 ? 1 : bits / 8 / size;
}

static uint64_t selection(const sample *evex, const test_state *state) {
    uint8_t mask = evex->decoded.raw.evex.aaa;
    return mask == 0 ? UINT64_MAX : state->cpu.mask[mask];
}

/* A lane that the mask drops raises no floating-point exception, and neither does 1. */
static void quieten(const sample *evex, size_t position, uint64_t selected, uint8_t *lanes) {
    static const uint64_t ONES[] = {[2] = 0x3c00, [4] = 0x3f800000, [8] = 0x3ff0000000000000};
    ZydisExceptionClass class = evex->decoded.meta.exception_class;
    bool computes = class == ZYDIS_EXCEPTION_CLASS_E2 || class == ZYDIS_EXCEPTION_CLASS_E3 ||
                    class == ZYDIS_EXCEPTION_CLASS_E11;
    bool passes_through = is_scalar(evex) && is_named(evex, "vcvt") && position == 1;
    if (!computes || passes_through) {
        return;
    }
    size_t size = described(evex, position)->element_size / 8;
    for (size_t i = 0; i < (is_scalar(evex) ? 1 : HALF / size); i++) {
        if ((selected >> i & 1) == 0) {
            memcpy(&lanes[i * size], &ONES[size], size);
        }
    }
}

/* Leaves the result in register 0 of `twin`, wherever the instruction has it. */
static nmr_stop_kind run_half(const sample *evex, size_t half, uint64_t scratch, test_state *state,
                              test_state *twin) {
    const nmr_instruction *instruction = &evex->instruction;
    const nmr_operand *memory = nmr_memory_operand(instruction);
    size_t skew = memory != NULL && nmr_operand_address(memory, &state->cpu) % memory->size != 0;
    uint64_t selected = selection(evex, state) >> (half * lane_count(evex) / 2);
    *twin = *state;
    for (size_t i = 0; i < instruction->operand_count; i++) {
        nmr_operand_kind kind = instruction->operands[i].kind;
        if (goes_to_memory(evex, i) || kind == NMR_OPERAND_VECTOR || kind == NMR_OPERAND_MEMORY) {
            uint8_t *copy = goes_to_memory(evex, i) ? &twin->data[skew] : twin->cpu.vector[i].u8;
            copy_operand(evex, i, half, state, copy);
            quieten(evex, i, selected, copy);
        }
    }
    if (evex->decoded.avx.rounding.mode != ZYDIS_ROUNDING_MODE_INVALID) {
        uint64_t control = evex->decoded.raw.evex.L2 << 1 | evex->decoded.raw.evex.L;
        twin->cpu.mxcsr &= ~(uint64_t)NMR_MXCSR_ROUNDING;
        twin->cpu.mxcsr |= control << NMR_MXCSR_ROUNDING_SHIFT;
    }
    uint8_t *code = native_bytes(scratch);
    code[encode(evex, half, OPERAND_ADDRESS + skew, code)] = INT3;
    twin->cpu.rip = scratch;
    nmr_stop_kind kind = native_run(twin);
    if (evex->decoded.raw.evex.b == 0 || memory != NULL) {
        state->cpu.mxcsr = twin->cpu.mxcsr;
    }
    if (goes_to_memory(evex, 0)) {
        memcpy(twin->cpu.vector[0].u8, &twin->data[skew], HALF);
    }
    return kind;
}

static void deliver_mask(const sample *evex, const nmr_vector *result, test_state *state) {
    uint64_t lanes = 0;
    for (size_t i = 0; i < lane_count(evex); i++) {
        lanes |= (uint64_t)(result->u8[i * lane_size(evex)] & 1) << i;
    }
    state->cpu.mask[evex->instruction.operands[0].reg] = lanes & selection(evex, state);
}

static void deliver_lanes(const sample *evex, nmr_vector *result, test_state *state) {
    const nmr_operand *destination = &evex->instruction.operands[0];
    uint8_t *place = place_of(destination, state);
    uint64_t selected = selection(evex, state);
    for (size_t i = 0; selected != UINT64_MAX && i < lane_count(evex) * lane_size(evex); i++) {
        if ((selected >> (i / lane_size(evex)) & 1) == 0) {
            result->u8[i] = evex->decoded.raw.evex.z != 0 ? 0 : place[i];
        }
    }
    memcpy(place, result->u8,
           destination->kind == NMR_OPERAND_MEMORY ? destination->size : NMR_VECTOR_SIZE);
}

/* An aligned move that selects no lane does not fault, where its twin would. */
static bool selects_nothing(const sample *evex, const test_state *state) {
    uint64_t selected = selection(evex, state);
    return selected == 0 || (selected != UINT64_MAX && selected << (64 - lane_count(evex)) == 0);
}

bool twin_run(const sample *evex, uint64_t scratch, test_state *state, nmr_stop_kind *kind) {
    const nmr_operand *destination = &evex->instruction.operands[0];
    if (!host_has_twin(evex)) {
        return false;
    }
    nmr_vector result = {{0}};
    test_state twin;
    for (size_t half = 0; half < half_count(evex); half++) {
        *kind = run_half(evex, half, scratch, state, &twin);
        if (*kind != NMR_STOP_HALT && !selects_nothing(evex, state)) {
            return true;
        }
        size_t size = half_count(evex) == 1 ? HALF : piece_size(evex, 0);
        memcpy(&result.u8[half * size], twin.cpu.vector[0].u8, size);
    }
    if (*kind != NMR_STOP_HALT) {
        result = (nmr_vector){{0}};
    }
    if (destination->kind == NMR_OPERAND_MASK) {
        deliver_mask(evex, &result, state);
    } else if (destination->kind != NMR_OPERAND_GPR && destination->written) {
        deliver_lanes(evex, &result, state);
    }
    memcpy(state->cpu.gpr, twin.cpu.gpr, sizeof(twin.cpu.gpr));
    state->cpu.rflags = twin.cpu.rflags;
    state->cpu.rip += evex->instruction.length;
    *kind = NMR_STOP_HALT;
    return true;
}
