/* The lockstep scheduler, for jobs that take similar paths. Each lane holds one context, and the
 * lanes of a warp interleave their memory, so that equal guest addresses make one wide access. */
#ifndef HALIOTIS_SCHEDULER_LOCKSTEP_CUH
#define HALIOTIS_SCHEDULER_LOCKSTEP_CUH

#include "gpu/lanes.h"

struct hal_lockstep_scheduler {
    static constexpr hal_shape shape = {1, HAL_WARP_SIZE, 128, 128, 0, sizeof(hal_record)};
    static constexpr int blocks = 6;

    HAL_INLINE void run() {
        hal_state s;
        hal_lockstep_run(&s, threadIdx.x);
    }
};

#endif
