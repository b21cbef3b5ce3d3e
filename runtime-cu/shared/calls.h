/* The one file that a unit of plain calls includes.
 *
 * A function takes the remaining fuel as an argument, and returns it beside its value. A longjmp
 * returns through every function up to that of its setjmp, with HAL_UNWINDING in place of the fuel.
 * A job that ends never returns at all: the CPU leaves its stack, and a GPU ends its thread. */
#ifndef HALIOTIS_CALLS_H
#define HALIOTIS_CALLS_H

#include "program.h"

#ifdef __CUDACC__
#include "cuda/calls_unit.cuh"
#else
#include "cpu/unit.h"
#endif

#include "shared/primitives.h"

#define HAL_RESULT(name, type)                                                                     \
    typedef struct {                                                                               \
        hal_budget budget;                                                                         \
        type value;                                                                                \
    } hal_##name##_result;
HAL_RESULT(I32, hal_u32)
HAL_RESULT(I64, hal_u64)
HAL_RESULT(F32, float)
HAL_RESULT(F64, double)
typedef struct {
    hal_budget budget;
} hal_void_result;

#define hal_enter(result_type)                                                                     \
    typedef result_type hal_own_result;                                                            \
    hal_declare_locals();                                                                          \
    hal_load_range()

#define hal_return(...)                                                                            \
    do {                                                                                           \
        hal_own_result result = {hal_checked_budget(hal_now), __VA_ARGS__};                        \
        return result;                                                                             \
    } while (0)

/* The callee may have grown the range of valid addresses. */
#define hal_returned(result)                                                                       \
    hal_now.budget = (result).budget;                                                              \
    hal_load_range()

#define hal_find_function(result, pointer, site)                                                   \
    do {                                                                                           \
        hal_u64 index = (pointer);                                                                 \
        hal_require(HAL_IS_FUNCTION(index), HAL_OUTCOME_TRAP, site);                               \
        result = index;                                                                            \
    } while (0)

/* No function uses so much fuel between two tests. */
#define HAL_UNWINDING (-0x7fffffff - 1)

#define hal_jump(to_frame, to_landing, with_value)                                                 \
    do {                                                                                           \
        struct hal_jump jump = {hal_now.budget, to_frame, to_landing, with_value};                 \
        hal_pending_jump() = jump;                                                                 \
        goto unwind;                                                                               \
    } while (0)
#define hal_is_unwinding() hal_unlikely(hal_now.budget == HAL_UNWINDING)
#define hal_lands_here() (hal_pending_jump().frame == hal_now.frame)
#define hal_land() hal_now.budget = hal_pending_jump().budget
#define hal_landing() hal_pending_jump().landing
/* What a setjmp returns the second time. */
#define hal_register(index) hal_pending_jump().value
#define hal_go_on_unwinding()                                                                      \
    do {                                                                                           \
        hal_now.budget = HAL_UNWINDING;                                                            \
        hal_return();                                                                              \
    } while (0)

HAL_PROTOTYPES

#endif
