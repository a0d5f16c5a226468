/* Floating point in software: take numbers apart, compute in 128 bits, and round once. */
#include "emu/vector/ieee.h"

#include <stddef.h>

enum {
    WIDE_BITS = 128,
    /* Where a sum puts the leading bit of its terms: a carry fits above, a product below. */
    SUM_POSITION = 125,
    /* A quotient or a root of this many bits has more than a double and its rounding need. */
    WORKING_BITS = 60,
};

/*
 * A finite one is significand * 2^exponent. Where a result is not exact, the lowest bit of its
 * significand is set, well below the place at which it will be rounded.
 */
typedef struct number {
    __uint128_t significand;
    int exponent;
    bool negative;
    nmr_ieee_kind kind;
} number;

static int fraction_width(uint32_t bits) {
    if (bits == 16) {
        return 10;
    }
    return bits == 32 ? 23 : 52;
}

static uint64_t sign_bit(uint32_t bits) {
    return UINT64_C(1) << (bits - 1);
}

static uint64_t hidden_bit(uint32_t bits) {
    return UINT64_C(1) << fraction_width(bits);
}

static uint64_t quiet_bit(uint32_t bits) {
    return hidden_bit(bits) / 2;
}

static uint64_t infinity(uint32_t bits) {
    return sign_bit(bits) - hidden_bit(bits);
}

/* The exponent of the least subnormal number. */
static int least_exponent(uint32_t bits) {
    int bias = (int)(infinity(bits) >> fraction_width(bits)) / 2;
    return 1 - bias - fraction_width(bits);
}

static uint64_t with_sign(uint64_t magnitude, bool negative, uint32_t bits) {
    return magnitude | (negative ? sign_bit(bits) : 0);
}

nmr_ieee_kind nmr_ieee_kind_of(uint64_t value, uint32_t bits) {
    uint64_t magnitude = value & (sign_bit(bits) - 1);
    if (magnitude > infinity(bits)) {
        return (value & quiet_bit(bits)) != 0 ? NMR_IEEE_QUIET_NAN : NMR_IEEE_SIGNALLING_NAN;
    }
    if (magnitude >= hidden_bit(bits)) {
        return magnitude == infinity(bits) ? NMR_IEEE_INFINITE : NMR_IEEE_NORMAL;
    }
    return magnitude == 0 ? NMR_IEEE_ZERO : NMR_IEEE_SUBNORMAL;
}

bool nmr_ieee_is_nan(uint64_t value, uint32_t bits) {
    return (value & (sign_bit(bits) - 1)) > infinity(bits);
}

uint64_t nmr_ieee_negate(uint64_t value, uint32_t bits) {
    return nmr_ieee_is_nan(value, bits) ? value : value ^ sign_bit(bits);
}

static number unpack(uint64_t value, uint32_t bits) {
    int biased = (int)((value & infinity(bits)) >> fraction_width(bits));
    return (number){
        .significand = (value & (hidden_bit(bits) - 1)) | (biased != 0 ? hidden_bit(bits) : 0),
        .exponent = least_exponent(bits) + (biased != 0 ? biased - 1 : 0),
        .negative = (value & sign_bit(bits)) != 0,
        .kind = nmr_ieee_kind_of(value, bits),
    };
}

static int bit_length(__uint128_t value) {
    uint64_t high = (uint64_t)(value >> 64);
    if (high != 0) {
        return WIDE_BITS - __builtin_clzll(high);
    }
    return value == 0 ? 0 : 64 - __builtin_clzll((uint64_t)value);
}

/* The caller sees to it that a shift to the left fits. Bits lost to the right stick. */
static number at_exponent(number value, int exponent) {
    int shift = exponent - value.exponent;
    if (shift >= WIDE_BITS || value.significand == 0) {
        value.significand = value.significand != 0;
    } else if (shift > 0) {
        bool lost = value.significand << (WIDE_BITS - shift) != 0;
        value.significand = value.significand >> shift | lost;
    } else {
        value.significand <<= -shift;
    }
    value.exponent = exponent;
    return value;
}

/* The value is less than 2 to this power, and at least half of that. */
static int ceiling_exponent(number value) {
    return value.exponent + bit_length(value.significand);
}

static bool rounds_outward(nmr_ieee_rounding rounding, bool negative) {
    return rounding == (negative ? NMR_IEEE_DOWN : NMR_IEEE_UP);
}

