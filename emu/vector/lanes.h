/*
 * What vector forms are made of: lanes, sources, and results under a write mask. Operands go by
 * their position in the VEX form; a legacy form's first operand stands for positions 0 and 1.
 */
#ifndef NMR_EMU_VECTOR_LANES_H
#define NMR_EMU_VECTOR_LANES_H

#include <string.h>

#include "emu/forms/operand.h"

/* Opens a row for both spellings of an operation, as vpaddd and paddd. */
#define NMR_SSE_AVX(name) ZYDIS_MNEMONIC_V##name, .legacy = ZYDIS_MNEMONIC_##name

/* The commonest operands. The decoder has already rejected widths that do not exist. */
#define NMR_UNARY .operands = {NMR_V_ANY, NMR_VM_ANY}
#define NMR_BINARY .operands = {NMR_V_ANY, NMR_V_ANY, NMR_VM_ANY}
#define NMR_UNARY_IMMEDIATE .operands = {NMR_V_ANY, NMR_VM_ANY, NMR_IMMEDIATE}
#define NMR_BINARY_IMMEDIATE .operands = {NMR_V_ANY, NMR_V_ANY, NMR_VM_ANY, NMR_IMMEDIATE}

/* Sizes are in bytes. */
static inline uint64_t nmr_lane(const nmr_vector *vector, uint32_t size, size_t index) {
    switch (size) {
    case 1:
        return vector->u8[index];
    case 2:
        return vector->u16[index];
    case 4:
        return vector->u32[index];
    default:
        return vector->u64[index];
    }
}

static inline void nmr_set_lane(nmr_vector *vector, uint32_t size, size_t index, uint64_t value) {
    switch (size) {
    case 1:
        vector->u8[index] = (uint8_t)value;
        break;
    case 2:
        vector->u16[index] = (uint16_t)value;
        break;
    case 4:
        vector->u32[index] = (uint32_t)value;
        break;
    default:
        vector->u64[index] = value;
    }
}

/* The low `bits` bits, as a signed number. */
static inline int64_t nmr_signed(uint64_t value, uint32_t bits) {
    uint64_t sign = UINT64_C(1) << ((bits - 1) % 64);
    return (int64_t)(((value & nmr_low_bits(bits)) ^ sign) - sign);
}

/* The nearest signed number of `bits` bits. */
static inline uint64_t nmr_saturate_signed(int64_t value, uint32_t bits) {
    int64_t highest = (int64_t)nmr_low_bits(bits - 1);
    int64_t raised = value < -highest - 1 ? -highest - 1 : value;
    return (uint64_t)(raised > highest ? highest : raised);
}

/* The operations that vectors and masks share. */
static inline uint64_t nmr_lane_and(uint64_t left, uint64_t right, uint32_t bits) {
    (void)bits;
    return left & right;
}

static inline uint64_t nmr_lane_and_not(uint64_t left, uint64_t right, uint32_t bits) {
    (void)bits;
    return ~left & right;
}

static inline uint64_t nmr_lane_or(uint64_t left, uint64_t right, uint32_t bits) {
    (void)bits;
    return left | right;
}

static inline uint64_t nmr_lane_xor(uint64_t left, uint64_t right, uint32_t bits) {
    (void)bits;
    return left ^ right;
}

const nmr_operand *nmr_operand_at(const nmr_execution *execution, size_t position);

/* A register or memory with zeros beyond its size; a broadcast element fills every lane. */
nmr_vector nmr_source(const nmr_execution *execution, size_t position);

/* The top bit of each lane of a source. */
uint64_t nmr_sign_bits(const nmr_execution *execution, size_t position);

/* The last operand. */
uint8_t nmr_immediate(const nmr_execution *execution);

/* The size of a source's lanes: the form's `source_element`, or else its `element`. */
uint32_t nmr_source_element(const nmr_form *form);

/* How many of its wider lanes fit the vector length, and the destination. 1 for a scalar form. */
uint32_t nmr_lane_count(const nmr_execution *execution);

/* A bit for each of those lanes that the write mask selects; all of them without a mask. */
uint64_t nmr_active_lanes(const nmr_execution *execution);

/* Writes operand 0 under the write mask. Bytes beyond the counted lanes are written regardless. */
void nmr_write_result(const nmr_execution *execution, const nmr_vector *value);

/* Writes the selected lanes of operand 0, which is memory. */
void nmr_store_lanes(const nmr_execution *execution, const nmr_vector *value, uint64_t lanes);

/* Writes the mask register in position 0: a bit a lane, less those that the write mask drops. */
void nmr_write_mask_result(const nmr_execution *execution, uint64_t lanes);

/* Declares the selected lanes of the memory operand, with one access for each run of them. */
void nmr_declare_lanes(const nmr_execution *execution, nmr_accesses *accesses, uint32_t size,
                       uint64_t lanes);

/* The default under a write mask: only the lanes that it selects, where faults are suppressed. */
void nmr_declare_masked(const nmr_execution *execution, nmr_accesses *accesses);

/*
 * Executors that apply the form's operation to each lane. The first takes positions 1 and 2. The
 * second takes position 1, at the size of a source's lanes, with any immediate on the right. Both
 * pass the width of the result. A scalar form works on lane 0 and copies the rest from position 1,
 * so a unary one has its source in position 2.
 */
void nmr_binary_lanes(const nmr_execution *execution);
void nmr_unary_lanes(const nmr_execution *execution);

#endif
