/* What `gpu/accesses.h` needs of a job that runs as segments. */
#ifndef HALIOTIS_GPU_MEMORY_H
#define HALIOTIS_GPU_MEMORY_H

#include "gpu/state.h"
#include "program.h"

/* The distance from HAL_STACK_TOP. */
typedef hal_i32 hal_base;
#define hal_relative(address) ((hal_i32)((hal_u32)(address) - HAL_STACK_TOP))

/* Checks a group of accesses, and returns its base, clamped into the valid range and aligned. A
 * span that is larger than the range reaches into the window's slack at most. */
HAL_INLINE hal_i32 hal_clamp(struct hal_state *s, hal_u64 pointer, hal_i32 offset, hal_i32 span,
                             hal_i32 alignment) {
    struct hal_progress *now = &s->progress;
    const hal_i32 at = hal_relative((hal_u32)pointer + offset), last = now->heap_end - span;
    const hal_i32 base = max(min(at, last), now->stack_low) & -alignment;
    now->suspect |= (hal_u32)(base ^ at) | (hal_u32)(pointer >> 32);
    if (span > HAL_STACK_STEP + HAL_STATIC_SIZE)
        now->suspect |= base > last;
    return base;
}

#define hal_clamp_group(pointer, offset, span, alignment)                                          \
    hal_clamp(s, pointer, offset, span, alignment)
#define hal_proven_base hal_relative
#define hal_cell_at(base) hal_cell(s->top, base)
#define hal_note_store(at) s->progress.lowest_store = min(s->progress.lowest_store, (hal_u32)(at))
#define hal_flag_fault() s->progress.suspect = 1
#define hal_own_launch() hal_launch_of(s)

#include "gpu/accesses.h"

#endif
