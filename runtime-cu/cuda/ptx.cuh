/* All the inline assembly of the CUDA runtime. `tests/emulator` has a plain version of each. */
#ifndef HALIOTIS_CUDA_PTX_CUH
#define HALIOTIS_CUDA_PTX_CUH

#include "haliotis/context.h"

#define HAL_INLINE static __device__ __forceinline__

/* `base + count * size`. This becomes one instruction. A product in C++, or `mad.wide`, is taken
 * apart into three. */
HAL_INLINE hal_u64 hal_advance(hal_u64 base, hal_i32 count, hal_i32 size) {
    hal_u64 address;
    asm("{ .reg .u32 low, high; mov.b64 {low, high}, %3; mad.lo.cc.s32 low, %1, %2, low;"
        "madc.hi.s32 high, %1, %2, high; mov.b64 %0, {low, high}; }"
        : "=l"(address)
        : "r"(count), "r"(size), "l"(base));
    return address;
}

/* From sm_80 on, each access names a cache policy in a uniform register. In divergent code ptxas
 * fetches its own default anew for every access, which is a fifth of all instructions. One that
 * comes from the start of `hal_launch` is fetched once for a run of accesses. */
#if __CUDA_ARCH__ >= 800
#define HAL_ACCESS(verb, operands)                                                                 \
    "{ .reg .u64 policy; ld.const.u64 policy, [hal_launch];" verb                                  \
    ".global.L2::cache_hint.u%3 " operands ", policy; }"
#else
#define HAL_ACCESS(verb, operands) verb ".global.u%3 " operands ";"
#endif

HAL_INLINE hal_u64 hal_ordinary_cache_policy() {
    hal_u64 policy = 0;
#if __CUDA_ARCH__ >= 800
    asm("createpolicy.fractional.L2::evict_normal.b64 %0, 1.0;" : "=l"(policy));
#endif
    return policy;
}

/* The cell that is `distance` guest bytes from another. It is volatile so that no pointer is
 * computed ahead of time, and kept for later. */
template <int distance> HAL_INLINE hal_u64 hal_step(hal_u64 pointer, hal_i32 interleaving) {
    if constexpr (distance == 0)
        return pointer;
    asm volatile("" : "+l"(pointer));
    return hal_advance(pointer, interleaving, distance);
}

/* Accesses the guest's byte that lies `offset` past the cell at `pointer`. These are assembly
 * because a guest may use the same bytes at any width, which C++ forbids. */
template <int size, int offset>
HAL_INLINE hal_u64 hal_read_as(hal_u64 pointer, hal_i32 interleaving) {
    hal_u64 wide, cell = hal_step<(offset & ~7)>(pointer, interleaving);
    hal_u32 narrow;
    if constexpr (size == 8) {
        asm volatile(HAL_ACCESS("ld", "%0, [%1+%2]")
                     : "=l"(wide)
                     : "l"(cell), "n"(offset & 7), "n"(64));
        return wide;
    } else {
        asm volatile(HAL_ACCESS("ld", "%0, [%1+%2]")
                     : "=r"(narrow)
                     : "l"(cell), "n"(offset & 7), "n"(8 * size));
        return narrow;
    }
}

template <int size, int offset>
HAL_INLINE void hal_write_as(hal_u64 pointer, hal_i32 interleaving, hal_u64 value) {
    hal_u64 cell = hal_step<(offset & ~7)>(pointer, interleaving);
    if constexpr (size == 8)
        asm volatile(HAL_ACCESS("st", "[%1+%2], %0")::"l"(value), "l"(cell), "n"(offset & 7),
                     "n"(64));
    else
        asm volatile(HAL_ACCESS("st", "[%1+%2], %0")::"r"((hal_u32)value), "l"(cell),
                     "n"(offset & 7), "n"(8 * size));
}

/* Returns its argument, but hides that from the compiler. What depends on the result is then
 * computed where it is used, and not before every segment. */
HAL_INLINE hal_u32 hal_opaque(hal_u32 value) {
    asm volatile("" : "+r"(value));
    return value;
}

/* Orders this lane's accesses for the other warps of its block. */
HAL_INLINE void hal_fence() {
    asm volatile("fence.acq_rel.cta;" ::: "memory");
}

/* A clock that wraps every four seconds. */
HAL_INLINE hal_u32 hal_nanoseconds() {
    hal_u32 now;
    asm volatile("mov.u32 %0, %%globaltimer_lo;" : "=r"(now));
    return now;
}

#endif
