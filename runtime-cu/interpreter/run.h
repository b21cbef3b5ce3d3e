/* The kernel of the engine `interpreter`, which runs a whole program as bytecode. */
#ifndef HALIOTIS_INTERPRETER_RUN_H
#define HALIOTIS_INTERPRETER_RUN_H

#include "gpu/lanes.h"
#include "interpreter/execute.h"

/* A round has up to so many turns, and after each the warp sees whether any of its jobs still runs.
 */
#define HAL_INTERPRETED_TURNS 32

HAL_CALLED hal_u32 hal_run_round(struct hal_state *state) {
    hal_assume_private(state);
    const struct hal_state copy = *state, *const s = &copy;
    const struct hal_progress *before = &s->progress;
    const bool plays = before->point != HAL_NO_POINT;
    struct hal_machine machine = hal_machine_at(s, plays ? before->point : 0, before->frame),
                       *const m = &machine;

    hal_u32 turns = 0, own_turns = 0;
    for (; turns < HAL_INTERPRETED_TURNS && hal_any(m->step != 0); turns++) {
        own_turns += m->step != 0;
        hal_run_turn(m, s);
    }
    if (plays) {
        /* `hal_check_status` replays a job that has stopped without an outcome. */
        struct hal_progress *now = &state->progress;
        now->point = m->step != 0 || hal_job()->outcome == 0 ? m->step : HAL_NO_POINT;
        now->frame = m->frame, now->budget = m->budget;
        now->stack_low = m->stack_low, now->heap_end = hal_job()->heap_end;
        state->segments = own_turns;
    }
    hal_warp_barrier();
    return turns;
}

/* The kernel. Between launches, a context's registers wait in its first control frame. */
HAL_INLINE void hal_interpret(struct hal_state *s, hal_u32 place) {
    if (place >= hal_place_count(s))
        return;
    hal_hold(s, place);
    HAL_GLOBAL hal_u64 *kept = hal_global(hal_u64, s->top + (hal_i64)hal_launch_of(s)->control_top);
    for (hal_i32 number = 0; number < HAL_MACHINE_REGISTERS; number++)
        hal_put_register(hal_registers_of(s), number * 8 * HAL_WARP_SIZE,
                         number == 0 ? 0 : kept[-number]);
    hal_run_lanes(s, place, 1, false);
    for (hal_i32 number = 1; number < HAL_MACHINE_REGISTERS; number++)
        kept[-number] = hal_register_at(hal_registers_of(s), number * 8 * HAL_WARP_SIZE);
}

#endif
