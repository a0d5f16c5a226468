/* Decoding: Zydis's description of an instruction, reduced to an nmr_instruction. */
#include "emu/instruction.h"

#include <Zydis/Zydis.h>

enum {
    VEX_REGISTERS = 0xffff,
};

static nmr_operand_kind register_kind(ZydisRegister reg) {
    switch (ZydisRegisterGetClass(reg)) {
    case ZYDIS_REGCLASS_GPR8:
    case ZYDIS_REGCLASS_GPR16:
    case ZYDIS_REGCLASS_GPR32:
    case ZYDIS_REGCLASS_GPR64:
        return NMR_OPERAND_GPR;
    case ZYDIS_REGCLASS_XMM:
    case ZYDIS_REGCLASS_YMM:
    case ZYDIS_REGCLASS_ZMM:
        return NMR_OPERAND_VECTOR;
    case ZYDIS_REGCLASS_MASK:
        return NMR_OPERAND_MASK;
    default:
        return NMR_OPERAND_OTHER;
    }
}

static uint8_t gpr_number(ZydisRegister reg) {
    if (register_kind(reg) != NMR_OPERAND_GPR) {
        return NMR_NO_REGISTER;
    }
    return (uint8_t)ZydisRegisterGetId(
        ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg));
}

static void convert_register(ZydisRegister reg, nmr_operand *operand) {
    operand->kind = register_kind(reg);
    operand->size = (uint8_t)(ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, reg) / 8);
    operand->reg =
        operand->kind == NMR_OPERAND_GPR ? gpr_number(reg) : (uint8_t)ZydisRegisterGetId(reg);
    operand->high_byte = reg >= ZYDIS_REGISTER_AH && reg <= ZYDIS_REGISTER_BH;
}

static bool is_hint(const ZydisDecodedInstruction *decoded) {
    return decoded->mnemonic == ZYDIS_MNEMONIC_NOP ||
           decoded->meta.category == ZYDIS_CATEGORY_PREFETCH ||
           decoded->meta.category == ZYDIS_CATEGORY_PREFETCHWT1;
}

static void convert_memory(const ZydisDecodedInstruction *decoded,
                           const ZydisDecodedOperandMem *memory, nmr_instruction *instruction,
                           nmr_operand *operand) {
    operand->kind = NMR_OPERAND_MEMORY;
    if (memory->type == ZYDIS_MEMOP_TYPE_AGEN || is_hint(decoded)) {
        operand->kind = NMR_OPERAND_ADDRESS;
        operand->read = false;
        operand->written = false;
    }
    operand->base = gpr_number(memory->base);
    operand->index = gpr_number(memory->index);
    operand->scale = memory->scale == 0 ? 1 : memory->scale;
    operand->value = memory->disp.value;
    if (memory->base == ZYDIS_REGISTER_RIP) {
        uint64_t next = instruction->address + instruction->length;
        operand->value = (int64_t)(next + (uint64_t)memory->disp.value);
    }
    if (decoded->mnemonic == ZYDIS_MNEMONIC_NOP) {
        return;
    }
    if (memory->segment == ZYDIS_REGISTER_FS || memory->segment == ZYDIS_REGISTER_GS) {
        instruction->peculiarity = "an fs or gs segment";
    } else if (decoded->address_width != 64) {
        instruction->peculiarity = "32-bit addressing";
    } else if (memory->type == ZYDIS_MEMOP_TYPE_VSIB) {
        operand->index_vector = (uint8_t)ZydisRegisterGetId(memory->index);
        operand->index_size =
            (uint8_t)(ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, memory->index) / 8);
        instruction->vectors_read |= UINT32_C(1) << operand->index_vector;
    }
}

static void convert_immediate(const ZydisDecodedOperandImm *immediate, nmr_instruction *instruction,
                              nmr_operand *operand) {
    const nmr_operand *destination = &instruction->operands[0];
    operand->kind = NMR_OPERAND_IMMEDIATE;
    operand->value = immediate->value.s;
    if (immediate->is_relative) {
        instruction->direct = true;
        instruction->target = instruction->address + instruction->length + immediate->value.u;
        operand->value = (int64_t)instruction->target;
    } else if (instruction->mnemonic == ZYDIS_MNEMONIC_MOV &&
               destination->kind == NMR_OPERAND_GPR && destination->size == 4) {
        operand->value = (uint32_t)immediate->value.u;
    }
}

