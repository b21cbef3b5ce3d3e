/* What a job on a CPU core keeps outside its functions' registers. */
#ifndef HALIOTIS_CPU_STATE_H
#define HALIOTIS_CPU_STATE_H

#include "haliotis/context.h"

typedef hal_i64 hal_budget;
#include "shared/jump.h"

struct hal_state {
    char *origin; /* Where guest address 0 would be. */
    hal_u64 low;  /* The valid range is `span` bytes from this guest address. */
    hal_u64 span;
    hal_i64 stack;
    /* How deep the control stack may go, and the native stack that the job runs on. */
    hal_i64 frame_floor;
    char *native_floor;
    /* While the job is not running, its fuel and its native stack pointer. */
    hal_i64 budget;
    void *job_pointer;
    /* While it is, the runner's stack pointer. */
    void *runner_pointer;
    struct hal_jump jump;
};

#define hal_state_of(context) ((struct hal_state *)(context)->registers)

extern const hal_u32 hal_function_points[HAL_FUNCTION_COUNT];

/* The counters of a program that is being trained. The first says how many follow. */
extern __attribute__((visibility("default"))) hal_u64 hal_counts[1 + HAL_COUNTER_COUNT];

/* Whether the processor has fused multiply-add, and with it AVX. */
extern int hal_has_fma;

/* Ends the job. `how` holds the site from bit 32, the outcome from bit 8, and the status. */
__attribute__((cold)) _Noreturn void hal_stop(struct hal_cpu_context *context, hal_i64 budget,
                                              hal_i64 frame, hal_u64 how);

/* Gives control back to the runner, which leaves a new budget in the state when the job goes on.
 * Loops call this, and it keeps their integer registers, so that it costs them nothing. */
__attribute__((cold, preserve_most)) void hal_pause(struct hal_cpu_context *context, hal_i64 budget,
                                                    hal_i64 frame, hal_u32 point);

#endif
