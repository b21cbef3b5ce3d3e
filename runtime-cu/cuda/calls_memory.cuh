/* A guest's loads and stores, where it runs as plain calls on an NVIDIA GPU.
 *
 * The 32 windows of a slot interleave in cells of 8 bytes. An address is clamped into the job's
 * valid range, so no access can fault or reach another job. A bad address only sets a flag, which
 * is tested before the job can report an exit. */
#ifndef HALIOTIS_CUDA_CALLS_MEMORY_CUH
#define HALIOTIS_CUDA_CALLS_MEMORY_CUH

#include "cuda/calls_state.cuh"

/* What a function keeps in registers. */
struct hal_locals {
    hal_i32 budget, frame, stack;
    hal_u32 faults;
    /* From HAL_STACK_TOP. It is unsigned, so that the stack counts as high. */
    hal_u32 lowest_store;
    hal_range range;
};

HAL_INLINE void hal_fault_if(hal_locals &s, bool condition) {
    s.faults |= condition;
}

/* The budget as it is passed on. A fault travels in it to the next test of fuel, without a branch.
 */
HAL_INLINE hal_i32 hal_checked_budget(const hal_locals &s) {
    return s.faults != 0 | s.lowest_store < HAL_READ_ONLY_SIZE ? HAL_FAULTED : s.budget;
}

/* Where a cell is on the device. `address` is a multiple of 8. */
#define hal_cell(s, address) hal_advance_unsigned<HAL_WARP_SIZE>((s).range.origin, address)
#define hal_byte(s, address) (hal_cell(s, (address) & ~7) | ((address) & 7))
#define hal_distance(offset) (((hal_i64)(offset) & ~7) * HAL_WARP_SIZE + ((offset) & 7))

/* Checks a group of accesses, and returns its base, clamped and aligned. */
template <hal_u32 span, hal_u32 alignment>
HAL_INLINE hal_u32 hal_clamp(hal_locals &s, hal_u64 address) {
    hal_u32 base = max(min((hal_u32)address, s.range.end - span), s.range.low) & -alignment;
    s.faults |= (base ^ (hal_u32)address) | (hal_u32)(address >> 32);
    if constexpr (span > HAL_STACK_STEP + HAL_STATIC_SIZE)
        s.faults |= base + span > s.range.end;
    return base;
}

HAL_INLINE hal_u64 hal_load_anywhere(const hal_locals &s, hal_u32 address, int size) {
    hal_u64 cell = hal_cell(s, address & ~7);
    hal_u32 shift = (address & 7) * 8;
    hal_u64 low = hal_read_at<8, 0>(cell), high = hal_read_at<8, hal_distance(8)>(cell);
    return (low >> shift | high << 1 << (63 - shift)) & (~0ul >> (64 - 8 * size));
}

HAL_INLINE void hal_store_bytes(hal_locals &s, hal_u32 address, int size, hal_u64 value) {
    s.lowest_store = min(s.lowest_store, address + size - 1 - HAL_STACK_TOP);
#pragma unroll 1
    for (hal_u32 end = address + size; address < end; address++, value >>= 8)
        hal_write_at<1, 0>(hal_byte(s, address), value);
}

/* The number in these names is the alignment of the base, or 0 if the access may be misaligned. */
#define hal_load_8(base, offset, size) hal_read_at<size, hal_distance(offset)>(hal_cell(s, base))
#define hal_load_4(base, offset, size)                                                             \
    hal_read_at<size, hal_distance((offset) & ~7)>(hal_byte(s, base + ((offset) & 7)))
#define hal_load_2 hal_load_4
#define hal_load_1 hal_load_4
#define hal_load_0(base, offset, size) hal_load_anywhere(s, base + (offset), size)

#define hal_store_8(value, base, offset, size)                                                     \
    hal_write_at<size, hal_distance(offset)>(hal_cell(s, base), value)
#define hal_store_4(value, base, offset, size)                                                     \
    hal_write_at<size, hal_distance((offset) & ~7)>(hal_byte(s, base + ((offset) & 7)), value)
#define hal_store_2 hal_store_4
#define hal_store_1 hal_store_4
#define hal_store_0(value, base, offset, size)                                                     \
    if ((base + (offset)) % size == 0)                                                             \
        hal_store_4(value, base, offset, size);                                                    \
    else                                                                                           \
        hal_store_bytes(s, base + (offset), size, value)

#define hal_check_range(base, address, span, alignment, site)                                      \
    base = hal_clamp<span, alignment>(s, address)
#define hal_load(result, base, offset, size, alignment, site)                                      \
    result = hal_load_##alignment((hal_u32)base, offset, size)
#define hal_load_table(result, base, offset, size, alignment, site)                                \
    do {                                                                                           \
        hal_u32 place = (hal_u32)base + (offset) - HAL_STACK_TOP;                                  \
        hal_u64 pointer = hal_launch.image + place;                                                \
        if (place >= HAL_READ_ONLY_SIZE / size * size)                                             \
            pointer = hal_byte(s, (hal_u32)base + (offset));                                       \
        result = hal_read_at<size, 0>(pointer);                                                    \
    } while (0)
#define hal_store(value, base, offset, size, alignment, site)                                      \
    do {                                                                                           \
        hal_u64 stored = (value);                                                                  \
        s.lowest_store = min(s.lowest_store, (hal_u32)base + (offset) - HAL_STACK_TOP);            \
        hal_store_##alignment(stored, (hal_u32)base, offset, size);                                \
    } while (0)

/* The address of a proven access is a multiple of 8. For static data it is the top of the stack. */
#define hal_load_proven(result, address, offset, size)                                             \
    result = hal_load_8((hal_u32)(address), offset, size)
#define hal_store_proven(value, address, offset, size)                                             \
    hal_store_8(value, (hal_u32)(address), offset, size)

#endif
