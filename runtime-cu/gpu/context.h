/* The state of a context on a GPU, apart from its memory. A context runs one job at a time.
 *
 * The files in `gpu/` are written in the subset that CUDA C++, OpenCL C 1.2 and C share. What
 * differs comes from the file `platform` in `cuda/`, `opencl/` or `vulkan/`, which all define the
 * same names. */
#ifndef HALIOTIS_GPU_CONTEXT_H
#define HALIOTIS_GPU_CONTEXT_H

#include "haliotis/interpreter.h"

/* The point of a lane that has nothing to run. It sorts after every real one. */
#define HAL_NO_POINT 0xffffffffu

/* A lane that has returned keeps the callee's frame until it runs again, raised by this much, so
 * that lockstep takes it after the lanes that are still in the callee. */
#define HAL_RETURNED 4

/* How far a job has come. Addresses are signed distances from HAL_STACK_TOP. */
struct __attribute__((aligned(8))) hal_progress {
    hal_u32 point;
    hal_u32 link;
    hal_i32 frame;
    hal_i32 stack;
    hal_i32 budget;
    /* The valid range. */
    hal_i32 stack_low, heap_end;
    /* The fault flags. A memory access does not branch on its range check, and only updates these
     * two, which `hal_check_status` examines. */
    hal_u32 lowest_store; /* Unsigned, so that the stack counts as high. */
    hal_u32 suspect;
};

/* The part of a running context that is in shared memory. In hardware registers these values
 * would be live through every segment, and crowd out those of the guest. The size is an odd
 * number of words, so that neighbouring lanes use different memory banks. */
struct hal_record {
    hal_u64 registers[HAL_REGISTERS];
    hal_u32 log_count;
    hal_i32 output_room; /* How many more bytes the job may write. */
};

enum hal_phase {
    HAL_FREE,
    HAL_WAITING,
    HAL_CLEANING,
    HAL_RUNNING,
    HAL_FINISHED,
    HAL_ABSENT, /* Of a lane that only helps the others. */
};

struct __attribute__((aligned(HAL_CONTEXT_SIZE))) hal_context {
    struct hal_job job;
    struct hal_progress progress;
    struct hal_record record;
    hal_u64 ticket;
    enum hal_phase phase;
    /* What the last job may have changed. */
    hal_i32 dirty_start;
    hal_i32 dirty_end;
    hal_u32 read_only_intact;
    hal_u32 resumes;
    /* How long the job has been passed over, as its scheduler counts that. 0 when it starts. */
    hal_i32 starved;
};

/* What a lane does next: a point, or 0 for the end of the round; and the turns left in it. */
struct hal_turn {
    hal_u32 point;
    hal_u32 remaining;
};

/* Where `cuda/cold_unit.cu` is linked, it has this point for the lanes that are within a cold
 * function, and so many bytes at the top of each control stack. */
#define HAL_INTERPRETING 1
#define HAL_COLD_ROOM 144

#ifdef HAL_INTERPRETER
/* Its shared memory is for registers. */
#define hal_record_of(s) (&hal_context_at(s, (s)->place)->record)
#define hal_first_frame(s) hal_launch_of(s)->control_top
#else
#define hal_first_frame(s) (hal_launch_of(s)->control_top - hal_program.cold_room)
#endif

#if defined HAL_INTERPRETER || defined HAL_COLD_UNIT
/* The interpreter finds the same facts before the image. */
#define hal_program (hal_global(struct hal_interpreted, hal_launch_of(s)->image)[-1])
#else
/* What the kernels need of `program.h`. */
struct hal_program {
    hal_i32 read_only_size;
    hal_i32 image_size;
    hal_i32 static_size;
    hal_u32 entry_point;
    hal_u32 shared_data_size;
    hal_i32 cold_room;
};
#endif

#endif
