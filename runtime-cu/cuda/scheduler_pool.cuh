/* The pool scheduler, for jobs that take different paths. A block has four times as many contexts
 * as lanes, each in contiguous memory. After a segment a warp goes where most contexts wait: lanes
 * that are elsewhere park theirs in shared memory, and take up others. No warp waits for another.
 *
 * A context that needs a status check or a new job waits at point 0, as for any other segment. */
#ifndef HALIOTIS_SCHEDULER_POOL_CUH
#define HALIOTIS_SCHEDULER_POOL_CUH

#include "gpu/jobs.h"

struct hal_pool_scheduler {
    /* Warps at many points are bound by fetching their code, so more of them would gain nothing. */
    static constexpr hal_u32 threads = 256, contexts = HAL_WARP_SIZE * 32, buckets = 256;
    /* A warp that holds this many contexts at one point goes on without an exchange. */
    static constexpr hal_u32 ready_lanes = 22;
    /* One that can fill this many lanes where it is looks no further. */
    static constexpr hal_u32 enough_lanes = 24;
    /* One exchange in this many takes the buckets in turn, so that contexts at rare points also
     * run. */
    static constexpr hal_u32 round_robin_period = 32;
    /* A context that still has no status check for this many launches is starved. */
    static constexpr hal_i32 patience = 16;
    static constexpr hal_u32 nowhere = ~0u;

    struct queues {
        /* For each bucket of points, a bit for every context that waits there: context `place` is
         * bit `place / 32` of word `place % 32`. */
        hal_u32 ready[buckets][HAL_WARP_SIZE];
        /* How many contexts wait in each bucket. It is never less than the number of bits in
         * `ready`. */
        hal_u32 waiting[buckets];
        /* Where a lane that has claimed a context tells the lane that will run it. */
        hal_u32 claimed[threads];
        hal_u32 deadline;
        /* The contexts that can still do something in this launch. */
        hal_u32 alive;
        /* Set while some context is starved. Spent budgets are then renewed only when nothing
         * else can run, so that the starved context gets a turn. */
        hal_u32 has_starved;
        hal_u32 exchanges;
    };

    struct parked {
        hal_record record;
        hal_progress progress;
        hal_u64 top;
    };
    static_assert(sizeof(parked) / 8 % 2 == 1, "the size must be an odd number of words");

    static constexpr hal_shape shape = {2, 1, threads, contexts, sizeof(queues), sizeof(parked)};
    static constexpr int blocks = 1;

    /* ptxas would work out the address again at each use, in six instructions. */
    HAL_INLINE queues &shared_queues() {
        hal_u32 address = hal_opaque(__cvta_generic_to_shared(hal_shared));
        return *static_cast<queues *>(__cvta_shared_to_generic(address));
    }

    HAL_INLINE hal_progress &parked_progress(hal_record *record) {
        return reinterpret_cast<parked *>(record)->progress;
    }

    HAL_INLINE hal_u32 peek(const hal_u32 &word) {
        return *(const volatile hal_u32 *)&word;
    }

    HAL_INLINE hal_u32 warp_maximum(hal_u32 value) {
        return ~hal_warp_minimum(~value);
    }

    HAL_INLINE hal_u32 bucket_of(hal_u32 point) {
        return point == 0 ? 0 : max(point % buckets, 1u);
    }

    /* The point that a lane's context waits at. */
    HAL_INLINE hal_u32 waiting_point(const hal_state &s) {
        return s.place == nowhere                                               ? nowhere
               : hal_needs_status_check(&s) || s.progress.point == HAL_NO_POINT ? 0
                                                                                : s.progress.point;
    }

    HAL_INLINE void release(hal_state &s) {
        s.place = nowhere;
        s.progress.point = HAL_NO_POINT;
    }

    /* Parks the contexts of the lanes that are `leaving`. The whole warp calls this. */
    HAL_INLINE void park(queues &queues, hal_state &s, bool leaving, hal_u32 point, hal_u32 peers) {
        if (leaving) {
            parked_progress(hal_record_of(&s)) = s.progress;
            if (hal_rank(peers) == 0)
                atomicAdd(&queues.waiting[bucket_of(point)], __popc(peers));
        }
        __syncwarp();
        hal_fence();
        if (leaving) {
            atomicOr(&queues.ready[bucket_of(point)][s.place % HAL_WARP_SIZE],
                     1u << s.place / HAL_WARP_SIZE);
            release(s);
        }
    }

