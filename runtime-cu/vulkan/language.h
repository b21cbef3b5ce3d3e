/* The part of CUDA C++ and OpenCL C that plain C lacks. */
#ifndef HALIOTIS_VULKAN_LANGUAGE_H
#define HALIOTIS_VULKAN_LANGUAGE_H

#include <stdbool.h>

#include "haliotis/context.h"

#define HAL_INLINE static inline __attribute__((always_inline))

#define HAL_EXTREMES(type)                                                                         \
    HAL_INLINE type hal_min_##type(type a, type b) {                                               \
        return a < b ? a : b;                                                                      \
    }                                                                                              \
    HAL_INLINE type hal_max_##type(type a, type b) {                                               \
        return a > b ? a : b;                                                                      \
    }
HAL_EXTREMES(hal_i32)
HAL_EXTREMES(hal_u32)
HAL_EXTREMES(hal_u64)

#define HAL_FOR_TYPE(name, a, b)                                                                   \
    _Generic((a) + (b), hal_i32: name##hal_i32, hal_u32: name##hal_u32, hal_u64: name##hal_u64)(a, \
                                                                                                b)
#define min(a, b) HAL_FOR_TYPE(hal_min_, a, b)
#define max(a, b) HAL_FOR_TYPE(hal_max_, a, b)

#endif
