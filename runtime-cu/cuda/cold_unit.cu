/* Stands in for the units of a program's cold functions, which are then never compiled: it
 * interprets their bytecode, in the memory of lockstep. This file is compiled once for all
 * programs.
 *
 * The interpreter also runs whatever a cold function calls. So compiled code only goes on when that
 * function returns, or when a longjmp leaves it. */
#define HAL_COLD_UNIT
#include "gpu/state.h"
#include "interpreter/step.h"

/* The machine lives at the top of the control stack: its registers, and then these cells. */
enum { HAL_STEP_AND_FRAME = HAL_MACHINE_REGISTERS, HAL_NEXT_POINT, HAL_MACHINE_CELLS };
static_assert(8 * HAL_MACHINE_CELLS == HAL_COLD_ROOM, "the first frame lies below the machine");

typedef hal_u64 hal_registers;
#define hal_registers_of(s) hal_cell((s)->top, hal_launch.control_top + 8 - HAL_COLD_ROOM)
#define hal_register_at(registers, offset) (*hal_global(hal_u64, (registers) + (offset)))
#define hal_machine_cell(number) hal_register_at(m->registers, 8 * HAL_WARP_SIZE * (number))

/* The lane's own frame is that of the cold function. A setjmp above it is in compiled code. */
#define hal_has_left(m) ((m)->frame > s->progress.frame)
#define hal_landing_step(landing)                                                                  \
    (hal_has_left(m) ? (hal_machine_cell(HAL_NEXT_POINT) = (landing), 0) : (landing))

#include "interpreter/execute.h"

/* Takes over a call. The function returns to step 0, with its frame as compiled code leaves it. */
HAL_INLINE void hal_enter(hal_machine *m, const hal_state *s, hal_u32 function) {
    m->step = hal_read(4, 0, m->image + m->tables + 4 * function);
    hal_machine_cell(0) = 0;
    hal_machine_cell(HAL_STACK_REGISTER) = HAL_STACK_TOP + s->progress.stack;
    for (int index = 0; index < HAL_REGISTERS; index++)
        hal_machine_cell(HAL_RESULT_REGISTER + index) = hal_record_of(s)->registers[index];
    hal_machine_cell(HAL_NEXT_POINT) = s->progress.link;
    hal_save(0, hal_joined((hal_u32)(m->frame + HAL_RETURNED), 0));
}

HAL_CALLED void hal_interpret_cold(hal_state *state, hal_u32 function) {
    hal_assume_private(state);
    const hal_state copy = *state, *const s = &copy;
    hal_progress *now = &state->progress;
    hal_machine machine = hal_machine_at(s, 0, s->progress.frame), *const m = &machine;
    if (s->progress.point == HAL_INTERPRETING) {
        m->step = hal_machine_cell(HAL_STEP_AND_FRAME);
        m->frame = hal_high(hal_machine_cell(HAL_STEP_AND_FRAME));
    } else {
        hal_enter(m, s, function);
    }
    m->step &= m->step_mask;
    hal_run_turn(m, s);
    now->budget = m->budget;
    now->stack_low = m->stack_low;
    now->heap_end = hal_job()->heap_end;
    state->segments++;
    if (m->step != 0) {
        hal_machine_cell(HAL_STEP_AND_FRAME) = hal_joined((hal_u32)m->frame, m->step);
        now->point = HAL_INTERPRETING;
    } else if (hal_job()->outcome == 0 && hal_has_left(m)) {
        now->point = hal_machine_cell(HAL_NEXT_POINT);
        now->frame = m->frame;
        hal_record_of(s)->registers[0] = hal_machine_cell(HAL_RESULT_REGISTER);
    } else {
        /* A job that stops without an outcome has trapped. */
        now->suspect |= hal_job()->outcome == 0;
        now->point = HAL_NO_POINT;
    }
}
