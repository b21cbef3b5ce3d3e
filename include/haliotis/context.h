/* The interface between the runner and a bundle's code. `runner/src/abi.rs` mirrors it.
 *
 * Stored bundles were compiled against this file: a change to it needs a new bundle format, and the
 * runner must go on serving the old one.
 *
 * A guest address appears here as its signed distance from HAL_STACK_TOP. Host and device pointers
 * are 64-bit integers. */
#ifndef HALIOTIS_CONTEXT_H
#define HALIOTIS_CONTEXT_H

#include "job.h"

typedef int hal_i32;
#ifdef HAL_OPENCL
typedef long hal_i64;
#else
typedef long long hal_i64;
#endif

/* The stack's low-water mark is the stack pointer less the margin, rounded down to the step. */
#define HAL_STACK_MARGIN 64
#define HAL_STACK_STEP 256

/* How far a clamped access can reach past the end of a GPU window. */
#define HAL_WINDOW_SLACK 1088

#define HAL_WARP_SIZE 32

/* How many arguments travel in registers. */
#define HAL_REGISTERS 6

/* Why a GPU gave a job back without a result. These continue `enum hal_outcome`. For the four
 * that need more room, the status is how many bytes, where that is known. */
enum hal_handback {
    HAL_HANDBACK_REPLAY = 16,
    HAL_HANDBACK_STRAGGLER = 17,
    HAL_HANDBACK_NEEDS_STACK = 18,
    HAL_HANDBACK_NEEDS_CONTROL = 19,
    HAL_HANDBACK_NEEDS_HEAP = 20,
    HAL_HANDBACK_NEEDS_LOG = 21,
    /* A straggler with its progress. The status is the size of its `struct hal_migrant` and memory.
     */
    HAL_HANDBACK_MIGRANT = 22,
};

/* What all jobs of a batch have in common. */
struct hal_batch {
    hal_u64 shared; /* The shared region, padded to 8 bytes. */
    hal_u64 shared_size;
    hal_u64 fuel_limit;
    hal_u64 output_limit;
    hal_u32 heap_limit;
    hal_u32 stack_limit;
};

/* The part of a context that the guest's code rarely touches. */
struct hal_job {
    hal_u64 input; /* The input region, padded to 8 bytes. */
    hal_u64 input_size;
    hal_u64 log;
    hal_u64 output_size;
    hal_u64 fuel; /* While the job runs, this includes its unspent budget. */
    hal_u64 last_serial;
    hal_i32 newest_record; /* The head of the chain of setjmp records, or 0. */
    hal_u32 log_count;
    hal_u32 heap_end;
    hal_u32 out_of_memory;
    hal_u32 outcome; /* 0 until the job ends. */
    hal_u32 status;
};

#ifndef HAL_OPENCL
/* A job on a CPU core. The runner fills the fields above `job`, and the job's input and log. */
struct hal_cpu_context {
    struct hal_batch batch;
    hal_u64 stack_top;   /* Where HAL_STACK_TOP is in the host's memory. */
    hal_i32 control_top; /* The control stack grows down from here, below the guest's stack. */
    hal_u32 log_capacity;
    /* Takes the log's entries and empties it. */
    void (*drain_log)(struct hal_cpu_context *context);
    /* Grows the input past a position, unless it is complete. */
    void (*await_input)(struct hal_cpu_context *context, hal_u64 position);
    struct hal_job job;
    /* Where the job is. `point` is 0 if it ended, and `site` then says where. */
    hal_u32 point;
    hal_u32 site;
    hal_i32 frame;
    hal_i32 stack_low;
    hal_u64 registers[24]; /* For the shim's own use. */

    /* Code of interfaces before 3 ignores the rest. If the job starts from a snapshot, this is its
     * record, and the runner has also filled `job` and `stack_low`. */
    hal_u64 record;
    hal_u64 record_size;
    /* While a snapshot is being taken, the job's input looks empty, and these two are set. The
     * first gets the words that belong at an offset of the record, and the job's unspent budget. */
    void (*pass_point)(struct hal_cpu_context *context, hal_u32 offset, const hal_u64 *words,
                       hal_u32 count, hal_i64 budget);
    hal_u64 (*read_input)(struct hal_cpu_context *context, hal_u64 index, hal_u64 mask);
};
#endif

/* A job in a GPU's queue. Its place in the queue, counted from the start, is its ticket. */
struct hal_queued_job {
    hal_u64 input;
    hal_u32 input_size;
    hal_u32 flags;
};

/* The job starts from the snapshot. Code of interfaces before 3 gets no other flag. */
#define HAL_JOB_RESUMES 1
/* Its `input` is a `struct hal_series`, and the flags' higher bits are its place in that. */
#define HAL_JOB_IS_OF_SERIES 2
#define HAL_JOB_INDEX_SHIFT 2

/* Jobs that differ only in their numbers. One job's input follows, in whole words, and then a word
 * with the offset of each place in it that spells the number. */
