/* The interpreter's kernels and variables, which the runner looks up by name. */
#define HAL_INTERPRETER
#include "interpreter/run.h"

/* The interpreter waits for memory. More jobs would hide that better, but each would have too
 * little of the cache: 1,024 on a multiprocessor are 8% slower than these 768. */
#define HAL_THREADS 256
#define HAL_BLOCKS 3

extern "C" {
__constant__ struct hal_launch hal_launch;

__device__ hal_shape hal_interpreter_shape = {4,           1, HAL_THREADS,
                                              HAL_THREADS, 0, 8 * HAL_MACHINE_REGISTERS};
__global__ __launch_bounds__(HAL_THREADS, HAL_BLOCKS) void hal_interpreter() {
    hal_state s;
    hal_interpret(&s, threadIdx.x);
}
}
