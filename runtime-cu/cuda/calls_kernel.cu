/* The kernel of the engine `calls`: the start and the end of a job, and the host's orders. */
#include "shared/calls.h"

#include "gpu/series.h"
#include "gpu/start.h"

/* A function's native frame is checked only once it exists, and a leaf's is never checked. A frame
 * holds spilled values, and the registers that it saves for its caller. */
#define HAL_NATIVE_MARGIN (2 * (16 * HAL_MOST_LIVE_VALUES + 512))

/* The longest that a paused job sleeps before it looks again. */
#define HAL_NAP_NANOSECONDS 1000000

#define hal_orders() hal_global(hal_calls_orders, hal_launch.orders)
#define hal_slots() hal_global(hal_calls_slots, hal_launch.free_slots)

/* The free slots wait in a ring. A word of it holds a slot's number plus 1, or 0. */
HAL_INLINE hal_u32 *hal_ring_word(hal_u64 position) {
    return reinterpret_cast<hal_u32 *>(hal_slots() + 1) + position % hal_launch.slot_count;
}

HAL_INLINE hal_u32 hal_take_slot() {
    hal_u64 turn = atomicAdd(&hal_slots()->taken, 1ull);
    if (turn < hal_launch.slot_count)
        return turn;
    hal_u32 word;
    while ((word = atomicExch(hal_ring_word(turn), 0u)) == 0)
        __nanosleep(HAL_NAP_NANOSECONDS / 16);
    __threadfence();
    return word - 1;
}

HAL_INLINE void hal_return_slot(hal_u32 slot) {
    hal_u32 *word = hal_ring_word(atomicAdd(&hal_slots()->returned, 1ull));
    while (atomicCAS(word, 0u, slot + 1) != 0) {
    }
}

__device__ void hal_report_job(hal_u32 outcome, hal_u32 status, hal_budget budget) {
    const hal_job &job = hal_own_context()->job;
    hal_wave *wave = hal_global(hal_wave, hal_own_warp().wave);
    hal_u64 fuel = job.fuel - (hal_u64)(hal_i64)budget;
    if (hal_has_faulted(budget) ||
        (outcome == HAL_OUTCOME_EXIT && fuel > hal_launch.batch.fuel_limit)) {
        outcome = HAL_HANDBACK_REPLAY;
        status = hal_saw_nan(budget) ? HAL_CALLS_SAW_NAN : 0;
    }
    if (outcome == HAL_OUTCOME_EXIT) {
        hal_own_context()->dirty_start = hal_own_range().low - HAL_STACK_TOP;
        hal_own_context()->dirty_end = job.heap_end;
    }
    hal_u32 kept = outcome == HAL_OUTCOME_EXIT ? job.log_count : 0;
    hal_u32 words = sizeof(hal_report) / 8 + kept;
    hal_u64 *place = reinterpret_cast<hal_u64 *>(wave + 1) + atomicAdd(&wave->reserved, words);
    hal_report *report = reinterpret_cast<hal_report *>(place);
    *report = {(hal_u64)blockIdx.x * HAL_WARP_SIZE + threadIdx.x,
               fuel,
               outcome,
               status,
               job.heap_end,
               (hal_i32)(hal_own_range().low - HAL_STACK_TOP),
               job.out_of_memory,
               kept};
    const hal_u64 *__restrict__ log = hal_words(job.log);
    hal_u64 *__restrict__ copy = reinterpret_cast<hal_u64 *>(report + 1);
    for (hal_u32 index = 0; index < kept; index++)
        copy[index] = log[index];
    if (!hal_has_faulted(budget))
        atomicAdd(&hal_slots()->fuel, (hal_u64)(HAL_BUDGET - budget));
    __threadfence();
    atomicAdd(&wave->committed, words);
    if (atomicSub(&hal_own_warp().alive, 1u) == 1)
        hal_return_slot(hal_own_warp().slot);
}

__device__ void hal_append(hal_u64 entry) {
    hal_context *context = hal_own_context();
    if (context->job.log_count == hal_launch.log_capacity)
        hal_leave(HAL_HANDBACK_NEEDS_LOG, 0, 0);
    hal_words(context->job.log)[context->job.log_count++] = entry;
    context->output_room -= hal_entry_cost(entry);
    hal_require(context->output_room >= 0, HAL_OUTCOME_OUTPUT_LIMIT, 0);
}

/* ptxas starts a function that sleeps or waits for an atomic with a YIELD, after which the lanes of
 * a warp never rejoin. That costs up to ten times, so such code is a function that seldom runs. */
static __device__ __noinline__ void hal_pause_or_leave(hal_u64 used) {
    hal_u64 quota_and_pause;
    while ((quota_and_pause = hal_read_afresh((hal_u64)&hal_orders()->straggler_quota)) >> 32 != 0)
        __nanosleep(HAL_NAP_NANOSECONDS);
    hal_u32 *stragglers = &hal_slots()->stragglers;
    if (used < hal_read_afresh((hal_u64)&hal_orders()->straggler_fuel) ||
        (hal_u32)hal_read_afresh((hal_u64)stragglers) >= (hal_u32)quota_and_pause)
        return;
    if (atomicAdd(stragglers, 1u) < (hal_u32)quota_and_pause)
        hal_leave(HAL_HANDBACK_STRAGGLER, 0, 0);
    atomicSub(stragglers, 1u);
}

