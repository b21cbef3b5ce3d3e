/* The entry points of a bundle's shared object: start a job, and run it for a while. */
#include "cpu/state.h"

#include <setjmp.h>

#define HAL_EXPORT __attribute__((visibility("default")))

const hal_u32 hal_function_points[HAL_FUNCTION_COUNT] = {HAL_FUNCTION_POINTS};
hal_u64 hal_counts[1 + HAL_COUNTER_COUNT] = {HAL_COUNTER_COUNT};

_Static_assert(8 * HAL_REGISTERS + sizeof(struct hal_state) <=
                   sizeof((struct hal_cpu_context *)0)->registers,
               "the state must fit the room that the runner keeps for it");

/* The job's memory must hold the image, and zeros everywhere else. */
HAL_EXPORT void hal_cpu_start(struct hal_cpu_context *context) {
    struct hal_state *state = hal_state_of(context);
    *state = (struct hal_state){
        .origin = (char *)(context->stack_top - HAL_STACK_TOP),
        .low = HAL_STACK_TOP - HAL_STACK_STEP,
        .span = HAL_STACK_STEP + HAL_STATIC_SIZE,
        .frame = context->control_top,
        .point = HAL_ENTRY_POINT,
    };
    /* A job that read a register before writing it would differ between devices. Let it show. */
    for (int index = 0; index < HAL_REGISTERS; index++)
        context->registers[index] = 0xdeadbeefdeadbeefull;
    context->job.heap_end = HAL_STATIC_SIZE;
    context->stack_low = -HAL_STACK_STEP;
}

/* Makes a job that has just been started go on from where a GPU left it. The runner has copied its
 * memory, and filled `job` and `stack_low`. */
HAL_EXPORT void hal_cpu_adopt(struct hal_cpu_context *context,
                              const struct hal_migrant *checkpoint) {
    struct hal_state *state = hal_state_of(context);
    hal_i32 displacement = context->control_top - checkpoint->control_top;
    state->low = HAL_STACK_TOP + context->stack_low;
    state->span = (hal_u64)context->job.heap_end - context->stack_low;
    state->frame = checkpoint->frame + displacement;
    state->stack = checkpoint->stack;
    state->point = checkpoint->point;
    state->link = checkpoint->link;
    for (int index = 0; index < HAL_REGISTERS; index++)
        context->registers[index] = checkpoint->registers[index];
    /* The setjmp records are the only part of a control stack that holds its addresses. */
    hal_i32 record = context->job.newest_record =
        checkpoint->newest_record ? checkpoint->newest_record + displacement : 0;
    while (record != 0) {
        hal_u64 *older = (hal_u64 *)(context->stack_top + record - 8);
        record = (hal_i32)*older ? (hal_i32)*older + displacement : 0;
        *older = (hal_u32)record;
    }
}

void hal_stop(struct hal_cpu_context *context, hal_i64 budget, hal_i64 frame, hal_u64 how) {
    struct hal_state *state = hal_state_of(context);
    state->budget = budget;
    state->frame = frame;
    state->point = 0;
    context->site = how >> 32;
    context->job.outcome = how >> 8 & 255;
    context->job.status = how & 255;
    _longjmp(*(jmp_buf *)state->exit_jump, 1);
}

static void run_units(struct hal_cpu_context *context, struct hal_state *state) {
    while (state->point != 0 && state->budget >= 0) {
#define HAL_TRY_UNIT(index, end)                                                                   \
    if (state->point < (end)) {                                                                    \
        hal_unit_##index(context, state);                                                          \
        continue;                                                                                  \
    }
        HAL_UNITS(HAL_TRY_UNIT)
        state->point = 0;
    }
}

/* Runs the job until it ends, or until the first check after it has spent `budget`. */
HAL_EXPORT void hal_cpu_resume(struct hal_cpu_context *context, hal_u64 budget) {
    struct hal_state *state = hal_state_of(context);
    jmp_buf exit_jump;
    state->exit_jump = &exit_jump;
    state->budget = (hal_i64)budget;
    context->job.fuel += budget;
    if (_setjmp(exit_jump) == 0)
        run_units(context, state);
    /* Only a return from the entry function ends without an outcome. */
    if (state->point == 0 && context->job.outcome == 0)
        context->job.outcome = HAL_OUTCOME_TRAP;
    context->job.fuel -= (hal_u64)state->budget;
    context->point = state->point;
    context->frame = (hal_i32)state->frame;
}
