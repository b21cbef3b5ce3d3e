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

extern "C" {
__constant__ struct hal_launch hal_launch;
HAL_SCHEDULERS(HAL_EXPORT)

__device__ hal_u64 hal_cache_policy;
__global__ void hal_prepare() {
    hal_cache_policy = hal_ordinary_cache_policy();
}
}
