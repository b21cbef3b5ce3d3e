/* The life of a job in a context: claimed from the queue, given clean memory, judged whenever it
 * stops, and reported. Schedulers call the last two functions; every one is bounded in time. */
#ifndef HALIOTIS_DEVICE_JOBS_CUH
#define HALIOTIS_DEVICE_JOBS_CUH

#include "device_reports.cuh"

/* The fuel that a job may use before it is judged. This bounds a segment, whatever the guest does.
 */
#define HAL_BUDGET 32768

/* How many bytes of each context's memory are cleaned at a time. */
#define HAL_CLEANING_STEP (256 * 1024)

HAL_INLINE bool hal_is_past(hal_u32 deadline) {
    return __any_sync(HAL_ALL_LANES, (hal_i32)(hal_nanoseconds() - deadline) >= 0);
}

/* A launch ends at its deadline, or as soon as its reports have filled their buffer. */
HAL_INLINE bool hal_launch_is_over(hal_u32 deadline) {
    hal_u64 reserved = *(const volatile hal_u64 *)&hal_launch_counters()->reports_reserved;
    return hal_is_past(deadline) ||
           __any_sync(HAL_ALL_LANES, reserved > hal_launch.reports_capacity);
}

/* Gives each free context a ticket. A ticket may be for a job that the host has yet to queue. */
HAL_INLINE void hal_claim(hal_context &context, hal_phase &phase) {
    hal_u32 free_lanes = __ballot_sync(HAL_ALL_LANES, phase == HAL_FREE);
    if (free_lanes == 0)
        return;
    hal_u64 first = 0;
    if (hal_lane() == 0)
        first = atomicAdd(hal_global<hal_u64>(hal_launch.queue_head), (hal_u64)__popc(free_lanes));
    first = __shfl_sync(HAL_ALL_LANES, first, 0);
    if (phase == HAL_FREE) {
        context.ticket = first + hal_rank(free_lanes);
        phase = HAL_WAITING;
    }
}

/* Takes the job that a context's ticket stands for, if it is there. */
HAL_INLINE void hal_accept(hal_context &context, hal_phase &phase) {
    bool arrived = phase == HAL_WAITING && context.ticket < hal_launch.queue_tail;
    hal_u32 arrivals = __ballot_sync(HAL_ALL_LANES, arrived);
    if (arrivals != 0 && hal_lane() == 0)
        atomicAdd(&hal_launch_counters()->jobs_started, (hal_u64)__popc(arrivals));
    if (!arrived)
        return;
    const hal_queued_job &queued = hal_global<hal_queued_job>(
        hal_launch.queue)[context.ticket & (hal_launch.queue_capacity - 1)];
    context.job = {};
    context.job.input = queued.input;
    context.job.input_size = queued.input_size;
    context.job.heap_end = hal_program.static_size;
    context.dirty_end = max(context.dirty_end, hal_program.image_size);
    phase = HAL_CLEANING;
}

/* Puts back the image, from `image_start`, and the zeros, in every `step` bytes of a range. */
HAL_INLINE void hal_restore(hal_u64 top, hal_i32 from, hal_i32 to, hal_i32 image_start,
                            hal_i32 skip, hal_i32 step) {
    for (hal_i32 at = from + skip; at < min(to, 0); at += step)
        *hal_global<hal_u64>(hal_cell(top, at)) = 0;
    const hal_u64 *image = hal_global<hal_u64>(hal_launch.image);
    for (hal_i32 at = max(from, image_start) + skip; at < min(to, hal_program.image_size);
         at += step)
        *hal_global<hal_u64>(hal_cell(top, at)) = __ldg(image + at / 8);
    for (hal_i32 at = max(from, hal_program.image_size) + skip; at < to; at += step)
        *hal_global<hal_u64>(hal_cell(top, at)) = 0;
}

/* Undoes what the context's last job may have changed, a step at a time, and then starts the new
 * one. The stores coalesce in either layout. */
