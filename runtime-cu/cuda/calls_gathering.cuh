/* Lets the warps of a multiprocessor start an iteration of a large loop together, so that they
 * fetch its instructions once.
 *
 * The first warp to arrive sets a time to start at, a fraction of an iteration ahead, and those
 * that come before then wait for it too. Nothing depends on another warp, so a race only costs
 * time. */
#ifndef HALIOTIS_CUDA_CALLS_GATHERING_CUH
#define HALIOTIS_CUDA_CALLS_GATHERING_CUH

#include "cuda/calls_state.cuh"

/* In cycles. A shorter iteration has run too little code, and a longer one has run the same code
 * many times. */
#define HAL_SHORTEST_GATHERED 8192
#define HAL_LONGEST_GATHERED (1 << 24)
/* A warp waits for at most this fraction of its last iteration. */
#define HAL_WAITING_SHARE 4

/* The times to start at, for each multiprocessor and loop. Several may share one. */
#define HAL_GATHERING_ROWS 256
#define HAL_GATHERING_COLUMNS 32
extern "C" {
extern __device__ hal_u32 hal_start_times[HAL_GATHERING_ROWS][HAL_GATHERING_COLUMNS];
}

/* `last` is when the thread started its last iteration. Returns when it starts this one. */
HAL_INLINE hal_u32 hal_wait_for_warps(hal_u32 last, hal_u32 loop) {
    hal_u32 now = hal_cycles(), took = now - last;
    if (took - HAL_SHORTEST_GATHERED > HAL_LONGEST_GATHERED)
        return now;
    hal_u64 place = (hal_u64)&hal_start_times[hal_multiprocessor() % HAL_GATHERING_ROWS]
                                             [loop % HAL_GATHERING_COLUMNS];
    hal_u32 start = hal_read_at<4, 0>(place), patience = took / HAL_WAITING_SHARE;
    if (start - now + patience / 4 > 2 * patience)
        hal_write_at<4, 0>(place, start = now + patience);
    while ((hal_i32)(start - now) > 0)
        now = hal_cycles();
    return now;
}

#define hal_gather(started, loop) started = hal_wait_for_warps(started, loop)

#endif
