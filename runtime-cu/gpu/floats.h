/* The operations that can make or change a NaN, on a GPU, which does not say what bits it has.
 *
 * With HAL_EXACT_NANS each operation works out the bits that x86-64 gives, at several times the
 * cost. Without it, a job that looks at a computed NaN must run elsewhere, and the including file
 * supplies `hal_own_flags`, a pointer to the `hal_flags` that record it. */
#ifndef HALIOTIS_GPU_FLOATS_H
#define HALIOTIS_GPU_FLOATS_H

#ifndef hal_divide_floats
#define hal_divide_floats(a, b) ((a) / (b))
#define hal_root_of_float HAL_MATH(sqrt, f)
#endif
#ifndef hal_multiply
#define hal_multiply(type, a, b) ((a) * (b))
#endif

#ifdef HAL_EXACT_NANS

/* `F##Result` puts the right NaN in place of a result that is one. The sign is changed as an
 * integer that the compiler cannot see through, since a GPU's own instructions may change a NaN. */
#define HAL_FLOATS(F, I, type, bits, quiet, invalid)                                               \
    HAL_INLINE type F##Result(type result, type a, type b) {                                       \
        bits nan = a != a ? I##Reinterpret##F(a) : b != b ? I##Reinterpret##F(b) : invalid;        \
        return F##Reinterpret##I(result != result ? nan | quiet : I##Reinterpret##F(result));      \
    }                                                                                              \
    HAL_INLINE bits F##Sign(void) {                                                                \
        return (bits)hal_opaque(1u << 31) << (8 * sizeof(bits) - 32);                              \
    }                                                                                              \
    HAL_INLINE type F##Neg(type a) {                                                               \
        return F##Reinterpret##I(I##Reinterpret##F(a) ^ F##Sign());                                \
    }                                                                                              \
    HAL_INLINE type F##Copysign(type a, type b) {                                                  \
        bits sign = F##Sign();                                                                     \
        return F##Reinterpret##I((I##Reinterpret##F(a) & ~sign) | (I##Reinterpret##F(b) & sign));  \
    }                                                                                              \
    HAL_INLINE type F##Abs(type a) {                                                               \
        return F##Copysign(a, 0);                                                                  \
    }

#define F32Observed(a) (a)
#define F64Observed(a) (a)

#else

#define HAL_FLOATS(F, I, type, bits, quiet, invalid)
#define F32Result(result, a, b) (result)
#define F32Neg(a) (-(a))
#define F32Abs HAL_MATH(fabs, f)
#define F32Copysign HAL_MATH(copysign, f)
#define F32Observed(a) hal_observe_float(hal_own_flags(), a)
#define F64Result(result, a, b) (result)
#define F64Neg(a) (-(a))
#define F64Abs HAL_MATH(fabs, )
#define F64Copysign HAL_MATH(copysign, )
#define F64Observed(a) hal_observe_double(hal_own_flags(), a)

#define HAL_OBSERVER(type)                                                                         \
    HAL_INLINE type hal_observe_##type(hal_flags *flags, type value) {                             \
        *flags |= value != value;                                                                  \
        return value;                                                                              \
    }
HAL_OBSERVER(float)
HAL_OBSERVER(double)

#endif

HAL_FLOATS(F32, I32, float, hal_u32, 1u << 22, 0xffc00000u)
HAL_FLOATS(F64, I64, double, hal_u64, 1ul << 51, 0xfff8000000000000ul)

#define HAL_UNARY(F, type, name, function)                                                         \
    HAL_INLINE type F##name(type a) {                                                              \
        return F##Result(function(a), a, 0);                                                       \
    }
#define HAL_BINARY(F, type, name, formula)                                                         \
    HAL_INLINE type F##name(type a, type b) {                                                      \
        return F##Result(formula, a, b);                                                           \
    }
#define HAL_ARITHMETIC(F, type, single, quotient, root)                                            \
    HAL_BINARY(F, type, Add, a + b)                                                                \
    HAL_BINARY(F, type, Sub, a - b)                                                                \
    HAL_BINARY(F, type, Mul, hal_multiply(type, a, b))                                             \
    HAL_BINARY(F, type, Div, quotient)                                                             \
    HAL_UNARY(F, type, Ceil, HAL_MATH(ceil, single))                                               \
    HAL_UNARY(F, type, Floor, HAL_MATH(floor, single))                                             \
    HAL_UNARY(F, type, Trunc, HAL_MATH(trunc, single))                                             \
    HAL_UNARY(F, type, Nearest, HAL_MATH(rint, single))                                            \
    HAL_UNARY(F, type, Sqrt, root)                                                                 \
    HAL_INLINE type F##Fma(type a, type b, type c) {                                               \
        return F##Result(HAL_MATH(fma, single)(a, b, c), a != a ? a : b, c);                       \
    }
HAL_ARITHMETIC(F32, float, f, hal_divide_floats(a, b), hal_root_of_float)
HAL_ARITHMETIC(F64, double, , a / b, HAL_MATH(sqrt, ))

/* A conversion keeps the sign of a NaN, and the high bits of the rest. */
HAL_INLINE float F32DemoteF64(double a) {
    hal_u64 bits = I64ReinterpretF64(a);
    return F32Result(
        (float)a,
        F32ReinterpretI32((hal_u32)(bits >> 63 << 31 | (bits >> 29 & 0x7fffffff) | 1u << 22)), 0);
}
HAL_INLINE double F64PromoteF32(float a) {
    hal_u64 bits = I32ReinterpretF32(a);
    return F64Result((double)a, F64ReinterpretI64(bits >> 31 << 63 | 0x7ful << 56 | bits << 29), 0);
}

#endif