HAL_INLINE void hal_clean(hal_context &context, hal_phase &phase, hal_state &s) {
    bool cleaning = phase == HAL_CLEANING;
    hal_u32 lanes = __ballot_sync(HAL_ALL_LANES, cleaning);
    if (lanes == 0)
        return;
    const hal_u32 bias = 1u << 31;
    hal_i32 from = cleaning ? context.dirty_start : ~bias;
    if (hal_interleaving() > 1)
        from = (hal_i32)(hal_warp_minimum(from + bias) - bias);
    hal_i32 to = cleaning ? min(from + HAL_CLEANING_STEP, context.dirty_end) : from;
    hal_i32 image_start = cleaning && context.read_only_intact ? hal_program.read_only_size : 0;
    if (hal_interleaving() > 1) {
        hal_restore(s.top, from, to, image_start, 0, 8);
    } else {
        __syncwarp();
        for (; lanes != 0; lanes &= lanes - 1)
            hal_restore(hal_of_first(lanes, s.top), hal_of_first(lanes, from),
                        hal_of_first(lanes, to), hal_of_first(lanes, image_start), 8 * hal_lane(),
                        8 * HAL_WARP_SIZE);
        __syncwarp();
    }
    if (!cleaning)
        return;
    context.dirty_start = max(context.dirty_start, to);
    if (to < context.dirty_end)
        return;
    hal_progress &progress = s;
    progress = {};
    progress.point = hal_program.entry_point;
    progress.frame = hal_launch.control_top;
    progress.stack_low = -HAL_STACK_STEP;
    progress.highest = hal_program.static_size;
    progress.lowest_store = ~0u;
    progress.budget = context.job.fuel = HAL_BUDGET;
    hal_record_of(s).log_count = 0;
    hal_record_of(s).output_room = hal_output_limit();
    context.starved = 0;
    phase = HAL_RUNNING;
}

/* What a job has spent since it was judged. A launch counts this as it ends, and takes it off as it
 * starts, so that its fuel is exactly its own work. */
HAL_INLINE hal_i32 hal_unjudged_fuel(hal_phase phase, const hal_progress &s) {
    return phase == HAL_RUNNING ? HAL_BUDGET - s.budget : 0;
}

/* Decides whether a job that has stopped is over, and how. If it is not, it gets a new budget. */
HAL_INLINE void hal_judge(hal_context &context, hal_phase &phase, hal_state &s, hal_tally &tally) {
    hal_job &job = context.job;
    tally.fuel += HAL_BUDGET - s.budget;
    hal_u64 used = job.fuel - (hal_u64)(hal_i64)s.budget;
    bool wrote_read_only = s.lowest_store < (hal_u32)hal_program.read_only_size;
    bool suspect = s.suspect != 0 || wrote_read_only || s.lowest < s.stack_low ||
                   s.highest > (hal_i32)job.heap_end;
    if (suspect || s.point == 0 || used > hal_launch.batch.fuel_limit)
        job.outcome = HAL_HANDBACK_REPLAY;
    else if (s.frame < hal_launch.control_floor)
        job.outcome = HAL_HANDBACK_NEEDS_CONTROL;
    else if (job.outcome == 0 && used > hal_launch.straggler_fuel &&
             atomicAdd(&hal_launch_counters()->stragglers, 1ull) < hal_launch.straggler_quota)
        job.outcome = HAL_HANDBACK_STRAGGLER;
    s.budget = job.outcome == 0 ? HAL_BUDGET : 0;
    job.fuel = used + s.budget;
    if (job.outcome == 0)
        return;
    context.dirty_start = min(s.lowest, s.stack_low) & ~7;
    context.dirty_end = (s.highest + 7) & ~7;
    context.read_only_intact = !suspect;
    context.last_point = s.point;
    context.last_frame = s.frame & ~7;
    phase = HAL_FINISHED;
    s.point = HAL_NO_POINT;
    s.frame = hal_launch.control_top;
}

/* Reports the finished jobs and starts new ones, in free contexts too if `refill`. The whole warp
 * calls this. */
HAL_INLINE void hal_turn_over(hal_context &context, hal_phase &phase, hal_state &s, bool refill) {
    hal_report_finished(context, phase, s);
    if (refill)
        hal_claim(context, phase);
    hal_accept(context, phase);
    hal_clean(context, phase, s);
}

#endif