/* The magnitude in whole units of 2^exponent. */
static __uint128_t count_units(number value, int exponent, nmr_ieee_rounding rounding,
                               bool *inexact) {
    __uint128_t quarters = at_exponent(value, exponent - 2).significand;
    __uint128_t units = quarters / 4;
    unsigned rest = (unsigned)(quarters % 4);
    *inexact = rest != 0;
    if (rounding == NMR_IEEE_NEAREST) {
        return units + (rest > 2 || (rest == 2 && units % 2 != 0));
    }
    return units + (rest != 0 && rounds_outward(rounding, value.negative));
}

/* x86 asks after rounding, as if the exponent had no lower limit. */
static bool is_tiny(const nmr_ieee *unit, number value) {
    int width = fraction_width(unit->bits);
    bool inexact = false;
    int exponent = ceiling_exponent(value) - width - 1;
    value.significand = count_units(value, exponent, unit->rounding, &inexact);
    value.exponent = exponent;
    return ceiling_exponent(value) <= least_exponent(unit->bits) + width;
}

static uint64_t pack(nmr_ieee *unit, number value) {
    uint32_t bits = unit->bits;
    if (value.significand == 0) {
        return with_sign(0, value.negative, bits);
    }
    int least = least_exponent(bits);
    int unbounded = ceiling_exponent(value) - fraction_width(bits) - 1;
    int exponent = unbounded < least ? least : unbounded;
    bool inexact = false;
    /* The hidden bit, and a carry out of the rounding, add themselves to the exponent's field. */
    __uint128_t magnitude = count_units(value, exponent, unit->rounding, &inexact) +
                            ((__uint128_t)(exponent - least) << fraction_width(bits));
    if (magnitude >= infinity(bits)) {
        bool outward =
            unit->rounding == NMR_IEEE_NEAREST || rounds_outward(unit->rounding, value.negative);
        unit->raised |= NMR_IEEE_OVERFLOW | NMR_IEEE_INEXACT;
        return with_sign(infinity(bits) - !outward, value.negative, bits);
    }
    if (inexact) {
        unit->raised |= NMR_IEEE_INEXACT;
        unit->raised |= unbounded < least && is_tiny(unit, value) ? NMR_IEEE_UNDERFLOW : 0;
    }
    return with_sign((uint64_t)magnitude, value.negative, bits);
}

static uint64_t invalid(nmr_ieee *unit) {
    unit->raised |= NMR_IEEE_INVALID;
    return with_sign(infinity(unit->bits) | quiet_bit(unit->bits), true, unit->bits);
}

/* The NaN that the operands give, or 0 when there is none among them. */
static uint64_t propagate(nmr_ieee *unit, const uint64_t *operands, size_t count) {
    uint64_t first = 0;
    for (size_t i = count; i-- > 0;) {
        if (nmr_ieee_is_nan(operands[i], unit->bits)) {
            unit->raised |= (operands[i] & quiet_bit(unit->bits)) == 0 ? NMR_IEEE_INVALID : 0;
            first = operands[i] | quiet_bit(unit->bits);
        }
    }
    return first;
}

/* A NaN, an invalid operation and a division by zero each hide a denormal operand. */
static void note_denormals(nmr_ieee *unit, number first, number second) {
    if (first.kind == NMR_IEEE_SUBNORMAL || second.kind == NMR_IEEE_SUBNORMAL) {
        unit->raised |= NMR_IEEE_DENORMAL;
    }
}

static bool is_infinite(number value) {
    return value.kind == NMR_IEEE_INFINITE;
}

static bool cancel_infinitely(number left, number right) {
    return is_infinite(left) && is_infinite(right) && left.negative != right.negative;
}

static uint64_t sum(nmr_ieee *unit, number left, number right) {
    if (is_infinite(left) || is_infinite(right)) {
        return with_sign(infinity(unit->bits), (is_infinite(left) ? left : right).negative,
                         unit->bits);
    }
    bool left_leads = right.significand == 0 ||
                      (left.significand != 0 && ceiling_exponent(left) > ceiling_exponent(right));
    int exponent = ceiling_exponent(left_leads ? left : right) - SUM_POSITION;
    left = at_exponent(left, exponent);
    right = at_exponent(right, exponent);
    number total = left.significand > right.significand ? left : right;
    __uint128_t lesser = (left.significand > right.significand ? right : left).significand;
    if (left.negative == right.negative) {
        total.significand += lesser;
    } else {
        total.significand -= lesser;
        total.negative = total.significand == 0 ? unit->rounding == NMR_IEEE_DOWN : total.negative;
    }
    return pack(unit, total);
}

