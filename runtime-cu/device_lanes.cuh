/* The kernel of the schedulers that keep one context in each lane.
 *
 * A slice is a series of rounds. Between rounds the warp does all that is rare: judging, reporting,
 * and starting new jobs. */
#ifndef HALIOTIS_DEVICE_LANES_CUH
#define HALIOTIS_DEVICE_LANES_CUH

#include "device_jobs.cuh"

/* When a lane has gone this many rounds without a turn, those that had one sit out as many. */
#define HAL_PATIENCE 32

/* Free lanes take new jobs once there are `refill_lanes` of them. */
template <typename Scheduler> HAL_INLINE void hal_run_lanes(int refill_lanes) {
    if (threadIdx.x >= hal_place_count())
        return;
    const hal_u32 deadline = hal_nanoseconds() + hal_launch.slice_nanoseconds;
    hal_context &context = hal_context_at(threadIdx.x);
    hal_state s = {context.progress};
    hal_hold(s, threadIdx.x);
    hal_record_of(s) = context.record;
    hal_phase phase = context.phase;
    hal_tally tally;
    tally.fuel -= hal_unjudged_fuel(phase, s);
    while (!hal_launch_is_over(deadline)) {
        int idle = __popc(__ballot_sync(HAL_ALL_LANES, phase != HAL_RUNNING));
        hal_turn_over(context, phase, s, idle >= refill_lanes);
        if (__any_sync(HAL_ALL_LANES, phase == HAL_CLEANING))
            continue;
        bool running = phase == HAL_RUNNING && (hal_launch.resting_lanes >> hal_lane() & 1) == 0;
        if (!__any_sync(HAL_ALL_LANES, running))
            break;

        /* A negative count is the rounds left to sit out. */
        hal_i32 starved = running ? context.starved : 0;
        if (!__any_sync(HAL_ALL_LANES, running && starved >= 0))
            starved = 0;
        bool plays = running && starved >= 0;
        hal_progress before = s;
        if (!plays) {
            s.point = HAL_NO_POINT;
            s.frame = hal_launch.control_top;
            s.budget = 0;
        }
        hal_u32 turns = hal_run_round(&s);
        if (Scheduler::moves_as_one && hal_lane() == 0)
            tally.segments += turns;

        bool had_turn = tally.take(s) != 0;
        bool make_way = __any_sync(HAL_ALL_LANES, !had_turn && starved >= HAL_PATIENCE);
        context.starved = !had_turn ? starved + 1 : make_way ? -HAL_PATIENCE : 0;
        if (plays) {
            hal_judge(context, phase, s, tally);
        } else {
            s.point = before.point;
            s.frame = before.frame;
            s.budget = before.budget;
        }
    }
    hal_report_finished(context, phase, s);
    context.phase = phase;
    context.progress = s;
    context.record = hal_record_of(s);
    tally.fuel += hal_unjudged_fuel(phase, s);
    tally.publish();
}

#endif
