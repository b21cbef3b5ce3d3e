/* Where a job of plain calls keeps what is not in its functions' registers. */
#ifndef HALIOTIS_CUDA_CALLS_STATE_CUH
#define HALIOTIS_CUDA_CALLS_STATE_CUH

#include "cuda/ptx.cuh"
#include "haliotis/calls.h"

typedef hal_i32 hal_budget;
#include "shared/jump.h"

/* The most fuel between two looks at the host's orders. */
#define HAL_BUDGET 32768

/* The budgets of a job that has made a bad access, or has looked at a computed NaN. Each stays far
 * from any other until it is tested. */
#define HAL_FAULTED (-(1 << 30))
#define HAL_SAW_NAN (-(1 << 29))
#define hal_has_faulted(budget) ((budget) < HAL_SAW_NAN / 2)
#define hal_saw_nan(budget) (hal_has_faulted(budget) && (budget) > (HAL_SAW_NAN + HAL_FAULTED) / 2)

/* In global memory, since it is seldom needed. */
struct __attribute__((aligned(HAL_CALLS_CONTEXT_SIZE))) hal_context {
    struct hal_job job;
    struct hal_jump jump;
    hal_i32 output_room; /* How many more bytes the job may write. */
    hal_u32 resumes;
    /* What the last job may have changed, apart from the read-only data. If the end is 0, that is
     * the whole window. */
    hal_i32 dirty_start, dirty_end;
};

/* What every function needs, and every call can change. */
struct __attribute__((aligned(16))) hal_range {
    hal_u64 origin;   /* Where guest address 0 would be in the device's memory. */
    hal_u32 low, end; /* The valid guest addresses. */
};

/* A block is one warp. This is its shared memory. */
struct hal_warp {
    struct hal_range ranges[HAL_WARP_SIZE];
    hal_u64 wave;
    hal_u32 slot;
    hal_u32 alive;
    hal_u32 native_floor; /* The lowest address that a thread's own stack may reach. */
};

static_assert(sizeof(hal_context) == HAL_CALLS_CONTEXT_SIZE, "the runner allocates by this size");
static_assert(sizeof(hal_warp) == HAL_CALLS_SHARED_SIZE, "the runner launches with this size");
static_assert(__builtin_offsetof(hal_calls_launch, cache_policy) == 0, "HAL_ACCESS reads it there");

extern "C" {
extern __constant__ struct hal_calls_launch hal_launch;
extern __shared__ hal_u64 hal_shared[];
}

/* Accesses name `hal_launch` only in their assembly, which would leave it undeclared. */
static __device__ __attribute__((used)) hal_u64 hal_declare_launch() {
    return hal_launch.cache_policy;
}

#define hal_global(type, address) ((type *)(address))
#define hal_own_warp() (*reinterpret_cast<hal_warp *>(hal_shared))
#define hal_own_range() hal_own_warp().ranges[threadIdx.x]
#define hal_own_index() (hal_own_warp().slot * HAL_WARP_SIZE + threadIdx.x)
#define hal_own_context() (hal_global(hal_context, hal_launch.contexts) + hal_own_index())

/* Reports the job. */
__device__ __noinline__ void hal_report_job(hal_u32 outcome, hal_u32 status, hal_budget budget);

/* The thread ends here and not in the callee, since ptxas takes every call to return. */
HAL_INLINE __attribute__((noreturn)) void hal_leave(hal_u32 outcome, hal_u32 status,
                                                    hal_budget budget) {
    hal_report_job(outcome, status, budget);
    hal_exit_thread();
}

/* Leaves the job for the CPU to replay. */
#define hal_give_back() hal_leave(HAL_HANDBACK_REPLAY, 0, 0)

/* Adds an entry to the job's log. */
__device__ __noinline__ void hal_append(hal_u64 entry);

/* Follows the host's orders, and returns the budget with more fuel in it. */
__device__ __noinline__ hal_budget hal_refuel(hal_budget budget);

#endif
