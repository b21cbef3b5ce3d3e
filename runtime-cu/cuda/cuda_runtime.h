/* The part of CUDA C++ that the runtime uses.
 *
 * nvcc includes a file of this name before every source, and looks in the current folder first.
 * NVIDIA's own file includes the host's C and C++ libraries, and fails on any that is newer than
 * the toolkit. This one includes nothing: it declares the functions that are built into nvcc. */
#ifndef HALIOTIS_CUDA_RUNTIME_H
#define HALIOTIS_CUDA_RUNTIME_H

#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __forceinline__ __inline__ __attribute__((always_inline))
#define __noinline__ __attribute__((noinline))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))

#define HAL_BUILTIN extern "C" __device__ __attribute__((device_builtin))
#define HAL_WRAPPER static __device__ __forceinline__

struct __attribute__((device_builtin)) uint3 {
    unsigned x, y, z;
};
struct __attribute__((device_builtin)) dim3 {
    unsigned x, y, z;
};
extern "C" __attribute__((device_builtin)) const uint3 threadIdx, blockIdx;
extern "C" __attribute__((device_builtin)) const dim3 blockDim;

/* Floating point. */
#define HAL_UNARY(name)                                                                            \
    HAL_BUILTIN double name(double);                                                               \
    HAL_BUILTIN float name##f(float);
HAL_UNARY(fabs)
HAL_UNARY(ceil)
HAL_UNARY(floor)
HAL_UNARY(trunc)
HAL_UNARY(rint)
HAL_UNARY(sqrt)
HAL_BUILTIN double copysign(double, double);
HAL_BUILTIN float copysignf(float, float);
HAL_BUILTIN double fma(double, double, double);
HAL_BUILTIN float fmaf(float, float, float);
HAL_BUILTIN unsigned __float_as_uint(float);
HAL_BUILTIN float __uint_as_float(unsigned);
HAL_BUILTIN long long __double_as_longlong(double);
HAL_BUILTIN double __longlong_as_double(long long);

/* Integers. */
HAL_BUILTIN int __clz(int);
HAL_BUILTIN int __clzll(long long);
HAL_BUILTIN int __ffs(int);
HAL_BUILTIN int __popc(unsigned);
HAL_BUILTIN int __popcll(unsigned long long);
HAL_BUILTIN unsigned __brev(unsigned);
HAL_BUILTIN unsigned long long __brevll(unsigned long long);
HAL_BUILTIN int min(int, int);
HAL_BUILTIN int max(int, int);

#define HAL_OVERLOAD(name, builtin, type)                                                          \
    HAL_BUILTIN type builtin(type, type);                                                          \
    HAL_WRAPPER type name(type a, type b) {                                                        \
        return builtin(a, b);                                                                      \
    }
HAL_OVERLOAD(min, umin, unsigned)
HAL_OVERLOAD(max, umax, unsigned)
HAL_OVERLOAD(min, ullmin, unsigned long long)

/* Memory. */
#define HAL_ATOMIC(name, builtin, type)                                                            \
    HAL_BUILTIN type builtin(type *, type);                                                        \
    HAL_WRAPPER type name(type *place, type operand) {                                             \
        return builtin(place, operand);                                                            \
    }
HAL_ATOMIC(atomicAdd, __uAtomicAdd, unsigned)
HAL_ATOMIC(atomicAdd, __ullAtomicAdd, unsigned long long)
HAL_ATOMIC(atomicAnd, __uAtomicAnd, unsigned)
HAL_ATOMIC(atomicOr, __uAtomicOr, unsigned)
HAL_ATOMIC(atomicMax, __uAtomicMax, unsigned)
HAL_ATOMIC(atomicExch, __uAtomicExch, unsigned)
HAL_BUILTIN unsigned __uAtomicCAS(unsigned *, unsigned, unsigned);
HAL_BUILTIN void __threadfence();
#define atomicCAS __uAtomicCAS
#define atomicSub(place, operand) atomicAdd(place, -(unsigned)(operand))

extern "C" __device__ unsigned __nv_isLocal_impl(const void *);
extern "C" __device__ unsigned long __nv_cvta_generic_to_shared_impl(const void *);
extern "C" __device__ void *__nv_cvta_shared_to_generic_impl(unsigned long);
extern "C" __device__ void *__nv_cvta_global_to_generic_impl(unsigned long);
#define __cvta_generic_to_shared __nv_cvta_generic_to_shared_impl
#define __cvta_shared_to_generic __nv_cvta_shared_to_generic_impl
#define __cvta_global_to_generic __nv_cvta_global_to_generic_impl

HAL_WRAPPER unsigned __isLocal(const void *pointer) {
    return __nv_isLocal_impl(pointer);
}

HAL_WRAPPER unsigned long long __ldg(const unsigned long long *place) {
    unsigned long long word;
    asm volatile("ld.global.nc.u64 %0, [%1];" : "=l"(word) : "l"(place));
    return word;
}

/* Warps and blocks. The last argument of a shuffle says that it spans the whole warp. */
HAL_BUILTIN void __syncthreads();
HAL_BUILTIN int __nvvm_bar0_popc(int);
HAL_BUILTIN void __nvvm_bar_warp_sync(unsigned);
HAL_BUILTIN int __nvvm_vote_all_sync(unsigned, int);
HAL_BUILTIN int __nvvm_vote_any_sync(unsigned, int);
HAL_BUILTIN unsigned __nvvm_vote_ballot_sync(unsigned, int);
HAL_BUILTIN unsigned __nvvm_shfl_idx_sync(unsigned, unsigned, unsigned, unsigned);
HAL_BUILTIN unsigned __nvvm_shfl_bfly_sync(unsigned, unsigned, unsigned, unsigned);
HAL_BUILTIN unsigned __match32_any_sync(unsigned, unsigned);
HAL_BUILTIN unsigned __reduce_min_sync_unsigned_impl(unsigned, unsigned);
#define __syncwarp() __nvvm_bar_warp_sync(~0u)
#define __syncthreads_count __nvvm_bar0_popc
#define __all_sync __nvvm_vote_all_sync
#define __any_sync __nvvm_vote_any_sync
#define __ballot_sync __nvvm_vote_ballot_sync
#define __match_any_sync __match32_any_sync
#define __reduce_min_sync __reduce_min_sync_unsigned_impl
#define __shfl_xor_sync(lanes, value, distance) __nvvm_shfl_bfly_sync(lanes, value, distance, 31)

template <typename T> HAL_WRAPPER T __shfl_sync(unsigned lanes, T value, unsigned lane) {
    unsigned long long bits = __nvvm_shfl_idx_sync(lanes, value, lane, 31);
    if constexpr (sizeof value == 8)
        bits |= (unsigned long long)__nvvm_shfl_idx_sync(lanes, value >> 32, lane, 31) << 32;
    return bits;
}

HAL_WRAPPER unsigned __activemask() {
    unsigned lanes;
    asm volatile("activemask.b32 %0;" : "=r"(lanes));
    return lanes;
}

HAL_WRAPPER void __nanosleep(unsigned nanoseconds) {
    asm volatile("nanosleep.u32 %0;" ::"r"(nanoseconds));
}

#endif
