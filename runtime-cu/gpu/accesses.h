/* A guest's loads and stores on a GPU, for either engine.
 *
 * The accesses of a group count from a *base*, which one check has clamped into the job's window.
 * So none can fault or reach another job. A bad address only sets a flag, and the job is then
 * replayed on the CPU, so nothing that it does after the fault matters.
 *
 * The including file says what a base is, in `hal_base`, and supplies `hal_clamp_group`,
 * `hal_cell_at`, `hal_read`, `hal_write`, `hal_note_store`, `hal_flag_fault`, `hal_proven_base` and
 * `hal_own_launch`. */
#ifndef HALIOTIS_GPU_ACCESSES_H
#define HALIOTIS_GPU_ACCESSES_H

#include "shared/addresses.h"

#define hal_byte(at) (hal_cell_at((at) & ~7) | ((at) & 7))

/* The bytes that start `at` bytes into the first of two words. */
HAL_INLINE hal_u64 hal_join(hal_u64 low, hal_u64 high, hal_u32 at, int size) {
    hal_u32 shift = (at & 7) * 8;
    return (low >> shift | high << 1 << (63 - shift)) & (~0ul >> (64 - 8 * size));
}

/* The number in these names is the alignment of the base, or 0 if the access may be misaligned. */
#define hal_load_8(base, offset, size) hal_read(size, offset, hal_cell_at(base))
#define hal_load_4(base, offset, size)                                                             \
    hal_read(size, (offset) & ~7, hal_byte(base + ((offset) & 7)))
#define hal_load_2 hal_load_4
#define hal_load_1 hal_load_4
#define hal_load_0(base, offset, size)                                                             \
    hal_join(hal_load_8((base + (offset)) & ~7, 0, 8), hal_load_8((base + (offset)) & ~7, 8, 8),   \
             base + (offset), size)

#define hal_store_8(value, base, offset, size) hal_write(size, offset, hal_cell_at(base), value)
#define hal_store_4(value, base, offset, size)                                                     \
    hal_write(size, (offset) & ~7, hal_byte(base + ((offset) & 7)), value)
#define hal_store_2 hal_store_4
#define hal_store_1 hal_store_4
#define hal_store_0(value, base, offset, size)                                                     \
    if ((base + (offset)) % size == 0) {                                                           \
        hal_store_4(value, base, offset, size);                                                    \
    } else {                                                                                       \
        hal_note_store(base + (offset) + size - 1);                                                \
        _Pragma("unroll 1") for (int index = 0; index < size; index++, value >>= 8)                \
            hal_write(1, 0, hal_byte(base + (offset) + index), value);                             \
    }

/* The address of a proven access is a multiple of 8. */
#define hal_load_proven(result, address, offset, size)                                             \
    result = hal_load_8(hal_proven_base(address), offset, size)
#define hal_store_proven(value, address, offset, size)                                             \
    hal_store_8(value, hal_proven_base(address), offset, size)

/* A window leaves out the first HAL_SHARED_DATA_SIZE bytes of the image, and what follows moves
 * down. */
#define hal_load_static(result, offset, size)                                                      \
    if ((offset) < HAL_SHARED_DATA_SIZE)                                                           \
        result = hal_read(size, 0, hal_own_launch()->image + (offset));                            \
    else                                                                                           \
        hal_load_proven(result, HAL_STACK_TOP, (offset) - HAL_SHARED_DATA_SIZE, size)
#define hal_store_static(value, offset, size)                                                      \
    hal_store_proven(value, HAL_STACK_TOP, (offset) - HAL_SHARED_DATA_SIZE, size)

#if HAL_MAPS_FILES || HAL_SHARED_DATA_SIZE

/* A base with this bit is no part of the window. Its other bits point to data that all jobs share.
 */
#define HAL_SHARED_BASE (1ul << 63)
#define hal_is_shared(base) ((hal_i64)(base) < 0)

#define hal_check_range(base, address, span, alignment, site)                                      \
    do {                                                                                           \
        hal_u64 at = (address), in_image = at - HAL_STACK_TOP, in_files = at - HAL_SHARED_ADDRESS; \
        bool is_aligned = at % (alignment) == 0;                                                   \
        if (HAL_SHARED_DATA_SIZE && in_image < HAL_SHARED_DATA_SIZE && is_aligned)                 \
            base = (hal_own_launch()->image + in_image) | HAL_SHARED_BASE;                         \
        else if (HAL_MAPS_FILES && at >> 32 == 1 && is_aligned &&                                  \
                 in_files + (span) <= hal_own_launch()->batch.shared_size)                         \
            base = (hal_own_launch()->batch.shared + in_files) | HAL_SHARED_BASE;                  \
        else                                                                                       \
            base = (hal_u32)hal_clamp_group(at < HAL_STACK_TOP ? at : at - HAL_SHARED_DATA_SIZE,   \
                                            0, span, alignment);                                   \
    } while (0)

#define hal_check_offset(base, pointer, offset, span, alignment, site)                             \
    hal_check_range(base, (pointer) + (offset), span, alignment, site)

/* The second word is the one that holds the last byte, so none is read beyond the data. */
#define hal_load_shared(at, size, alignment)                                                       \
    ((alignment) ? hal_read(size, 0, at)                                                           \
                 : hal_join(hal_read(8, 0, (at) & -8ul), hal_read(8, 0, ((at) + size - 1) & -8ul), \
                            at, size))

#define hal_load(result, base, offset, size, alignment, site)                                      \
    result = hal_is_shared(base)                                                                   \
                 ? hal_load_shared(base - HAL_SHARED_BASE + (offset), size, alignment)             \
                 : hal_load_##alignment((hal_base)base, offset, size)

#else
#define hal_is_shared(base) 0
#define hal_check_range(base, address, span, alignment, site)                                      \
    hal_check_offset(base, address, 0, span, alignment, site)
#define hal_check_offset(base, pointer, offset, span, alignment, site)                             \
    base = (hal_u32)hal_clamp_group(pointer, offset, span, alignment)
#define hal_load(result, base, offset, size, alignment, site)                                      \
    result = hal_load_##alignment((hal_base)base, offset, size)
#endif

#define hal_store(value, base, offset, size, alignment, site)                                      \
    if (hal_is_shared(base)) {                                                                     \
        hal_flag_fault();                                                                          \
    } else {                                                                                       \
        hal_u64 stored = (value);                                                                  \
        hal_note_store((hal_base)base + (offset));                                                 \
        hal_store_##alignment(stored, (hal_base)base, offset, size);                               \
    }

#endif
