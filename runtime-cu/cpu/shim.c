/* The entry points of a bundle's shared object: start a job, and run it for a while.
 *
 * A job runs on a native stack of its own, which lies below its control stack. To pause or end, it
 * switches back to the runner's. */
#include "shared/calls.h"

#define HAL_EXPORT __attribute__((visibility("default")))

const hal_u32 hal_function_points[HAL_FUNCTION_COUNT] = {HAL_FUNCTION_POINTS};
hal_u64 hal_counts[1 + HAL_COUNTER_COUNT] = {HAL_COUNTER_COUNT};
int hal_has_fma;

_Static_assert(sizeof(struct hal_state) <= sizeof((struct hal_cpu_context *)0)->registers,
               "the state must fit the room that the runner keeps for it");

/* What is left below the native stack's floor, for leaf functions and for the runner's callbacks.
 */
#define NATIVE_MARGIN (8 << 20)

/* A native frame is a few times its frame cost, or far more if nothing was optimised. */
#ifdef __OPTIMIZE__
#define NATIVE_RATIO 32
#else
#define NATIVE_RATIO 512
#endif

/* How many bytes the runner must map below a control stack of this size. */
HAL_EXPORT hal_u64 hal_cpu_native_stack_size(hal_u64 stack_limit) {
    hal_u64 most = 4ull << 30, size = NATIVE_RATIO * stack_limit;
    return (size < most ? size : most) + 2 * NATIVE_MARGIN;
}

/* The registers that a callee must keep, and then the address to go on at. */
enum { SAVED_REGISTERS = 6 };

/* Leaves one stack for another. The context arrives in the first argument's register. */
__attribute__((naked, noinline)) static void switch_stacks(struct hal_cpu_context *context,
                                                           void **from, void *to) {
    __asm__("push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
            "mov %rsp, (%rsi); mov %rdx, %rsp\n"
            "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; ret");
}

/* The compiler must not draw conclusions from the empty-looking function, so it is called by
 * pointer. */
static void (*volatile const switch_to)(struct hal_cpu_context *, void **, void *) = switch_stacks;

static void leave(struct hal_cpu_context *context, hal_i64 budget, hal_i64 frame, hal_u32 point) {
    struct hal_state *state = hal_state_of(context);
    state->budget = budget;
    context->frame = (hal_i32)frame;
    context->point = point;
    switch_to(context, &state->job_pointer, state->runner_pointer);
}

void hal_pause(struct hal_cpu_context *context, hal_i64 budget, hal_i64 frame, hal_u32 point) {
    leave(context, budget, frame, point);
}

void hal_stop(struct hal_cpu_context *context, hal_i64 budget, hal_i64 frame, hal_u64 how) {
    context->site = how >> 32;
    /* A guest can name outcome 0, which would mean that it is still running. */
    context->job.outcome = how >> 8 & 255 ?: HAL_OUTCOME_TRAP;
    context->job.status = how & 255;
    leave(context, budget, frame, 0);
    __builtin_trap();
}

static _Noreturn void run_job(struct hal_cpu_context *context) {
    hal_i64 budget = HAL_ENTRY(context, hal_state_of(context)->budget, context->control_top).budget;
    hal_stop(context, budget, context->control_top, HAL_OUTCOME_TRAP << 8);
}

/* The job's memory must hold the image, and zeros everywhere else. `native_top` is the end of the
 * room for its native stack. */
HAL_EXPORT void hal_cpu_start(struct hal_cpu_context *context, char *native_top) {
    __builtin_cpu_init();
    if (!hal_has_fma && __builtin_cpu_supports("fma"))
        hal_has_fma = 1;
    hal_u64 native_size = hal_cpu_native_stack_size(context->batch.stack_limit);
    /* `run_job` starts as if it had been called: with the stack aligned above its return address.
     */
    void **start = (void **)((hal_u64)native_top & -16) - 2;
    start[0] = run_job;
    start[1] = 0;
    *hal_state_of(context) = (struct hal_state){
        .origin = (char *)(context->stack_top - HAL_STACK_TOP),
        .low = HAL_STACK_TOP - HAL_STACK_STEP,
        .span = HAL_STACK_STEP + HAL_STATIC_SIZE,
        .frame_floor = (hal_i64)context->control_top - context->batch.stack_limit,
        .native_floor = native_top - native_size + NATIVE_MARGIN,
        .job_pointer = start - SAVED_REGISTERS,
    };
    context->job.heap_end = HAL_STATIC_SIZE;
    context->stack_low = -HAL_STACK_STEP;
}

/* Runs the job until it ends, or until the first test after it has spent `budget`. */
HAL_EXPORT void hal_cpu_resume(struct hal_cpu_context *context, hal_u64 budget) {
    struct hal_state *state = hal_state_of(context);
    state->budget = (hal_i64)budget;
    context->job.fuel += budget;
    switch_to(context, &state->runner_pointer, state->job_pointer);
    context->job.fuel -= (hal_u64)state->budget;
}
