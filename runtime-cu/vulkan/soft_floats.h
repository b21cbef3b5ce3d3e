/* IEEE 754 arithmetic in integers, rounded to nearest.
 *
 * Vulkan lets a device flush subnormals, round a quotient or a root wrongly, split a fused
 * multiply-add, and compute doubles with the precision of floats or not at all. So the shader uses
 * none of its floating point. A number is passed as its bits, and `width` says whether those are 32
 * or 64. An operation that gives a NaN may give any, since `gpu/floats.h` works out its bits. */
#ifndef HALIOTIS_VULKAN_SOFT_FLOATS_H
#define HALIOTIS_VULKAN_SOFT_FLOATS_H

#define HAL_FRACTION_BITS (width == 32 ? 23 : 52)
#define HAL_BIAS (width == 32 ? 127 : 1023)
#define HAL_SIGN ((hal_u64)1 << (width - 1))
#define HAL_POWER_OF_TWO(exponent) ((hal_u64)(HAL_BIAS + (exponent)) << HAL_FRACTION_BITS)
#define HAL_INFINITY HAL_POWER_OF_TWO(HAL_BIAS + 1)
#define HAL_NAN (HAL_SIGN - 1)
#define hal_magnitude(bits) ((bits) & (HAL_SIGN - 1))
#define hal_is_nan(bits) (hal_magnitude(bits) > HAL_INFINITY)
#define hal_is_finite(bits) (hal_magnitude(bits) < HAL_INFINITY)

/* A magnitude of `significand` times 2 to the `exponent`. */
struct hal_scaled {
    hal_u64 significand;
    hal_i32 exponent;
};

/* The significand's highest bit is 62. A zero gets an exponent below that of any product. */
HAL_INLINE struct hal_scaled hal_unpack(int width, hal_u64 bits) {
    const hal_u64 magnitude = hal_magnitude(bits);
    const hal_i32 biased = max((hal_i32)(magnitude >> HAL_FRACTION_BITS), 1);
    const hal_u64 significand = magnitude - ((hal_u64)(biased - 1) << HAL_FRACTION_BITS);
    const hal_i32 shift = __builtin_clzll(significand | 1) - 1;
    const hal_i32 exponent = biased - HAL_BIAS - HAL_FRACTION_BITS - shift;
    return (struct hal_scaled){significand << shift, magnitude == 0 ? -10000 : exponent};
}

/* The lowest bit of the result is *sticky*: it is also set if any bit was lost. */
HAL_INLINE hal_u64 hal_shift_sticky(hal_u64 value, hal_i32 distance) {
    const hal_u64 kept = value >> min(distance, 63);
    return kept | (kept << min(distance, 63) != value);
}

/* The nearest number, with the sign of `signed_like`. A significand that ends in a sticky bit must
 * have two more bits than the format. */
HAL_INLINE hal_u64 hal_round(int width, hal_u64 signed_like, hal_u64 significand,
                             hal_i32 exponent) {
    const hal_i32 shift = __builtin_clzll(significand | 1);
    const hal_i32 biased = min(exponent + 63 - shift + HAL_BIAS, 2 * HAL_BIAS + 1);
    const hal_u64 aligned = hal_shift_sticky(significand << shift, max(1 - biased, 0));
    const hal_u64 kept = aligned >> (63 - HAL_FRACTION_BITS);
    const bool rounds_up = (aligned << (HAL_FRACTION_BITS + 1) | (kept & 1)) > (hal_u64)1 << 63;
    /* The leading bit, and a carry out of it, add to the exponent. */
    const hal_u64 bits = ((hal_u64)max(biased - 1, 0) << HAL_FRACTION_BITS) + kept + rounds_up;
    return (signed_like & HAL_SIGN) | (significand == 0 ? 0 : min(bits, HAL_INFINITY));
}

HAL_INLINE hal_u64 hal_soft_add(int width, hal_u64 a, hal_u64 b) {
    const bool swaps = hal_magnitude(a) < hal_magnitude(b), subtracts = (a ^ b) & HAL_SIGN;
    const hal_u64 large = swaps ? b : a, small = swaps ? a : b;
    if (!hal_is_finite(large))
        return (a ^ b) == HAL_SIGN ? HAL_NAN : large;
    const struct hal_scaled x = hal_unpack(width, large), y = hal_unpack(width, small);
    const hal_u64 addend = hal_shift_sticky(y.significand, x.exponent - y.exponent);
    const hal_u64 sum = subtracts ? x.significand - addend : x.significand + addend;
    return hal_round(width, sum == 0 ? a & b : large, sum, x.exponent);
}

/* A number of 128 bits. */
struct hal_wide {
    hal_u64 high, low;
};

