/* The schedulers. Each is a structure with:
 *
 *     shape    its memory layout and the size of its blocks
 *     blocks   how many of those should share a multiprocessor
 *     run()    the kernel: runs rounds until the time slice is over
 *
 * One compiled copy of the program serves all. The pool is only there if the build names it. */
#ifndef HALIOTIS_SCHEDULERS_CUH
#define HALIOTIS_SCHEDULERS_CUH

#include "cuda/scheduler_block.cuh"
#include "cuda/scheduler_lockstep.cuh"

#ifdef HAL_POOL
#include "cuda/scheduler_pool.cuh"
#define HAL_SCHEDULERS(X) X(pool) X(block) X(lockstep)
#else
#define HAL_SCHEDULERS(X) X(block) X(lockstep)
#endif

/* The point that the warp runs next, or 0 to end the round, which has `remaining` turns left. Every
 * point fits in `point_bits` bits. */
template <int point_bits> HAL_INLINE hal_u32 hal_ask_scheduler(hal_state &s, hal_u32 remaining) {
#ifdef HAL_POOL
    if (hal_launch.shape.scheduler == hal_pool_scheduler::shape.scheduler)
        return hal_pool_scheduler::next<point_bits>(s);
#endif
    hal_u32 key = hal_lockstep_key(&s, point_bits);
    if (hal_launch.shape.scheduler == hal_block_scheduler::shape.scheduler)
        key = hal_block_scheduler::least(s, key, remaining);
    return hal_point_in(key, point_bits);
}

#endif
