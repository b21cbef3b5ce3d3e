/* How lowered code runs on a GPU. After every segment the scheduler chooses the next, and
 * may give the lane another context. A job that cannot go on is given back to the host, which finds
 * out why on the CPU, so sites play no part here. */
#ifndef HALIOTIS_GPU_UNIT_H
#define HALIOTIS_GPU_UNIT_H

#include "gpu/memory.h"

#ifdef __CUDACC__
#include "cuda/schedulers.cuh"
#define hal_next_point(state, remaining) hal_ask_scheduler<HAL_POINT_BITS>(*(state), remaining)
#else
#define hal_next_point(state, remaining)                                                           \
    ((remaining), hal_point_in(hal_lockstep_key(state, HAL_POINT_BITS), HAL_POINT_BITS))
#endif

#define hal_unlikely(condition) __builtin_expect(!!(condition), 0)

typedef hal_u32 hal_flags;
#define hal_own_flags() &s->progress.suspect
#include "gpu/floats.h"

#define HAL_BEGIN_UNIT(index, first, end)                                                          \
    HAL_UNIT(index) {                                                                              \
        hal_assume_private(state);                                                                 \
        struct hal_state copy = *state, *const s = HAL_COPIES_STATE ? &copy : state;               \
        const hal_u32 first_point = (first), end_point = (end);                                    \
        do {                                                                                       \
            if (hal_now.point == turn.point) {                                                     \
                s->segments++;                                                                     \
                switch (turn.point) {                                                              \
                default:                                                                           \
                    hal_give_back();

#define HAL_END_UNIT                                                                               \
    }                                                                                              \
    }                                                                                              \
    yield:                                                                                         \
    turn.point = hal_next_point(s, --turn.remaining);                                              \
    }                                                                                              \
    while (turn.remaining != 0 && turn.point - first_point < end_point - first_point)              \
        ;                                                                                          \
    if (HAL_COPIES_STATE)                                                                          \
        *state = copy;                                                                             \
    return turn;                                                                                   \
    }

#define hal_now s->progress
#define hal_register(index) hal_record_of(s)->registers[index]
#define hal_job() (&hal_context_at(s, hal_opaque(s->place))->job)
#define hal_job_input() hal_input_of(s, hal_job())
#define hal_batch() (&hal_launch_of(s)->batch)
#define hal_words(address) hal_global(hal_u64, address)
#define hal_control(address) hal_read(8, 0, hal_cell(s->top, address))
#define hal_slot(index) hal_read(8, -8 * (hal_i32)(index), hal_cell(s->top, hal_now.frame))
#define hal_save(index, value)                                                                     \
    hal_write(8, -8 * (hal_i32)(index), hal_cell(s->top, hal_now.frame), value)

/* Reconvergence. Inside a segment, `point` holds the lane's target: the block that it will enter
 * after the reconvergence points on its path. A lane that is leaving the segment passes them
 * too. It jumps to `hal_exit_label`, which lowered code redefines as the next of them. */
#define hal_exit_label yield
#if HAL_RECONVERGES
#define hal_via(redirected, label) redirected
#define hal_exit_segment() goto hal_exit_label
#else
#define hal_via(redirected, label) label
#define hal_exit_segment() goto yield
#endif
#define HAL_TARGET_BASE 0x80000000u
#define hal_set_target(block) hal_now.point = HAL_TARGET_BASE + (block)
#define hal_has_target(block) (hal_now.point == HAL_TARGET_BASE + (block))
#define hal_reconverge() hal_now.point = hal_opaque(hal_now.point)
/* ptxas would keep an undefined value alive through the whole unit. */
#define hal_forget(variable) variable = 0

#define hal_give_back()                                                                            \
    do {                                                                                           \
        hal_now.suspect = 1;                                                                       \
        hal_go_computed(HAL_NO_POINT);                                                             \
    } while (0)

#define hal_go_computed(target)                                                                    \
    do {                                                                                           \
        hal_now.point = (target);                                                                  \
        hal_exit_segment();                                                                        \
    } while (0)
#define hal_return(target)                                                                         \
    do {                                                                                           \
        hal_now.frame += HAL_RETURNED;                                                             \
        hal_go_computed(target);                                                                   \
    } while (0)
