/* The kernel of the schedulers that keep one context in each lane, and the lockstep scheduler's
 * use of it.
 *
 * A time slice is a series of rounds, and a round is a series of turns, each of which runs a
 * segment. Between rounds the warp does the rare work: it checks each job's status, reports the
 * finished jobs and starts new ones. */
#ifndef HALIOTIS_GPU_LANES_H
#define HALIOTIS_GPU_LANES_H

#include "gpu/jobs.h"

/* When a lane has gone this many rounds without a turn, those that had one sit out as many. */
#define HAL_PATIENCE 32

/* The work of a round and of a turn, in fuel, for a device without a clock. */
#define HAL_ROUND_WORK 1024
#define HAL_TURN_WORK 32

#define hal_in_any_lane(condition) (hal_count_lanes(as_block, condition) != 0)

/* The lanes of a warp have their rounds together, or `as_block` all those of the block. Free lanes
 * take new jobs once there are `refill_lanes` of them. */
HAL_INLINE void hal_run_lanes(struct hal_state *s, hal_u32 place, hal_u32 refill_lanes,
                              bool as_block) {
    if (place >= hal_place_count(s))
        return;
    hal_u32 work = 0;
    const hal_u32 start = hal_clock(work), deadline = start + hal_launch_of(s)->slice_ticks;
    HAL_GLOBAL struct hal_context *context = hal_context_at(s, place);
    struct hal_progress *now = &s->progress;
    *now = context->progress;
    hal_hold(s, place);
    *hal_record_of(s) = context->record;
    enum hal_phase phase = context->phase;
    struct hal_tally tally = {0, 0, -hal_fuel_since_check(phase, now->budget)};
    while (!hal_in_any_lane(hal_launch_is_over(s, deadline, hal_clock(work)))) {
        hal_u32 idle = hal_count_lanes(as_block, phase != HAL_RUNNING);
        work += HAL_ROUND_WORK + hal_replace_jobs(context, &phase, s, idle >= refill_lanes) / 8;
        if (hal_in_any_lane(phase == HAL_CLEANING))
            continue;
        bool running =
            phase == HAL_RUNNING && (hal_launch_of(s)->resting_lanes >> hal_lane() & 1) == 0;
        if (!hal_in_any_lane(running))
            break;

        /* A negative count is the rounds left to sit out. */
        hal_i32 starved = running ? context->starved : 0;
        if (!hal_in_any_lane(running && starved >= 0))
            starved = 0;
        bool plays = running && starved >= 0;
        struct hal_progress before = *now;
        if (!plays) {
            now->point = HAL_NO_POINT;
            now->frame = hal_launch_of(s)->control_top;
            now->budget = 0;
        }
        hal_u32 turns = hal_run_round(s);
        work += HAL_TURN_WORK * turns;
        tally.segments += turns;

        bool had_turn = hal_tally_round(&tally, s) != 0;
        bool must_sit_out = hal_in_any_lane(!had_turn && starved >= HAL_PATIENCE);
        context->starved = !had_turn ? starved + 1 : must_sit_out ? -HAL_PATIENCE : 0;
        if (plays) {
#ifndef HAL_INTERPRETER
            /* A segment may take any time, but a step may not. */
            work += before.budget - now->budget;
#endif
            hal_check_status(context, &phase, s, &tally);
        } else {
            now->point = before.point;
            now->frame = before.frame;
            now->budget = before.budget;
        }
    }
    hal_report_finished(context, &phase, s);
    context->phase = phase;
    context->progress = *now;
    context->record = *hal_record_of(s);
    tally.fuel += hal_fuel_since_check(phase, now->budget);
    /* A block with few active lanes gets through many more turns, but must not count for more. */
    if (as_block && tally.segments != 0) {
        tally.lane_segments = (hal_u64)tally.lane_segments * HAL_ROUND_TURNS / tally.segments;
        tally.segments = HAL_ROUND_TURNS;
    }
    if (hal_lane() != 0)
        tally.segments = 0;
    hal_publish(&tally, s);
    if (hal_lane() == 0)
        hal_atomic_max(&hal_counters_of(s)->ticks, hal_clock(work) - start);
}

/* The deepest lane runs next, and among those the one that is earliest in the code, so lanes that
 * ran ahead wait for the rest. Every lane at its point goes with it. This returns that lane's key,
 * which is the least in the warp. */
HAL_INLINE hal_u32 hal_lockstep_key(const struct hal_state *s, int point_bits) {
    const hal_u32 points = (1u << point_bits) - 1;
    const hal_i32 reach = (~0u >> point_bits) * HAL_RETURNED;
    hal_u32 height = max(s->progress.frame - hal_launch_of(s)->control_top + reach, 0);
    hal_u32 key = height * ((points + 1) / HAL_RETURNED) | s->progress.point;
    return hal_warp_minimum(hal_needs_status_check(s) ? 0 : key);
}

#define hal_point_in(key, point_bits) ((key) & ((1u << (point_bits)) - 1))

/* Jobs that start together stay together, so refilling each lane at once would cost more than it
 * gains. */
HAL_INLINE void hal_lockstep_run(struct hal_state *s, hal_u32 place) {
    hal_run_lanes(s, place, (hal_lane_count() + 1) / 2, false);
}

#endif
