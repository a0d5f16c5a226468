/* One decoded instruction: its operands, what it reads and writes, and where control goes. */
#ifndef NMR_EMU_INSTRUCTION_H
#define NMR_EMU_INSTRUCTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <Zydis/Mnemonic.h>

#include "emu/cpu.h"

typedef enum nmr_operand_kind {
    NMR_OPERAND_NONE,
    NMR_OPERAND_GPR,
    NMR_OPERAND_VECTOR,
    NMR_OPERAND_MASK,
    NMR_OPERAND_IMMEDIATE,
    NMR_OPERAND_MEMORY,
    NMR_OPERAND_ADDRESS, /* computed but not accessed: lea, nop, prefetch */
    NMR_OPERAND_OTHER,   /* a segment, x87, MMX or control register */
} nmr_operand_kind;

typedef struct nmr_operand {
    nmr_operand_kind kind;
    uint8_t size; /* in bytes; of a register, its whole width */
    bool read;    /* also set where a write is conditional, as for cmov */
    bool written;
    uint8_t reg;    /* the register's number */
    bool high_byte; /* ah, ch, dh or bh; `reg` is then rax, rcx, rdx or rbx */
    uint8_t base;   /* NMR_NO_REGISTER when absent, and when relative to rip */
    uint8_t index;  /* NMR_NO_REGISTER when absent */
    uint8_t scale;
    /* Of a gather or scatter: the vector register that stands in for `index`, and its width. The
     * width is 0 for any other operand, and `size` is that of one element. */
    uint8_t index_vector;
    uint8_t index_size;
    /* The immediate, extended as the instruction extends it; or the displacement, which for a
     * rip-relative operand is the absolute address. A move to a 32-bit register extends with zeros,
     * and the operand of a direct branch is its target. */
    int64_t value;
} nmr_operand;

typedef enum nmr_flow {
    NMR_FLOW_NEXT,
    NMR_FLOW_BRANCH, /* conditional */
    NMR_FLOW_JUMP,
    NMR_FLOW_CALL,
    NMR_FLOW_RETURN,
    NMR_FLOW_HALT, /* hlt, int3, ud2 */
} nmr_flow;

typedef enum nmr_encoding {
    NMR_ENCODING_LEGACY,
    NMR_ENCODING_VEX,
    NMR_ENCODING_EVEX,
    NMR_ENCODING_OTHER,
} nmr_encoding;

typedef enum nmr_rounding {
    NMR_ROUNDING_DEFAULT,
    NMR_ROUNDING_NEAREST,
    NMR_ROUNDING_DOWN,
    NMR_ROUNDING_UP,
    NMR_ROUNDING_TO_ZERO,
} nmr_rounding;

enum {
    NMR_MAX_INSTRUCTION_SIZE = 15,
    NMR_MAX_OPERANDS = 5,
};

typedef struct nmr_instruction {
    uint64_t address;
    uint8_t length;
    ZydisMnemonic mnemonic;
    nmr_encoding encoding;
    nmr_flow flow;
    bool direct; /* a branch, jump or call whose `target` is known */
    uint64_t target;
    bool locked;          /* by a prefix, or an xchg with memory */
    bool repeated;        /* rep, repe or repne on a string instruction */
    bool until_equal;     /* the prefix is repne */
    bool string;          /* tells the string instructions movsd and cmpsd from the SSE ones */
    uint8_t operand_size; /* the effective operand size, in bytes */
    uint8_t write_mask;   /* EVEX: k1 to k7, or 0 for none */
    bool zeroing;         /* EVEX: masked lanes become zero */
    bool broadcast;       /* EVEX: the memory operand is one element, for every lane */
    uint8_t vector_size;  /* the vector length in bytes, which is 16 for a legacy encoding */
    /* EVEX: lanes of a memory source that the write mask drops are not accessed. */
    bool suppresses_faults;
    bool suppresses_exceptions; /* EVEX: {sae}, which embedded rounding implies */
    nmr_rounding rounding;      /* EVEX */
    /* Names what these fields cannot express, such as "32-bit addressing"; otherwise NULL. */
    const char *peculiarity;
    /*
     * The operands that Intel syntax shows, destination first, without an EVEX write mask. A string
     * instruction has its memory operands here; the stack slot of push, pop, call and ret is not.
     */
    uint8_t operand_count;
    nmr_operand operands[NMR_MAX_OPERANDS];
    /* One bit a register, hidden operands and address registers included. A write of 8 or 16 bits
     * does not count as a read. A nop reads nothing. */
    uint16_t gprs_read;
    uint16_t gprs_written;
    uint32_t vectors_read;
    uint32_t vectors_written;
    bool reads_flags;
    bool writes_flags;
} nmr_instruction;

/* False when the bytes are no x86-64 instruction, or end in the middle of one. */
bool nmr_decode(const uint8_t *bytes, size_t size, uint64_t address, nmr_instruction *instruction);

/* The effective address of a memory or address operand. */
uint64_t nmr_operand_address(const nmr_operand *operand, const nmr_cpu *cpu);

/* The first operand of kind NMR_OPERAND_MEMORY, or NULL. */
const nmr_operand *nmr_memory_operand(const nmr_instruction *instruction);

#endif