#define hal_pop(slots) hal_now.frame += 8 * (slots) - HAL_RETURNED

/* A guest can name outcome 0, which would leave it running with nowhere to go. */
#define hal_leave(how, code)                                                                       \
    do {                                                                                           \
        hal_job()->outcome = (how) ? (how) : HAL_HANDBACK_REPLAY;                                  \
        hal_job()->status = (code);                                                                \
        hal_go_computed(HAL_NO_POINT);                                                             \
    } while (0)

/* A guest can name any outcome, also one that would mean something else to the runner. */
#define hal_end(how, code, site)                                                                   \
    hal_leave((how) == HAL_OUTCOME_EXIT ? (hal_u32)HAL_OUTCOME_EXIT : HAL_HANDBACK_REPLAY, code)

#define hal_require(condition, how, site)                                                          \
    do {                                                                                           \
        if (hal_unlikely(!(condition)))                                                            \
            hal_give_back();                                                                       \
    } while (0)

/* The runner never makes the two stacks deeper together than their limit, so a job that fits its
 * window needs no other test. The scheduler looks at the control stack. */
#define hal_push(slots, return_point, site)                                                        \
    do {                                                                                           \
        hal_now.frame -= 8 * (slots);                                                              \
        hal_save(0, hal_now.link = (return_point));                                                \
    } while (0)

#define hal_set_stack(value, site)                                                                 \
    do {                                                                                           \
        hal_u64 depth = HAL_STACK_TOP - (value);                                                   \
        if (hal_unlikely(depth > (hal_u32)(-hal_now.stack_low - HAL_STACK_MARGIN) ||               \
                         depth % 16 != 0)) {                                                       \
            hal_require(depth <= hal_batch()->stack_limit && depth % 16 == 0, 0, site);            \
            hal_i32 low = (-(hal_i32)depth - HAL_STACK_MARGIN) & -HAL_STACK_STEP;                  \
            if (low <= hal_launch_of(s)->stack_floor)                                              \
                hal_leave(HAL_HANDBACK_NEEDS_STACK, HAL_STACK_STEP - low);                         \
            hal_now.stack_low = low;                                                               \
        }                                                                                          \
        hal_now.stack = -(hal_i32)depth;                                                           \
    } while (0)

#define hal_move_break(end, new_end)                                                               \
    do {                                                                                           \
        if (hal_unlikely((new_end) > (hal_u32)hal_launch_of(s)->data_size))                        \
            hal_leave(HAL_HANDBACK_NEEDS_HEAP, new_end);                                           \
        hal_now.heap_end = (new_end);                                                              \
    } while (0)

#define hal_output(value, site)                                                                    \
    do {                                                                                           \
        hal_u64 entry = (value);                                                                   \
        HAL_SHARED struct hal_record *record = hal_record_of(s);                                   \
        if (hal_unlikely(record->log_count == hal_launch_of(s)->log_capacity))                     \
            hal_leave(HAL_HANDBACK_NEEDS_LOG, 0);                                                  \
        hal_words(hal_log_at(s, hal_opaque(s->place)))[record->log_count++] = entry;               \
        record->output_room -= hal_entry_cost(entry);                                              \
        hal_require(record->output_room >= 0, HAL_OUTCOME_OUTPUT_LIMIT, site);                     \
    } while (0)

#define hal_find_function(result, pointer, site)                                                   \
    do {                                                                                           \
        hal_u64 index = (pointer);                                                                 \
        result = hal_function_points[index < HAL_FUNCTION_COUNT ? index : HAL_FUNCTION_COUNT - 1]; \
        hal_require(result != 0, HAL_OUTCOME_TRAP, site);                                          \
    } while (0)

#define hal_input_size(result, position, site) result = hal_job()->input_size

#define hal_stack_pointer() hal_now.stack
#define hal_link() hal_now.link
#define FuelSpent() hal_unlikely(hal_now.budget < 0)

/* Carries out a longjmp. */
#define hal_jump(to_frame, landing, value)                                                         \
    do {                                                                                           \
        hal_now.frame = (to_frame);                                                                \
        hal_register(0) = (value);                                                                 \
        hal_go_computed(landing);                                                                  \
    } while (0)

#include "shared/primitives.h"

#endif
