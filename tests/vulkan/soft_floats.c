/* Compares the shader's floating point with this processor's, on edge values and seeded ones.
 *
 *     soft_floats ROUNDS
 *
 * It prints the first results that differ, and then how many were compared. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "vulkan/floats.c"

static hal_u64 state = 1, compared, wrong;

static hal_u64 draw(void) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (state ^ state >> 31) * 0x9e3779b97f4a7c15u >> 11 ^ state << 32;
}

/* Long runs of equal bits make ties, carries and exact results likely. */
static hal_u64 draw_pattern(void) {
    hal_u64 run = ~(hal_u64)0 << draw() % 64, other = ~(hal_u64)0 << draw() % 64;
    const hal_u64 patterns[] = {0, ~0ul, run, ~run, run ^ other, ~(run ^ other), draw() & run};
    return draw() % 3 == 0 ? draw() : patterns[draw() % 7];
}

static hal_u64 draw_number(int width) {
    const int edges[] = {0, 0, 1, HAL_BIAS / 2, HAL_BIAS - 1, 2 * HAL_BIAS, 2 * HAL_BIAS + 1};
    const hal_u64 exponents[] = {edges[draw() % 7], HAL_BIAS - 60 + draw() % 126,
                                 HAL_BIAS - 2 + draw() % 5, draw() % (2 * HAL_BIAS + 2)};
    return (draw() & HAL_SIGN) | exponents[draw() % 4] << HAL_FRACTION_BITS |
           draw_pattern() >> (64 - HAL_FRACTION_BITS);
}

static void compare(const char *name, hal_u64 found, hal_u64 expected, const hal_u64 operands[3]) {
    compared++;
    if (found != expected && wrong++ < 20)
        printf("%s of %lx, %lx and %lx gave %lx, not %lx\n", name, operands[0], operands[1],
               operands[2], found, expected);
}

#define bit_cast(To, From, value)                                                                  \
    ((union {                                                                                      \
         From from;                                                                                \
         To to;                                                                                    \
     }){value}                                                                                     \
         .to)
#define bits_of(value) bit_cast(Bits, Float, value)
#define value_of(bits) bit_cast(Float, Bits, bits)
#define any_nan(bits) (hal_is_nan(bits) ? HAL_NAN : (bits))
#define SAME_INTEGER(name, expected, ...)                                                          \
    compare(#name, hal_##name(__VA_ARGS__), expected, (hal_u64[3]){__VA_ARGS__})
#define SAME(name, expected, ...)                                                                  \
    compare(#name, any_nan(hal_##name(__VA_ARGS__)), any_nan(bits_of(expected)),                   \
            (hal_u64[3]){__VA_ARGS__})
#define saturated(type, least, most)                                                               \
    (x != x ? 0 : x <= (long double)(least) ? (least) : x >= (long double)(most) ? (most) : (type)x)

#define FORMAT(F, float_type, bits_type, suffix, other_type, other_bits, Conversion)               \
    static void try_##F(void) {                                                                    \
        typedef float_type Float;                                                                  \
        typedef bits_type Bits;                                                                    \
        const int width = 8 * sizeof(Bits);                                                        \
        Bits a = draw_number(width), b = draw_number(width), c = draw_number(width);               \
        /* Nearly exact roots and quotients, and sums that cancel, are the hard ones. */           \
        if (draw() % 4 == 0)                                                                       \
            a = bits_of(value_of(b) * value_of(draw() % 2 ? b : c)) + draw() % 3 - 1;              \
        if (draw() % 4 == 0)                                                                       \
            c = bits_of(-value_of(a) * value_of(b)) + draw() % 5 - 2;                              \
        const Float x = value_of(a), y = value_of(b);                                              \
        SAME(F##Add, x + y, a, b), SAME(F##Sub, x - y, a, b), SAME(F##Mul, x *y, a, b);            \
        SAME(F##Div, x / y, a, b), SAME(F##Sqrt, sqrt##suffix(x), a);                              \
        SAME(F##Fma, fma##suffix(x, y, value_of(c)), a, b, c);                                     \
        SAME(F##Copysign, copysign##suffix(x, y), a, b);                                           \
        SAME(F##Abs, fabs##suffix(x), a), SAME(F##Neg, -x, a);                                     \
        SAME(F##Trunc, trunc##suffix(x), a), SAME(F##Nearest, rint##suffix(x), a);                 \
        SAME(F##Floor, floor##suffix(x), a), SAME(F##Ceil, ceil##suffix(x), a);                    \
        SAME_INTEGER(F##Eq, x == y, a, b), SAME_INTEGER(F##Ne, x != y, a, b);                      \
        SAME_INTEGER(F##Lt, x < y, a, b), SAME_INTEGER(F##Le, x <= y, a, b);                       \
        SAME_INTEGER(F##Gt, x > y, a, b), SAME_INTEGER(F##Ge, x >= y, a, b);                       \
        SAME_INTEGER(I32TruncSat##F##U, saturated(hal_u32, 0u, ~0u), a);                           \
        SAME_INTEGER(I64TruncSat##F##U, saturated(hal_u64, 0ul, ~0ul), a);                         \
        SAME_INTEGER(I32TruncSat##F##S, (hal_u32)saturated(hal_i32, ~0x7fffffff, 0x7fffffff), a);  \
        SAME_INTEGER(I64TruncSat##F##S,                                                            \
                     saturated(hal_i64, ~0x7fffffffffffffff, 0x7fffffffffffffff), a);              \
        const hal_u64 n = draw_pattern() >> draw() % 64 ^ -(draw() % 2);                           \
        SAME(F##ConvertI32U, (hal_u32)n, n), SAME(F##ConvertI32S, (hal_i32)n, n);                  \
        SAME(F##ConvertI64U, n, n), SAME(F##ConvertI64S, (hal_i64)n, n);                           \
        const other_bits other = draw_number(96 - width);                                          \
        SAME(Conversion, bit_cast(other_type, other_bits, other), other);                          \
    }
FORMAT(F32, float, hal_u32, f, double, hal_u64, F32DemoteF64)
FORMAT(F64, double, hal_u64, , float, hal_u32, F64PromoteF32)

int main(int count, char **arguments) {
    for (long round = count > 1 ? atol(arguments[1]) : 0; round > 0; round--)
        try_F32(), try_F64();
    printf("%lu of %lu results differ\n", wrong, compared);
    return wrong != 0;
}