uint64_t nmr_ieee_add(nmr_ieee *unit, uint64_t left, uint64_t right) {
    uint64_t nan = propagate(unit, (const uint64_t[]){left, right}, 2);
    number first = unpack(left, unit->bits);
    number second = unpack(right, unit->bits);
    if (nan != 0 || cancel_infinitely(first, second)) {
        return nan != 0 ? nan : invalid(unit);
    }
    note_denormals(unit, first, second);
    return sum(unit, first, second);
}

/* Exact. Zero times infinity is of a NaN's kind. */
static number product_of(number left, number right) {
    number product = {
        .significand = left.significand * right.significand,
        .exponent = left.exponent + right.exponent,
        .negative = left.negative != right.negative,
        .kind = NMR_IEEE_NORMAL,
    };
    if (is_infinite(left) || is_infinite(right)) {
        product.kind = product.significand == 0 ? NMR_IEEE_QUIET_NAN : NMR_IEEE_INFINITE;
    }
    return product;
}

uint64_t nmr_ieee_multiply(nmr_ieee *unit, uint64_t left, uint64_t right) {
    uint64_t nan = propagate(unit, (const uint64_t[]){left, right}, 2);
    number first = unpack(left, unit->bits);
    number second = unpack(right, unit->bits);
    number product = product_of(first, second);
    if (nan != 0 || product.kind == NMR_IEEE_QUIET_NAN) {
        return nan != 0 ? nan : invalid(unit);
    }
    note_denormals(unit, first, second);
    return is_infinite(product) ? with_sign(infinity(unit->bits), product.negative, unit->bits)
                                : pack(unit, product);
}

uint64_t nmr_ieee_multiply_add(nmr_ieee *unit, uint64_t left, uint64_t right, uint64_t addend) {
    uint64_t nan = propagate(unit, (const uint64_t[]){left, right, addend}, 3);
    number first = unpack(left, unit->bits);
    number second = unpack(right, unit->bits);
    number third = unpack(addend, unit->bits);
    number product = product_of(first, second);
    if (nan != 0 || product.kind == NMR_IEEE_QUIET_NAN || cancel_infinitely(product, third)) {
        return nan != 0 ? nan : invalid(unit);
    }
    note_denormals(unit, first, second);
    note_denormals(unit, third, third);
    return sum(unit, product, third);
}

uint64_t nmr_ieee_divide(nmr_ieee *unit, uint64_t left, uint64_t right) {
    uint64_t nan = propagate(unit, (const uint64_t[]){left, right}, 2);
    number dividend = unpack(left, unit->bits);
    number divisor = unpack(right, unit->bits);
    number quotient = {.negative = dividend.negative != divisor.negative};
    if (nan != 0 || (is_infinite(dividend) && is_infinite(divisor)) ||
        (dividend.significand == 0 && divisor.significand == 0)) {
        return nan != 0 ? nan : invalid(unit);
    }
    if (divisor.significand == 0) {
        unit->raised |= is_infinite(dividend) ? 0 : NMR_IEEE_ZERO_DIVIDE;
        return with_sign(infinity(unit->bits), quotient.negative, unit->bits);
    }
    note_denormals(unit, dividend, divisor);
    if (is_infinite(dividend) || is_infinite(divisor)) {
        return with_sign(is_infinite(dividend) ? infinity(unit->bits) : 0, quotient.negative,
                         unit->bits);
    }
    int length = bit_length(divisor.significand) + WORKING_BITS;
    dividend = at_exponent(dividend, ceiling_exponent(dividend) - length);
    quotient.exponent = dividend.exponent - divisor.exponent;
    quotient.significand = dividend.significand / divisor.significand;
    quotient.significand |= dividend.significand % divisor.significand != 0;
    return pack(unit, quotient);
}

/* Newton's iteration, which from above falls to the floor of the root and no further. */
static __uint128_t whole_root(__uint128_t square) {
    __uint128_t root = (__uint128_t)1 << (bit_length(square) + 1) / 2;
    while (root * root > square) {
        root = (root + square / root) / 2;
    }
    return root;
}

