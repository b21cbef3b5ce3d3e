/* How lowered code runs on a CPU core: in contiguous memory, with exact checks that name the site
 * of a fault, and with plain calls. */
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

#define HAL_EXPORTED
#define HAL_PRIVATE static
#define HAL_COLD static __attribute__((cold, noinline))

/* Defines `name` as a choice between two copies of `name_body`. */
#define HAL_CHOOSE_FMA(linkage, result, name, parameters, arguments)                               \
    __attribute__((target("fma"))) static result name##_with_fma parameters {                      \
        return name##_body arguments;                                                              \
    }                                                                                              \
    HAL_COLD result name##_without_fma parameters {                                                \
        return name##_body arguments;                                                              \
    }                                                                                              \
    linkage result name parameters {                                                               \
        return hal_has_fma ? name##_with_fma arguments : name##_without_fma arguments;             \
    }

#define HAL_PARAMETERS struct hal_cpu_context *context, hal_i64 budget, hal_i64 frame
#define HAL_OWN_ARGUMENTS context, budget, frame
#define HAL_ARGUMENTS(cost) context, s.budget, s.frame - (cost)

/* A guest's store could change anything, as far as the compiler knows. Copies stay in registers. */
struct hal_locals {
    hal_i64 budget, frame;
    char *origin;
    hal_u64 low, span;
};
#define hal_declare_locals() struct hal_locals s = {budget, frame}
#define hal_load_range()                                                                           \
    (s.origin = hal_state_of(context)->origin, s.low = hal_state_of(context)->low,                 \
     s.span = hal_state_of(context)->span)

#define hal_now s
#define hal_stack_pointer() hal_state_of(context)->stack
#define hal_pending_jump() hal_state_of(context)->jump
#define hal_job() (&context->job)
#define hal_job_input() context->job.input
#define hal_batch() (&context->batch)
#define hal_words(address) ((hal_u64 *)(address))
#define hal_control(address) (*(hal_u64 *)(s.origin + HAL_STACK_TOP + (address)))
#define hal_slot(index) hal_control(s.frame - 8 * (index))
#define hal_save(index, value) hal_slot((hal_i32)(index)) = (value)

/* Every access is checked at once. */
#define hal_checked_budget(s) (s).budget

#define hal_end(how, code, site)                                                                   \
    hal_stop(context, s.budget, s.frame,                                                           \
             (hal_u64)(site) << 32 | (hal_u32)(how) % 256 << 8 | (unsigned char)(code))

#define hal_require(condition, how, site)                                                          \
    do {                                                                                           \
        if (hal_unlikely(!(condition)))                                                            \
            hal_end(how, 0, site);                                                                 \
    } while (0)

#define hal_test_fuel(point)                                                                       \
    do {                                                                                           \
        if (hal_unlikely(s.budget < 0)) {                                                          \
            hal_pause(context, s.budget, s.frame, point);                                          \
            s.budget = hal_state_of(context)->budget;                                              \
        }                                                                                          \
    } while (0)

/* The native stack is so large that the control stack fills first. This is only a safeguard. */
#define hal_check_depth(cost, site)                                                                \
    do {                                                                                           \
        char *native;                                                                              \
        __asm__("mov %%rsp, %0" : "=r"(native));                                                   \
        hal_require(native >= hal_state_of(context)->native_floor, HAL_OUTCOME_STACK_OVERFLOW,     \
                    site);                                                                         \
    } while (0)

/* The control stack may be as deep as the limit. A frame starts with the point of its call, by
 * which the runner reads a backtrace. */
#define hal_push(cost, point, site)                                                                \
    hal_require(s.frame - (cost) >= hal_state_of(context)->frame_floor,                            \
                HAL_OUTCOME_STACK_OVERFLOW, site);                                                 \
    hal_control(s.frame - (cost)) = (point)

/* The guest's stack may use all the room that the runner has left above the control stack. */
#define hal_stack_room() (hal_u64)(-context->control_top - HAL_STACK_MARGIN - 2 * HAL_STACK_STEP)

#define hal_set_stack(value, site)                                                                 \
    do {                                                                                           \
        hal_u64 depth = HAL_STACK_TOP - (value);                                                   \
        hal_require(depth <= hal_stack_room(), HAL_OUTCOME_STACK_OVERFLOW, site);                  \
        hal_require(depth % 16 == 0, HAL_OUTCOME_SEGFAULT, site);                                  \
        hal_stack_pointer() = -(hal_i64)depth;                                                     \
        hal_u64 low = (HAL_STACK_TOP - depth - HAL_STACK_MARGIN) & -(hal_u64)HAL_STACK_STEP;       \
        if (hal_unlikely(low < s.low)) {                                                           \
            hal_state_of(context)->span = s.span += s.low - low;                                   \
            hal_state_of(context)->low = s.low = low;                                              \
            context->stack_low = (hal_i32)(low - HAL_STACK_TOP);                                   \
        }                                                                                          \
    } while (0)

#define hal_count(counter, site) hal_counts[1 + (counter)]++

#define hal_move_break(end, new_end) hal_state_of(context)->span = s.span += (new_end) - (end)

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

#define hal_fault_if(condition, site) hal_require(!(condition), HAL_OUTCOME_SEGFAULT, site)

/* The valid range is never shorter than a step of the stack, so `span - size` cannot wrap. */
#define hal_load(result, address, offset, size, alignment, site)                                   \
    do {                                                                                           \
        hal_u64 at = (address) + (offset);                                                         \
        hal_fault_if(at - s.low > s.span - (size), site);                                          \
        result = hal_memory(at, size);                                                             \
    } while (0)

#define hal_load_table hal_load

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
