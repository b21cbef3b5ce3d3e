/* The kernels and variables that the runner looks up by name. This file is compiled once for all
 * programs. */
#include "cuda/schedulers.cuh"

/* The launch bounds limit the registers, also where the driver compiles. */
#define HAL_EXPORT(name)                                                                           \
    __device__ hal_shape hal_##name##_shape = hal_##name##_scheduler::shape;                       \
    __global__ __launch_bounds__(hal_##name##_scheduler::shape.threads,                            \
                                 hal_##name##_scheduler::blocks) void hal_##name() {               \
        hal_##name##_scheduler::run();                                                             \
    }

/* Where a cell of a lane's window is among those of its warp. */
HAL_INLINE hal_u64 hal_arranged(hal_u32 lane, hal_u64 cell, hal_u64 cells, hal_u32 interleaving) {
    hal_u32 column = lane & (interleaving - 1);
    return (lane - column) * cells + cell * interleaving + column;
}

extern "C" {
__constant__ struct hal_launch hal_launch;
HAL_SCHEDULERS(HAL_EXPORT)

__device__ hal_u64 hal_cache_policy;
__global__ void hal_prepare() {
    hal_cache_policy = hal_ordinary_cache_policy();
}

/* Copies every window from one interleaving to another. A block has four threads for each
 * window, so that both its reads and its writes fill whole memory sectors. */
__constant__ struct hal_move hal_move;
__global__ void hal_rearrange() {
    const hal_u32 run = 4, batch = 8, lane = threadIdx.x / run;
    const hal_u64 cells = hal_move.window_size / 8, blocks = hal_move.blocks_per_warp;
    const hal_u64 start = blockIdx.x / blocks * HAL_WARP_SIZE * cells;
    const hal_u64 *__restrict__ from = hal_global(hal_u64, hal_move.from) + start;
    hal_u64 *__restrict__ to = hal_global(hal_u64, hal_move.to) + start;
    hal_u64 first = blockIdx.x % blocks * run * batch + threadIdx.x % run;
    for (; first < cells; first += blocks * run * batch) {
        hal_u64 values[batch];
#pragma unroll
        for (hal_u32 index = 0; index < batch; index++)
            if (hal_u64 cell = first + index * run; cell < cells)
                values[index] = from[hal_arranged(lane, cell, cells, hal_move.from_interleaving)];
#pragma unroll
        for (hal_u32 index = 0; index < batch; index++)
            if (hal_u64 cell = first + index * run; cell < cells)
                to[hal_arranged(lane, cell, cells, hal_move.to_interleaving)] = values[index];
    }
}
}
