/* The CUDA definitions of the names that the files in `gpu/` use. */
#ifndef HALIOTIS_CUDA_PLATFORM_CUH
#define HALIOTIS_CUDA_PLATFORM_CUH

#include "cuda/operations.cuh"
#include "cuda/ptx.cuh"
#include "gpu/context.h"

static_assert(sizeof(hal_record) / 8 % 2 == 1, "the size must be an odd number of words");
static_assert(sizeof(hal_context) == HAL_CONTEXT_SIZE, "the runner allocates by this size");
static_assert(__builtin_offsetof(struct hal_launch, cache_policy) == 0,
              "HAL_ACCESS reads it there");

/* The address spaces. A table is a constant that lanes read at different places. */
#define HAL_GLOBAL
#define HAL_SHARED
#define HAL_CONSTANT __constant__
#define HAL_TABLE extern __device__ const

/* The caller keeps next to nothing across a call, so a unit need not save the registers it uses.
 * nvcc 12.9 accepts the pragma, but its ptxas then rejects the code. */
#ifdef HAL_INTERPRETER
#define HAL_CALLED HAL_INLINE
#elif __CUDA_ARCH__ >= 800 && __CUDACC_VER_MAJOR__ >= 13
#define HAL_CALLED _Pragma("nv_abi preserve_n_data(1)") __device__ __noinline__
#else
#define HAL_CALLED __device__ __noinline__
#endif
#define hal_assume_private(pointer) __builtin_assume(__isLocal(pointer))

/* Whether a unit works on a copy of the state, which then lives in registers. */
#define HAL_COPIES_STATE 1

extern "C" {
extern __constant__ struct hal_launch hal_launch;
/* The scheduler's part for the whole block, and then its part for each context. */
extern __shared__ hal_u64 hal_shared[];
}

/* What a lane needs to find its block and its context's record. */
struct hal_anchor {
    hal_u32 record;
};

#define hal_launch_of(s) (&hal_launch)
#define hal_block_of(s) blockIdx.x
#define hal_global(type, address) ((type *)__cvta_global_to_generic(address))
#define hal_input_of(s, job) (job)->input

#ifdef HAL_INTERPRETER

/* A warp's registers lie together, with a column for each lane. */
typedef hal_u32 hal_registers;
#define hal_registers_of(s)                                                                        \
    hal_opaque(__cvta_generic_to_shared(                                                           \
        hal_shared + (threadIdx.x - hal_lane()) * HAL_MACHINE_REGISTERS + hal_lane()))
#define hal_register_at(registers, offset)                                                         \
    (*(hal_u64 *)__cvta_shared_to_generic((registers) + (offset)))
#define hal_anchor_at(s, place)
#define hal_interleaving() 1
#define HAL_INTERLEAVING 1

#else

#ifndef HAL_COLD_UNIT
extern "C" {
extern __constant__ struct hal_program hal_program;
extern __device__ const hal_u32 hal_function_points[];
}
#endif

#define hal_record_of(s) ((hal_record *)__cvta_shared_to_generic((s)->anchor.record))
#define hal_anchor_at(s, place) (s)->anchor.record = __cvta_generic_to_shared(hal_record_at(place))
/* A product with a known number would take three instructions, and this takes one. */
#define hal_interleaving() hal_launch.shape.interleaving
#define HAL_INTERLEAVING HAL_WARP_SIZE

HAL_INLINE hal_record *hal_record_at(hal_u32 place) {
    hal_u32 offset = hal_launch.shape.block_bytes + place * hal_launch.shape.context_bytes;
    return reinterpret_cast<hal_record *>(reinterpret_cast<char *>(hal_shared) + offset);
}

#endif

#ifdef HAL_POOL
#define hal_read(size, offset, cell) hal_read_as<size, (offset)>(cell, hal_interleaving())
#define hal_write(size, offset, cell, value)                                                       \
    hal_write_as<size, (offset)>(cell, hal_interleaving(), value)
#else
/* With one layout, how far a guest's byte lies from a cell is a part of the instruction. */
#define HAL_DISTANCE(offset) ((hal_i64)((offset) & ~7) * HAL_INTERLEAVING + ((offset) & 7))
#define hal_read(size, offset, cell) hal_read_at<size, HAL_DISTANCE(offset)>(cell)
#define hal_write(size, offset, cell, value) hal_write_at<size, HAL_DISTANCE(offset)>(cell, value)
#endif
#define hal_read_constant __ldg

#define hal_atomic_add atomicAdd
#define hal_atomic_max atomicMax
#define hal_atomic_add_wide atomicAdd
#define hal_peek(word) (*(const volatile hal_u32 *)(word))

/* The warp. Every lane must take part in these calls. */
#define HAL_RECONVERGES 1
#define HAL_ALL_LANES 0xffffffffu
#define hal_lane_count() HAL_WARP_SIZE
#define hal_lane() (threadIdx.x % HAL_WARP_SIZE)
#define hal_ballot(condition) __ballot_sync(HAL_ALL_LANES, condition)
#define hal_any(condition) __any_sync(HAL_ALL_LANES, condition)
#define hal_broadcast(value, lane) __shfl_sync(HAL_ALL_LANES, value, lane)
#define hal_warp_barrier() __syncwarp()

HAL_INLINE hal_u32 hal_warp_minimum(hal_u32 value) {
#if __CUDA_ARCH__ >= 800
    return __reduce_min_sync(HAL_ALL_LANES, value);
#else
    for (int distance = HAL_WARP_SIZE / 2; distance > 0; distance /= 2)
        value = min(value, __shfl_xor_sync(HAL_ALL_LANES, value, distance));
    return value;
#endif
}

/* In how many lanes a condition holds, of the warp or of the whole block. */
#define hal_count_lanes(in_block, condition)                                                       \
    (hal_u32)((in_block) ? __syncthreads_count(condition) : __popc(hal_ballot(condition)))

/* The time, given an estimate of the work that the lane has done. */
#define hal_clock(work) hal_nanoseconds()

#endif
