/* The interpreter's kernels and variables, which the runner looks up by name. */
#define HAL_INTERPRETER
#include "interpreter/run.h"

/* The driver adds to the shared memory of each block, so more blocks would leave less cache. */
#define HAL_THREADS 256
#define HAL_BLOCKS 4

extern "C" {
__constant__ struct hal_launch hal_launch;

__device__ hal_shape hal_interpreter_shape = {4,           1, HAL_THREADS,
                                              HAL_THREADS, 0, 8 * HAL_MACHINE_REGISTERS};
__global__ __launch_bounds__(HAL_THREADS, HAL_BLOCKS) void hal_interpreter() {
    hal_state s;
    hal_interpret(&s, threadIdx.x);
}
}