static nmr_operand convert_operand(const ZydisDecodedInstruction *decoded,
                                   const ZydisDecodedOperand *source,
                                   nmr_instruction *instruction) {
    /* A repeated string instruction is conditional only in that it may have no elements. */
    bool merges = (source->actions & ZYDIS_OPERAND_ACTION_CONDWRITE) != 0 && !instruction->string;
    nmr_operand operand = {
        .kind = NMR_OPERAND_OTHER,
        .size = source->size / 8 > UINT8_MAX ? UINT8_MAX : (uint8_t)(source->size / 8),
        .read = (source->actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0 || merges,
        .written = (source->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0,
        .reg = NMR_NO_REGISTER,
        .base = NMR_NO_REGISTER,
        .index = NMR_NO_REGISTER,
        .scale = 1,
    };
    if (source->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        convert_register(source->reg.value, &operand);
    } else if (source->type == ZYDIS_OPERAND_TYPE_MEMORY) {
        convert_memory(decoded, &source->mem, instruction, &operand);
    } else if (source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        convert_immediate(&source->imm, instruction, &operand);
    }
    return operand;
}

static uint16_t gpr_bit(uint8_t reg) {
    return reg < NMR_GPR_COUNT ? (uint16_t)(1U << reg) : 0;
}

static void note_registers(const nmr_operand *operand, nmr_instruction *instruction) {
    uint16_t address_registers = gpr_bit(operand->base) | gpr_bit(operand->index);
    instruction->gprs_read |= address_registers;
    if (operand->kind == NMR_OPERAND_GPR) {
        instruction->gprs_read |= gpr_bit(operand->read ? operand->reg : NMR_NO_REGISTER);
        instruction->gprs_written |= gpr_bit(operand->written ? operand->reg : NMR_NO_REGISTER);
    } else if (operand->kind == NMR_OPERAND_VECTOR) {
        instruction->vectors_read |= (uint32_t)operand->read << operand->reg;
        instruction->vectors_written |= (uint32_t)operand->written << operand->reg;
    } else if (operand->kind == NMR_OPERAND_MEMORY && instruction->string) {
        /* Zydis leaves out that scas and cmps advance their pointers. */
        instruction->gprs_written |= address_registers;
    }
}

static bool is_shown(const ZydisDecodedOperand *source, const nmr_instruction *instruction) {
    if (instruction->string) {
        return source->type == ZYDIS_OPERAND_TYPE_MEMORY;
    }
    if (instruction->mnemonic == ZYDIS_MNEMONIC_NOP && instruction->operand_count > 0) {
        return false;
    }
    return source->visibility != ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
           source->encoding != ZYDIS_OPERAND_ENCODING_MASK;
}

static void convert_operands(const ZydisDecodedInstruction *decoded,
                             const ZydisDecodedOperand *sources, nmr_instruction *instruction) {
    for (size_t i = 0; i < decoded->operand_count; i++) {
        nmr_operand operand = convert_operand(decoded, &sources[i], instruction);
        if (decoded->mnemonic != ZYDIS_MNEMONIC_NOP) {
            note_registers(&operand, instruction);
        }
        if (is_shown(&sources[i], instruction) && instruction->operand_count < NMR_MAX_OPERANDS) {
            instruction->operands[instruction->operand_count++] = operand;
        }
    }
    if (decoded->mnemonic == ZYDIS_MNEMONIC_VZEROALL) {
        instruction->vectors_written = VEX_REGISTERS;
    }
}

static nmr_flow flow_of(const ZydisDecodedInstruction *decoded) {
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_UD2:
        return NMR_FLOW_HALT;
    case ZYDIS_MNEMONIC_JMP:
        return NMR_FLOW_JUMP;
    case ZYDIS_MNEMONIC_CALL:
        return NMR_FLOW_CALL;
    case ZYDIS_MNEMONIC_RET:
        return NMR_FLOW_RETURN;
    default:
        return (decoded->attributes & ZYDIS_ATTRIB_IS_RELATIVE) != 0 &&
                       decoded->meta.category == ZYDIS_CATEGORY_COND_BR
                   ? NMR_FLOW_BRANCH
                   : NMR_FLOW_NEXT;
    }
}

static nmr_encoding encoding_of(const ZydisDecodedInstruction *decoded) {
    switch (decoded->encoding) {
    case ZYDIS_INSTRUCTION_ENCODING_LEGACY:
        return NMR_ENCODING_LEGACY;
    case ZYDIS_INSTRUCTION_ENCODING_VEX:
        return NMR_ENCODING_VEX;
    case ZYDIS_INSTRUCTION_ENCODING_EVEX:
        return NMR_ENCODING_EVEX;
    default:
        return NMR_ENCODING_OTHER;
    }
}

static bool suppresses_faults(const ZydisDecodedInstruction *decoded) {
    switch (decoded->meta.exception_class) {
    case ZYDIS_EXCEPTION_CLASS_E1NF:
    case ZYDIS_EXCEPTION_CLASS_E2NF:
    case ZYDIS_EXCEPTION_CLASS_E3NF:
    case ZYDIS_EXCEPTION_CLASS_E4NF:
    case ZYDIS_EXCEPTION_CLASS_E5NF:
    case ZYDIS_EXCEPTION_CLASS_E6NF:
    case ZYDIS_EXCEPTION_CLASS_E9NF:
    case ZYDIS_EXCEPTION_CLASS_E10NF:
    case ZYDIS_EXCEPTION_CLASS_E11NF:
        return false;
    default:
        return true;
    }
}

static const nmr_rounding ROUNDINGS[ZYDIS_ROUNDING_MODE_MAX_VALUE + 1] = {
    [ZYDIS_ROUNDING_MODE_RN] = NMR_ROUNDING_NEAREST,
    [ZYDIS_ROUNDING_MODE_RD] = NMR_ROUNDING_DOWN,
    [ZYDIS_ROUNDING_MODE_RU] = NMR_ROUNDING_UP,
    [ZYDIS_ROUNDING_MODE_RZ] = NMR_ROUNDING_TO_ZERO,
};

static void convert_prefixes(const ZydisDecodedInstruction *decoded, nmr_instruction *instruction) {
    const ZydisInstructionAttributes repeats =
        ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE;
    instruction->repeated = instruction->string && (decoded->attributes & repeats) != 0;
    instruction->until_equal = (decoded->attributes & ZYDIS_ATTRIB_HAS_REPNE) != 0;
    instruction->locked =
        (decoded->attributes & ZYDIS_ATTRIB_HAS_LOCK) != 0 ||
        (decoded->mnemonic == ZYDIS_MNEMONIC_XCHG && nmr_memory_operand(instruction) != NULL);
    if (instruction->encoding == NMR_ENCODING_EVEX) {
        instruction->write_mask = decoded->raw.evex.aaa;
        instruction->zeroing = decoded->raw.evex.z != 0;
        instruction->broadcast =
            decoded->raw.evex.b != 0 && nmr_memory_operand(instruction) != NULL;
        instruction->suppresses_faults = suppresses_faults(decoded);
        instruction->suppresses_exceptions = decoded->raw.evex.b != 0 && !instruction->broadcast;
        instruction->rounding = ROUNDINGS[decoded->avx.rounding.mode];
    }
}

static bool has_prefix(const ZydisDecodedInstruction *decoded, uint8_t prefix) {
    for (size_t i = 0; i < decoded->raw.prefix_count; i++) {
        if (decoded->raw.prefixes[i].value == prefix) {
            return true;
        }
    }
    return false;
}

/* An operand-size prefix narrows a stack slot, and processors disagree on its effect on a branch.
 */
static void check_width(const ZydisDecodedInstruction *decoded, nmr_instruction *instruction) {
    bool transfers = instruction->flow != NMR_FLOW_NEXT && instruction->flow != NMR_FLOW_HALT;
    if (!transfers && decoded->mnemonic != ZYDIS_MNEMONIC_PUSH &&
        decoded->mnemonic != ZYDIS_MNEMONIC_LEAVE) {
        return;
    }
    if (decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR) {
        instruction->peculiarity = "a far target";
    }
    if (has_prefix(decoded, 0x66)) {
        instruction->peculiarity = "an operand-size prefix";
    }
}

/* Encodings that no assembler produces, and that processors or emulators read differently. */
static bool is_reserved(const ZydisDecodedInstruction *decoded) {
    for (size_t i = 0; i + 1 < decoded->raw.prefix_count; i++) {
        bool is_rex = (decoded->raw.prefixes[i].value & 0xf0) == 0x40;
        if (is_rex) {
            return true;
        }
    }
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
        return decoded->opcode != 0x90 && decoded->opcode != 0x1f;
    case ZYDIS_MNEMONIC_PAUSE: /* an exchange with r8, on some processors */
        return decoded->raw.rex.B != 0;
    case ZYDIS_MNEMONIC_MOV: /* a REX bit that extends the opcode's own field */
        return (decoded->opcode == 0xc6 || decoded->opcode == 0xc7) && decoded->raw.rex.R != 0;
    case ZYDIS_MNEMONIC_TEST:
        return decoded->opcode >= 0xf6 && decoded->raw.modrm.reg != 0;
    default:
        return false;
    }
}

