/* The single scheduler: each lane runs one context in contiguous memory, with no regard for the
 * others. It shows what the hardware does by itself. */
#ifndef HALIOTIS_SCHEDULER_SINGLE_CUH
#define HALIOTIS_SCHEDULER_SINGLE_CUH

#include "gpu/lanes.h"

struct hal_single_scheduler {
    static constexpr hal_shape shape = {3, 1, 128, 128, 0, sizeof(hal_record)};
    static constexpr int blocks = 6;

    template <int point_bits> HAL_INLINE hal_u32 next(hal_state &s) {
        if (hal_needs_status_check(&s) || s.progress.point == HAL_NO_POINT)
            return 0;
        /* Of the lanes that happen to go on together, the first counts the segment. */
        if (hal_rank(__match_any_sync(__activemask(), s.progress.point)) == 0)
            s.segments += HAL_WARP_SEGMENT;
        return s.progress.point;
    }

    HAL_INLINE void run() {
        hal_state s;
        hal_run_lanes(&s, threadIdx.x, 1, false);
    }
};

#endif
