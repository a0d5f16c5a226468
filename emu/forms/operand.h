/* What executors are made of: reading and writing operands, flags, and declaring accesses. */
#ifndef NMR_EMU_FORMS_OPERAND_H
#define NMR_EMU_FORMS_OPERAND_H

#include "emu/forms/form.h"

enum {
    NMR_STACK_SLOT_SIZE = 8,
    NMR_XMM_SIZE = 16,
};

/* The low `bits` bits set, for any count. */
static inline uint64_t nmr_low_bits(uint64_t bits) {
    return bits >= 64 ? UINT64_MAX : (UINT64_C(1) << bits) - 1;
}

/* Operands go by position. A register or memory is zero-extended; a vector gives its low 64 bits.
 */
uint64_t nmr_read_scalar(const nmr_execution *execution, size_t position);
void nmr_write_scalar(const nmr_execution *execution, size_t position, uint64_t value);

/* A write of 4 bytes clears the rest of the register, and a narrower one keeps it. */
void nmr_write_gpr(nmr_cpu *cpu, uint8_t reg, uint32_t size, uint64_t value);

/* Any operand, with zeros beyond its size. */
nmr_vector nmr_read_vector(const nmr_execution *execution, size_t position);

/* Beyond the operand's size, a legacy encoding keeps a register's lanes and the others clear them.
 */
void nmr_write_vector(const nmr_execution *execution, size_t position, const nmr_vector *value);

/* Replaces the status flags. Executors clear those that the architecture leaves undefined. */
void nmr_set_status(nmr_cpu *cpu, uint64_t flags);
uint64_t nmr_zero_and_sign(uint64_t result, uint32_t bits);
uint64_t nmr_compare_flags(uint64_t left, uint64_t right, uint32_t bits);

void nmr_declare_operands(const nmr_execution *execution, nmr_accesses *accesses);
void nmr_declare_push(const nmr_execution *execution, nmr_accesses *accesses);
void nmr_declare_pop(const nmr_execution *execution, nmr_accesses *accesses);

#endif
