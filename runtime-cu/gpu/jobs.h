/* The life of a job in a context: it is claimed from the queue, gets clean memory, has its
 * status checked whenever it stops, and is reported. Schedulers call the last two functions.
 * Every function here takes a bounded time. */
#ifndef HALIOTIS_GPU_JOBS_H
#define HALIOTIS_GPU_JOBS_H

#include "gpu/reports.h"
#include "gpu/series.h"
#include "gpu/start.h"

/* The most fuel between checks for faults and limits. This bounds the time of a segment,
 * whatever the guest does. */
#define HAL_BUDGET 32768

/* How many bytes of each context's memory are cleaned at a time. */
#ifndef HAL_CLEANING_STEP
#define HAL_CLEANING_STEP (256 * 1024)
#endif

HAL_INLINE bool hal_is_past(hal_u32 deadline, hal_u32 now) {
    return hal_any((hal_i32)(now - deadline) >= 0);
}

/* A launch ends at its deadline, or as soon as its reports have filled their buffer. */
HAL_INLINE bool hal_launch_is_over(const struct hal_state *s, hal_u32 deadline, hal_u32 now) {
    hal_u32 reserved = hal_peek(&hal_counters_of(s)->reports_reserved);
    return hal_is_past(deadline, now) || hal_any(reserved > hal_launch_of(s)->reports_capacity);
}

/* Gives each free context a ticket. A ticket may be for a job that the host has yet to queue. */
HAL_INLINE void hal_claim(HAL_GLOBAL struct hal_context *context, enum hal_phase *phase,
                          const struct hal_state *s) {
    hal_u32 free_lanes = hal_ballot(*phase == HAL_FREE);
    if (free_lanes == 0)
        return;
    hal_u32 first = 0;
    if (hal_lane() == 0)
        first = hal_atomic_add(hal_global(hal_u32, hal_launch_of(s)->queue_head),
                               I32Popcnt(free_lanes));
    first = hal_broadcast(first, 0);
    if (*phase == HAL_FREE) {
        hal_u64 tail = hal_launch_of(s)->queue_tail;
        context->ticket = tail + (hal_i32)(first + hal_rank(free_lanes) - (hal_u32)tail);
        *phase = HAL_WAITING;
    }
}

HAL_INLINE struct hal_start hal_own_start(const struct hal_state *s, bool resumes) {
    struct hal_start start =
        hal_start_of(hal_launch_of(s), hal_launch_of(s)->image + hal_program.shared_data_size,
                     hal_program.image_size, hal_program.static_size);
    return start;
}

/* Takes the job that a context's ticket stands for, if it is there. */
HAL_INLINE void hal_accept(HAL_GLOBAL struct hal_context *context, enum hal_phase *phase,
                           const struct hal_state *s) {
    bool arrived = *phase == HAL_WAITING && context->ticket < hal_launch_of(s)->queue_tail;
    hal_u32 arrivals = hal_ballot(arrived);
    if (arrivals != 0 && hal_lane() == 0)
        hal_atomic_add(&hal_counters_of(s)->jobs_started, I32Popcnt(arrivals));
    if (!arrived)
        return;
    struct hal_queued_job queued = hal_global(
        struct hal_queued_job,
        hal_launch_of(s)->queue)[context->ticket & (hal_launch_of(s)->queue_capacity - 1)];
    struct hal_job job = {hal_input_of_queued(queued, hal_input_of(s, &queued)), queued.input_size};
    const bool resumes = queued.flags & HAL_JOB_RESUMES;
    const struct hal_start start = hal_own_start(s, resumes);
    hal_begin_job(job, start);
    context->job = job;
    context->resumes = resumes;
    context->dirty_start = min(context->dirty_start, start.data_start);
    context->dirty_end = max(context->dirty_end, start.data_end);
    *phase = HAL_CLEANING;
}

/* Resets a range of memory to how a job finds it. The data before `image_start` is left as it is.
 * This writes one cell in every `step` bytes, starting `skip` bytes into the range. */
HAL_INLINE void hal_restore(const struct hal_state *s, hal_u64 top, bool resumes, hal_i32 from,
                            hal_i32 to, hal_i32 image_start, hal_i32 skip, hal_i32 step) {
    const struct hal_start start = hal_own_start(s, resumes);
    const HAL_GLOBAL hal_u64 *cells = hal_global(hal_u64, start.top);
    for (hal_i32 at = from + skip; at < min(to, 0); at += step)
        *hal_global(hal_u64, hal_cell(top, at)) =
            at < start.data_start ? 0 : hal_read_constant(cells + at / 8);
    for (hal_i32 at = max(from, image_start) + skip; at < min(to, start.data_end); at += step)
        *hal_global(hal_u64, hal_cell(top, at)) = hal_read_constant(cells + at / 8);
    for (hal_i32 at = max(from, start.data_end) + skip; at < to; at += step)
        *hal_global(hal_u64, hal_cell(top, at)) = 0;
}

