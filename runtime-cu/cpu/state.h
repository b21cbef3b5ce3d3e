/* A context's registers on a CPU core. */
#ifndef HALIOTIS_CPU_STATE_H
#define HALIOTIS_CPU_STATE_H

#include "haliotis/context.h"
#include "program.h"

struct hal_state {
    char *origin; /* Where guest address 0 would be. */
    hal_u64 low;  /* The valid range is `span` bytes from this guest address. */
    hal_u64 span;
    hal_i64 frame;
    hal_i64 stack;
    hal_i64 budget;
    hal_u32 point;
    hal_u32 link;
    void *exit_jump; /* The jmp_buf of `hal_stop`. */
};

/* The argument registers come first in the context's `registers`, and stay there. The rest of
 * the state follows them, and a unit works on a copy of it. */
#define hal_state_of(context) ((struct hal_state *)((context)->registers + HAL_REGISTERS))

extern const hal_u32 hal_function_points[HAL_FUNCTION_COUNT];

/* The counters of a program that is being trained. The first says how many follow. */
extern __attribute__((visibility("default"))) hal_u64 hal_counts[1 + HAL_COUNTER_COUNT];

/* Ends the job. `how` holds the site from bit 32, the outcome from bit 8, and the status.
 *
 * A unit has thousands of places where a job can end. If they all jumped to its exit, clang
 * would spend half its time on that one block, so they leave by longjmp. */
__attribute__((cold)) _Noreturn void hal_stop(struct hal_cpu_context *context, hal_i64 budget,
                                              hal_i64 frame, hal_u64 how);

#define HAL_DECLARE_UNIT(index, end)                                                               \
    void hal_unit_##index(struct hal_cpu_context *context, struct hal_state *state);
HAL_UNITS(HAL_DECLARE_UNIT)

#endif
