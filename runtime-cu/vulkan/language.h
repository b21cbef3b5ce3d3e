/* The part of CUDA C++ and OpenCL C that plain C lacks. */
#ifndef HALIOTIS_VULKAN_LANGUAGE_H
#define HALIOTIS_VULKAN_LANGUAGE_H

#include <stdbool.h>

#include "haliotis/context.h"

#define HAL_INLINE static inline __attribute__((always_inline))

#define HAL_EXTREMES(type)                                                                         \
    HAL_INLINE __attribute__((overloadable)) type min(type a, type b) {                            \
        return a < b ? a : b;                                                                      \
    }                                                                                              \
    HAL_INLINE __attribute__((overloadable)) type max(type a, type b) {                            \
        return a > b ? a : b;                                                                      \
    }
HAL_EXTREMES(hal_i32)
HAL_EXTREMES(hal_u32)
HAL_EXTREMES(hal_u64)

#endif
