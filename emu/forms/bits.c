/* Bit manipulation and the other scalar forms that Unicorn lacks or gets wrong. */
#include "base/arena.h"
#include "emu/forms/operand.h"

static uint32_t width_of(const nmr_execution *execution) {
    return 8U * execution->instruction->operands[0].size;
}

static uint64_t and_not(uint64_t left, uint64_t right, uint32_t bits) {
    (void)bits;
    return ~left & right;
}

static uint64_t shift_left(uint64_t value, uint64_t count, uint32_t bits) {
    return value << (count % bits);
}

static uint64_t shift_right(uint64_t value, uint64_t count, uint32_t bits) {
    return value >> (count % bits);
}

static uint64_t shift_right_signed(uint64_t value, uint64_t count, uint32_t bits) {
    uint64_t sign = value >> (bits - 1) != 0 ? nmr_low_bits(bits) : 0;
    return shift_right(value ^ sign, count, bits) ^ sign;
}

static uint64_t rotate_right(uint64_t value, uint64_t count, uint32_t bits) {
    return shift_right(value, count, bits) | shift_left(value, 0 - count, bits);
}

static uint64_t extract_field(uint64_t value, uint64_t control, uint32_t bits) {
    uint8_t start = (uint8_t)control;
    return start < bits ? (value >> start) & nmr_low_bits((uint8_t)(control >> 8)) : 0;
}

static uint64_t deposit(uint64_t value, uint64_t mask, uint32_t bits) {
    uint64_t result = 0;
    for (uint32_t i = 0; i < bits; i++) {
        if ((mask >> i & 1) != 0) {
            result |= (value & 1) << i;
            value >>= 1;
        }
    }
    return result;
}

static uint64_t extract(uint64_t value, uint64_t mask, uint32_t bits) {
    uint64_t result = 0;
    for (uint32_t i = bits; i-- > 0;) {
        if ((mask >> i & 1) != 0) {
            result = result << 1 | (value >> i & 1);
        }
    }
    return result;
}

/* The form's parameter is the set of flags, among zero and sign, that follow the result. */
static void binary(const nmr_execution *execution) {
    uint32_t bits = width_of(execution);
    uint64_t result = execution->form->operation(nmr_read_scalar(execution, 1),
                                                 nmr_read_scalar(execution, 2), bits);
    nmr_write_scalar(execution, 0, result);
    if (execution->form->parameter != 0) {
        nmr_set_status(execution->cpu,
                       nmr_zero_and_sign(result, bits) & execution->form->parameter);
    }
}

static void finish(const nmr_execution *execution, uint64_t result, bool carry) {
    nmr_write_scalar(execution, 0, result);
    nmr_set_status(execution->cpu,
                   nmr_zero_and_sign(result, width_of(execution)) | (carry ? NMR_FLAG_CARRY : 0));
}

static void isolate_lowest(const nmr_execution *execution) {
    uint64_t value = nmr_read_scalar(execution, 1);
    finish(execution, value & (0 - value), value != 0);
}

static void reset_lowest(const nmr_execution *execution) {
    uint64_t value = nmr_read_scalar(execution, 1);
    finish(execution, value & (value - 1), value == 0);
}

static void mask_to_lowest(const nmr_execution *execution) {
    uint64_t value = nmr_read_scalar(execution, 1);
    finish(execution, value ^ (value - 1), value == 0);
}

static void zero_high_bits(const nmr_execution *execution) {
    uint8_t index = (uint8_t)nmr_read_scalar(execution, 2);
    finish(execution, nmr_read_scalar(execution, 1) & nmr_low_bits(index),
           index >= width_of(execution));
}

static void count_ones(const nmr_execution *execution) {
    finish(execution, (uint64_t)__builtin_popcountll(nmr_read_scalar(execution, 1)), false);
}

/* Neither is defined for zero. */
static uint32_t lowest_one(uint64_t value) {
    return (uint32_t)__builtin_ctzll(value);
}

