/* The words of the value syntax: numbers, named constants, and names of classes and fields. */
#include "loader/value/scalar.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "nmreplay/utf8.h"

#define FLOAT_NAN UINT64_C(0x7fc00000)
#define DOUBLE_NAN UINT64_C(0x7ff8000000000000)

enum {
    MAX_NUMBER_LENGTH = 1200, /* room for every digit of the smallest double */
    MAX_EXPONENT = 100000,    /* any larger one overflows or underflows just the same */
    EXPONENT_SIZE = 24,
};

static const char not_a_value[] =
    "expected a value, such as 42, 1.5f, 'c', true, null, \"text\", int[]{1, 2} or {x=1}";

static const struct {
    const char *name;
    nmr_type type;
    int64_t bits;
} constants[] = {
    {"false", NMR_TYPE_BOOLEAN, 0},
    {"true", NMR_TYPE_BOOLEAN, 1},
    {"Byte.MIN_VALUE", NMR_TYPE_BYTE, INT8_MIN},
    {"Byte.MAX_VALUE", NMR_TYPE_BYTE, INT8_MAX},
    {"Short.MIN_VALUE", NMR_TYPE_SHORT, INT16_MIN},
    {"Short.MAX_VALUE", NMR_TYPE_SHORT, INT16_MAX},
    {"Integer.MIN_VALUE", NMR_TYPE_INT, INT32_MIN},
    {"Integer.MAX_VALUE", NMR_TYPE_INT, INT32_MAX},
    {"Long.MIN_VALUE", NMR_TYPE_LONG, INT64_MIN},
    {"Long.MAX_VALUE", NMR_TYPE_LONG, INT64_MAX},
};

double nmr_floating_value(nmr_type type, uint64_t bits) {
    if (type == NMR_TYPE_FLOAT) {
        const uint32_t low = (uint32_t)bits;
        float single = 0;
        memcpy(&single, &low, sizeof(single));
        return single;
    }
    double value = 0;
    memcpy(&value, &bits, sizeof(value));
    return value;
}

uint64_t nmr_floating_bits(nmr_type type, double value) {
    if (isnan(value)) {
        return type == NMR_TYPE_FLOAT ? FLOAT_NAN : DOUBLE_NAN;
    }
    if (type == NMR_TYPE_FLOAT) {
        const float single = (float)value;
        uint32_t low = 0;
        memcpy(&low, &single, sizeof(low));
        return low;
    }
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof(bits));
    return bits;
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

/* Takes letters, digits, `_`, `$`, printable characters beyond ASCII, and any of `others`. */
static nmr_text take_name(nmr_text *text, const char *others) {
    size_t at = 0;
    while (at < text->length) {
        uint32_t code = 0;
        const size_t size = nmr_utf8_decode(text->data + at, text->length - at, &code);
        const char c = text->data[at];
        const bool is_letter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || size > 1;
        if (size == 0 || !nmr_is_printable(code) ||
            !(is_letter || is_digit(c) || c == '_' || c == '$' || strchr(others, c) != NULL)) {
            break;
        }
        at += size;
    }
    const nmr_text name = nmr_text_head(*text, at);
    *text = nmr_text_tail(*text, at);
    return name;
}

nmr_text nmr_take_identifier(nmr_text *text) {
    if (text->length > 0 && is_digit(text->data[0])) {
        return nmr_text_head(*text, 0);
    }
    return take_name(text, "");
}

nmr_text nmr_take_word(nmr_text *text) {
    return take_name(text, "./+-");
}

bool nmr_is_class_name(nmr_text word) {
    nmr_text rest = word;
    if (nmr_take_identifier(&rest).length == 0) {
        return false;
    }
    nmr_take_word(&rest);
    return rest.length == 0;
}

/* A number cut into its parts, without underscores. */
typedef struct numeral {
    bool negative;
    uint32_t radix;
    char digits[MAX_NUMBER_LENGTH + 1]; /* those before and after the point, in one run */
    size_t count;
    size_t fraction_count;
    int64_t exponent;
    bool is_fraction; /* it has a point or an exponent */
    char suffix;      /* 'l', 'f', 'd' or 0 */
} numeral;

static bool take_letter(nmr_text *text, char lower) {
    if (text->length == 0 || (text->data[0] | 0x20) != lower) {
        return false;
    }
    *text = nmr_text_tail(*text, 1);
    return true;
}

/* Gives the number of digits taken. */
static size_t take_run(nmr_text *text, numeral *number) {
    const size_t before = number->count;
    while (text->length > 0) {
        nmr_text first = nmr_text_head(*text, 1);
        uint64_t digit = 0;
        if (nmr_text_take_digits(&first, number->radix, &digit)) {
            number->digits[number->count++] = text->data[0];
        } else if (text->data[0] != '_' || number->count == before) {
            break;
        }
        *text = nmr_text_tail(*text, 1);
    }
    number->digits[number->count] = '\0';
    return number->count - before;
}

static bool take_sign(nmr_text *text) {
    return !nmr_text_take(text, "+") && nmr_text_take(text, "-");
}

static bool take_suffix(nmr_text text, numeral *number) {
    for (const char *suffix = "lfd"; *suffix != '\0' && number->suffix == 0; suffix++) {
        if (take_letter(&text, *suffix)) {
            number->suffix = *suffix;
        }
    }
    return text.length == 0;
}

