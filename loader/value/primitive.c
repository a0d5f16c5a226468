/* Primitives: giving one the type of its slot, and printing one as Java does. */
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "loader/value/quoted.h"
#include "loader/value/scalar.h"
#include "loader/value/value.h"

#define TWO_TO_THE_63 0x1p63

enum {
    DECIMAL_TEXT_SIZE = 48,
    FEWEST_DIGITS = 2, /* Java prints 4.9E-324, although 5E-324 would do */
    /* Java prints without an exponent from 10^-3 up to, but not including, 10^7. */
    FIRST_PLAIN_EXPONENT = -3,
    LAST_PLAIN_EXPONENT = 6,
    QUOTED_VALUE_LENGTH = 60,
};

static bool exact_integer(double value, uint64_t *bits) {
    if (!(value >= -TWO_TO_THE_63 && value < TWO_TO_THE_63) || value != trunc(value)) {
        return false;
    }
    *bits = (uint64_t)(int64_t)value;
    return true;
}

static bool convert_to_floating(const nmr_scalar *from, nmr_type type, uint64_t *bits) {
    if (!nmr_type_is_floating(from->type)) {
        uint64_t back = 0;
        const int64_t integer = (int64_t)from->bits;
        const double value = type == NMR_TYPE_FLOAT ? (double)(float)integer : (double)integer;
        *bits = nmr_floating_bits(type, value);
        return exact_integer(value, &back) && back == from->bits;
    }
    if (type == NMR_TYPE_FLOAT && from->has_float_bits) {
        *bits = from->float_bits;
        return true;
    }
    const double value = nmr_floating_value(from->type, from->bits);
    *bits = nmr_floating_bits(type, value);
    return isnan(value) || nmr_floating_value(type, *bits) == value;
}

static bool convert(const nmr_scalar *from, nmr_type type, uint64_t *bits) {
    *bits = from->bits;
    if (from->type == type) {
        return true;
    }
    const uint32_t width = nmr_type_size(type) * 8;
    if (!from->fixed && from->digit_bits == width) {
        *bits = nmr_type_extend(type, from->bits);
        return true;
    }
    if (from->type == NMR_TYPE_BOOLEAN) {
        return type == NMR_TYPE_BYTE || type == NMR_TYPE_INT;
    }
    if (nmr_type_is_floating(type)) {
        return convert_to_floating(from, type, bits);
    }
    if (nmr_type_is_floating(from->type) &&
        (type == NMR_TYPE_BOOLEAN ||
         !exact_integer(nmr_floating_value(from->type, from->bits), bits))) {
        return false;
    }
    return type == NMR_TYPE_BOOLEAN ? *bits <= 1 : nmr_type_extend(type, *bits) == *bits;
}

static bool fail_conversion(const nmr_value *value, nmr_type type, nmr_error *error) {
    nmr_arena arena = {0};
    const char *text = value->literal != NULL ? value->literal : nmr_value_print(&arena, value);
    if (text == NULL) {
        nmr_fail_memory(error);
    } else {
        nmr_fail(error, NMR_ERROR_INPUT, "%.*s%s is not a value of type %s", QUOTED_VALUE_LENGTH,
                 text, strlen(text) > QUOTED_VALUE_LENGTH ? "..." : "", nmr_type_name(type));
    }
    nmr_arena_free(&arena);
    return false;
}

bool nmr_value_convert(const nmr_value *value, nmr_type type, uint64_t *bits, nmr_error *error) {
    if (value->kind != NMR_VALUE_PRIMITIVE || nmr_type_size(type) == 0) {
        return fail_conversion(value, type, error);
    }
    /* The spelling says more than the bits: whether it was hex, and how it rounds to float. */
    nmr_scalar from;
    if (value->literal == NULL || nmr_scalar_parse(nmr_text_of(value->literal), &from) != NULL) {
        from = (nmr_scalar){.type = value->type, .bits = value->bits, .fixed = true};
    }
    uint64_t converted = 0;
    if (!convert(&from, type, &converted)) {
        return fail_conversion(value, type, error);
    }
    *bits = converted;
    return true;
}

/* The number significand * 10^exponent. */
typedef struct decimal {
    uint64_t significand;
    int exponent;
} decimal;