/* The factors are below 2 to the 63. */
HAL_INLINE struct hal_wide hal_wide_product(hal_u64 a, hal_u64 b) {
    const hal_u64 a_low = (hal_u32)a, b_low = (hal_u32)b;
    hal_u64 middle = (a >> 32) * b_low + (b >> 32) * a_low + (a_low * b_low >> 32);
    /* A compiler that recognised the product would call a library for it. */
    __asm__("" : "+r"(middle));
    return (struct hal_wide){(a >> 32) * (b >> 32) + (middle >> 32), a * b};
}

/* The product, if a factor is infinite or a NaN. */
HAL_INLINE hal_u64 hal_unusual_product(int width, hal_u64 a, hal_u64 b) {
    const hal_u64 x = hal_magnitude(a), y = hal_magnitude(b);
    return min(x, y) == 0 ? HAL_NAN : ((a ^ b) & HAL_SIGN) | max(x, y);
}

HAL_INLINE hal_u64 hal_soft_multiply(int width, hal_u64 a, hal_u64 b) {
    if (!hal_is_finite(a) | !hal_is_finite(b))
        return hal_unusual_product(width, a, b);
    const struct hal_scaled x = hal_unpack(width, a), y = hal_unpack(width, b);
    const struct hal_wide product = hal_wide_product(x.significand, y.significand);
    return hal_round(width, a ^ b, product.high | (product.low != 0), x.exponent + y.exponent + 64);
}

HAL_INLINE struct hal_wide hal_shift_wide_sticky(struct hal_wide value, hal_i32 distance) {
    if (distance >= 64)
        return (struct hal_wide){0, hal_shift_sticky(value.high, distance - 64) | (value.low != 0)};
    return (struct hal_wide){value.high >> distance, value.high << 1 << (63 - distance) |
                                                         hal_shift_sticky(value.low, distance)};
}

HAL_INLINE struct hal_wide hal_negated_if(bool negates, struct hal_wide value) {
    return negates ? (struct hal_wide){~value.high + (value.low == 0), -value.low} : value;
}

HAL_INLINE hal_u64 hal_soft_fma(int width, hal_u64 a, hal_u64 b, hal_u64 c) {
    if (!hal_is_finite(a) | !hal_is_finite(b)) {
        const hal_u64 product = hal_unusual_product(width, a, b);
        return hal_is_nan(c) | ((product ^ c) == HAL_SIGN) ? HAL_NAN : product;
    }
    if (!hal_is_finite(c))
        return c;
    const struct hal_scaled x = hal_unpack(width, a), y = hal_unpack(width, b),
                            z = hal_unpack(width, c);
    const hal_i32 lead = x.exponent + y.exponent - (z.exponent - 63);
    const struct hal_wide product =
        hal_shift_wide_sticky(hal_wide_product(x.significand, y.significand), max(-lead, 0));
    const struct hal_wide addend = hal_negated_if(
        (a ^ b ^ c) & HAL_SIGN,
        hal_shift_wide_sticky((struct hal_wide){z.significand >> 1, 0}, max(lead, 0)));
    struct hal_wide sum = {product.high + addend.high, product.low + addend.low};
    sum.high += sum.low < product.low;
    const bool follows_addend = (hal_i64)sum.high < 0;
    sum = hal_negated_if(follows_addend, sum);
    const hal_i32 excess = sum.high == 0 ? 0 : 64 - __builtin_clzll(sum.high);
    const hal_u64 significand = hal_shift_wide_sticky(sum, excess).low;
    const hal_u64 sign = significand == 0 ? (a ^ b) & c : follows_addend ? c : a ^ b;
    return hal_round(width, sign, significand, z.exponent - 63 + max(lead, 0) + excess);
}

HAL_INLINE hal_u64 hal_soft_divide(int width, hal_u64 a, hal_u64 b) {
    const hal_u64 sign = (a ^ b) & HAL_SIGN;
    if (!hal_is_finite(a) | !hal_is_finite(b) | (hal_magnitude(b) == 0)) {
        const bool is_invalid =
            hal_is_nan(a) | hal_is_nan(b) | (hal_magnitude(a) == hal_magnitude(b));
        return is_invalid ? HAL_NAN : hal_is_finite(b) ? sign | HAL_INFINITY : sign;
    }
    /* Long division with two digits of 27 bits. A digit is estimated from a reciprocal that is a
     * little too small, so the remainder stays below twice the divisor. */
    const struct hal_scaled x = hal_unpack(width, a), y = hal_unpack(width, b);
    const hal_u64 divisor = y.significand >> 10;
    const hal_u64 reciprocal = ((hal_u64)1 << 63) / ((divisor >> 21) + 1);
    hal_u64 remainder = x.significand >> 10, quotient = 0;
#pragma unroll
    for (int place = 0; place < 2; place++) {
        const hal_u64 digit = (remainder >> 23) * reciprocal >> 34;
        remainder = (remainder << 27) - digit * divisor;
        quotient = (quotient << 27) + digit;
    }
    quotient += remainder >= divisor;
    const bool is_inexact = (remainder != 0) & (remainder != divisor);
    return hal_round(width, sign, 2 * quotient + is_inexact, x.exponent - y.exponent - 55);
}

