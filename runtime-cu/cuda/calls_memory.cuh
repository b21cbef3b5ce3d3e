/* What `gpu/accesses.h` needs of a job that runs as plain calls.
 *
 * The 32 windows of a slot interleave in cells of 8 bytes. The flags of a fault are tested before
 * the job can report an exit. */
#ifndef HALIOTIS_CUDA_CALLS_MEMORY_CUH
#define HALIOTIS_CUDA_CALLS_MEMORY_CUH

#include "cuda/calls_state.cuh"

/* What a function keeps in registers. */
struct hal_locals {
    hal_i32 budget, frame, stack;
    hal_u32 faults;
    /* From HAL_STACK_TOP. It is unsigned, so that the stack counts as high. */
    hal_u32 lowest_store;
    bool saw_nan;
    hal_range range;
};

/* The budget as it is passed on. A fault travels in it to the next test of fuel, without a branch.
 */
HAL_INLINE hal_i32 hal_checked_budget(const hal_locals &s) {
    hal_i32 budget = s.saw_nan ? HAL_SAW_NAN : s.budget;
    return s.faults != 0 | s.lowest_store < HAL_READ_ONLY_SIZE ? HAL_FAULTED : budget;
}

/* Checks a group of accesses, and returns its base, clamped and aligned. */
template <hal_u32 span, hal_u32 alignment>
HAL_INLINE hal_u32 hal_clamp(hal_locals &s, hal_u64 pointer, hal_i32 offset) {
    hal_u32 address = (hal_u32)pointer + offset;
    hal_u32 base = max(min(address, s.range.end - span), s.range.low) & -alignment;
    s.faults |= (base ^ address) | (hal_u32)(pointer >> 32);
    if constexpr (span > HAL_STACK_STEP + HAL_STATIC_SIZE)
        s.faults |= base + span > s.range.end;
    return base;
}

/* A guest address. */
typedef hal_u32 hal_base;
#define hal_clamp_group(pointer, offset, span, alignment)                                          \
    hal_clamp<span, alignment>(s, pointer, offset)
#define hal_proven_base(address) (hal_u32)(address)
#define hal_cell_at(base) hal_advance_unsigned<HAL_WARP_SIZE>(s.range.origin, base)
#define hal_distance(offset) (((hal_i64)(offset) & ~7) * HAL_WARP_SIZE + ((offset) & 7))
#define hal_read(size, offset, cell) hal_read_at<size, hal_distance(offset)>(cell)
#define hal_write(size, offset, cell, value) hal_write_at<size, hal_distance(offset)>(cell, value)
#define hal_note_store(at) s.lowest_store = min(s.lowest_store, (at) - HAL_STACK_TOP)
#define hal_flag_fault() s.faults = 1
#define hal_own_launch() (&hal_launch)

#include "gpu/accesses.h"

/* A load of read-only data, from the copy that all jobs share. */
#define hal_load_constant(result, base, offset, size, alignment, site)                             \
    result = hal_read_at<size, offset>(                                                            \
        hal_advance_unsigned<1>(hal_launch.image, (hal_u32)base - HAL_STACK_TOP))

/* The same, if the address turns out to be there. */
#define hal_load_table(result, base, offset, size, alignment, site)                                \
    do {                                                                                           \
        hal_u32 place = (hal_u32)base + (offset) - HAL_STACK_TOP;                                  \
        hal_u64 pointer = hal_launch.image + place;                                                \
        if (place >= HAL_READ_ONLY_SIZE / size * size)                                             \
            pointer = hal_byte((hal_u32)base + (offset));                                          \
        result = hal_read_at<size, 0>(pointer);                                                    \
    } while (0)

#endif
