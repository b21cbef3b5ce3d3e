/* Lockstep for a whole block. All the warps of a multiprocessor then run the same segment at the
 * same time, so its code is fetched once for all of them. Memory is laid out as for a warp's
 * lockstep, and a launch of either can follow one of the other. */
#ifndef HALIOTIS_SCHEDULER_BLOCK_CUH
#define HALIOTIS_SCHEDULER_BLOCK_CUH

#include "gpu/lanes.h"

struct hal_block_scheduler {
    struct __attribute__((aligned(8))) shared {
        /* Each warp's key. A turn fills one row while slower warps still read the other. */
        hal_u32 keys[2][HAL_WARP_SIZE];
        hal_u32 deadline;
    };

    static constexpr hal_shape shape = {5,   HAL_WARP_SIZE,  768,
                                        768, sizeof(shared), sizeof(hal_record)};
    static constexpr int blocks = 1;

    /* The least of the warps' keys. So many lanes could make a round last far longer than a time
     * slice, so it also ends at the deadline. */
    HAL_INLINE hal_u32 least(const hal_state &s, hal_u32 key, hal_u32 remaining) {
        /* The thread's number and the start of shared memory would come from slow registers. */
        const hal_u32 place = hal_opaque(s.place), lane = place % HAL_WARP_SIZE;
        const hal_u32 start = s.anchor.record - place * sizeof(hal_record) - sizeof(shared);
        shared &block = *(shared *)__cvta_shared_to_generic(start);
        if (remaining % 16 == 1 && hal_is_past(block.deadline, hal_nanoseconds()))
            key = 0;
        hal_u32 *keys = block.keys[remaining % 2];
        keys[place / HAL_WARP_SIZE] = key;
        __syncthreads();
        return hal_warp_minimum(keys[lane]);
    }

    /* Jobs that start at different times take turns for as long as they run. Waiting until most
     * lanes are free lets the few that are out of step end first. */
    HAL_INLINE void run() {
        shared &block = *reinterpret_cast<shared *>(hal_shared);
        if (threadIdx.x < HAL_WARP_SIZE) {
            block.keys[0][threadIdx.x] = block.keys[1][threadIdx.x] = ~0u;
            block.deadline = hal_nanoseconds() + hal_launch.slice_ticks;
        }
        __syncthreads();
        hal_state s;
        hal_run_lanes(&s, threadIdx.x, hal_place_count(&s) / 4 * 3, true);
    }
};

#endif
