/* The operations that can make or change a NaN, on the CPU.
 *
 * A compiler may swap operands and move signs, which changes the NaN that results. So arithmetic is
 * assembly, and gives what `gpu/floats.h` works out: the first NaN among the operands, made quiet,
 * or else the negative one. */
#ifndef HALIOTIS_CPU_FLOATS_H
#define HALIOTIS_CPU_FLOATS_H

/* A function that fuses a multiplication and an addition has two copies, and this as a parameter.
 * The processors that have that instruction also have those of three operands. */
enum { hal_with_fma = 0 };

#define HAL_ARITHMETIC(name, type, instruction)                                                    \
    HAL_INLINE type hal_##name(int with_fma, type a, type b) {                                     \
        if (with_fma)                                                                              \
            __asm__("v" instruction " %2, %1, %0" : "=x"(a) : "x"(a), "x"(b));                     \
        else                                                                                       \
            __asm__(instruction " %1, %0" : "+x"(a) : "x"(b));                                     \
        return a;                                                                                  \
    }

#define HAL_FLOATS(F, type, single, kind)                                                          \
    HAL_ARITHMETIC(F##Add, type, "add" kind)                                                       \
    HAL_ARITHMETIC(F##Sub, type, "sub" kind)                                                       \
    HAL_ARITHMETIC(F##Mul, type, "mul" kind)                                                       \
    HAL_ARITHMETIC(F##Div, type, "div" kind)                                                       \
    HAL_INLINE type hal_##F##Fma(int with_fma, type a, type b, type c) {                           \
        if (with_fma) {                                                                            \
            __asm__("vfmadd231" kind " %2, %1, %0" : "+x"(c) : "x"(a), "x"(b));                    \
            return c;                                                                              \
        }                                                                                          \
        type nan = a != a ? a : b != b ? b : c;                                                    \
        return nan != nan ? hal_##F##Add(0, nan, nan) : __builtin_fma##single(a, b, c);            \
    }
HAL_FLOATS(F32, float, f, "ss")
HAL_FLOATS(F64, double, , "sd")

#define F32Add(...) hal_F32Add(hal_with_fma, __VA_ARGS__)
#define F32Sub(...) hal_F32Sub(hal_with_fma, __VA_ARGS__)
#define F32Mul(...) hal_F32Mul(hal_with_fma, __VA_ARGS__)
#define F32Div(...) hal_F32Div(hal_with_fma, __VA_ARGS__)
#define F32Fma(...) hal_F32Fma(hal_with_fma, __VA_ARGS__)
#define F32Neg(a) (-(a))
#define F32Abs __builtin_fabsf
#define F32Copysign __builtin_copysignf
#define F32Ceil __builtin_ceilf
#define F32Floor __builtin_floorf
#define F32Trunc __builtin_truncf
#define F32Nearest __builtin_rintf
#define F32Sqrt __builtin_sqrtf
#define F32DemoteF64(a) ((float)(a))
#define F32Observed(a) (a)

#define F64Add(...) hal_F64Add(hal_with_fma, __VA_ARGS__)
#define F64Sub(...) hal_F64Sub(hal_with_fma, __VA_ARGS__)
#define F64Mul(...) hal_F64Mul(hal_with_fma, __VA_ARGS__)
#define F64Div(...) hal_F64Div(hal_with_fma, __VA_ARGS__)
#define F64Fma(...) hal_F64Fma(hal_with_fma, __VA_ARGS__)
#define F64Neg(a) (-(a))
#define F64Abs __builtin_fabs
#define F64Copysign __builtin_copysign
#define F64Ceil __builtin_ceil
#define F64Floor __builtin_floor
#define F64Trunc __builtin_trunc
#define F64Nearest __builtin_rint
#define F64Sqrt __builtin_sqrt
#define F64PromoteF32(a) ((double)(a))
#define F64Observed(a) (a)

#endif
