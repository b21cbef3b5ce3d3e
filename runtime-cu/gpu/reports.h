/* Hands a job that has left its context to the host: its report and its output. A job that will
 * continue on the CPU also sends a checkpoint, which is its state and its memory. */
#ifndef HALIOTIS_GPU_REPORTS_H
#define HALIOTIS_GPU_REPORTS_H

#include "gpu/state.h"

/* A straggler with more memory than this starts again instead, so that copying stays brief. */
#define HAL_CHECKPOINT_LIMIT (1024 * 1024)

#define hal_counters_of(s) hal_global(struct hal_counters, hal_launch_of(s)->counters)

/* A lane's share of the launch's counters. It starts as zeros. */
struct hal_tally {
    hal_u32 segments, lane_segments;
    hal_i32 fuel;
};

/* Adds a round, and returns how many segments the lane ran in it. */
HAL_INLINE hal_u32 hal_tally_round(struct hal_tally *tally, struct hal_state *s) {
    hal_u32 own = s->segments % HAL_WARP_SEGMENT;
    tally->lane_segments += own;
    tally->segments += s->segments / HAL_WARP_SEGMENT;
    s->segments = 0;
    return own;
}

HAL_INLINE void hal_publish(const struct hal_tally *tally, const struct hal_state *s) {
    hal_atomic_add_wide(&hal_counters_of(s)->lane_segments, (hal_u64)tally->lane_segments);
    hal_atomic_add_wide(&hal_counters_of(s)->fuel, (hal_u64)(hal_i64)tally->fuel);
    if (tally->segments != 0)
        hal_atomic_add_wide(&hal_counters_of(s)->segments, (hal_u64)tally->segments);
}

/* No log is large enough to reach the cap. */
HAL_INLINE hal_i32 hal_output_limit(const struct hal_state *s) {
    return (hal_i32)min(hal_launch_of(s)->batch.output_limit, (hal_u64)1 << 30);
}

/* The value that the first of these lanes has. */
#define hal_of_first(lanes, value) hal_broadcast(value, I32Ctz(lanes))

/* Each lane asks for `size` bytes to be copied, from cells of this interleaving, and the whole warp
 * does one copy after another. Returns where the lane's copy ends. */
HAL_INLINE hal_u64 hal_copy_out(hal_u64 to, hal_u64 from, hal_i32 size, hal_i32 interleaving) {
    for (hal_u32 lanes = hal_ballot(size != 0); lanes != 0; lanes &= lanes - 1) {
        const HAL_GLOBAL hal_u64 *__restrict__ source =
            hal_global(hal_u64, hal_of_first(lanes, from));
        HAL_GLOBAL hal_u64 *__restrict__ target = hal_global(hal_u64, hal_of_first(lanes, to));
        hal_u32 count = hal_of_first(lanes, size) / 8;
#pragma unroll 4
        for (hal_u32 index = hal_lane(); index < count; index += hal_lane_count())
            target[index] = source[index * interleaving];
    }
    return to + size;
}

HAL_INLINE struct hal_migrant hal_checkpoint_of(const HAL_GLOBAL struct hal_context *context,
                                                const struct hal_state *s) {
    struct hal_migrant checkpoint;
    for (int index = 0; index < HAL_REGISTERS; index++)
        checkpoint.registers[index] = hal_record_of(s)->registers[index];
    checkpoint.output_size = hal_output_limit(s) - hal_record_of(s)->output_room;
    checkpoint.last_serial = context->job.last_serial;
    checkpoint.point = context->last_point;
    checkpoint.link = s->progress.link;
    checkpoint.stack = s->progress.stack;
    checkpoint.frame = context->last_frame;
    checkpoint.newest_record = context->job.newest_record;
    checkpoint.control_top = hal_launch_of(s)->control_top;
    checkpoint.control_start = context->last_frame - hal_launch_of(s)->frame_reach;
    checkpoint.control_end = hal_launch_of(s)->control_top + 8;
    return checkpoint;
}

/* Returns the address of room for a report, or 0 if there is none. Atomic counters in OpenCL
 * have 32 bits, which large reports would overflow. So those are first counted in pages, and
 * refused beyond a gigabyte. */
HAL_INLINE hal_u64 hal_reserve(const struct hal_state *s, hal_u32 size) {
    HAL_GLOBAL struct hal_counters *counters = hal_counters_of(s);
    if (size >> 12 != 0 && hal_atomic_add(&counters->pages_asked, size >> 12) > 1 << 18)
        return 0;
    hal_u32 start = hal_atomic_add(&counters->reports_reserved, size);
    if (start + size > hal_launch_of(s)->reports_capacity)
        return 0;
    hal_atomic_max(&counters->reports_size, start + size);
    return hal_launch_of(s)->reports + start;
}

/* A job that finds the buffer full stays finished, and tries again in the next launch. */
HAL_INLINE void hal_report_finished(HAL_GLOBAL struct hal_context *context, enum hal_phase *phase,
                                    const struct hal_state *s) {
    if (!hal_any(*phase == HAL_FINISHED))
        return;
    const HAL_GLOBAL struct hal_job *job = &context->job;
    const hal_i32 control_end = hal_launch_of(s)->control_top + 8;
    hal_u64 at = 0;
    hal_i32 log_size = 0, control_size = 0, stack_size = 0, data_size = 0;
    if (*phase == HAL_FINISHED) {
        hal_i32 control = control_end - context->last_frame + hal_launch_of(s)->frame_reach;
        hal_i32 data = job->heap_end - hal_program.read_only_size;
        hal_u64 memory = (hal_u64)control + -s->progress.stack_low + data;
        /* A job that has done less than its memory would take to copy may as well start again. */
        bool has_checkpoint = job->outcome == HAL_HANDBACK_STRAGGLER &&
                              memory <= min(job->fuel, (hal_u64)HAL_CHECKPOINT_LIMIT);
        hal_u32 extra = has_checkpoint ? sizeof(struct hal_migrant) + memory : 0;
        hal_u32 kept =
            has_checkpoint || job->outcome == HAL_OUTCOME_EXIT ? hal_record_of(s)->log_count : 0;
        at = hal_reserve(s, sizeof(struct hal_report) + 8 * kept + extra);
        if (at != 0) {
            struct hal_report report = {context->ticket,
                                        job->fuel,
                                        has_checkpoint ? (hal_u32)HAL_HANDBACK_MIGRANT
                                                       : job->outcome,
                                        has_checkpoint ? extra : job->status,
                                        job->heap_end,
                                        s->progress.stack_low,
                                        job->out_of_memory,
                                        kept};
            *hal_global(struct hal_report, at) = report;
            at += sizeof report;
            log_size = 8 * kept;
            if (has_checkpoint) {
                *hal_global(struct hal_migrant, at + log_size) = hal_checkpoint_of(context, s);
                control_size = control;
                stack_size = -s->progress.stack_low;
                data_size = data;
            }
            *phase = HAL_FREE;
        }
    }
    hal_warp_barrier();
    at = hal_copy_out(at, hal_log_at(s, s->place), log_size, 1) + sizeof(struct hal_migrant);
    if (hal_any(control_size != 0)) {
        hal_i32 lanes = hal_interleaving();
        at = hal_copy_out(at, hal_cell(s->top, control_end - control_size), control_size, lanes);
        at = hal_copy_out(at, hal_cell(s->top, -stack_size), stack_size, lanes);
        hal_copy_out(at, hal_cell(s->top, hal_program.read_only_size), data_size, lanes);
    }
    hal_warp_barrier();
}

#endif
