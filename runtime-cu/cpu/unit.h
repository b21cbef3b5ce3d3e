/* How lowered code runs on a CPU core: in contiguous memory, with exact checks that name the site
 * of a fault, and with plain calls. */
#ifndef HALIOTIS_CPU_UNIT_H
#define HALIOTIS_CPU_UNIT_H

#include "cpu/memory.h"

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

#include "cpu/floats.h"

#define HAL_EXPORTED
#define HAL_PRIVATE static
#define HAL_COLD static __attribute__((cold, noinline))

/* Defines `name` as a choice between two copies of `name_body`. */
#define HAL_CHOOSE_FMA(linkage, result, name, parameters, ...)                                     \
    __attribute__((target("fma"))) static result name##_with_fma parameters {                      \
        return name##_body(__VA_ARGS__, 1);                                                        \
    }                                                                                              \
    HAL_COLD result name##_without_fma parameters {                                                \
        return name##_body(__VA_ARGS__, 0);                                                        \
    }                                                                                              \
    linkage result name parameters {                                                               \
        return hal_has_fma ? name##_with_fma(__VA_ARGS__) : name##_without_fma(__VA_ARGS__);       \
    }

#define HAL_PARAMETERS struct hal_state *state, hal_i64 budget, hal_i64 frame
#define HAL_OWN_ARGUMENTS state, budget, frame
#define HAL_ARGUMENTS(cost) state, s.budget, s.frame - (cost)

/* A guest's store could change anything, as far as the compiler knows. Copies stay in registers. */
struct hal_locals {
    hal_i64 budget, frame;
    hal_u64 minus_low;
};
#define hal_declare_locals() struct hal_locals s = {budget, frame}
#define hal_load_range() s.minus_low = state->minus_low

#define hal_now s
#define hal_stack_pointer() state->stack
#define hal_pending_jump() state->jump
#define hal_job() (&state->context->job)
#define hal_job_input() state->context->job.input
#define hal_batch() (&state->context->batch)
#define hal_words(address) ((hal_u64 *)(address))
#define hal_control(address) hal_memory(HAL_STACK_TOP + (hal_i64)(address), 8)
#define hal_slot(index) hal_control(s.frame - 8 * (index))
#define hal_save(index, value) hal_slot((hal_i32)(index)) = (value)

/* Every access is checked at once. */
#define hal_checked_budget(s) (s).budget

#define hal_end(how, code, site)                                                                   \
    hal_stop(state, s.budget, s.frame,                                                             \
             (hal_u64)(site) << 32 | (hal_u32)(how) % 256 << 8 | (unsigned char)(code))

#define hal_require(condition, how, site)                                                          \
    do {                                                                                           \
        if (hal_unlikely(!(condition)))                                                            \
            hal_end(how, 0, site);                                                                 \
    } while (0)

#define hal_charge_and_test(cost, point)                                                           \
    do {                                                                                           \
        _Bool is_spent;                                                                            \
        __asm__("sub %2, %0" : "+r"(s.budget), "=@ccs"(is_spent) : "i"(cost));                     \
        if (hal_unlikely(is_spent)) {                                                              \
            hal_pause(state, s.budget, s.frame, point);                                            \
            s.budget = state->budget;                                                              \
        }                                                                                          \
    } while (0)

/* The native stack is so large that the control stack fills first. This is only a safeguard. */
#define hal_check_depth(cost, site)                                                                \
    do {                                                                                           \
        char *native;                                                                              \
        __asm__("mov %%rsp, %0" : "=r"(native));                                                   \
        hal_require(native >= state->native_floor, HAL_OUTCOME_STACK_OVERFLOW, site);              \
    } while (0)

/* The control stack may be as deep as the limit. A frame starts with the point of its call, by
 * which the runner reads a backtrace. */
#define hal_push(cost, point, site)                                                                \
    hal_require(s.frame - (cost) >= state->frame_floor, HAL_OUTCOME_STACK_OVERFLOW, site);         \
    hal_control(s.frame - (cost)) = (point)

#define hal_set_stack(value, site)                                                                 \
    do {                                                                                           \
        hal_u64 pointer = (value), minus_least = s.minus_low - HAL_STACK_MARGIN;                   \
        if (hal_unlikely(pointer + minus_least > HAL_STACK_TOP + minus_least ||                    \
                         pointer % 16 != 0)) {                                                     \
            hal_deepen_stack(state, s.budget, s.frame, site, pointer);                             \
            hal_load_range();                                                                      \
        }                                                                                          \
        hal_restore_stack(pointer, site);                                                          \
    } while (0)

#define hal_count(counter, site) hal_counts[1 + (counter)]++

#define hal_move_break(end, new_end) hal_widen(state, (new_end) - (end))

#define hal_output(value, site)                                                                    \
    do {                                                                                           \
        hal_u64 entry = (value);                                                                   \
        struct hal_job *job = hal_job();                                                           \
        if (hal_unlikely(job->log_count == state->context->log_capacity))                          \
            state->context->drain_log(state->context);                                             \
        hal_words(job->log)[job->log_count++] = entry;                                             \
        job->output_size += hal_entry_cost(entry);                                                 \
        hal_require(job->output_size <= hal_batch()->output_limit, HAL_OUTCOME_OUTPUT_LIMIT,       \
                    site);                                                                         \
    } while (0)

#define hal_resumes() 1
#define hal_record_word(index)                                                                     \
    hal_region_word(state->context->record, state->context->record_size, index)

/* What `lower/src/passes/shared/snapshot_points.rs` puts into the record. */
#define hal_pass_point(offset, number, ...)                                                        \
    if (hal_unlikely(state->context->pass_point)) {                                                \
        hal_u64 words[] = {number, (hal_u32)state->stack + HAL_STACK_TOP, __VA_ARGS__};            \
        state->context->pass_point(state->context, offset, words, sizeof words / 8, s.budget);     \
    }

#define hal_beyond_input(index, mask, site)                                                        \
    (hal_read_beyond(state, s.frame, site, index, mask), state->word_beyond)

#define hal_input_size(result, position, site)                                                     \
    do {                                                                                           \
        hal_u64 wanted = (position);                                                               \
        if (wanted >= state->context->job.input_size)                                              \
            hal_await_input(state, s.frame, site, wanted);                                         \
        result = state->context->job.input_size;                                                   \
    } while (0)

#endif
