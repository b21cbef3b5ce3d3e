/* The schedulers. Each is a structure with:
 *
 *     shape    its memory layout and the size of its blocks
 *     blocks   how many of those should share a multiprocessor
 *     next(s)  after every segment: the point that this lane runs next, or 0 to end the round
 *     run()    the kernel: runs rounds until the time slice is over
 *
 * One compiled copy of the program serves both. The pool is only there if the build names it. */
#ifndef HALIOTIS_SCHEDULERS_CUH
#define HALIOTIS_SCHEDULERS_CUH

#include "cuda/scheduler_lockstep.cuh"

#ifdef HAL_POOL
#include "cuda/scheduler_pool.cuh"
#define HAL_SCHEDULERS(X) X(pool) X(lockstep)
#else
#define HAL_SCHEDULERS(X) X(lockstep)
#endif

/* Every point fits in `point_bits` bits. */
template <int point_bits> HAL_INLINE hal_u32 hal_ask_scheduler(hal_state &s) {
#ifdef HAL_POOL
    if (hal_launch.shape.scheduler == hal_pool_scheduler::shape.scheduler)
        return hal_pool_scheduler::next<point_bits>(s);
#endif
    return hal_lockstep_scheduler::next<point_bits>(s);
}

#endif
