/* Hands a job that has left its context to the host: its report and its output. */
#ifndef HALIOTIS_GPU_REPORTS_H
#define HALIOTIS_GPU_REPORTS_H

#include "gpu/state.h"

#define hal_counters_of(s) hal_global(struct hal_counters, hal_launch_of(s)->counters)

/* A lane's share of the launch's counters. It starts as zeros. */
struct hal_tally {
    hal_u32 segments, lane_segments;
    hal_i32 fuel;
};

/* Adds a round, and returns how many segments the lane ran in it. */
HAL_INLINE hal_u32 hal_tally_round(struct hal_tally *tally, struct hal_state *s) {
    hal_u32 own = s->segments;
    tally->lane_segments += own;
    s->segments = 0;
    return own;
}

#ifndef hal_atomic_add_wide
/* The sum is only whole once the launch has ended. */
HAL_INLINE void hal_atomic_add_wide(HAL_GLOBAL hal_u64 *sum, hal_u64 amount) {
    HAL_GLOBAL hal_u32 *halves = (HAL_GLOBAL hal_u32 *)sum;
    hal_u32 carry = (amount + hal_atomic_add(halves, (hal_u32)amount)) >> 32;
    if (carry != 0)
        hal_atomic_add(halves + 1, carry);
}
#endif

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

/* Each lane asks for `count` words to be copied, and the whole warp does one copy after another. */
HAL_INLINE void hal_copy_out(hal_u64 to, hal_u64 from, hal_u32 count) {
    for (hal_u32 lanes = hal_ballot(count != 0); lanes != 0; lanes &= lanes - 1) {
        const HAL_GLOBAL hal_u64 *__restrict__ source =
            hal_global(hal_u64, hal_of_first(lanes, from));
        HAL_GLOBAL hal_u64 *__restrict__ target = hal_global(hal_u64, hal_of_first(lanes, to));
        hal_u32 words = hal_of_first(lanes, count);
#pragma unroll 4
        for (hal_u32 index = hal_lane(); index < words; index += hal_lane_count())
            target[index] = source[index];
    }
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
    hal_u64 at = 0;
    hal_u32 kept = 0;
    if (*phase == HAL_FINISHED) {
        kept = job->outcome == HAL_OUTCOME_EXIT ? hal_record_of(s)->log_count : 0;
        at = hal_reserve(s, sizeof(struct hal_report) + 8 * kept);
    }
    if (at != 0) {
        struct hal_report report = {context->ticket,    job->fuel,     job->outcome,
                                    job->status,        job->heap_end, s->progress.stack_low,
                                    job->out_of_memory, kept};
        *hal_global(struct hal_report, at) = report;
        struct hal_index_entry entry = {(hal_u32)report.ticket,
                                        (hal_u32)(at - hal_launch_of(s)->reports)};
        hal_u64 index = hal_launch_of(s)->reports + hal_launch_of(s)->reports_capacity;
        hal_global(struct hal_index_entry,
                   index)[hal_atomic_add(&hal_counters_of(s)->index_size, 1u)] = entry;
        *phase = HAL_FREE;
    }
    hal_warp_barrier();
    hal_copy_out(at + sizeof(struct hal_report), hal_log_at(s, s->place), at != 0 ? kept : 0);
    hal_warp_barrier();
}

#endif
