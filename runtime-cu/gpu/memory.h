/* What `gpu/accesses.h` needs of a job that runs as segments. */
#ifndef HALIOTIS_GPU_MEMORY_H
#define HALIOTIS_GPU_MEMORY_H

#include "gpu/state.h"
#include "program.h"

/* The distance from HAL_STACK_TOP. */
typedef hal_i32 hal_base;
#define hal_relative(address) ((hal_i32)((hal_u32)(address) - HAL_STACK_TOP))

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

#define hal_clamp_group(address, span, alignment) hal_clamp(s, address, span, alignment)
#define hal_proven_base hal_relative
#define hal_cell_at(base) hal_cell(s->top, base)
#define hal_note_store(at) s->progress.lowest_store = min(s->progress.lowest_store, (hal_u32)(at))
#define hal_flag_fault() s->progress.suspect = 1
#define hal_own_launch() hal_launch_of(s)

#include "gpu/accesses.h"

#endif
