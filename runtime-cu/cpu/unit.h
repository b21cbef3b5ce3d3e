/* How lowered code runs on a CPU core: in contiguous memory, with exact checks that name the site
 * of a fault, and with plain jumps between the segments of a unit. */
#ifndef HALIOTIS_CPU_UNIT_H
#define HALIOTIS_CPU_UNIT_H

#include "cpu/state.h"

#define HAL_INLINE static inline __attribute__((always_inline))
#define HAL_GLOBAL
#define HAL_MATH(name, single) __builtin_##name##single
#define hal_unlikely(condition) __builtin_expect(!!(condition), 0)

#define HAL_REINTERPRET(name, to, from)                                                            \
    HAL_INLINE to name(from value) {                                                               \
        to result;                                                                                 \
        __builtin_memcpy(&result, &value, sizeof result);                                          \
        return result;                                                                             \
    }
HAL_REINTERPRET(I32ReinterpretF32, hal_u32, float)
HAL_REINTERPRET(I64ReinterpretF64, hal_u64, double)
HAL_REINTERPRET(F32ReinterpretI32, float, hal_u32)
HAL_REINTERPRET(F64ReinterpretI64, double, hal_u64)

#define I32Clz(a) ((a) ? (hal_u32)__builtin_clz(a) : 32u)
#define I32Ctz(a) ((a) ? (hal_u32)__builtin_ctz(a) : 32u)
#define I32Popcnt(a) ((hal_u32)__builtin_popcount(a))
#define I64Clz(a) ((a) ? (hal_u64)__builtin_clzll(a) : 64ull)
#define I64Ctz(a) ((a) ? (hal_u64)__builtin_ctzll(a) : 64ull)
#define I64Popcnt(a) ((hal_u64)__builtin_popcountll(a))
#define F32Observed(a) (a)
#define F64Observed(a) (a)

/* A unit returns when the job spends its budget, or goes to a point of another unit.
 *
 * The first jump is never taken. It gives the cycle through the switch a second way in, so that
 * clang does not see one huge loop, which takes it minutes on a large interpreter. */
#define HAL_BEGIN_UNIT(index, first, end)                                                          \
    void hal_unit_##index(struct hal_cpu_context *context, struct hal_state *state) {              \
        struct hal_state s = *state;                                                               \
        const hal_i64 frame_floor = (hal_i64)context->control_top - context->batch.stack_limit;    \
        if (hal_unlikely(context->job.outcome != 0))                                               \
            goto dispatch;                                                                         \
    choose:                                                                                        \
        switch (s.point) {                                                                         \
        default:                                                                                   \
            goto leave;

#define HAL_END_UNIT                                                                               \
    }                                                                                              \
    dispatch:                                                                                      \
    __asm__ volatile("");                                                                          \
    goto choose;                                                                                   \
    leave:                                                                                         \
    *state = s;                                                                                    \
    }

#define HAL_RECONVERGES 0
#define hal_via(redirected, label) label

#define hal_now s
#define hal_register(index) context->registers[index]
#define hal_job() (&context->job)
#define hal_job_input() context->job.input
#define hal_batch() (&context->batch)
#define hal_words(address) ((hal_u64 *)(address))
#define hal_control(address) (*(hal_u64 *)(s.origin + HAL_STACK_TOP + (address)))
#define hal_slot(index) hal_control(s.frame - 8 * (index))
#define hal_save(index, value) hal_slot((hal_i32)(index)) = (value)

#define hal_end(how, code, site)                                                                   \
    hal_stop(context, s.budget, s.frame,                                                           \
             (hal_u64)(site) << 32 | (hal_u32)(how) % 256 << 8 | (unsigned char)(code))

#define hal_require(condition, how, site)                                                          \
    do {                                                                                           \
        if (hal_unlikely(!(condition)))                                                            \
            hal_end(how, 0, site);                                                                 \
    } while (0)

#define hal_go_near(target, label)                                                                 \
    do {                                                                                           \
        if (hal_unlikely(s.budget < 0)) {                                                          \
            s.point = (target);                                                                    \
            goto leave;                                                                            \
        }                                                                                          \
        goto label;                                                                                \
    } while (0)

#define hal_go_computed(target)                                                                    \
    do {                                                                                           \
        s.point = (target);                                                                        \
        if (hal_unlikely(s.budget < 0))                                                            \
            goto leave;                                                                            \
        goto dispatch;                                                                             \
    } while (0)

#define hal_return(target)                                                                         \
    do {                                                                                           \
        s.point = (target);                                                                        \
        goto dispatch;                                                                             \
    } while (0)

