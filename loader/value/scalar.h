/* The words of the value syntax: numbers, named constants, and names of classes and fields. */
#ifndef NMR_LOADER_VALUE_SCALAR_H
#define NMR_LOADER_VALUE_SCALAR_H

#include <stdbool.h>
#include <stdint.h>

#include "base/text.h"
#include "loader/value/type.h"

typedef struct nmr_scalar {
    nmr_type type; /* what it is when its slot is unknown */
    uint64_t bits;
    bool fixed;          /* a suffix or its name gives the type */
    uint32_t digit_bits; /* how many bits its hex or binary digits spell; else 0 */
    bool has_float_bits; /* it is a fraction within the range of float */
    uint64_t float_bits; /* that fraction, rounded once */
} nmr_scalar;

/* Parses all of a word such as -7L, 0x1f, 1.5f, NaN or true. Returns NULL, or what is wrong. */
const char *nmr_scalar_parse(nmr_text word, nmr_scalar *scalar);

/* Takes a Java identifier, or nothing. */
nmr_text nmr_take_identifier(nmr_text *text);

/* Takes a number or a class name, or nothing. */
nmr_text nmr_take_word(nmr_text *text);

bool nmr_is_class_name(nmr_text word);

/* Between the bits of a float or double and its value. Every NaN gives Java's canonical bits. */
double nmr_floating_value(nmr_type type, uint64_t bits);
uint64_t nmr_floating_bits(nmr_type type, double value);

#endif