/* A volatile load would bring a YIELD too, so this one only skips the cache. */
HAL_INLINE void hal_follow_orders(hal_u64 used) {
    if (used >= hal_read_afresh((hal_u64)&hal_orders()->attention_fuel))
        hal_pause_or_leave(used);
}

__device__ hal_budget hal_refuel(hal_budget budget) {
    hal_u64 used = hal_job()->fuel;
    if (hal_has_faulted(budget) || used > hal_launch.batch.fuel_limit)
        hal_leave(HAL_HANDBACK_REPLAY, 0, budget);
    hal_follow_orders(used);
    hal_job()->fuel = used + HAL_BUDGET;
    hal_add_without_waiting((hal_u64)&hal_slots()->fuel, HAL_BUDGET);
    return budget + HAL_BUDGET;
}

/* Undoes what the last job in the lane's window may have changed. Every lane works outwards from
 * the top of the stack, so their stores coalesce. */
HAL_INLINE void hal_restore_window(hal_u64 top, const hal_context &last, const hal_start &start) {
    hal_u64 *cells = hal_global(hal_u64, top);
    const hal_u64 *source = hal_global(hal_u64, start.top);
    const bool is_known = last.dirty_end != 0;
    const hal_i32 low = is_known ? min(last.dirty_start, start.stack_low) : hal_launch.stack_floor;
    const hal_i32 end = is_known ? last.dirty_end : hal_launch.data_size;
    for (hal_i64 cell = -1; cell >= low / 8; cell--)
        cells[cell * HAL_WARP_SIZE] = cell < start.data_start / 8 ? 0 : __ldg(source + cell);
#pragma unroll 8
    for (hal_i64 cell = is_known ? HAL_READ_ONLY_SIZE / 8 : 0; cell < start.data_end / 8; cell++)
        cells[cell * HAL_WARP_SIZE] = __ldg(source + cell);
    for (hal_i64 cell = start.data_end / 8; cell < end / 8; cell++)
        cells[cell * HAL_WARP_SIZE] = 0;
}

extern "C" {
__constant__ struct hal_calls_launch hal_launch;

/* The runner adds this to the stack that it gives each thread. */
__device__ hal_u32 hal_calls_native_margin = HAL_NATIVE_MARGIN;

__device__ hal_u32 hal_start_times[HAL_GATHERING_ROWS][HAL_GATHERING_COLUMNS];

__device__ hal_u64 hal_cache_policy;
__global__ void hal_prepare() {
    hal_cache_policy = hal_ordinary_cache_policy();
}

__global__ __launch_bounds__(HAL_WARP_SIZE) void hal_calls(hal_u64 wave_address) {
    const hal_wave *wave = hal_global(hal_wave, wave_address);
    const hal_u32 first = blockIdx.x * HAL_WARP_SIZE;
    hal_warp &warp = hal_own_warp();
    if (threadIdx.x == 0) {
        warp.wave = wave_address;
        warp.slot = hal_take_slot();
        warp.alive = min((hal_u32)wave->job_count - first, (hal_u32)HAL_WARP_SIZE);
        warp.native_floor = hal_native_stack() - hal_launch.native_stack_size + HAL_NATIVE_MARGIN;
        atomicAdd(&hal_slots()->started, warp.alive);
    }
    __syncwarp();
    if (first + threadIdx.x >= wave->job_count)
        hal_exit_thread();

    hal_queued_job queued =
        (reinterpret_cast<const hal_queued_job *>(wave) - wave->job_count)[first + threadIdx.x];
    hal_context context = {{hal_input_of_queued(queued, queued.input), queued.input_size}};
    context.job.log = hal_launch.logs + 8ull * hal_launch.log_capacity * hal_own_index();
    const bool resumes = context.resumes = queued.flags & HAL_JOB_RESUMES;
    const hal_start start = hal_start_of(&hal_launch, hal_launch.image + HAL_SHARED_DATA_SIZE,
                                         HAL_IMAGE_SIZE, HAL_STATIC_SIZE);
    hal_begin_job(context.job, start);
    /* No log is large enough to reach the cap. */
    context.output_room =
        min(hal_launch.batch.output_limit, 1ull << 30) - hal_resumed(output_size, 0);
    const hal_context last = *hal_own_context();
    *hal_own_context() = context;
    hal_u64 top =
        hal_launch.first_top + hal_launch.window_size * HAL_WARP_SIZE * warp.slot + 8 * threadIdx.x;
    hal_own_range() = {top - (hal_u64)HAL_STACK_TOP * HAL_WARP_SIZE,
                       HAL_STACK_TOP + start.stack_low, HAL_STACK_TOP + start.heap_end};
    hal_follow_orders(0);
    hal_restore_window(top, last, start);
    HAL_ENTRY(HAL_BUDGET, hal_launch.control_top, 0);
    hal_give_back();
}
}
