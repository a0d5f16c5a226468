/* The architectural state of the guest CPU, in a form that belongs to no engine. */
#ifndef NMR_EMU_CPU_H
#define NMR_EMU_CPU_H

#include <stdint.h>

/* In hardware order. */
typedef enum nmr_gpr {
    NMR_RAX,
    NMR_RCX,
    NMR_RDX,
    NMR_RBX,
    NMR_RSP,
    NMR_RBP,
    NMR_RSI,
    NMR_RDI,
    NMR_R8,
    NMR_R9,
    NMR_R10,
    NMR_R11,
    NMR_R12,
    NMR_R13,
    NMR_R14,
    NMR_R15,
    NMR_GPR_COUNT,
    NMR_NO_REGISTER = 0xff,
} nmr_gpr;

enum {
    NMR_VECTOR_COUNT = 32,
    NMR_VECTOR_SIZE = 64,
    NMR_MASK_COUNT = 8,
};

/* The bits of rflags that the machine keeps. */
enum {
    NMR_FLAG_CARRY = 0x001,
    NMR_FLAG_PARITY = 0x004,
    NMR_FLAG_ADJUST = 0x010,
    NMR_FLAG_ZERO = 0x040,
    NMR_FLAG_SIGN = 0x080,
    NMR_FLAG_DIRECTION = 0x400,
    NMR_FLAG_OVERFLOW = 0x800,
    NMR_STATUS_FLAGS = NMR_FLAG_CARRY | NMR_FLAG_PARITY | NMR_FLAG_ADJUST | NMR_FLAG_ZERO |
                       NMR_FLAG_SIGN | NMR_FLAG_OVERFLOW,
};

/* MXCSR. Its default, in which Java code runs, masks every exception and rounds to nearest. */
enum {
    NMR_MXCSR_EXCEPTIONS = 0x003f,
    NMR_MXCSR_DEFAULT = 0x1f80,
    NMR_MXCSR_ROUNDING = 0x6000,
    NMR_MXCSR_ROUNDING_SHIFT = 13,
};

typedef union nmr_vector {
    uint8_t u8[NMR_VECTOR_SIZE];
    uint16_t u16[NMR_VECTOR_SIZE / 2];
    uint32_t u32[NMR_VECTOR_SIZE / 4];
    uint64_t u64[NMR_VECTOR_SIZE / 8];
} nmr_vector;

typedef struct nmr_cpu {
    uint64_t gpr[NMR_GPR_COUNT];
    uint64_t rip;
    uint64_t rflags;
    nmr_vector vector[NMR_VECTOR_COUNT];
    uint64_t mask[NMR_MASK_COUNT];
    uint64_t mxcsr;
} nmr_cpu;

/* "rax" for size 8, "eax" for size 4. */
const char *nmr_gpr_name(nmr_gpr gpr, uint32_t size);

#endif
