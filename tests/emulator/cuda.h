/* The part of CUDA C++ that the runtime uses, and its inline assembly, in plain C++. */
#include "haliotis/context.h"
#include "warps.h"

#define __CUDACC__
#define __CUDA_ARCH__ 900
#define __device__
#define __global__
#define __constant__
#define __shared__
#define __noinline__
#define __launch_bounds__(...)
#define __isLocal(pointer) true
#define __cvta_global_to_generic(address) ((void *)(address))
#define __cvta_generic_to_shared(pointer) ((char *)(pointer) - (char *)hal_shared)
#define __cvta_shared_to_generic(address) ((void *)((char *)hal_shared + (address)))
#define __ldg(pointer) (*(pointer))

#define HAL_INLINE static inline

/* As in CUDA, these take two numbers of one type. */
#define EXTREMES(type)                                                                             \
    HAL_INLINE type min(type a, type b) {                                                          \
        return a < b ? a : b;                                                                      \
    }                                                                                              \
    HAL_INLINE type max(type a, type b) {                                                          \
        return a > b ? a : b;                                                                      \
    }
EXTREMES(hal_i32)
EXTREMES(hal_u32)
EXTREMES(hal_u64)

#define __popc __builtin_popcount
#define __popcll __builtin_popcountll
#define __ffs __builtin_ffs
#define __clz(value) __builtin_clzg((hal_u32)(value), 32)
#define __clzll(value) __builtin_clzg((hal_u64)(value), 64)
#define __brev __builtin_bitreverse32
#define __brevll __builtin_bitreverse64
#define __float_as_uint(value) __builtin_bit_cast(hal_u32, (float)(value))
#define __uint_as_float(value) __builtin_bit_cast(float, (hal_u32)(value))
#define __double_as_longlong(value) __builtin_bit_cast(hal_i64, (double)(value))
#define __longlong_as_double(value) __builtin_bit_cast(double, (hal_i64)(value))

#define ROUNDING(name)                                                                             \
    extern "C" double name(double);                                                                \
    extern "C" float name##f(float);
ROUNDING(fabs)
ROUNDING(ceil)
ROUNDING(floor)
ROUNDING(trunc)
ROUNDING(rint)
ROUNDING(sqrt)
extern "C" double copysign(double, double), fma(double, double, double);
extern "C" float copysignf(float, float), fmaf(float, float, float);

/* One thread runs at a time. */
#define ATOMIC(name, changed)                                                                      \
    template <typename T, typename U> HAL_INLINE T atomic##name(T *place, U operand) {             \
        T old = *place, value = operand;                                                           \
        *place = changed;                                                                          \
        return old;                                                                                \
    }
ATOMIC(Add, old + value)
ATOMIC(Sub, old - value)
ATOMIC(And, (old & value))
ATOMIC(Or, old | value)
ATOMIC(Exch, value)
ATOMIC(Max, max(old, value))
HAL_INLINE hal_u32 atomicCAS(hal_u32 *place, hal_u32 expected, hal_u32 value) {
    return *place == expected ? atomicExch(place, value) : *place;
}
#define __threadfence()

/* Lanes that have diverged are never together here, so such a lane's mask is its own bit. */
#define __activemask() (1u << threadIdx.x % 32)
#define __match_any_sync(mask, value) ((mask) == ~0u ? lanes_with(__LINE__, value, value) : (mask))
#define __ballot_sync(mask, condition) lanes_with(__LINE__, !!(condition), 1)
#define __any_sync(mask, condition) (__ballot_sync(mask, condition) != 0)
#define __all_sync(mask, condition) (__ballot_sync(mask, condition) == ~0u)
#define __reduce_min_sync(mask, value) least(__LINE__, value)
#define __shfl_sync(mask, value, lane) synchronise(__LINE__, value)[lane]
#define __syncwarp() synchronise(__LINE__, 0)
#define __syncthreads() synchronise(BARRIER, 0)
HAL_INLINE int __syncthreads_count(bool condition) {
    static int count;
    count += condition;
    __syncthreads();
    int all = count;
    __syncthreads();
    count = 0;
    __syncthreads();
    return all;
}
#define __nanosleep(time) synchronise(__LINE__, 0)

#define HALIOTIS_CUDA_PTX_CUH

HAL_INLINE hal_u64 hal_advance(hal_u64 base, hal_i32 count, hal_i32 size) {
    return base + (hal_i64)count * size;
}

/* A GPU stops at a misaligned access. */
template <int size, int offset> HAL_INLINE void *hal_place(hal_u64 pointer, hal_i32 interleaving) {
    hal_u64 address = hal_advance(pointer, offset & ~7, interleaving) + (offset & 7);
    if (address % size != 0)
        __builtin_trap();
    return (void *)address;
}

template <int size, int offset>
HAL_INLINE hal_u64 hal_read_as(hal_u64 pointer, hal_i32 interleaving) {
    hal_u64 value = 0;
    __builtin_memcpy(&value, hal_place<size, offset>(pointer, interleaving), size);
    return value;
}

template <int size, int offset>
HAL_INLINE void hal_write_as(hal_u64 pointer, hal_i32 interleaving, hal_u64 value) {
    __builtin_memcpy(hal_place<size, offset>(pointer, interleaving), &value, size);
}

template <hal_u32 size> HAL_INLINE hal_u64 hal_advance_unsigned(hal_u64 base, hal_u32 count) {
    return base + (hal_u64)count * size;
}

template <int size, hal_i64 distance> HAL_INLINE hal_u64 hal_read_at(hal_u64 pointer) {
    return hal_read_as<size, 0>(pointer + distance, 0);
}

template <int size, hal_i64 distance> HAL_INLINE void hal_write_at(hal_u64 pointer, hal_u64 value) {
    hal_write_as<size, 0>(pointer + distance, 0, value);
}

#define hal_read_afresh(pointer) hal_read_at<8, 0>(pointer)
#define hal_add_without_waiting(pointer, amount) atomicAdd((hal_u64 *)(pointer), (hal_u64)(amount))
#define hal_exit_thread exit_thread

/* Unoptimised frames are many times as large as a GPU's. */
#define hal_native_stack() (hal_u32)(stack_left() / 16 + (1 << 20))

HAL_INLINE hal_u64 hal_ordinary_cache_policy() {
    return 0;
}

HAL_INLINE hal_u32 hal_opaque(hal_u32 value) {
    return value;
}

#define hal_masked(word, mask) ((word) & (mask))

HAL_INLINE void hal_fence() {}

/* Each look takes so long that large loops wait for other warps. */
HAL_INLINE hal_u32 hal_cycles() {
    static hal_u32 now;
    return now += 10000;
}

#define hal_multiprocessor() 0u

HAL_INLINE hal_u32 hal_nanoseconds() {
    return emulated_nanoseconds;
}