HAL_INLINE hal_u64 hal_soft_root(int width, hal_u64 a) {
    if (hal_magnitude(a) == 0 || a >= HAL_INFINITY)
        return a > HAL_SIGN ? HAL_NAN : a;
    const struct hal_scaled x = hal_unpack(width, a);
    /* This has 61 or 62 bits, and leaves an even exponent. */
    const hal_i32 shift = 2 - (x.exponent & 1);
    const hal_u64 square = x.significand >> shift;
    hal_u32 first_bits = 0;
#pragma unroll
    for (int bit = 15; bit >= 0; bit--) {
        const hal_u32 trial = first_bits | 1u << bit;
        first_bits = trial * trial <= (hal_u32)(square >> 30) ? trial : first_bits;
    }
    /* Two of Newton's steps give 31 bits that are a little too small, and then 54 that may be one
     * too large. */
    const hal_u64 guess = (hal_u64)(first_bits + 1) << 15;
    const hal_u64 below = (guess + square / guess) / 2 - 1;
    hal_u64 root = (below << 23) + ((square - below * below) << 22) / below;
    root -= (hal_i64)((square << 46) - root * root) < 0;
    const bool is_inexact = square << 46 != root * root;
    return hal_round(width, 0, 2 * root + is_inexact, (x.exponent + shift) / 2 - 24);
}

enum hal_direction { HAL_TO_ZERO, HAL_DOWNWARDS, HAL_UPWARDS, HAL_TO_NEAREST };

HAL_INLINE hal_u64 hal_soft_whole(int width, hal_u64 a, enum hal_direction direction) {
    const hal_i32 exponent = (hal_i32)(hal_magnitude(a) >> HAL_FRACTION_BITS) - HAL_BIAS;
    if (exponent >= HAL_FRACTION_BITS)
        return a;
    /* What 1 adds to the bits, and the bits of the fraction 0.5. */
    const hal_u64 one =
        exponent < 0 ? HAL_POWER_OF_TWO(0) : (hal_u64)1 << (HAL_FRACTION_BITS - exponent);
    const hal_u64 half = exponent < 0 ? HAL_POWER_OF_TWO(-1) : one / 2;
    const hal_u64 fraction = exponent < 0 ? hal_magnitude(a) : a & (one - 1), whole = a - fraction;
    const bool grows =
        direction == HAL_TO_NEAREST
            ? fraction + ((whole & one) != 0) > half
            : fraction != 0 && direction == (a & HAL_SIGN ? HAL_DOWNWARDS : HAL_UPWARDS);
    return grows ? whole + one : whole;
}

/* Numbers compare as these do, unless one is a NaN. */
HAL_INLINE hal_i64 hal_soft_order(int width, hal_u64 a) {
    return a & HAL_SIGN ? -hal_magnitude(a) : a;
}

#define hal_soft_compare(a, relation, b)                                                           \
    (!hal_is_nan(a) & !hal_is_nan(b) & (hal_soft_order(width, a) relation hal_soft_order(width, b)))

HAL_INLINE hal_u64 hal_soft_from_integer(int width, hal_u64 value, bool is_signed) {
    const bool is_negative = is_signed & ((hal_i64)value < 0);
    return hal_round(width, is_negative ? HAL_SIGN : 0, is_negative ? -value : value, 0);
}

/* Stops at `-least` and at `most`, and makes 0 of a NaN. */
HAL_INLINE hal_u64 hal_soft_to_integer(int width, hal_u64 a, hal_u64 least, hal_u64 most) {
    const struct hal_scaled x = hal_unpack(width, a);
    const hal_u64 whole = x.exponent > 1     ? ~(hal_u64)0
                          : x.exponent < -62 ? 0
                                             : x.significand << 1 >> (1 - x.exponent);
    return hal_is_nan(a) ? 0 : a & HAL_SIGN ? -min(whole, least) : min(whole, most);
}

/* Takes a number of the other width. */
HAL_INLINE hal_u64 hal_soft_convert(int width, hal_u64 a) {
    const int other = 96 - width;
    const struct hal_scaled x = hal_unpack(other, a);
    const hal_u64 sign = a >> (other - 1) << (width - 1);
    const hal_u64 infinity = other == 32 ? 0x7f800000 : 0x7ff0000000000000;
    return a << (65 - other) > infinity << (65 - other) ? HAL_NAN
           : a << (65 - other) == infinity << (65 - other)
               ? sign | HAL_INFINITY
               : hal_round(width, sign, x.significand, x.exponent);
}

#endif
