/* Operands, flags and accesses, for the forms that run outside the engine. */
#include "emu/forms/operand.h"

#include <string.h>

uint64_t nmr_read_scalar(const nmr_execution *execution, size_t position) {
    const nmr_operand *operand = &execution->instruction->operands[position];
    const nmr_cpu *cpu = execution->cpu;
    switch (operand->kind) {
    case NMR_OPERAND_GPR:
        return (cpu->gpr[operand->reg] >> (operand->high_byte ? 8 : 0)) &
               nmr_low_bits(UINT64_C(8) * operand->size);
    case NMR_OPERAND_MEMORY:
        return nmr_memory_load(execution->memory, nmr_operand_address(operand, cpu), operand->size);
    case NMR_OPERAND_VECTOR:
        return cpu->vector[operand->reg].u64[0];
    case NMR_OPERAND_MASK:
        return cpu->mask[operand->reg];
    default:
        return (uint64_t)operand->value;
    }
}

void nmr_write_gpr(nmr_cpu *cpu, uint8_t reg, uint32_t size, uint64_t value) {
    uint64_t mask = nmr_low_bits(UINT64_C(8) * size);
    uint64_t kept = size < sizeof(uint32_t) ? cpu->gpr[reg] & ~mask : 0;
    cpu->gpr[reg] = kept | (value & mask);
}

void nmr_write_scalar(const nmr_execution *execution, size_t position, uint64_t value) {
    const nmr_operand *operand = &execution->instruction->operands[position];
    nmr_cpu *cpu = execution->cpu;
    if (operand->kind == NMR_OPERAND_MEMORY) {
        nmr_memory_store(execution->memory, nmr_operand_address(operand, cpu), operand->size,
                         value);
    } else if (operand->kind == NMR_OPERAND_MASK) {
        cpu->mask[operand->reg] = value;
    } else if (operand->high_byte) {
        nmr_write_gpr(cpu, operand->reg, 2, value << 8 | (uint8_t)cpu->gpr[operand->reg]);
    } else {
        nmr_write_gpr(cpu, operand->reg, operand->size, value);
    }
}

nmr_vector nmr_read_vector(const nmr_execution *execution, size_t position) {
    const nmr_operand *operand = &execution->instruction->operands[position];
    nmr_vector value = {{0}};
    if (operand->kind == NMR_OPERAND_VECTOR) {
        memcpy(value.u8, execution->cpu->vector[operand->reg].u8, operand->size);
    } else if (operand->kind == NMR_OPERAND_MEMORY) {
        nmr_memory_read(execution->memory, nmr_operand_address(operand, execution->cpu), value.u8,
                        operand->size);
    } else {
        value.u64[0] = nmr_read_scalar(execution, position);
    }
    return value;
}

void nmr_write_vector(const nmr_execution *execution, size_t position, const nmr_vector *value) {
    const nmr_operand *operand = &execution->instruction->operands[position];
    if (operand->kind == NMR_OPERAND_VECTOR) {
        nmr_vector *destination = &execution->cpu->vector[operand->reg];
        if (execution->instruction->encoding != NMR_ENCODING_LEGACY) {
            *destination = (nmr_vector){{0}};
        }
        memcpy(destination->u8, value->u8, operand->size);
    } else if (operand->kind == NMR_OPERAND_MEMORY) {
        nmr_memory_write(execution->memory, nmr_operand_address(operand, execution->cpu), value->u8,
                         operand->size);
    } else {
        nmr_write_scalar(execution, position, value->u64[0]);
    }
}

void nmr_set_status(nmr_cpu *cpu, uint64_t flags) {
    cpu->rflags = (cpu->rflags & ~(uint64_t)NMR_STATUS_FLAGS) | (flags & NMR_STATUS_FLAGS);
}

static uint64_t flag_if(uint64_t condition, uint64_t flag) {
    return condition != 0 ? flag : 0;
}

uint64_t nmr_zero_and_sign(uint64_t result, uint32_t bits) {
    return flag_if((result & nmr_low_bits(bits)) == 0, NMR_FLAG_ZERO) |
           flag_if((result >> (bits - 1)) & 1, NMR_FLAG_SIGN);
}

uint64_t nmr_compare_flags(uint64_t left, uint64_t right, uint32_t bits) {
    uint64_t mask = nmr_low_bits(bits);
    uint64_t difference = left - right;
    uint64_t overflow = (left ^ right) & (left ^ difference);
    return nmr_zero_and_sign(difference, bits) |
           flag_if((left & mask) < (right & mask), NMR_FLAG_CARRY) |
           flag_if(!__builtin_parity((uint8_t)difference), NMR_FLAG_PARITY) |
           flag_if((left & 0xf) < (right & 0xf), NMR_FLAG_ADJUST) |
           flag_if((overflow >> (bits - 1)) & 1, NMR_FLAG_OVERFLOW);
}

/* From the last operand to the first, which puts a source before its destination. */
void nmr_declare_operands(const nmr_execution *execution, nmr_accesses *accesses) {
    for (size_t i = execution->instruction->operand_count; i-- > 0;) {
        const nmr_operand *operand = &execution->instruction->operands[i];
        if (operand->kind == NMR_OPERAND_MEMORY) {
            accesses->items[accesses->count++] = (nmr_access){
                .address = nmr_operand_address(operand, execution->cpu),
                .size = operand->size,
                .read = operand->read,
                .write = operand->written,
                .operand = operand,
            };
        }
    }
}

void nmr_declare_push(const nmr_execution *execution, nmr_accesses *accesses) {
    nmr_declare_operands(execution, accesses);
    accesses->items[accesses->count++] = (nmr_access){
        .address = execution->cpu->gpr[NMR_RSP] - NMR_STACK_SLOT_SIZE,
        .size = NMR_STACK_SLOT_SIZE,
        .write = true,
    };
}

void nmr_declare_pop(const nmr_execution *execution, nmr_accesses *accesses) {
    accesses->items[accesses->count++] = (nmr_access){
        .address = execution->cpu->gpr[NMR_RSP],
        .size = NMR_STACK_SLOT_SIZE,
        .read = true,
    };
    nmr_declare_operands(execution, accesses);
    /* The destination of a pop is addressed with the new rsp. */
    nmr_access *last = &accesses->items[accesses->count - 1];
    if (last->operand != NULL && last->operand->base == NMR_RSP) {
        last->address += NMR_STACK_SLOT_SIZE;
    }
}
