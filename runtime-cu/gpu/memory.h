/* A guest's loads and stores on a GPU.
 *
 * An address is clamped into the context's window, which is its own part of the device's memory,
 * so no access can fault or reach another job. A bad address only sets a fault flag in the
 * state. Such a job is replayed on the CPU, so nothing that it does after the fault matters. */
#ifndef HALIOTIS_GPU_MEMORY_H
#define HALIOTIS_GPU_MEMORY_H

#include "gpu/state.h"

#define hal_relative(address) ((hal_i32)((hal_u32)(address) - HAL_STACK_TOP))

HAL_INLINE hal_u64 hal_byte(hal_u64 top, hal_i32 at) {
    return hal_cell(top, at & ~7) | (at & 7);
}

/* Updates the fault flags for a group of accesses, and returns its base, clamped and aligned.
 * Both ends of the window lie outside the valid range, so a clamped address counts as a fault. */
HAL_INLINE hal_i32 hal_clamp(struct hal_state *s, hal_u64 address, hal_i32 span,
                             hal_i32 alignment) {
    hal_i32 at =
        min(max(hal_relative(address), hal_launch_of(s)->stack_floor), hal_launch_of(s)->data_size);
    s->progress.suspect |= (hal_u32)(address >> 32) | ((hal_u32)address & (alignment - 1));
    s->progress.lowest = min(s->progress.lowest, at);
    s->progress.highest = max(s->progress.highest, at + span);
    return at & -alignment;
}

HAL_INLINE hal_u64 hal_load_anywhere(hal_u64 top, hal_i32 at, int size) {
    hal_u64 cell = hal_cell(top, at & ~7);
    hal_u32 shift = (at & 7) * 8;
    hal_u64 low = hal_read(8, 0, cell);
    hal_u64 high = hal_read(8, 8, cell);
    return (low >> shift | high << 1 << (63 - shift)) & (~0ul >> (64 - 8 * size));
}

HAL_INLINE void hal_store_bytes(struct hal_state *s, hal_i32 at, int size, hal_u64 value) {
    s->progress.lowest_store = min(s->progress.lowest_store, (hal_u32)(at + size - 1));
#pragma unroll 1
    for (hal_i32 end = at + size; at < end; at++, value >>= 8)
        hal_write(1, 0, hal_byte(s->top, at), value);
}

/* The number in these names is the alignment of the base, or 0 if the access may be misaligned. */
#define hal_load_8(base, offset, size) hal_read(size, offset, hal_cell(s->top, base))
#define hal_load_4(base, offset, size)                                                             \
    hal_read(size, (offset) & ~7, hal_byte(s->top, base + ((offset) & 7)))
#define hal_load_2 hal_load_4
#define hal_load_1 hal_load_4
#define hal_load_0(base, offset, size) hal_load_anywhere(s->top, base + (offset), size)

#define hal_store_8(value, base, offset, size)                                                     \
    hal_write(size, offset, hal_cell(s->top, base), value)
#define hal_store_4(value, base, offset, size)                                                     \
    hal_write(size, (offset) & ~7, hal_byte(s->top, base + ((offset) & 7)), value)
#define hal_store_2 hal_store_4
#define hal_store_1 hal_store_4
#define hal_store_0(value, base, offset, size)                                                     \
    if ((base + (offset)) % size == 0)                                                             \
        hal_store_4(value, base, offset, size);                                                    \
    else                                                                                           \
        hal_store_bytes(s, base + (offset), size, value)

#define hal_check_range(base, address, span, alignment, site)                                      \
    base = (hal_u32)hal_clamp(s, address, span, alignment)
#define hal_load(result, base, offset, size, alignment, site)                                      \
    result = hal_load_##alignment((hal_i32)base, offset, size)
#define hal_store(value, base, offset, size, alignment, site)                                      \
    do {                                                                                           \
        hal_u64 stored = (value);                                                                  \
        s->progress.lowest_store = min(s->progress.lowest_store, (hal_u32)base + (offset));        \
        hal_store_##alignment(stored, (hal_i32)base, offset, size);                                \
    } while (0)

#define hal_start_load(load) load
#define hal_finish_load(copy, load) copy

/* The address of a proven access is a multiple of 8. For static data it is the top of the stack. */
#define hal_load_proven(result, address, offset, size)                                             \
    result = hal_load_8(hal_relative(address), offset, size)
#define hal_store_proven(value, address, offset, size)                                             \
    hal_store_8(value, hal_relative(address), offset, size)

#endif
