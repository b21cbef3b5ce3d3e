/* How lowered code runs on a GPU. After every segment the scheduler chooses the next, and
 * may give the lane another context. A job that cannot go on is given back to the host, which finds
 * out why on the CPU, so sites play no part here. */
#ifndef HALIOTIS_DEVICE_UNIT_CUH
#define HALIOTIS_DEVICE_UNIT_CUH

#include "device_memory.cuh"
#include "program.h"
#include "schedulers.cuh"

#define HAL_MATH(name) name
#define hal_unlikely(condition) __builtin_expect(!!(condition), 0)

#define I32ReinterpretF32 __float_as_uint
#define I64ReinterpretF64(a) ((hal_u64)__double_as_longlong(a))
#define F32ReinterpretI32 __uint_as_float
#define F64ReinterpretI64(a) __longlong_as_double((hal_i64)(a))
#define I32Clz(a) ((hal_u32)__clz(a))
#define I32Ctz(a) I32Clz(__brev(a))
#define I32Popcnt(a) ((hal_u32)__popc(a))
#define I64Clz(a) ((hal_u64)__clzll(a))
#define I64Ctz(a) I64Clz(__brevll(a))
#define I64Popcnt(a) ((hal_u64)__popcll(a))

/* PTX does not say which NaN an operation gives, so the CPU must have the job that looks at one. */
template <typename Float> HAL_INLINE Float hal_observe(hal_state &s, Float value) {
    s.suspect |= value != value;
    return value;
}
#define F32Observed(a) hal_observe(s, a)
#define F64Observed(a) hal_observe(s, a)

#define HAL_BEGIN_UNIT(index, first, end)                                                          \
    HAL_UNIT(index) {                                                                              \
        __builtin_assume(__isLocal(state));                                                        \
        hal_state s = *state;                                                                      \
        const hal_u32 first_point = (first), end_point = (end);                                    \
        do {                                                                                       \
            if (s.point == turn.point) {                                                           \
                s.segments++;                                                                      \
                switch (turn.point) {                                                              \
                default:                                                                           \
                    hal_give_back();

#define HAL_END_UNIT                                                                               \
    }                                                                                              \
    }                                                                                              \
    yield:                                                                                         \
    turn.point = hal_next_point<HAL_POINT_BITS>(s);                                                \
    }                                                                                              \
    while (--turn.remaining != 0 && turn.point - first_point < end_point - first_point)            \
        ;                                                                                          \
    *state = s;                                                                                    \
    return turn;                                                                                   \
    }

#define hal_register(index) hal_record_of(s).registers[index]
#define hal_job() (&hal_context_at(hal_afresh(s.place)).job)
#define hal_batch() (&hal_launch.batch)
#define hal_words(address) hal_global<hal_u64>(address)
#define hal_control(address) hal_read<8, 0>(hal_cell(s.top, address), hal_interleaving())
#define hal_slot(index)                                                                            \
    hal_read<8, -8 * (hal_i32)(index)>(hal_cell(s.top, s.frame), hal_interleaving())
#define hal_save(index, value)                                                                     \
    hal_write<8, -8 * (hal_i32)(index)>(hal_cell(s.top, s.frame), hal_interleaving(), value)

/* Inside a segment, `s.point` says which meeting a lane is bound for. A lane that has left the
 * segment passes the rest of them by `hal_way_out`, which lowered code redefines. */
#define HAL_LANES_MEET 1
#define HAL_MEETING 0x80000000u
#define hal_way_out yield
#define hal_via(meeting, label) meeting
#define hal_aim(block) s.point = HAL_MEETING + (block)
#define hal_aims_at(block) (s.point == HAL_MEETING + (block))
#define hal_meet() s.point = hal_afresh(s.point)
/* ptxas would keep an undefined value alive through the whole unit. */
#define hal_forget(variable) variable = 0

#define hal_give_back()                                                                            \
    do {                                                                                           \
        s.suspect = 1;                                                                             \
        hal_go_computed(HAL_NO_POINT);                                                             \
    } while (0)

#define hal_go_computed(target)                                                                    \
    do {                                                                                           \
        s.point = (target);                                                                        \
        goto hal_way_out;                                                                          \
    } while (0)
#define hal_go_near(target, label) hal_go_computed(target)
#define hal_return(target)                                                                         \
    do {                                                                                           \
        s.frame += HAL_RETURNED;                                                                   \
        hal_go_computed(target);                                                                   \
    } while (0)
#define hal_pop(slots) s.frame += 8 * (slots) - HAL_RETURNED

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
        s.frame -= 8 * (slots);                                                                    \
        hal_save(0, s.link = (return_point));                                                      \
    } while (0)

#define hal_set_stack(value, site)                                                                 \
    do {                                                                                           \
        hal_u64 depth = HAL_STACK_TOP - (value);                                                   \
        if (hal_unlikely(depth > (hal_u32)(-s.stack_low - HAL_STACK_MARGIN) || depth % 16 != 0)) { \
            hal_require(depth <= hal_batch()->stack_limit && depth % 16 == 0, 0, site);            \
            hal_i32 low = (-(hal_i32)depth - HAL_STACK_MARGIN) & -HAL_STACK_STEP;                  \
            if (low <= hal_launch.stack_floor)                                                     \
                hal_leave(HAL_HANDBACK_NEEDS_STACK, HAL_STACK_STEP - low);                         \
            s.suspect |= s.lowest < s.stack_low;                                                   \
            s.stack_low = low;                                                                     \
        }                                                                                          \
        s.stack = -(hal_i32)depth;                                                                 \
    } while (0)

#define hal_move_break(end, new_end)                                                               \
    do {                                                                                           \
        if (hal_unlikely((new_end) > (hal_u32)hal_launch.data_size))                               \
            hal_leave(HAL_HANDBACK_NEEDS_HEAP, new_end);                                           \
        s.suspect |= s.highest > (hal_i32)(end);                                                   \
    } while (0)

#define hal_output(value, site)                                                                    \
    do {                                                                                           \
        hal_u64 entry = (value);                                                                   \
        hal_record &record = hal_record_of(s);                                                     \
        if (hal_unlikely(record.log_count == hal_launch.log_capacity))                             \
            hal_leave(HAL_HANDBACK_NEEDS_LOG, 0);                                                  \
        hal_log_of(hal_afresh(s.place))[record.log_count++] = entry;                               \
        record.output_room -= hal_entry_cost(entry);                                               \
        hal_require(record.output_room >= 0, HAL_OUTCOME_OUTPUT_LIMIT, site);                      \
    } while (0)

#define hal_input_size(result, position, site) result = hal_job()->input_size

#endif