/* The control stack may be as deep as the limit. The return point goes to its slot at once, so
 * that a backtrace finds it there whatever the callee has done. */
#define hal_push(slots, return_point, site)                                                        \
    do {                                                                                           \
        hal_require(s.frame - 8 * (slots) >= frame_floor, HAL_OUTCOME_STACK_OVERFLOW, site);       \
        s.frame -= 8 * (slots);                                                                    \
        hal_control(s.frame) = s.link = (return_point);                                            \
    } while (0)

#define hal_pop(slots) s.frame += 8 * (slots)

/* The guest's stack may use all the room that the runner has left above the control stack. */
#define hal_stack_room() (hal_u64)(-context->control_top - HAL_STACK_MARGIN - 2 * HAL_STACK_STEP)

#define hal_set_stack(value, site)                                                                 \
    do {                                                                                           \
        hal_u64 depth = HAL_STACK_TOP - (value);                                                   \
        hal_require(depth <= hal_stack_room(), HAL_OUTCOME_STACK_OVERFLOW, site);                  \
        hal_require(depth % 16 == 0, HAL_OUTCOME_SEGFAULT, site);                                  \
        s.stack = -(hal_i64)depth;                                                                 \
        hal_u64 low = (HAL_STACK_TOP - depth - HAL_STACK_MARGIN) & -(hal_u64)HAL_STACK_STEP;       \
        if (hal_unlikely(low < s.low)) {                                                           \
            s.span += s.low - low;                                                                 \
            s.low = low;                                                                           \
            context->stack_low = (hal_i32)(low - HAL_STACK_TOP);                                   \
        }                                                                                          \
    } while (0)

#define hal_count(counter, site) hal_counts[1 + (counter)]++

#define hal_move_break(end, new_end) s.span += (new_end) - (end)

#define hal_output(value, site)                                                                    \
    do {                                                                                           \
        hal_u64 entry = (value);                                                                   \
        struct hal_job *job = hal_job();                                                           \
        if (hal_unlikely(job->log_count == context->log_capacity))                                 \
            context->drain_log(context);                                                           \
        hal_words(job->log)[job->log_count++] = entry;                                             \
        job->output_size += hal_entry_cost(entry);                                                 \
        hal_require(job->output_size <= hal_batch()->output_limit, HAL_OUTCOME_OUTPUT_LIMIT,       \
                    site);                                                                         \
    } while (0)

#define hal_input_size(result, position, site)                                                     \
    do {                                                                                           \
        hal_u64 wanted = (position);                                                               \
        if (wanted >= context->job.input_size)                                                     \
            context->await_input(context, wanted);                                                 \
        result = context->job.input_size;                                                          \
    } while (0)

typedef unsigned char hal_bytes_1;
typedef unsigned short __attribute__((aligned(1))) hal_bytes_2;
typedef hal_u32 __attribute__((aligned(1))) hal_bytes_4;
typedef hal_u64 __attribute__((aligned(1))) hal_bytes_8;

#define hal_check_range(base, address, span, alignment, site) base = (address)
#define hal_memory(address, size) (*(hal_bytes_##size *)(s.origin + (address)))
#define hal_load_proven(result, address, offset, size)                                             \
    result = hal_memory((address) + (offset), size)
#define hal_store_proven(value, address, offset, size)                                             \
    hal_memory((address) + (offset), size) = (value)

#define hal_start_load(load)
#define hal_finish_load(copy, load) load

#define hal_fault_if(condition, site) hal_require(!(condition), HAL_OUTCOME_SEGFAULT, site)

/* The valid range is never shorter than a step of the stack, so `span - size` cannot wrap. */
#define hal_load(result, address, offset, size, alignment, site)                                   \
    do {                                                                                           \
        hal_u64 at = (address) + (offset);                                                         \
        hal_fault_if(at - s.low > s.span - (size), site);                                          \
        result = hal_memory(at, size);                                                             \
    } while (0)

#define hal_store(value, address, offset, size, alignment, site)                                   \
    do {                                                                                           \
        hal_u64 at = (address) + (offset);                                                         \
        hal_u64 last = at + ((size) - 1) - HAL_STACK_TOP;                                          \
        hal_fault_if(at - s.low > s.span - (size) ||                                               \
                         (HAL_READ_ONLY_SIZE && last < HAL_READ_ONLY_SIZE + ((size) - 1)),         \
                     site);                                                                        \
        hal_memory(at, size) = (value);                                                            \
    } while (0)

#endif
