/* The schedulers. Each is a structure with:
 *
 *     shape    its memory layout and the size of its blocks
 *     blocks   how many of those should share a multiprocessor
 *     next(s)  after every segment: the point that this lane runs next, or 0 to end the round
 *     run()    the kernel: runs rounds until the time slice is over
 *
 * One compiled copy of the program serves them all. docs/architecture.md says how to add one. */
#ifndef HALIOTIS_SCHEDULERS_CUH
#define HALIOTIS_SCHEDULERS_CUH

#include "cuda/scheduler_lockstep.cuh"
#include "cuda/scheduler_pool.cuh"
#include "cuda/scheduler_single.cuh"

#define HAL_SCHEDULERS(X) X(lockstep) X(pool) X(single)

/* Every point fits in `point_bits` bits. */
template <int point_bits> HAL_INLINE hal_u32 hal_ask_scheduler(hal_state &s) {
#define HAL_ASK(name)                                                                              \
    if (hal_launch.shape.scheduler == hal_##name##_scheduler::shape.scheduler)                     \
        return hal_##name##_scheduler::next<point_bits>(s);
    HAL_SCHEDULERS(HAL_ASK)
    return 0;
}

#endif
