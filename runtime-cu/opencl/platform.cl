/* The OpenCL C 1.2 definitions of the names that the files in `gpu/` use. The runner's options say
 * what the device is like:
 *
 *     HAL_LOOSE_DIVISION  if defined, the quotients and roots of floats may be rounded wrongly
 *     HAL_THREADS         the size of a work-group, 32 at most
 *     HAL_INTERLEAVING    as in `struct hal_shape`
 *     HAL_SUB_GROUPS      if defined, a sub-group is a warp
 *     HAL_PTX             the compute capability of an NVIDIA GPU, whose assembly offers warps
 *
 * With neither of the last two, each lane is a warp of its own. */
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT OFF

#define HAL_GLOBAL __global
#define HAL_SHARED __local
#define HAL_CONSTANT __constant
#define HAL_TABLE __constant

#ifndef HAL_INLINE
#define HAL_INLINE static inline __attribute__((always_inline))
#endif
#define HAL_CALLED __attribute__((noinline))
#define hal_assume_private(pointer)

/* On a CPU a copy gains little, and takes its compiler several times as long. */
#define HAL_COPIES_STATE (HAL_THREADS > 1)

#ifdef HAL_INTERPRETER
/* Each lane has a column of the interpreter's registers. */
typedef __local hal_u64 *hal_registers;
#define hal_register_at(registers, offset) (registers)[(offset) / (8 * HAL_WARP_SIZE) * HAL_THREADS]
#define HAL_LANE_DATA hal_u64
#define HAL_LANE_DATA_COUNT (16 * HAL_THREADS)
#define hal_registers_of(s) (s)->anchor.own
#else
extern __constant struct hal_program hal_program;
extern __constant hal_u32 hal_function_points[HAL_FUNCTION_COUNT];
#define HAL_LANE_DATA struct hal_record
#define HAL_LANE_DATA_COUNT HAL_THREADS
#define hal_record_of(s) (s)->anchor.own
#endif

/* A program has no variables of its own, so its parameters are here. A buffer may move between
 * launches, and a job's input therefore counts from `inputs`. */
struct hal_block {
    struct hal_launch launch;
    hal_u64 inputs;
    hal_u32 index;
    HAL_LANE_DATA of_lanes[HAL_LANE_DATA_COUNT];
};

struct hal_anchor {
    __local struct hal_block *block;
    __local HAL_LANE_DATA *own;
};

#define hal_launch_of(s) (&(s)->anchor.block->launch)
#define hal_block_of(s) (s)->anchor.block->index
#define hal_anchor_at(s, place) (s)->anchor.own = (s)->anchor.block->of_lanes + (place)
#define hal_interleaving() HAL_INTERLEAVING
#define hal_global(type, address) ((__global type *)(address))
#define hal_input_of(s, job) ((s)->anchor.block->inputs + (job)->input)
#define hal_advance(base, count, size) ((base) + (hal_i64)(hal_i32)(count) * (hal_i32)(size))
#define hal_masked(word, mask) ((word) & (mask))
#define hal_read_constant(pointer) (*(pointer))

#define hal_atomic_add atomic_add
#define hal_atomic_max atomic_max
#define hal_peek(word) (*(const volatile __global hal_u32 *)(word))

/* How far a guest's byte lies from the cell that its offset counts from. */
#define HAL_DISTANCE(offset) ((hal_i64)((offset) & ~7) * HAL_INTERLEAVING + ((offset) & 7))

#ifndef HAL_PTX

/* A guest may use the same bytes at any width. */
typedef uchar hal_bytes_1;
typedef ushort __attribute__((may_alias)) hal_bytes_2;
typedef uint __attribute__((may_alias)) hal_bytes_4;
typedef ulong __attribute__((may_alias)) hal_bytes_8;
#define hal_bytes(size, offset, cell) (*hal_global(hal_bytes_##size, (cell) + HAL_DISTANCE(offset)))
#define hal_read(size, offset, cell) ((hal_u64)hal_bytes(size, offset, cell))
#define hal_write(size, offset, cell, value) hal_bytes(size, offset, cell) = (value)
#define hal_opaque(value) (value)

/* There is no clock. The runner learns how much work fills a slice. */
#define hal_clock(work) (work)

/* Only CUDA keeps a whole block in lockstep. */
#define hal_count_lanes(in_block, condition) I32Popcnt(hal_ballot(condition))

#ifdef HAL_SUB_GROUPS
#ifdef cl_khr_subgroups
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#endif
#define HAL_RECONVERGES 1
#define hal_lane_count() get_sub_group_size()
#define hal_lane() get_sub_group_local_id()
#define hal_ballot(condition) sub_group_reduce_add((hal_u32)((condition) != 0) << hal_lane())
#define hal_any(condition) (sub_group_any((condition) != 0) != 0)
#define hal_broadcast sub_group_broadcast
#define hal_warp_barrier() sub_group_barrier(CLK_GLOBAL_MEM_FENCE)
#define hal_warp_minimum(value) sub_group_reduce_min((hal_u32)(value))
#else
#define HAL_RECONVERGES 0
#define hal_lane_count() 1
#define hal_lane() 0u
#define hal_ballot(condition) ((hal_u32)((condition) != 0))
#define hal_any(condition) (condition)
#define hal_broadcast(value, lane) (value)
#define hal_warp_barrier()
#define hal_warp_minimum(value) (value)
#endif

#endif

/* Doubles are always rounded correctly, and have bits enough to be rounded again. The exact factors
 * keep a compiler from narrowing the operation. */
#ifdef HAL_LOOSE_DIVISION
#define hal_divide_floats(a, b) ((float)(2.0 * (a) / (2.0 * (b))))
#define hal_root_of_float(a) ((float)(0.5 * sqrt(4.0 * (a))))
#endif

#define HAL_MATH(name, single) name
#define I32ReinterpretF32(a) as_uint((float)(a))
#define I64ReinterpretF64(a) as_ulong((double)(a))
#define F32ReinterpretI32(a) as_float((hal_u32)(a))
#define F64ReinterpretI64(a) as_double((hal_u64)(a))
#define I32Clz(a) clz((hal_u32)(a))
#define I32Ctz(a) I32Popcnt(~(a) & ((a) - 1))
#define I32Popcnt(a) popcount((hal_u32)(a))
#define I64Clz(a) clz((hal_u64)(a))
#define I64Ctz(a) I64Popcnt(~(a) & ((a) - 1))
#define I64Popcnt(a) popcount((hal_u64)(a))
