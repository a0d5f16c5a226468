/*
 * IEEE 754 arithmetic as x86 does it, on bit patterns of 16, 32 or 64 bits. It uses integers alone,
 * so neither the host nor its compiler has a say in a result.
 */
#ifndef NMR_EMU_VECTOR_IEEE_H
#define NMR_EMU_VECTOR_IEEE_H

#include <stdbool.h>
#include <stdint.h>

/* As MXCSR, EVEX and the rounding immediates number them. */
typedef enum nmr_ieee_rounding {
    NMR_IEEE_NEAREST,
    NMR_IEEE_DOWN,
    NMR_IEEE_UP,
    NMR_IEEE_TOWARD_ZERO,
} nmr_ieee_rounding;

/* The exceptions, as MXCSR has them. */
enum {
    NMR_IEEE_INVALID = 0x01,
    NMR_IEEE_DENORMAL = 0x02,
    NMR_IEEE_ZERO_DIVIDE = 0x04,
    NMR_IEEE_OVERFLOW = 0x08,
    NMR_IEEE_UNDERFLOW = 0x10,
    NMR_IEEE_INEXACT = 0x20,
};

/* Every exception is masked: an operation gives its default result and adds to `raised`. */
typedef struct nmr_ieee {
    uint32_t bits; /* the format of the operands and the result */
    nmr_ieee_rounding rounding;
    uint32_t raised;
} nmr_ieee;

typedef enum nmr_ieee_kind {
    NMR_IEEE_ZERO,
    NMR_IEEE_SUBNORMAL,
    NMR_IEEE_NORMAL,
    NMR_IEEE_INFINITE,
    NMR_IEEE_QUIET_NAN,
    NMR_IEEE_SIGNALLING_NAN,
} nmr_ieee_kind;

typedef enum nmr_ieee_order {
    NMR_IEEE_LESS,
    NMR_IEEE_EQUAL,
    NMR_IEEE_GREATER,
    NMR_IEEE_UNORDERED,
} nmr_ieee_order;

typedef struct nmr_integer_type {
    uint32_t bits;
    bool is_signed;
} nmr_integer_type;

nmr_ieee_kind nmr_ieee_kind_of(uint64_t value, uint32_t bits);
bool nmr_ieee_is_nan(uint64_t value, uint32_t bits);

/* Leaves a NaN as it is, as the instructions that subtract do. */
uint64_t nmr_ieee_negate(uint64_t value, uint32_t bits);

/* Of several NaNs the first wins, made quiet. An invalid operation gives the negative quiet NaN. */
uint64_t nmr_ieee_add(nmr_ieee *unit, uint64_t left, uint64_t right);
uint64_t nmr_ieee_multiply(nmr_ieee *unit, uint64_t left, uint64_t right);
uint64_t nmr_ieee_divide(nmr_ieee *unit, uint64_t left, uint64_t right);
uint64_t nmr_ieee_multiply_add(nmr_ieee *unit, uint64_t left, uint64_t right, uint64_t addend);
uint64_t nmr_ieee_square_root(nmr_ieee *unit, uint64_t value);

/* To a multiple of 2 to the power of minus `fraction_bits`. */
uint64_t nmr_ieee_round(nmr_ieee *unit, uint64_t value, uint32_t fraction_bits);

/* A signalling comparison finds a quiet NaN invalid too. */
nmr_ieee_order nmr_ieee_compare(nmr_ieee *unit, uint64_t left, uint64_t right, bool signalling);

uint64_t nmr_ieee_from_float(nmr_ieee *unit, uint64_t value, uint32_t bits);
uint64_t nmr_ieee_from_integer(nmr_ieee *unit, uint64_t value, nmr_integer_type type);

/* What does not fit becomes the least signed integer, or the greatest unsigned one. */
uint64_t nmr_ieee_to_integer(nmr_ieee *unit, uint64_t value, nmr_integer_type type);

#endif
