/* What `shared/primitives.h` needs of the interpreter. The macros are for functions that have the
 * machine in `m`, the lane's state in `s`, and a pointer to the step in `step`. */
#ifndef HALIOTIS_INTERPRETER_PRIMITIVES_H
#define HALIOTIS_INTERPRETER_PRIMITIVES_H

#include "interpreter/machine.h"

#include "gpu/floats.h"

#define HAL_STATIC_SIZE hal_program.static_size
#define HAL_SHARED_DATA_SIZE m->shared_data_size
#define hal_now (*m)
#define hal_job() (&hal_context_at(s, hal_opaque(s->place))->job)
#define hal_job_input() hal_input_of(s, hal_job())
#define hal_batch() (&hal_launch_of(s)->batch)
#define hal_words(address) hal_global(hal_u64, address)
#define hal_control(address) hal_read(8, 0, hal_control_cell(m, s, address))
#define hal_slot(index) hal_control(m->frame - 8 * (hal_u32)(index))
#define hal_save(index, value)                                                                     \
    hal_write(8, 0, hal_control_cell(m, s, m->frame - 8 * (hal_u32)(index)), value)

/* The first outcome stands, since the job does not stop before the end of the step. */
#define hal_stop(how, code)                                                                        \
    do {                                                                                           \
        if (hal_job()->outcome == 0)                                                               \
            hal_job()->outcome = (how), hal_job()->status = (code);                                \
        *step = hal_jump_to(0);                                                                    \
    } while (0)
#define hal_leave(how, code)                                                                       \
    do {                                                                                           \
        hal_stop(how, code);                                                                       \
        return 0;                                                                                  \
    } while (0)
#define hal_require(condition, how, site)                                                          \
    do {                                                                                           \
        if (!(condition))                                                                          \
            hal_leave(HAL_HANDBACK_REPLAY, 0);                                                     \
    } while (0)

#define hal_move_break(end, new_end)                                                               \
    do {                                                                                           \
        if ((new_end) > (hal_u32)hal_launch_of(s)->data_size)                                      \
            hal_leave(HAL_HANDBACK_NEEDS_HEAP, new_end);                                           \
        m->heap_end = (new_end) + m->shared_data_size;                                             \
    } while (0)

#ifndef HAL_COLD_UNIT
#define hal_landing_step(landing) (landing)
#endif

#define hal_jump(to_frame, landing, value)                                                         \
    do {                                                                                           \
        m->frame = (to_frame);                                                                     \
        hal_put_register_in(m, HAL_RESULT_REGISTER, 0, value);                                     \
        *step = hal_jump_to(hal_landing_step(landing));                                            \
        return 0;                                                                                  \
    } while (0)

#include "shared/primitives.h"

#endif