    /* Fills the empty lanes from a bucket. Each lane claims from its own word of the bucket, for
     * whichever lane is in need. */
    HAL_INLINE void fill(queues &queues, hal_state &s, hal_u32 bucket) {
        hal_u32 &word = queues.ready[bucket][hal_lane()];
        hal_u32 *claimed = queues.claimed + (threadIdx.x - hal_lane());
        hal_u32 empty = __ballot_sync(HAL_ALL_LANES, s.place == nowhere), count = 0;
        for (hal_u32 wanted = __popc(empty); count < wanted;) {
            hal_u32 rows = peek(word), row = __ffs(rows) - 1;
            hal_u32 offers = __ballot_sync(HAL_ALL_LANES, rows != 0);
            if (offers == 0)
                break;
            bool won = rows != 0 && hal_rank(offers) < wanted - count &&
                       (atomicAnd(&word, ~(1u << row)) >> row & 1) != 0;
            hal_u32 winners = __ballot_sync(HAL_ALL_LANES, won);
            if (won)
                claimed[count + hal_rank(winners)] = row * HAL_WARP_SIZE + hal_lane();
            count += __popc(winners);
        }
        if (count == 0)
            return;
        if (hal_lane() == 0)
            atomicSub(&queues.waiting[bucket], count);
        hal_fence();
        __syncwarp();
        if (s.place == nowhere && hal_rank(empty) < count) {
            s.place = claimed[hal_rank(empty)];
            const parked &context = reinterpret_cast<parked *>(&queues + 1)[s.place];
            s.anchor.record = __cvta_generic_to_shared(&context.record);
            s.top = context.top;
            s.progress = context.progress;
        }
        __syncwarp();
    }

    /* A bucket and its score as one number, so that the greatest number names the best bucket. */
    HAL_INLINE hal_u32 offer(queues &queues, hal_u32 bucket, hal_u32 count) {
        bool held_back = bucket == 0 && peek(queues.has_starved);
        return count == 0 ? 0 : (held_back ? 1 : 1 + count) * buckets + bucket;
    }

    HAL_INLINE hal_u32 offer_round_robin(queues &queues) {
        if (hal_lane() != 0)
            return 0;
        hal_u32 exchange = atomicAdd(&queues.exchanges, 1u),
                bucket = exchange / round_robin_period % buckets;
        bool is_due = exchange % round_robin_period == 0 && peek(queues.waiting[bucket]) != 0;
        return is_due ? offer(queues, bucket, contexts) : 0;
    }

    /* The point that most lanes wait at, in the low bits, and the number of those lanes above
     * it. */
    template <int point_bits> HAL_INLINE hal_u32 commonest(hal_u32 point, hal_u32 peers) {
        bool votes = point != nowhere && point != 0;
        return warp_maximum(votes ? __popc(peers) << point_bits | point : 0);
    }

    template <int point_bits> HAL_INLINE hal_u32 next(hal_state &s) {
        hal_u32 point = waiting_point(s);
        hal_u32 peers = __match_any_sync(HAL_ALL_LANES, point);
        hal_u32 favourite = commonest<point_bits>(point, peers);
        if (favourite >> point_bits >= ready_lanes)
            return favourite & ((1u << point_bits) - 1);
        queues &queues = shared_queues();
        if (__any_sync(HAL_ALL_LANES, point == 0) &&
            hal_is_past(peek(queues.deadline), hal_nanoseconds()))
            return 0;

        hal_u32 bucket = bucket_of(point);
        hal_u32 count = point == nowhere ? 0 : __popc(peers) + peek(queues.waiting[bucket]);
        hal_u32 best = warp_maximum(max(offer(queues, bucket, count), offer_round_robin(queues)));
        if (best / buckets <= enough_lanes) {
            hal_u32 fullest = best;
#pragma unroll
            for (hal_u32 other = hal_lane(); other < buckets; other += HAL_WARP_SIZE)
                fullest = max(fullest, offer(queues, other, peek(queues.waiting[other])));
            best = warp_maximum(fullest);
        }
        if (best == 0)
            return 0;
        park(queues, s, point != nowhere && bucket != best % buckets, point, peers);
        fill(queues, s, best % buckets);
        if (best % buckets == 0)
            return 0;

        /* Several points may share the bucket. The commonest runs. */
        point = waiting_point(s);
        peers = __match_any_sync(HAL_ALL_LANES, point);
        return commonest<point_bits>(point, peers) & ((1u << point_bits) - 1);
    }

