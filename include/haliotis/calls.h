/* The interface between the runner and the CUDA code of the engine `calls`.
 *
 * Stored bundles were compiled against this file, so a change to it needs a new version of that
 * engine's interface.
 *
 * A job of this engine runs to its end in one thread. A *wave* is a launch with one thread for each
 * of its jobs, and several waves run at once. Each warp borrows a *slot*, which is the memory of 32
 * contexts, for as long as one of its jobs lives. */
#ifndef HALIOTIS_CALLS_INTERFACE_H
#define HALIOTIS_CALLS_INTERFACE_H

#include "context.h"

/* The bytes that a context's state takes in `hal_calls_launch.contexts`. */
#define HAL_CALLS_CONTEXT_SIZE 128

/* The shared memory of a block, which is one warp. */
#define HAL_CALLS_SHARED_SIZE 544

/* The status of a HAL_HANDBACK_REPLAY whose job has looked at the bits of a computed NaN. */
#define HAL_CALLS_SAW_NAN 1

/* What all waves have in common, in the constant `hal_launch`. The windows are laid out as in
 * `struct hal_launch`, with those of a slot interleaved. */
struct hal_calls_launch {
    hal_u64 cache_policy;
    struct hal_batch batch;
    hal_u64 image;
    hal_u64 contexts; /* All zeros at first. */
    hal_u64 first_top;
    hal_u64 window_size;
    hal_u64 logs;
    hal_u64 orders;     /* A `struct hal_calls_orders`. */
    hal_u64 free_slots; /* A `struct hal_calls_slots` and then a word for each slot, all zeros. */
    hal_u32 slot_count;
    hal_u32 log_capacity;
    hal_u32 native_stack_size; /* The stack that the driver gives each thread. */
    hal_i32 frame_reach;
    hal_i32 control_floor;
    hal_i32 control_top;
    hal_i32 stack_floor;
    hal_i32 data_size;
    struct hal_snapshot snapshot;
};

/* What the host may change while waves run. A job looks at it whenever its budget is spent. */
struct hal_calls_orders {
    /* A job that has used more fuel than this reads the fields below. */
    hal_u64 attention_fuel;
    /* Jobs that have used more than this are given back, until `stragglers` reaches the quota. */
    hal_u64 straggler_fuel;
    hal_u32 straggler_quota;
    /* While this is set, jobs sleep. */
    hal_u32 paused;
};

struct hal_calls_slots {
    hal_u64 taken, returned;
    hal_u64 fuel; /* What all jobs have used, in whole budgets until they end. */
    hal_u32 stragglers;
    hal_u32 started;
};

/* The kernel's one argument is the address of this. It follows an array of the wave's jobs, as
 * `struct hal_queued_job`, and their reports follow it. A job's ticket is its place in the array.
 */
struct hal_wave {
    /* In words. The reports are all complete when these two are equal. */
    hal_u32 reserved, committed;
    hal_u64 job_count;
};

#endif
