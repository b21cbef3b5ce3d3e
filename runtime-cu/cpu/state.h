/* What a job on a CPU core keeps outside its functions' registers. */
#ifndef HALIOTIS_CPU_STATE_H
#define HALIOTIS_CPU_STATE_H

#include "haliotis/context.h"

typedef hal_i64 hal_budget;
#include "shared/jump.h"

/* Up to this size, the check of an access finds its limit in a table. */
#define HAL_TABULATED_SIZES 64

/* This lies where guest address 0 would be, so that one register serves for both. */
struct hal_state {
    /* The valid range starts at the guest address whose negative this is. */
    hal_u64 minus_low;
    hal_i64 stack;
    /* How deep the control stack may go, and the native stack that the job runs on. */
    hal_i64 frame_floor;
    char *native_floor;
    /* At how many addresses an access of 1, 2 or more bytes may start. The first is the range's
     * size. */
    hal_u64 starts[HAL_TABULATED_SIZES];
    struct hal_cpu_context *context;
    /* While the job is not running, its fuel and its native stack pointer. */
    hal_i64 budget;
    void *job_pointer;
    /* While it is, the runner's stack pointer. */
    void *runner_pointer;
    struct hal_jump jump;
    hal_u64 word_beyond;
};

/* One of the accesses that share a guard. */
struct hal_access {
    unsigned short offset;
    unsigned char size, is_store;
    hal_u32 site;
};

static inline hal_u64 hal_starts(const struct hal_state *state, hal_u64 size) {
    hal_u64 all = *(const volatile hal_u64 *)state->starts;
    return size <= HAL_STACK_STEP + HAL_STATIC_SIZE || size <= all ? all - (size - 1) : 0;
}

/* The counters of a program that is being trained. The first says how many follow. */
extern __attribute__((visibility("default"))) hal_u64 hal_counts[1 + HAL_COUNTER_COUNT];

/* Whether the processor has fused multiply-add, and with it AVX. */
extern int hal_has_fma;

/* Ends the job. `how` holds the site from bit 32, the outcome from bit 8, and the status. */
__attribute__((cold)) _Noreturn void hal_stop(struct hal_state *state, hal_i64 budget,
                                              hal_i64 frame, hal_u64 how);

/* Ends it at the first of these accesses that is invalid. A size of 0 ends the list. */
__attribute__((cold)) _Noreturn void hal_stop_at_fault(struct hal_state *state, hal_i64 budget,
                                                       hal_i64 frame,
                                                       const struct hal_access *members,
                                                       hal_u64 base);

/* Hot code calls these. They keep its registers, so that they cost it nothing. */
#define HAL_SELDOM __attribute__((cold, preserve_all))

/* Gives control back to the runner, which leaves a new budget in the state when the job goes on. */
HAL_SELDOM void hal_pause(struct hal_state *state, hal_i64 budget, hal_i64 frame, hal_u32 point);

/* Moves the start of the valid range down for this stack pointer, or ends the job. */
HAL_SELDOM void hal_deepen_stack(struct hal_state *state, hal_i64 budget, hal_i64 frame,
                                 hal_u32 site, hal_u64 pointer);

/* These two are for a job that looks beyond the input that it has so far. The second leaves the
 * bits in `word_beyond`. */
HAL_SELDOM void hal_await_input(struct hal_state *state, hal_i64 frame, hal_u32 site,
                                hal_u64 position);
HAL_SELDOM void hal_read_beyond(struct hal_state *state, hal_i64 frame, hal_u32 site, hal_u64 index,
                                hal_u64 mask);

/* Adds so many bytes to the valid range. */
void hal_widen(struct hal_state *state, hal_u64 size);

#endif
