/* What a lane keeps in registers, and how it finds the rest of its context. */
#ifndef HALIOTIS_GPU_STATE_H
#define HALIOTIS_GPU_STATE_H

#ifdef __CUDACC__
#include "cuda/platform.cuh"
#endif

struct hal_state {
    struct hal_progress progress;
    hal_u64 top;   /* Where HAL_STACK_TOP is in the device's memory. */
    hal_u32 place; /* Which of its block's contexts the lane holds. */
    struct hal_anchor anchor;
    hal_u32 segments; /* How many the lane has run in this round. */
};

/* The turns of a round. With the budget, this bounds how far a launch overruns its slice. */
#define HAL_ROUND_TURNS 1024

/* Runs segments until the scheduler or the count of turns ends the round. Returns how many turns
 * that took. */
HAL_CALLED hal_u32 hal_run_round(struct hal_state *state);

/* Runs a turn of a cold function. It starts the one of this number, unless the lane is in one. */
HAL_CALLED void hal_interpret_cold(struct hal_state *state, hal_u32 function);

#define HAL_UNIT(index)                                                                            \
    HAL_CALLED struct hal_turn hal_unit_##index(struct hal_state *state, struct hal_turn turn)

/* How many of these lanes come before this one. */
HAL_INLINE hal_u32 hal_rank(hal_u32 lanes) {
    return I32Popcnt(lanes & ((1u << hal_lane()) - 1));
}

/* The contexts of this block. The last block may have fewer, but they fill whole warps. */
HAL_INLINE hal_u32 hal_place_count(const struct hal_state *s) {
    hal_u32 size = hal_launch_of(s)->shape.contexts;
    return min(size, hal_launch_of(s)->context_count - hal_block_of(s) * size);
}

HAL_INLINE hal_u32 hal_context_index(const struct hal_state *s, hal_u32 place) {
    return hal_block_of(s) * hal_launch_of(s)->shape.contexts + place;
}

HAL_INLINE HAL_GLOBAL struct hal_context *hal_context_at(const struct hal_state *s, hal_u32 place) {
    return hal_global(struct hal_context, hal_launch_of(s)->contexts) + hal_context_index(s, place);
}

#define hal_snapshot() (&hal_launch_of(s)->snapshot)
#define hal_resumes() hal_context_at(s, hal_opaque(s->place))->resumes

HAL_INLINE hal_u64 hal_log_at(const struct hal_state *s, hal_u32 place) {
    return hal_advance(hal_launch_of(s)->logs, hal_context_index(s, place),
                       8 * hal_launch_of(s)->log_capacity);
}

/* Where a cell of 8 bytes is on the device. `cell` is a multiple of 8. */
#define hal_cell(top, cell) hal_advance(top, cell, hal_interleaving())

/* Gives a lane the context at this place, apart from its progress. */
HAL_INLINE void hal_hold(struct hal_state *s, hal_u32 place) {
    hal_u32 index = hal_context_index(s, place), column = index & (hal_interleaving() - 1);
    s->place = place;
    s->top =
        hal_launch_of(s)->first_top + (index - column) * hal_launch_of(s)->window_size + 8 * column;
    s->segments = 0;
    hal_anchor_at(s, place);
}

/* Whether a job's status must be checked before it runs again: it has spent its budget, or
 * filled its control stack. */
HAL_INLINE bool hal_needs_status_check(const struct hal_state *s) {
    return (s->progress.budget | (s->progress.frame - hal_launch_of(s)->control_floor)) < 0;
}

#endif
