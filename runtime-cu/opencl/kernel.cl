/* The kernels of an OpenCL program. */

/* Each work-group zeroes `share` words. This replaces clEnqueueFillBuffer, which faults on a
 * large buffer in NVIDIA's driver. */
__kernel __attribute__((reqd_work_group_size(HAL_THREADS, 1, 1))) void
hal_zero(__global hal_u64 *words, hal_u64 start, hal_u64 end, hal_u64 share) {
    start += get_group_id(0) * share;
    end = min(end, start + share);
    for (hal_u64 at = start + get_local_id(0); at < end; at += HAL_THREADS)
        words[at] = 0;
}

/* The interpreter's kernel has this name too. The addresses in `launch` are offsets into the
 * buffers, until this adds their bases. */
__kernel __attribute__((reqd_work_group_size(HAL_THREADS, 1, 1))) void
hal_lockstep(struct hal_launch launch, __global char *arena, __global char *queue,
             __global char *outbox, __global char *image, __global char *shared,
             __global char *inputs) {
    __local struct hal_block block;
    if (get_local_id(0) == 0) {
        block.launch = launch;
        block.launch.queue_head += (hal_u64)arena;
        block.launch.contexts += (hal_u64)arena;
        block.launch.first_top += (hal_u64)arena;
        block.launch.logs += (hal_u64)arena;
        block.launch.queue += (hal_u64)queue;
        block.launch.counters += (hal_u64)outbox;
        block.launch.reports += (hal_u64)outbox;
        block.launch.image += (hal_u64)image;
        block.launch.batch.shared += (hal_u64)shared;
        block.inputs = (hal_u64)inputs;
        block.index = get_group_id(0);
    }
#if HAL_THREADS > 1
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    struct hal_state s;
    s.anchor.block = &block;
#ifdef HAL_INTERPRETER
    hal_interpret(&s, get_local_id(0));
#else
    hal_lockstep_run(&s, get_local_id(0));
#endif
}
