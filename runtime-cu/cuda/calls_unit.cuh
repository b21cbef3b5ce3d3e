/* How plain calls run on an NVIDIA GPU. A job that cannot go on ends its thread, and the host finds
 * out why on the CPU, so sites play no part here. */
#ifndef HALIOTIS_CUDA_CALLS_UNIT_CUH
#define HALIOTIS_CUDA_CALLS_UNIT_CUH

#include "cuda/calls_gathering.cuh"
#include "cuda/calls_memory.cuh"
#include "cuda/operations.cuh"

#define HAL_GLOBAL
/* Left to itself, nvcc inlines until it takes minutes and the code no longer fits its cache. */
#define HAL_EXPORTED __device__ __noinline__
#define HAL_PRIVATE static __device__ __noinline__
#define HAL_COLD static __device__ __noinline__
#define hal_unlikely(condition) __builtin_expect(!!(condition), 0)

#define HAL_PARAMETERS hal_i32 budget, hal_i32 frame, hal_i32 stack
#define HAL_OWN_ARGUMENTS budget, frame, stack
#define HAL_ARGUMENTS(cost) hal_checked_budget(s), s.frame - (cost), s.stack

#define hal_declare_locals() hal_locals s = {budget, frame, stack, 0, ~0u}
#define hal_load_range() s.range = hal_own_range()

#define hal_now s
#define hal_stack_pointer() s.stack
#define hal_pending_jump() hal_own_context()->jump
#define hal_job() (&hal_own_context()->job)
#define hal_job_input() hal_job()->input
#define hal_snapshot() (&hal_launch.snapshot)
#define hal_resumes() hal_own_context()->resumes
#define hal_batch() (&hal_launch.batch)
#define hal_words(address) hal_global(hal_u64, address)
#define hal_control(address) hal_read(8, 0, hal_cell_at(HAL_STACK_TOP + (address)))
#define hal_slot(index) hal_control(s.frame - 8 * (hal_i32)(index))
#define hal_save(index, value)                                                                     \
    hal_write(8, 0, hal_cell_at(HAL_STACK_TOP + s.frame - 8 * (hal_i32)(index)), value)
#define I32Opaque hal_opaque

typedef bool hal_flags;
#define hal_own_flags() &s.saw_nan
#include "gpu/floats.h"

#define hal_require(condition, how, site)                                                          \
    do {                                                                                           \
        if (hal_unlikely(!(condition)))                                                            \
            hal_give_back();                                                                       \
    } while (0)

/* A guest can name any outcome, also one that would mean something else to the runner. */
#define hal_end(how, code, site)                                                                   \
    do {                                                                                           \
        hal_u32 outcome = (how), status = (code);                                                  \
        hal_require(outcome == HAL_OUTCOME_EXIT, 0, site);                                         \
        hal_leave(HAL_OUTCOME_EXIT, status, hal_checked_budget(s));                                \
    } while (0)

#define hal_charge_and_test(cost, point)                                                           \
    do {                                                                                           \
        if (hal_unlikely((s.budget -= (cost)) < 0))                                                \
            s.budget = hal_refuel(hal_checked_budget(s));                                          \
    } while (0)

/* The runner never makes the two stacks deeper together than their limit, so a job that fits its
 * window needs no other test. The thread's own stack grows with the control stack. */
#define hal_check_depth(cost, site)                                                                \
    do {                                                                                           \
        if (hal_unlikely(s.frame - (cost) < hal_launch.control_floor |                             \
                         hal_native_stack() < hal_own_warp().native_floor))                        \
            hal_leave(HAL_HANDBACK_NEEDS_CONTROL, 0, 0);                                           \
    } while (0)
#define hal_push(cost, point, site)

#define hal_set_stack(value, site)                                                                 \
    do {                                                                                           \
        hal_u64 pointer = (value);                                                                 \
        if (hal_unlikely(pointer - s.range.low - HAL_STACK_MARGIN >                                \
                             HAL_STACK_TOP - s.range.low - HAL_STACK_MARGIN |                      \
                         pointer % 16 != 0)) {                                                     \
            hal_u64 depth = HAL_STACK_TOP - pointer;                                               \
            hal_require(depth <= hal_batch()->stack_limit && depth % 16 == 0, 0, site);            \
            hal_i32 low = (-(hal_i32)depth - HAL_STACK_MARGIN) & -HAL_STACK_STEP;                  \
            if (low <= hal_launch.stack_floor)                                                     \
                hal_leave(HAL_HANDBACK_NEEDS_STACK, HAL_STACK_STEP - low, 0);                      \
            hal_own_range().low = s.range.low = HAL_STACK_TOP + low;                               \
        }                                                                                          \
        s.stack = (hal_u32)pointer - HAL_STACK_TOP;                                                \
    } while (0)

#define hal_move_break(old_end, new_end)                                                           \
    do {                                                                                           \
        if (hal_unlikely((new_end) > (hal_u32)hal_launch.data_size))                               \
            hal_leave(HAL_HANDBACK_NEEDS_HEAP, new_end, 0);                                        \
        hal_own_range().end = s.range.end = HAL_STACK_TOP + (new_end);                             \
    } while (0)

#define hal_output(value, site) hal_append(value)
#define hal_input_size(result, position, site) result = hal_job()->input_size

#endif
