/* The interpreter as a compute shader. `runner/src/gpu/vulkan/` launches it. */
#define HAL_INTERPRETER
#define HAL_EXACT_NANS
#include "vulkan/platform.h"

#include "interpreter/run.h"

/* The ways in which a driver may fail to run the shader as it is written, without an error. */
enum { HAL_CUTS_LOOPS = 1, HAL_SPLITS_WARPS };

struct hal_parameters {
    hal_u32 *complaint;
    /* Each row of workgroups has its contexts in another buffer. */
    struct hal_launch rows[];
};

/* The argument is the shader's push constant. */
__attribute__((export_name("main"))) void
hal_interpreter(const struct hal_parameters *restrict parameters) {
    if (hal_ballot(true) != ~0u >> (HAL_WARP_SIZE - hal_lane_count())) {
        hal_atomic_max(parameters->complaint, HAL_SPLITS_WARPS);
        return;
    }
    struct hal_state s;
    s.anchor.launch = &parameters->rows[hal_workgroup_row()];
    /* An earlier dispatch of the launch may have filled the buffer. Each further attempt to report
     * would add to the counter, which must not overflow. */
    if (hal_context_index(&s, 0) >= hal_launch_of(&s)->context_count ||
        hal_launch_is_over(&s, 1, 0))
        return;
    hal_interpret(&s, hal_lane());

    /* A driver that limits how often loops repeat lets none repeat once the limit is reached. The
     * count is in memory, since a compiler may advance a variable before it knows of the next pass.
     */
    hal_u64 passes = 0;
    hal_shared_write(hal_lane(), passes);
#pragma unroll 1
    do {
        passes = hal_shared_read(hal_lane()) + 1;
        hal_shared_write(hal_lane(), passes);
    } while (passes + hal_peek(&hal_launch_of(&s)->shape.block_bytes) < 2);
    if (passes < 2)
        hal_atomic_max(parameters->complaint, HAL_CUTS_LOOPS);
}