uint64_t nmr_ieee_square_root(nmr_ieee *unit, uint64_t value) {
    uint64_t nan = propagate(unit, &value, 1);
    number square = unpack(value, unit->bits);
    if (nan != 0 || (square.negative && square.kind != NMR_IEEE_ZERO)) {
        return nan != 0 ? nan : invalid(unit);
    }
    if (square.kind == NMR_IEEE_ZERO || is_infinite(square)) {
        return value;
    }
    note_denormals(unit, square, square);
    number root = {.exponent = ceiling_exponent(square) / 2 - WORKING_BITS};
    square = at_exponent(square, 2 * root.exponent);
    root.significand = whole_root(square.significand);
    root.significand |= root.significand * root.significand != square.significand;
    return pack(unit, root);
}

uint64_t nmr_ieee_round(nmr_ieee *unit, uint64_t value, uint32_t fraction_bits) {
    uint64_t nan = propagate(unit, &value, 1);
    number rounded = unpack(value, unit->bits);
    int exponent = -(int)fraction_bits;
    if (nan != 0 || rounded.exponent >= exponent) {
        return nan != 0 ? nan : value;
    }
    bool inexact = false;
    rounded.significand = count_units(rounded, exponent, unit->rounding, &inexact);
    rounded.exponent = exponent;
    unit->raised |= inexact ? NMR_IEEE_INEXACT : 0;
    return pack(unit, rounded);
}

/* Numbers are in the order of these integers, and both zeros have the same one. */
static int64_t rank(uint64_t value, uint32_t bits) {
    int64_t magnitude = (int64_t)(value & (sign_bit(bits) - 1));
    return (value & sign_bit(bits)) != 0 ? -magnitude : magnitude;
}

nmr_ieee_order nmr_ieee_compare(nmr_ieee *unit, uint64_t left, uint64_t right, bool signalling) {
    if (propagate(unit, (const uint64_t[]){left, right}, 2) != 0) {
        unit->raised |= signalling ? NMR_IEEE_INVALID : 0;
        return NMR_IEEE_UNORDERED;
    }
    note_denormals(unit, unpack(left, unit->bits), unpack(right, unit->bits));
    if (rank(left, unit->bits) == rank(right, unit->bits)) {
        return NMR_IEEE_EQUAL;
    }
    return rank(left, unit->bits) < rank(right, unit->bits) ? NMR_IEEE_LESS : NMR_IEEE_GREATER;
}

uint64_t nmr_ieee_from_float(nmr_ieee *unit, uint64_t value, uint32_t bits) {
    number source = unpack(value, bits);
    if (nmr_ieee_is_nan(value, bits)) {
        /* The payload keeps its leading bits. */
        uint64_t payload =
            value << (64 - fraction_width(bits)) >> (64 - fraction_width(unit->bits));
        uint64_t nan = infinity(unit->bits) | quiet_bit(unit->bits) | payload;
        unit->raised |= source.kind == NMR_IEEE_SIGNALLING_NAN ? NMR_IEEE_INVALID : 0;
        return with_sign(nan, source.negative, unit->bits);
    }
    if (is_infinite(source)) {
        return with_sign(infinity(unit->bits), source.negative, unit->bits);
    }
    if (bits != 16) {
        note_denormals(unit, source, source);
    }
    return pack(unit, source);
}

static uint64_t all_ones(uint32_t bits) {
    return UINT64_MAX >> (64 - bits);
}

uint64_t nmr_ieee_from_integer(nmr_ieee *unit, uint64_t value, nmr_integer_type type) {
    bool negative = type.is_signed && (value & sign_bit(type.bits)) != 0;
    uint64_t magnitude = (negative ? 0 - value : value) & all_ones(type.bits);
    return pack(unit, (number){.significand = magnitude, .negative = negative});
}

uint64_t nmr_ieee_to_integer(nmr_ieee *unit, uint64_t value, nmr_integer_type type) {
    number source = unpack(value, unit->bits);
    uint64_t limit = source.negative ? 0 : all_ones(type.bits);
    if (type.is_signed) {
        limit = sign_bit(type.bits) - !source.negative;
    }
    /* The exponent of an infinity or a NaN is too large as well. */
    if (ceiling_exponent(source) <= (int)type.bits) {
        bool inexact = false;
        __uint128_t magnitude = count_units(source, 0, unit->rounding, &inexact);
        if (magnitude <= limit) {
            unit->raised |= inexact ? NMR_IEEE_INEXACT : 0;
            return (uint64_t)(source.negative ? 0 - magnitude : magnitude) & all_ones(type.bits);
        }
    }
    unit->raised |= NMR_IEEE_INVALID;
    return type.is_signed ? sign_bit(type.bits) : all_ones(type.bits);
}