/* Undoes what the context's last job may have changed, a step at a time, and then starts the new
 * one. The stores coalesce in either layout. Returns how many bytes the lane has had cleaned. */
HAL_INLINE hal_i32 hal_clean(HAL_GLOBAL struct hal_context *context, enum hal_phase *phase,
                             struct hal_state *s) {
    bool cleaning = *phase == HAL_CLEANING;
    hal_u32 lanes = hal_ballot(cleaning);
    if (lanes == 0)
        return 0;
    const hal_u32 bias = 1u << 31;
    hal_i32 from = cleaning ? context->dirty_start : ~bias;
    if (hal_interleaving() > 1)
        from = (hal_i32)(hal_warp_minimum(from + bias) - bias);
    hal_i32 to = cleaning ? min(from + HAL_CLEANING_STEP, context->dirty_end) : from;
    hal_u32 resumes = cleaning && context->resumes;
    hal_i32 image_start = cleaning && context->read_only_intact ? hal_program.read_only_size : 0;
    if (hal_interleaving() > 1) {
        hal_restore(s, s->top, resumes, from, to, image_start, 0, 8);
    } else {
        hal_warp_barrier();
        for (; lanes != 0; lanes &= lanes - 1)
            hal_restore(s, hal_of_first(lanes, s->top), hal_of_first(lanes, resumes),
                        hal_of_first(lanes, from), hal_of_first(lanes, to),
                        hal_of_first(lanes, image_start), 8 * hal_lane(), 8 * hal_lane_count());
        hal_warp_barrier();
    }
    if (!cleaning)
        return 0;
    context->dirty_start = max(context->dirty_start, to);
    if (to < context->dirty_end)
        return to - from;
    struct hal_progress progress = {hal_program.entry_point};
    progress.frame = hal_first_frame(s);
    const struct hal_start start = hal_own_start(s, resumes);
    progress.stack_low = start.stack_low;
    progress.heap_end = start.heap_end;
    progress.lowest_store = ~0u;
    progress.budget = HAL_BUDGET;
    s->progress = progress;
    hal_record_of(s)->log_count = 0;
    hal_record_of(s)->output_room = hal_output_limit(s) - (hal_i32)hal_resumed(output_size, 0);
    context->starved = 0;
    *phase = HAL_RUNNING;
    return to - from;
}

/* The fuel that a job has used since its last status check. A launch subtracts this when it
 * starts and adds it when it ends, so that it counts exactly its own work. */
HAL_INLINE hal_i32 hal_fuel_since_check(enum hal_phase phase, hal_i32 budget) {
    return phase == HAL_RUNNING ? HAL_BUDGET - budget : 0;
}

/* Checks a job that has stopped for faults and limits, and decides whether it is over. If it is
 * not, it gets a new budget. */
HAL_INLINE void hal_check_status(HAL_GLOBAL struct hal_context *context, enum hal_phase *phase,
                                 struct hal_state *s, struct hal_tally *tally) {
    HAL_GLOBAL struct hal_job *job = &context->job;
    struct hal_progress *now = &s->progress;
    tally->fuel += HAL_BUDGET - now->budget;
    hal_u64 used = job->fuel - (hal_u64)(hal_i64)now->budget;
    bool wrote_read_only = now->lowest_store < (hal_u32)hal_program.read_only_size;
    bool suspect = now->suspect != 0 || wrote_read_only;
    if (suspect || now->point == 0 || used > hal_launch_of(s)->batch.fuel_limit)
        job->outcome = HAL_HANDBACK_REPLAY;
    else if (now->frame < hal_launch_of(s)->control_floor)
        job->outcome = HAL_HANDBACK_NEEDS_CONTROL;
    else if (job->outcome == 0 && used > hal_launch_of(s)->straggler_fuel &&
             hal_atomic_add(&hal_counters_of(s)->stragglers, 1u) <
                 hal_launch_of(s)->straggler_quota)
        job->outcome = HAL_HANDBACK_STRAGGLER;
    now->budget = job->outcome == 0 ? HAL_BUDGET : 0;
    job->fuel = used + now->budget;
    if (job->outcome == 0)
        return;
    context->dirty_start = now->stack_low;
    context->dirty_end = now->heap_end + (suspect ? HAL_WINDOW_SLACK : 0);
    context->read_only_intact = !suspect;
    *phase = HAL_FINISHED;
    now->point = HAL_NO_POINT;
    now->frame = hal_launch_of(s)->control_top;
}

/* Reports the finished jobs and starts new ones, in free contexts too if `refill`. The whole warp
 * calls this. Returns as `hal_clean` does. */
HAL_INLINE hal_i32 hal_replace_jobs(HAL_GLOBAL struct hal_context *context, enum hal_phase *phase,
                                    struct hal_state *s, bool refill) {
    hal_report_finished(context, phase, s);
    if (refill)
        hal_claim(context, phase, s);
    hal_accept(context, phase, s);
    return hal_clean(context, phase, s);
}

#endif
