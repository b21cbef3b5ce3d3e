/* The Vulkan definitions of the names that the files in `gpu/` use.
 *
 * Clang compiles this C to WebAssembly, which `lower/src/shader/` turns into SPIR-V. A pointer
 * becomes a buffer's device address. A shader has no stack and no static data, so every local
 * variable must end up in registers. A workgroup is one warp, which lies within one subgroup. */
#ifndef HALIOTIS_VULKAN_PLATFORM_H
#define HALIOTIS_VULKAN_PLATFORM_H

#include "vulkan/language.h"

#include "gpu/context.h"

/* `lower/src/shader/builtins.rs` defines these. */
#define HAL_UNCHANGING __attribute__((const))
HAL_UNCHANGING hal_u32 hal_lane(void);
HAL_UNCHANGING hal_u32 hal_lane_count(void);
HAL_UNCHANGING hal_u32 hal_workgroup(void);
HAL_UNCHANGING hal_u32 hal_workgroup_row(void);
HAL_UNCHANGING bool hal_is_software(void);
hal_u32 hal_vote(bool condition);
hal_u32 hal_shuffle(hal_u32 value, hal_u32 lane);
void hal_warp_barrier(void);
hal_u32 hal_atomic_add(hal_u32 *sum, hal_u32 amount);
hal_u32 hal_atomic_max(hal_u32 *most, hal_u32 value);
hal_u32 hal_peek(const hal_u32 *word);
/* The workgroup's memory is 16 * HAL_WARP_SIZE words. */
hal_u64 hal_shared_read(hal_u32 index);
void hal_shared_write(hal_u32 index, hal_u64 value);
/* The first reads 16 bytes at once, and the second returns a quarter of them. */
void hal_fetch(hal_u64 address);
hal_u32 hal_fetched(hal_u32 index);

#define HAL_GLOBAL
#define HAL_CALLED HAL_INLINE
#define hal_assume_private(pointer)

/* Each lane has a column of the interpreter's registers. */
typedef hal_u32 hal_registers;
#define hal_registers_of(s) hal_lane()
#define hal_register_at(registers, offset) hal_shared_read((registers) + (offset) / 8)
#define hal_put_register(registers, offset, value)                                                 \
    hal_shared_write((registers) + (offset) / 8, value)
#define hal_step_at(address)                                                                       \
    (hal_fetch(address),                                                                           \
     (struct hal_step_bits){{hal_fetched(0), hal_fetched(1), hal_fetched(2), hal_fetched(3)}})

struct hal_anchor {
    const struct hal_launch *launch;
};

#define hal_launch_of(s) (s)->anchor.launch
#define hal_block_of(s) hal_workgroup()
#define hal_anchor_at(s, place)
#define HAL_INTERLEAVING 1
#define hal_interleaving() 1
#define hal_global(type, address) ((type *)(address))
#define hal_input_of(s, job) (job)->input
#define hal_advance(base, count, size) ((base) + (hal_i64)(hal_i32)(count) * (hal_i32)(size))
#define hal_masked(word, mask) ((word) & (mask))
#define hal_read_constant(pointer) (*(pointer))
#define hal_opaque(value) (value)

typedef unsigned char hal_bytes_1;
typedef unsigned short hal_bytes_2;
typedef hal_u32 hal_bytes_4;
typedef hal_u64 hal_bytes_8;
#define hal_read(size, offset, cell) ((hal_u64) * hal_global(hal_bytes_##size, (cell) + (offset)))
#define hal_write(size, offset, cell, value)                                                       \
    *hal_global(hal_bytes_##size, (cell) + (offset)) = (value)

/* Mesa's software device may run both sides of a branch, even if no lane takes one. */
#define hal_runs_every_branch hal_is_software

/* There is no clock. The runner learns how much work fills a slice. */
#define hal_clock(work) (work)
/* A narrow warp cleans for as long as a wide one. */
#define HAL_CLEANING_STEP (8192 * (hal_i32)hal_lane_count())

#define hal_ballot hal_vote
#define hal_any(condition) (hal_ballot(condition) != 0)
#define hal_count_lanes(in_block, condition) I32Popcnt(hal_ballot(condition))
#define hal_broadcast(value, lane)                                                                 \
    (sizeof(value) == 8                                                                            \
         ? (hal_u64)hal_shuffle((hal_u64)(value) >> 32, lane) << 32 | hal_shuffle(value, lane)     \
         : hal_shuffle(value, lane))
/* Only the schedulers of segments use it. */
hal_u32 hal_warp_minimum(hal_u32 value);

#define hal_bit_cast(to, from, value) __builtin_bit_cast(to, (from)(value))
#define I32ReinterpretF32(a) hal_bit_cast(hal_u32, float, a)
#define I64ReinterpretF64(a) hal_bit_cast(hal_u64, double, a)
#define F32ReinterpretI32(a) hal_bit_cast(float, hal_u32, a)
#define F64ReinterpretI64(a) hal_bit_cast(double, hal_u64, a)
#define I32Clz(a) ((a) == 0 ? 32 : (hal_u32)__builtin_clz(a))
#define I32Ctz(a) ((a) == 0 ? 32 : (hal_u32)__builtin_ctz(a))
#define I32Popcnt(a) ((hal_u32)__builtin_popcount(a))
#define I64Clz(a) ((a) == 0 ? 64 : (hal_u64)__builtin_clzll(a))
#define I64Ctz(a) ((a) == 0 ? 64 : (hal_u64)__builtin_ctzll(a))
#define I64Popcnt(a) ((hal_u64)__builtin_popcountll(a))

hal_u32 hal_F32Fma(hal_u32 a, hal_u32 b, hal_u32 c);
hal_u64 hal_F64Fma(hal_u64 a, hal_u64 b, hal_u64 c);
#define hal_fused(F, I, a, b, c)                                                                   \
    F##Reinterpret##I(                                                                             \
        hal_##F##Fma(I##Reinterpret##F(a), I##Reinterpret##F(b), I##Reinterpret##F(c)))
#define __builtin_fmaf(a, b, c) hal_fused(F32, I32, a, b, c)
#define __builtin_fma(a, b, c) hal_fused(F64, I64, a, b, c)
#define HAL_MATH(name, single) __builtin_##name##single

#endif