    /* Checks the status of the contexts that the warp holds at point 0, and refills them. One
     * that has no job, or no room for its report, is left out for the rest of the launch. */
    HAL_INLINE void serve(hal_state &s, bool in_time, hal_tally &tally) {
        bool due = waiting_point(s) == 0;
        if (!__any_sync(HAL_ALL_LANES, due))
            return;
        hal_context &context = *hal_context_at(&s, due ? s.place : 0);
        hal_phase phase = due ? context.phase : HAL_ABSENT;
        if (phase == HAL_RUNNING) {
            hal_check_status(&context, &phase, &s, &tally);
            context.starved = 0;
        }
        if (in_time)
            hal_replace_jobs(&context, &phase, &s, true);
        else
            hal_report_finished(&context, &phase, &s);
        if (due) {
            context.phase = phase;
            *(volatile hal_u32 *)&shared_queues().has_starved = 0;
            if (phase != HAL_RUNNING && phase != HAL_CLEANING) {
                parked_progress(hal_record_of(&s)) = s.progress;
                release(s);
                atomicSub(&shared_queues().alive, 1u);
            }
        }
    }

    HAL_INLINE void fill_queues(hal_tally &tally) {
        hal_state s;
        queues &queues = shared_queues();
        for (hal_u32 word = threadIdx.x; word < sizeof queues / 8; word += blockDim.x)
            hal_shared[word] = 0;
        __syncthreads();
        if (threadIdx.x == 0) {
            queues.deadline = hal_nanoseconds() + hal_launch.slice_ticks;
            queues.alive = hal_place_count(&s);
        }
        for (hal_u32 place = threadIdx.x; place < hal_place_count(&s); place += blockDim.x) {
            hal_context &context = *hal_context_at(&s, place);
            s.progress = context.progress;
            hal_hold(&s, place);
            tally.fuel -= hal_fuel_since_check(context.phase, s.progress.budget);
            *reinterpret_cast<parked *>(hal_record_at(place)) = {context.record, s.progress, s.top};
            if (context.phase != HAL_RUNNING)
                s.progress.point = HAL_NO_POINT;
            else if (++context.starved > patience)
                atomicOr(&queues.has_starved, 1u);
            park(queues, s, true, waiting_point(s),
                 __match_any_sync(HAL_ALL_LANES, waiting_point(s)));
        }
        __syncthreads();
    }

    HAL_INLINE void run() {
        hal_tally tally = {};
        fill_queues(tally);
        hal_state s = {};
        release(s);
        for (bool in_time = true; in_time;) {
            hal_u32 turns = hal_run_round(&s);
            hal_tally_round(&tally, &s);
            tally.segments += hal_lane() == 0 ? turns : 0;
            in_time = !hal_launch_is_over(&s, peek(shared_queues().deadline), hal_nanoseconds());
            bool is_idle = turns == 0 && __all_sync(HAL_ALL_LANES, s.place == nowhere);
            serve(s, in_time, tally);
            if (is_idle && __any_sync(HAL_ALL_LANES, peek(shared_queues().alive) == 0))
                break;
            if (is_idle)
                __nanosleep(1000);
        }
        if (s.place != nowhere)
            parked_progress(hal_record_of(&s)) = s.progress;
        __syncthreads();
        for (hal_u32 place = threadIdx.x; place < hal_place_count(&s); place += blockDim.x) {
            hal_context &context = *hal_context_at(&s, place);
            context.progress = parked_progress(hal_record_at(place));
            context.record = *hal_record_at(place);
            tally.fuel += hal_fuel_since_check(context.phase, context.progress.budget);
        }
        hal_publish(&tally, &s);
    }
};

#endif