static decimal nearest_decimal(double value, int digits) {
    char text[DECIMAL_TEXT_SIZE];
    snprintf(text, sizeof(text), "%.*e", digits - 1, value);
    decimal nearest = {0};
    const char *exponent = strrchr(text, 'e');
    for (const char *at = text; at < exponent; at++) {
        if (*at >= '0' && *at <= '9') { /* the point is the locale's */
            nearest.significand = nearest.significand * 10 + (uint64_t)(*at - '0');
        }
    }
    nearest.exponent = (int)strtol(exponent + 1, NULL, 10) - (digits - 1);
    return nearest;
}

static bool rounds_to(decimal candidate, nmr_type type, double value) {
    char text[DECIMAL_TEXT_SIZE];
    snprintf(text, sizeof(text), "%" PRIu64 "e%d", candidate.significand, candidate.exponent);
    return (type == NMR_TYPE_FLOAT ? strtof(text, NULL) : strtod(text, NULL)) == value;
}

/* Of the shortest decimals that round to a positive, finite value, the closest. */
static decimal shortest_decimal(nmr_type type, double value) {
    /* A decimal of up to *_DIG digits survives a trip through a normal number unchanged. */
    int digits = type == NMR_TYPE_FLOAT ? FLT_DIG : DBL_DIG;
    if (value < (type == NMR_TYPE_FLOAT ? FLT_MIN : DBL_MIN)) {
        digits = FEWEST_DIGITS;
    }
    for (; digits < DBL_DECIMAL_DIG; digits++) {
        const decimal nearest = nearest_decimal(value, digits);
        if (rounds_to(nearest, type, value)) {
            return nearest;
        }
        /* At a power of two, what rounds to it reaches twice as far above as below. */
        const decimal above = {nearest.significand + 1, nearest.exponent};
        if (rounds_to(above, type, value)) {
            return above;
        }
    }
    return nearest_decimal(value, DBL_DECIMAL_DIG);
}

static void print_decimal(nmr_buffer *buffer, decimal number) {
    for (; number.significand % 10 == 0; number.significand /= 10) {
        number.exponent++;
    }
    char digits[DECIMAL_TEXT_SIZE];
    const int count = snprintf(digits, sizeof(digits), "%" PRIu64, number.significand);
    const int exponent = number.exponent + count - 1;
    if (exponent < FIRST_PLAIN_EXPONENT || exponent > LAST_PLAIN_EXPONENT) {
        nmr_buffer_format(buffer, "%c.%sE%d", digits[0], count > 1 ? digits + 1 : "0", exponent);
    } else if (exponent < 0) {
        nmr_buffer_format(buffer, "0.%.*s%s", -exponent - 1, "00", digits);
    } else if (number.exponent >= 0) {
        nmr_buffer_format(buffer, "%s%.*s.0", digits, number.exponent, "000000");
    } else {
        nmr_buffer_format(buffer, "%.*s.%s", exponent + 1, digits, digits + exponent + 1);
    }
}

static void print_floating(nmr_buffer *buffer, nmr_type type, double value) {
    nmr_buffer_add(buffer, signbit(value) && !isnan(value) ? "-" : "");
    if (isnan(value)) {
        nmr_buffer_add(buffer, "NaN");
    } else if (isinf(value)) {
        nmr_buffer_add(buffer, "Infinity");
    } else if (value == 0) {
        nmr_buffer_add(buffer, "0.0");
    } else {
        print_decimal(buffer, shortest_decimal(type, fabs(value)));
    }
    nmr_buffer_add(buffer, type == NMR_TYPE_FLOAT ? "f" : "");
}

void nmr_primitive_print(nmr_buffer *buffer, nmr_type type, uint64_t bits) {
    bits = nmr_type_extend(type, bits);
    if (nmr_type_is_floating(type)) {
        print_floating(buffer, type, nmr_floating_value(type, bits));
    } else if (type == NMR_TYPE_CHAR) {
        const uint16_t unit = (uint16_t)bits;
        nmr_quoted_print(buffer, '\'', &unit, 1);
    } else if (type == NMR_TYPE_BOOLEAN && bits <= 1) {
        nmr_buffer_add(buffer, bits != 0 ? "true" : "false");
    } else if (type == NMR_TYPE_BOOLEAN) {
        nmr_buffer_format(buffer, "0x%02" PRIx64, bits); /* only Unsafe makes such a boolean */
    } else {
        const bool is_long = type == NMR_TYPE_LONG || nmr_type_size(type) == 0;
        nmr_buffer_format(buffer, "%" PRId64 "%s", (int64_t)bits, is_long ? "L" : "");
    }
}
