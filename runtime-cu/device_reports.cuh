/* Hands a job that has left its context to the host: its report, its output, and for one that is to
 * go on on the CPU, its memory. */
#ifndef HALIOTIS_DEVICE_REPORTS_CUH
#define HALIOTIS_DEVICE_REPORTS_CUH

#include "device_state.cuh"

/* A straggler with more memory than this starts again instead, so that copying stays brief. */
#define HAL_MIGRANT_LIMIT (1024 * 1024)

HAL_INLINE hal_counters *hal_launch_counters() {
    return hal_global<hal_counters>(hal_launch.counters);
}

/* A lane's share of the launch's counters. */
struct hal_tally {
    hal_u32 segments = 0, lane_segments = 0;
    hal_i32 fuel = 0;

    /* Adds a round, and returns how many segments the lane ran in it. */
    __device__ hal_u32 take(hal_state &s) {
        hal_u32 own = s.segments % HAL_WARP_SEGMENT;
        lane_segments += own;
        segments += s.segments / HAL_WARP_SEGMENT;
        s.segments = 0;
        return own;
    }

    __device__ void publish() const {
        atomicAdd(&hal_launch_counters()->lane_segments, (hal_u64)lane_segments);
        atomicAdd(&hal_launch_counters()->fuel, (hal_u64)(hal_i64)fuel);
        if (segments != 0)
            atomicAdd(&hal_launch_counters()->segments, (hal_u64)segments);
    }
};

/* No log is large enough to reach the cap. */
HAL_INLINE hal_i32 hal_output_limit() {
    return (hal_i32)min(hal_launch.batch.output_limit, 1ull << 30);
}

/* The value that the first of these lanes has. */
template <typename T> HAL_INLINE T hal_of_first(hal_u32 lanes, T value) {
    return __shfl_sync(HAL_ALL_LANES, value, __ffs(lanes) - 1);
}

/* Each lane asks for `size` bytes to be copied, from cells of this interleaving, and the whole warp
 * does one copy after another. Returns where the lane's copy ends. */
HAL_INLINE hal_u64 hal_copy_out(hal_u64 to, hal_u64 from, hal_i32 size, hal_i32 interleaving) {
    for (hal_u32 lanes = __ballot_sync(HAL_ALL_LANES, size != 0); lanes != 0; lanes &= lanes - 1) {
        const hal_u64 *__restrict__ source = hal_global<hal_u64>(hal_of_first(lanes, from));
        hal_u64 *__restrict__ target = hal_global<hal_u64>(hal_of_first(lanes, to));
        hal_u32 count = hal_of_first(lanes, size) / 8;
#pragma unroll 4
        for (hal_u32 index = hal_lane(); index < count; index += HAL_WARP_SIZE)
            target[index] = source[index * interleaving];
    }
    return to + size;
}

HAL_INLINE hal_migrant hal_describe(const hal_context &context, const hal_state &s) {
    const hal_record &record = hal_record_of(s);
    hal_migrant migrant;
    for (int index = 0; index < HAL_REGISTERS; index++)
        migrant.registers[index] = record.registers[index];
    migrant.output_size = hal_output_limit() - record.output_room;
    migrant.last_serial = context.job.last_serial;
    migrant.point = context.last_point;
    migrant.link = s.link;
    migrant.stack = s.stack;
    migrant.frame = context.last_frame;
    migrant.newest_record = context.job.newest_record;
    migrant.control_top = hal_launch.control_top;
    migrant.control_start = context.last_frame - hal_launch.frame_reach;
    migrant.control_end = hal_launch.control_top + 8;
    return migrant;
}

/* A job that finds the buffer full stays finished, and tries again in the next launch. */
HAL_INLINE void hal_report_finished(hal_context &context, hal_phase &phase, const hal_state &s) {
    if (!__any_sync(HAL_ALL_LANES, phase == HAL_FINISHED))
        return;
    const hal_job &job = context.job;
    hal_u64 at = 0;
    hal_i32 log_size = 0, control_size = 0, stack_size = 0, data_size = 0;
    if (phase == HAL_FINISHED) {
        hal_i32 control = hal_launch.control_top + 8 - context.last_frame + hal_launch.frame_reach;
        hal_i32 data = job.heap_end - hal_program.read_only_size;
        hal_u64 memory = (hal_u64)control + -s.stack_low + data;
        /* A job that has done less than its memory would take to copy may as well start again. */
        bool migrates = job.outcome == HAL_HANDBACK_STRAGGLER &&
                        memory <= min(job.fuel, (hal_u64)HAL_MIGRANT_LIMIT);
        hal_u32 extra = migrates ? sizeof(hal_migrant) + memory : 0;
        hal_u32 kept = migrates || job.outcome == HAL_OUTCOME_EXIT ? hal_record_of(s).log_count : 0;
        hal_u64 size = sizeof(hal_report) + 8ull * kept + extra;
        hal_u64 start = atomicAdd(&hal_launch_counters()->reports_reserved, size);
        if (start + size <= hal_launch.reports_capacity) {
            atomicMax(&hal_launch_counters()->reports_size, start + size);
            *hal_global<hal_report>(hal_launch.reports + start) = {context.ticket,
                                                                   job.fuel,
                                                                   migrates ? HAL_HANDBACK_MIGRANT
                                                                            : job.outcome,
                                                                   migrates ? extra : job.status,
                                                                   job.heap_end,
                                                                   s.stack_low,
                                                                   job.out_of_memory,
                                                                   kept};
            at = hal_launch.reports + start + sizeof(hal_report);
            log_size = 8 * kept;
            if (migrates) {
                *hal_global<hal_migrant>(at + log_size) = hal_describe(context, s);
                control_size = control;
                stack_size = -s.stack_low;
                data_size = data;
            }
            phase = HAL_FREE;
        }
    }
    __syncwarp();
    at = hal_copy_out(at, (hal_u64)hal_log_of(s.place), log_size, 1) + sizeof(hal_migrant);
    if (__any_sync(HAL_ALL_LANES, control_size != 0)) {
        hal_i32 lanes = hal_interleaving();
        at = hal_copy_out(at, hal_cell(s.top, hal_launch.control_top + 8 - control_size),
                          control_size, lanes);
        at = hal_copy_out(at, hal_cell(s.top, -stack_size), stack_size, lanes);
        hal_copy_out(at, hal_cell(s.top, hal_program.read_only_size), data_size, lanes);
    }
    __syncwarp();
}

#endif