static uint32_t highest_one(uint64_t value) {
    return 63 - (uint32_t)__builtin_clzll(value);
}

static void count_leading_zeros(const nmr_execution *execution) {
    uint64_t value = nmr_read_scalar(execution, 1);
    uint32_t bits = width_of(execution);
    finish(execution, value == 0 ? bits : bits - 1 - highest_one(value), value == 0);
}

static void count_trailing_zeros(const nmr_execution *execution) {
    uint64_t value = nmr_read_scalar(execution, 1);
    finish(execution, value == 0 ? width_of(execution) : lowest_one(value), value == 0);
}

/* For zero, processors leave all 64 bits of the destination as they were. */
static void scan(const nmr_execution *execution) {
    uint64_t value = nmr_read_scalar(execution, 1);
    bool forward = execution->instruction->mnemonic == ZYDIS_MNEMONIC_BSF;
    if (value != 0) {
        nmr_write_scalar(execution, 0, forward ? lowest_one(value) : highest_one(value));
    }
    nmr_set_status(execution->cpu, value == 0 ? NMR_FLAG_ZERO : 0);
}

/* Where both destinations are one register, it gets the high half. */
static void multiply_wide(const nmr_execution *execution) {
    uint32_t bits = width_of(execution);
    __uint128_t product = (__uint128_t)(execution->cpu->gpr[NMR_RDX] & nmr_low_bits(bits)) *
                          nmr_read_scalar(execution, 2);
    nmr_write_scalar(execution, 1, (uint64_t)product);
    nmr_write_scalar(execution, 0, (uint64_t)(product >> bits));
}

static void move_swapped(const nmr_execution *execution) {
    uint64_t swapped = __builtin_bswap64(nmr_read_scalar(execution, 1));
    nmr_write_scalar(execution, 0, swapped >> (64 - width_of(execution)));
}

/* Only one of the two registers is written, so the other keeps its upper half. */
static void compare_exchange(const nmr_execution *execution) {
    nmr_cpu *cpu = execution->cpu;
    uint64_t found = nmr_read_scalar(execution, 0);
    nmr_set_status(cpu, nmr_compare_flags(cpu->gpr[NMR_RAX], found, width_of(execution)));
    if ((cpu->rflags & NMR_FLAG_ZERO) != 0) {
        nmr_write_scalar(execution, 0, nmr_read_scalar(execution, 1));
    } else {
        nmr_write_gpr(cpu, NMR_RAX, execution->instruction->operands[0].size, found);
    }
}

/* With a lock prefix, Unicorn sets the flags from the old value. */
static void negate(const nmr_execution *execution) {
    uint64_t value = nmr_read_scalar(execution, 0);
    nmr_write_scalar(execution, 0, 0 - value);
    nmr_set_status(execution->cpu, nmr_compare_flags(0, value, width_of(execution)));
}

/* adcx carries through one flag and adox through another, and each leaves the rest alone. */
static void add_carrying(const nmr_execution *execution) {
    nmr_cpu *cpu = execution->cpu;
    uint64_t flag = execution->instruction->mnemonic == ZYDIS_MNEMONIC_ADCX ? NMR_FLAG_CARRY
                                                                            : NMR_FLAG_OVERFLOW;
    __uint128_t sum = (__uint128_t)nmr_read_scalar(execution, 0) + nmr_read_scalar(execution, 1) +
                      ((cpu->rflags & flag) != 0);
    nmr_write_scalar(execution, 0, (uint64_t)sum);
    cpu->rflags = (cpu->rflags & ~flag) | (sum >> width_of(execution) != 0 ? flag : 0);
}

