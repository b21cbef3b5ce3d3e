/* A function for each of WebAssembly's instructions on floats, by its name. The shader calls these
 * in their place, so they must use no float themselves. */
#include "vulkan/language.h"

#include "vulkan/soft_floats.h"

#define HAL_INSTRUCTION(name, result, parameters, formula)                                         \
    __attribute__((export_name(#name))) result hal_##name parameters {                             \
        const int width = 8 * sizeof(bits);                                                        \
        return formula;                                                                            \
    }

#define HAL_INTEGER(F, I, type, signed_type)                                                       \
    HAL_INSTRUCTION(F##Convert##I##U, bits, (type a), hal_soft_from_integer(width, a, false))      \
    HAL_INSTRUCTION(F##Convert##I##S, bits, (signed_type a),                                       \
                    hal_soft_from_integer(width, a, true))                                         \
    HAL_INSTRUCTION(I##TruncSat##F##U, type, (bits a), hal_soft_to_integer(width, a, 0, ~(type)0)) \
    HAL_INSTRUCTION(I##TruncSat##F##S, type, (bits a),                                             \
                    hal_soft_to_integer(width, a, ~(type)0 / 2 + 1, ~(type)0 / 2))

#define HAL_UNARY(name, formula) HAL_INSTRUCTION(name, bits, (bits a), formula)
#define HAL_BINARY(name, formula) HAL_INSTRUCTION(name, bits, (bits a, bits b), formula)
#define HAL_TEST(name, formula) HAL_INSTRUCTION(name, hal_u32, (bits a, bits b), formula)

#define HAL_FORMAT(F)                                                                              \
    HAL_BINARY(F##Add, hal_soft_add(width, a, b))                                                  \
    HAL_BINARY(F##Sub, hal_soft_add(width, a, b ^ HAL_SIGN))                                       \
    HAL_BINARY(F##Mul, hal_soft_multiply(width, a, b))                                             \
    HAL_BINARY(F##Div, hal_soft_divide(width, a, b))                                               \
    HAL_BINARY(F##Copysign, hal_magnitude(a) | (b & HAL_SIGN))                                     \
    HAL_UNARY(F##Abs, hal_magnitude(a))                                                            \
    HAL_UNARY(F##Neg, a ^ HAL_SIGN)                                                                \
    HAL_UNARY(F##Sqrt, hal_soft_root(width, a))                                                    \
    HAL_UNARY(F##Trunc, hal_soft_whole(width, a, HAL_TO_ZERO))                                     \
    HAL_UNARY(F##Floor, hal_soft_whole(width, a, HAL_DOWNWARDS))                                   \
    HAL_UNARY(F##Ceil, hal_soft_whole(width, a, HAL_UPWARDS))                                      \
    HAL_UNARY(F##Nearest, hal_soft_whole(width, a, HAL_TO_NEAREST))                                \
    HAL_TEST(F##Eq, hal_soft_compare(a, ==, b))                                                    \
    HAL_TEST(F##Ne, !hal_soft_compare(a, ==, b))                                                   \
    HAL_TEST(F##Lt, hal_soft_compare(a, <, b))                                                     \
    HAL_TEST(F##Gt, hal_soft_compare(a, >, b))                                                     \
    HAL_TEST(F##Le, hal_soft_compare(a, <=, b))                                                    \
    HAL_TEST(F##Ge, hal_soft_compare(a, >=, b))                                                    \
    HAL_INTEGER(F, I32, hal_u32, hal_i32)                                                          \
    HAL_INTEGER(F, I64, hal_u64, hal_i64)                                                          \
    /* WebAssembly lacks this one, so the kernel calls it by name. */                              \
    HAL_INSTRUCTION(F##Fma, bits, (bits a, bits b, bits c), hal_soft_fma(width, a, b, c))

#define bits hal_u32
HAL_FORMAT(F32)
HAL_INSTRUCTION(F32DemoteF64, bits, (hal_u64 a), hal_soft_convert(width, a))
#undef bits
#define bits hal_u64
HAL_FORMAT(F64)
HAL_INSTRUCTION(F64PromoteF32, bits, (hal_u32 a), hal_soft_convert(width, a))