struct hal_series {
    hal_u64 first_number;
    hal_u64 room; /* How far after this the jobs' inputs are to be written, one after another. */
    hal_u32 digits;
    hal_u32 place_count;
};

/* The most bytes of such an input. */
#define HAL_SERIES_INPUT_LIMIT 512

/* The state in which all jobs are before they first read something of their own. Its data follows
 * the shared region, and the offsets count from that region's start. */
struct hal_snapshot {
    hal_u64 record_offset;
    hal_u64 record_size;
    hal_u64 top_offset; /* Of a window's bytes from `stack_low` to `data_end`. The rest is zeros. */
    hal_u64 fuel;
    hal_u64 last_serial;
    hal_i32 stack_low;
    hal_i32 data_end;
    hal_u32 heap_end;
    hal_u32 out_of_memory;
    hal_u64 output_size; /* The runner has that part of the log. */
};

/* What a GPU says of a job that it has finished with. The job's log follows. */
struct hal_report {
    hal_u64 ticket;
    hal_u64 fuel;
    hal_u32 outcome;
    hal_u32 status;
    hal_u32 heap_end;
    hal_i32 stack_low;
    hal_u32 out_of_memory;
    hal_u32 log_count;
};

/* Only the code in bundles of format 1 writes this: a job that stopped at a yield point. It follows
 * the job's log, and is followed by its control stack, by its stack from the low-water mark, and by
 * its writable data and heap. */
struct hal_migrant {
    hal_u64 registers[HAL_REGISTERS];
    hal_u64 output_size;
    hal_u64 last_serial;
    hal_u32 point;
    hal_u32 link;
    hal_i32 stack;
    /* The rest are addresses in the control stack, which starts elsewhere on each device. */
    hal_i32 frame;
    hal_i32 newest_record;
    hal_i32 control_top;
    hal_i32 control_start; /* The part that follows. */
    hal_i32 control_end;
};

struct hal_index_entry {
    hal_u32 ticket; /* Its low bits. */
    hal_u32 offset;
};

/* The counters of one launch. They start at zero. */
struct hal_counters {
    hal_u64 segments; /* Run by warps. */
    hal_u64 lane_segments;
    hal_u64 fuel;
    hal_u32 reports_reserved;
    hal_u32 reports_size; /* In bytes. */
    hal_u32 pages_asked;
    hal_u32 jobs_started;
    hal_u32 stragglers;
    hal_u32 ticks; /* The longest that a warp ran, unless the scheduler is the pool. */
    /* An index of the reports follows their buffer, so that the host need not walk from one to the
     * next. Segments of interface 1 leave it empty. */
    hal_u32 index_size;
    hal_u32 padding;
};

/* The bytes that a context's state takes in `hal_launch.contexts`. All zeros is a free context. */
#define HAL_CONTEXT_SIZE 256

/* How a scheduler wants to be launched. The one called NAME has a kernel `hal_NAME`, and one of
 * these in `hal_NAME_shape`. The runner may give a block fewer contexts, in whole warps. */
struct hal_shape {
    hal_u32 scheduler;
    /* This many contexts, a power of two, interleave their memory in cells of 8 bytes. */
    hal_i32 interleaving;
    /* The size of a block. */
    hal_u32 threads;
    hal_u32 contexts;
    /* Shared memory, for the block and for each of its contexts. */
    hal_u32 block_bytes;
    hal_u32 context_bytes;
};

/* The parameters of one time slice, in the constant `hal_launch`.
 *
 * A context's window runs from `control_floor - frame_reach` to `data_size + HAL_WINDOW_SLACK`,
 * and starts as zeros. */
struct hal_launch {
    hal_u64 cache_policy; /* What the kernel `hal_prepare` has left in `hal_cache_policy`. */
    struct hal_batch batch;
    struct hal_shape shape;
    hal_u64 image;
    hal_u64 contexts;
    hal_u64 first_top; /* The top of the first context's stack. */
    hal_u64 window_size;
    hal_u64 logs;
    hal_u64 queue;
    hal_u64 queue_head; /* Points to the low 32 bits of the next ticket, which may pass the tail. */
    hal_u64 queue_tail;
    hal_u64 counters;
    hal_u64 reports;
    hal_u64 reports_capacity;
    hal_u64 slice_ticks; /* Nanoseconds, where the device has a clock. */
    /* Up to `straggler_quota` jobs that have used more than this much fuel are given back. */
    hal_u64 straggler_fuel;
    hal_u32 straggler_quota;
    /* Where each lane keeps its context, the jobs of these lanes wait for another launch. */
    hal_u32 resting_lanes;
    hal_u32 queue_capacity; /* A power of two. */
    hal_u32 context_count;
    hal_u32 log_capacity;
    hal_i32 frame_reach; /* The room that is kept for the newest control frame. */
    hal_i32 control_floor;
    hal_i32 control_top; /* The first control frame, just below the guest's stack. */
    hal_i32 stack_floor;
    hal_i32 data_size;
    struct hal_snapshot snapshot; /* Segments of interface 1 end before this. */
};

#endif