static const nmr_form FORMS[] = {
    {ZYDIS_MNEMONIC_ANDN, .operands = {NMR_R_WIDE, NMR_R_WIDE, NMR_RM_WIDE}, binary,
     .operation = and_not, .parameter = NMR_FLAG_ZERO | NMR_FLAG_SIGN},
    {ZYDIS_MNEMONIC_BEXTR, .operands = {NMR_R_WIDE, NMR_RM_WIDE, NMR_R_WIDE}, binary,
     .operation = extract_field, .parameter = NMR_FLAG_ZERO},
    {ZYDIS_MNEMONIC_SHLX, .operands = {NMR_R_WIDE, NMR_RM_WIDE, NMR_R_WIDE}, binary,
     .operation = shift_left},
    {ZYDIS_MNEMONIC_SHRX, .operands = {NMR_R_WIDE, NMR_RM_WIDE, NMR_R_WIDE}, binary,
     .operation = shift_right},
    {ZYDIS_MNEMONIC_SARX, .operands = {NMR_R_WIDE, NMR_RM_WIDE, NMR_R_WIDE}, binary,
     .operation = shift_right_signed},
    {ZYDIS_MNEMONIC_RORX, .operands = {NMR_R_WIDE, NMR_RM_WIDE, NMR_IMMEDIATE}, binary,
     .operation = rotate_right},
    {ZYDIS_MNEMONIC_PDEP, .operands = {NMR_R_WIDE, NMR_R_WIDE, NMR_RM_WIDE}, binary,
     .operation = deposit},
    {ZYDIS_MNEMONIC_PEXT, .operands = {NMR_R_WIDE, NMR_R_WIDE, NMR_RM_WIDE}, binary,
     .operation = extract},
    {ZYDIS_MNEMONIC_BLSI, .operands = {NMR_R_WIDE, NMR_RM_WIDE}, isolate_lowest},
    {ZYDIS_MNEMONIC_BLSR, .operands = {NMR_R_WIDE, NMR_RM_WIDE}, reset_lowest},
    {ZYDIS_MNEMONIC_BLSMSK, .operands = {NMR_R_WIDE, NMR_RM_WIDE}, mask_to_lowest},
    {ZYDIS_MNEMONIC_BZHI, .operands = {NMR_R_WIDE, NMR_RM_WIDE, NMR_R_WIDE}, zero_high_bits},
    {ZYDIS_MNEMONIC_MULX, .operands = {NMR_R_WIDE, NMR_R_WIDE, NMR_RM_WIDE}, multiply_wide},
    {ZYDIS_MNEMONIC_ADCX, .operands = {NMR_R_WIDE, NMR_RM_WIDE}, add_carrying},
    {ZYDIS_MNEMONIC_ADOX, .operands = {NMR_R_WIDE, NMR_RM_WIDE}, add_carrying},
    {ZYDIS_MNEMONIC_POPCNT, .operands = {NMR_R_WORD, NMR_RM_WORD}, count_ones},
    {ZYDIS_MNEMONIC_LZCNT, .operands = {NMR_R_WORD, NMR_RM_WORD}, count_leading_zeros},
    {ZYDIS_MNEMONIC_TZCNT, .operands = {NMR_R_WORD, NMR_RM_WORD}, count_trailing_zeros},
    {ZYDIS_MNEMONIC_BSF, .operands = {NMR_R_WORD, NMR_RM_WORD}, scan},
    {ZYDIS_MNEMONIC_BSR, .operands = {NMR_R_WORD, NMR_RM_WORD}, scan},
    {ZYDIS_MNEMONIC_MOVBE, .operands = {NMR_RM_WORD, NMR_RM_WORD}, move_swapped},
    {ZYDIS_MNEMONIC_CMPXCHG, .operands = {NMR_RM_ANY, NMR_R_ANY}, compare_exchange},
    {ZYDIS_MNEMONIC_NEG, .operands = {NMR_M_ANY}, negate},
};

const nmr_form_family nmr_bit_forms = {"bit manipulation", FORMS, NMR_COUNT(FORMS)};
