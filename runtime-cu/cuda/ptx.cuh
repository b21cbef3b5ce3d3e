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
#if __CUDA_ARCH__ >= 800 && !defined HAL_INTERPRETER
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

/* The same, for a count that is never negative and a size that is known. Written in C, it
 * would become four shifts and additions. */
template <hal_u32 size> HAL_INLINE hal_u64 hal_advance_unsigned(hal_u64 base, hal_u32 count) {
    hal_u64 address;
    asm("{ .reg .u32 low, high; mov.b64 {low, high}, %3; mad.lo.cc.u32 low, %1, %2, low;"
        "madc.hi.u32 high, %1, %2, high; mov.b64 %0, {low, high}; }"
        : "=l"(address)
        : "r"(count), "n"(size), "l"(base));
    return address;
}

/* Accesses the bytes that lie `distance` past a pointer. These are assembly because a guest may use
 * the same bytes at any width, which C++ forbids. An instruction has room for 24 bits of distance.
 */
template <int size, hal_i64 distance> HAL_INLINE hal_u64 hal_read_at(hal_u64 pointer) {
    constexpr int near = distance % (1 << 23);
    hal_u64 wide;
    hal_u32 narrow;
    pointer += distance - near;
    if constexpr (size == 8) {
        asm volatile(HAL_ACCESS("ld", "%0, [%1+%2]")
                     : "=l"(wide)
                     : "l"(pointer), "n"(near), "n"(64));
        return wide;
    } else {
        asm volatile(HAL_ACCESS("ld", "%0, [%1+%2]")
                     : "=r"(narrow)
                     : "l"(pointer), "n"(near), "n"(8 * size));
        return narrow;
    }
}

template <int size, hal_i64 distance> HAL_INLINE void hal_write_at(hal_u64 pointer, hal_u64 value) {
    constexpr int near = distance % (1 << 23);
    pointer += distance - near;
    if constexpr (size == 8)
        asm volatile(HAL_ACCESS("st", "[%1+%2], %0")::"l"(value), "l"(pointer), "n"(near), "n"(64));
    else
        asm volatile(HAL_ACCESS("st", "[%1+%2], %0")::"r"((hal_u32)value), "l"(pointer), "n"(near),
                     "n"(8 * size));
}

/* Accesses the guest's byte that lies `offset` past the cell at `pointer`. */
template <int size, int offset>
HAL_INLINE hal_u64 hal_read_as(hal_u64 pointer, hal_i32 interleaving) {
    return hal_read_at<size, (offset & 7)>(hal_step<(offset & ~7)>(pointer, interleaving));
}

template <int size, int offset>
HAL_INLINE void hal_write_as(hal_u64 pointer, hal_i32 interleaving, hal_u64 value) {
    hal_write_at<size, (offset & 7)>(hal_step<(offset & ~7)>(pointer, interleaving), value);
}

/* Reads a word that the host may have changed. It is never in the multiprocessor's own cache. */
HAL_INLINE hal_u64 hal_read_afresh(hal_u64 pointer) {
    hal_u64 word;
    asm volatile("ld.global.L1::no_allocate.u64 %0, [%1];" : "=l"(word) : "l"(pointer));
    return word;
}

HAL_INLINE void hal_add_without_waiting(hal_u64 pointer, hal_u64 amount) {
    asm volatile("red.global.add.u64 [%0], %1;" ::"l"(pointer), "l"(amount));
}

/* The thread's own stack pointer, in its local memory. */
HAL_INLINE hal_u32 hal_native_stack() {
    hal_u64 pointer;
    asm volatile("stacksave.u64 %0;" : "=l"(pointer));
    return pointer;
}

HAL_INLINE __attribute__((noreturn)) void hal_exit_thread() {
    asm volatile("exit;");
    __builtin_unreachable();
}

/* Returns its argument, but hides that from the compiler. What depends on the result is then
 * computed where it is used, and not before every segment. */
HAL_INLINE hal_u32 hal_opaque(hal_u32 value) {
    asm volatile("" : "+r"(value));
    return value;
}

/* `word & mask`. The compiler would turn a test of the result into a shift, a mask and a
 * comparison, where the assembler needs one instruction for several flags. */
HAL_INLINE hal_u32 hal_masked(hal_u32 word, hal_u32 mask) {
    asm("and.b32 %0, %0, %1;" : "+r"(word) : "r"(mask));
    return word;
}

/* Orders this lane's accesses for the other warps of its block. */
HAL_INLINE void hal_fence() {
    asm volatile("fence.acq_rel.cta;" ::: "memory");
}

/* The multiprocessor's own clock, and its number. */
HAL_INLINE hal_u32 hal_cycles() {
    hal_u32 now;
    asm volatile("mov.u32 %0, %%clock;" : "=r"(now));
    return now;
}

HAL_INLINE hal_u32 hal_multiprocessor() {
    hal_u32 number;
    asm volatile("mov.u32 %0, %%smid;" : "=r"(number));
    return number;
}

/* A clock that wraps every four seconds. */
HAL_INLINE hal_u32 hal_nanoseconds() {
    hal_u32 now;
    asm volatile("mov.u32 %0, %%globaltimer_lo;" : "=r"(now));
    return now;
}

#endif