static bool split(nmr_text text, numeral *number) {
    if (nmr_text_take(&text, "0x") || nmr_text_take(&text, "0X")) {
        number->radix = 16;
    } else if (nmr_text_take(&text, "0b") || nmr_text_take(&text, "0B")) {
        number->radix = 2;
        return take_run(&text, number) > 0 && take_suffix(text, number) &&
               (number->suffix == 0 || number->suffix == 'l');
    }
    take_run(&text, number);
    const bool has_point = nmr_text_take(&text, ".");
    number->fraction_count = has_point ? take_run(&text, number) : 0;
    const bool has_exponent = take_letter(&text, number->radix == 16 ? 'p' : 'e');
    if (has_exponent) {
        const bool negative = take_sign(&text);
        uint64_t magnitude = 0;
        if (!nmr_text_take_digits(&text, 10, &magnitude)) {
            return false;
        }
        number->exponent = magnitude > MAX_EXPONENT ? MAX_EXPONENT : (int64_t)magnitude;
        number->exponent *= negative ? -1 : 1;
    }
    number->is_fraction = has_point || has_exponent;
    return number->count > 0 && take_suffix(text, number) &&
           !(number->is_fraction && number->suffix == 'l') &&
           !(number->radix == 16 && has_point && !has_exponent);
}

static const char *parse_integer(const numeral *number, nmr_scalar *scalar) {
    const bool decimal = number->radix == 10;
    if (decimal && number->count > 1 && number->digits[0] == '0') {
        return "a leading zero would mean octal; write the number in decimal or hex";
    }
    nmr_text digits = {.data = number->digits, .length = number->count};
    uint64_t magnitude = 0;
    const uint64_t largest = number->negative ? (uint64_t)INT64_MAX + 1
                             : decimal        ? (uint64_t)INT64_MAX
                                              : UINT64_MAX;
    if (!nmr_text_take_digits(&digits, number->radix, &magnitude) || magnitude > largest) {
        return "the number is too large for a long";
    }
    scalar->bits = number->negative ? 0 - magnitude : magnitude;
    const bool fits_int = magnitude <= (uint64_t)INT32_MAX + number->negative;
    scalar->type = fits_int && !scalar->fixed ? NMR_TYPE_INT : NMR_TYPE_LONG;
    if (!decimal && !number->negative) {
        scalar->digit_bits = (uint32_t)number->count * (number->radix == 16 ? 4 : 1);
    }
    return NULL;
}

static const char *parse_fraction(const numeral *number, nmr_scalar *scalar) {
    /* The point is folded into the exponent, since the C library's depends on the locale. */
    const bool hex = number->radix == 16;
    char text[MAX_NUMBER_LENGTH + EXPONENT_SIZE + sizeof("-0x")];
    snprintf(text, sizeof(text), "%s%s%s%c%" PRId64, number->negative ? "-" : "", hex ? "0x" : "",
             number->digits, hex ? 'p' : 'e',
             number->exponent - (int64_t)number->fraction_count * (hex ? 4 : 1));
    const bool is_zero = strspn(number->digits, "0") == number->count;
    const double wide = strtod(text, NULL);
    const float single = strtof(text, NULL);
    scalar->has_float_bits = !isinf(single) && (single != 0 || is_zero);
    scalar->float_bits = nmr_floating_bits(NMR_TYPE_FLOAT, single);
    if (number->suffix == 'f') {
        scalar->type = NMR_TYPE_FLOAT;
        scalar->bits = scalar->float_bits;
        return scalar->has_float_bits ? NULL : "the number is out of the range of float";
    }
    scalar->type = NMR_TYPE_DOUBLE;
    scalar->bits = nmr_floating_bits(NMR_TYPE_DOUBLE, wide);
    return !isinf(wide) && (wide != 0 || is_zero) ? NULL
                                                  : "the number is out of the range of double";
}

const char *nmr_scalar_parse(nmr_text word, nmr_scalar *scalar) {
    *scalar = (nmr_scalar){0};
    for (size_t i = 0; i < NMR_COUNT(constants); i++) {
        if (nmr_text_equals(word, constants[i].name)) {
            *scalar = (nmr_scalar){
                .type = constants[i].type, .bits = (uint64_t)constants[i].bits, .fixed = true};
            return NULL;
        }
    }
    if (word.length > MAX_NUMBER_LENGTH) {
        return "the number has too many digits";
    }
    numeral number = {.negative = take_sign(&word), .radix = 10};
    const bool is_nan = nmr_text_take(&word, "NaN");
    if (is_nan || nmr_text_take(&word, "Infinity")) {
        if (!take_suffix(word, &number) || number.suffix == 'l') {
            return not_a_value;
        }
        const double infinity = number.negative ? -INFINITY : INFINITY;
        scalar->type = number.suffix == 'f' ? NMR_TYPE_FLOAT : NMR_TYPE_DOUBLE;
        scalar->bits = nmr_floating_bits(scalar->type, is_nan ? NAN : infinity);
        return NULL;
    }
    if (!split(word, &number)) {
        return word.length > 0 && is_digit(word.data[0]) ? "malformed number" : not_a_value;
    }
    scalar->fixed = number.suffix != 0;
    if (number.is_fraction || number.suffix == 'f' || number.suffix == 'd') {
        return parse_fraction(&number, scalar);
    }
    return parse_integer(&number, scalar);
}