/* Zydis also knows the encodings of a coprocessor that no x86-64 CPU shares. */
static bool is_knights_corner(const ZydisDecodedInstruction *decoded) {
    ZydisISAExt extension = decoded->meta.isa_ext;
    return extension == ZYDIS_ISA_EXT_KNC || extension == ZYDIS_ISA_EXT_KNCE ||
           extension == ZYDIS_ISA_EXT_KNCV;
}

bool nmr_decode(const uint8_t *bytes, size_t size, uint64_t address, nmr_instruction *instruction) {
    ZydisDecoder decoder;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    if (ZYAN_FAILED(ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64)) ||
        ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, bytes, size, &decoded, operands)) ||
        is_knights_corner(&decoded)) {
        return false;
    }
    *instruction = (nmr_instruction){
        .address = address,
        .length = decoded.length,
        .mnemonic = decoded.mnemonic,
        .encoding = encoding_of(&decoded),
        .flow = flow_of(&decoded),
        .string = decoded.meta.category == ZYDIS_CATEGORY_STRINGOP,
        .operand_size = (uint8_t)(decoded.operand_width / 8),
        .vector_size =
            decoded.avx.vector_length == 0 ? 16 : (uint8_t)(decoded.avx.vector_length / 8),
    };
    const ZydisAccessedFlags *flags = decoded.cpu_flags;
    if (flags != NULL) {
        ZydisAccessedFlagsMask written =
            flags->modified | flags->set_0 | flags->set_1 | flags->undefined;
        instruction->reads_flags = (flags->tested & NMR_STATUS_FLAGS) != 0;
        instruction->writes_flags = (written & NMR_STATUS_FLAGS) != 0;
    }
    convert_operands(&decoded, operands, instruction);
    convert_prefixes(&decoded, instruction);
    check_width(&decoded, instruction);
    if (is_reserved(&decoded)) {
        instruction->peculiarity = "a reserved encoding";
    }
    return true;
}

uint64_t nmr_operand_address(const nmr_operand *operand, const nmr_cpu *cpu) {
    uint64_t address = (uint64_t)operand->value;
    if (operand->base != NMR_NO_REGISTER) {
        address += cpu->gpr[operand->base];
    }
    if (operand->index != NMR_NO_REGISTER) {
        address += cpu->gpr[operand->index] * operand->scale;
    }
    return address;
}

const nmr_operand *nmr_memory_operand(const nmr_instruction *instruction) {
    for (size_t i = 0; i < instruction->operand_count; i++) {
        if (instruction->operands[i].kind == NMR_OPERAND_MEMORY) {
            return &instruction->operands[i];
        }
    }
    return NULL;
}
