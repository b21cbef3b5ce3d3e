/* The entry points of a bundle's shared object: start a job, and run it for a while.
 *
 * A job runs on a native stack of its own, which lies below its memory. To pause or end, it
 * switches back to the runner's. */
#include "shared/calls.h"

#define HAL_EXPORT __attribute__((visibility("default")))

hal_u64 hal_counts[1 + HAL_COUNTER_COUNT] = {HAL_COUNTER_COUNT};
int hal_has_fma;

/* The runner maps the shared region only for a program that can read it. */
HAL_EXPORT const hal_u32 hal_cpu_maps_files = HAL_MAPS_FILES;

_Static_assert(sizeof(struct hal_state) <= 4096, "the runner maps one page for the state");

#define hal_state_of(context) ((struct hal_state *)((context)->stack_top - HAL_STACK_TOP))

/* What is left below the native stack's floor, for leaf functions and for the runner's callbacks.
 */
#define NATIVE_MARGIN (8 << 20)

/* A native frame is a few times its frame cost, or far more if nothing was optimised. */
#ifdef __OPTIMIZE__
#define NATIVE_RATIO 32
#else
#define NATIVE_RATIO 512
#endif

/* How many bytes the runner must map below a control stack of this size. */
HAL_EXPORT hal_u64 hal_cpu_native_stack_size(hal_u64 stack_limit) {
    hal_u64 most = 4ull << 30, size = NATIVE_RATIO * stack_limit;
    return (size < most ? size : most) + 2 * NATIVE_MARGIN;
}

/* The registers that a callee must keep, and then the address to go on at. */
enum { SAVED_REGISTERS = 6 };

/* Leaves one stack for another. The state arrives in the first argument's register. */
__attribute__((naked, noinline)) static void switch_stacks(struct hal_state *state, void **from,
                                                           void *to) {
    __asm__("push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
            "mov %rsp, (%rsi); mov %rdx, %rsp\n"
            "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; ret");
}

/* The compiler must not draw conclusions from the empty-looking function, so it is called by
 * pointer. */
static void (*volatile const switch_to)(struct hal_state *, void **, void *) = switch_stacks;

static void leave(struct hal_state *state, hal_i64 budget, hal_i64 frame, hal_u32 point) {
    state->budget = budget;
    state->context->frame = (hal_i32)frame;
    state->context->point = point;
    switch_to(state, &state->job_pointer, state->runner_pointer);
}

void hal_pause(struct hal_state *state, hal_i64 budget, hal_i64 frame, hal_u32 point) {
    leave(state, budget, frame, point);
}

void hal_stop(struct hal_state *state, hal_i64 budget, hal_i64 frame, hal_u64 how) {
    state->context->site = how >> 32;
    /* A guest can name outcome 0, which would mean that it is still running. */
    hal_job()->outcome = how >> 8 & 255 ?: HAL_OUTCOME_TRAP;
    hal_job()->status = how & 255;
    leave(state, budget, frame, 0);
    __builtin_trap();
}

void hal_stop_at_fault(struct hal_state *state, hal_i64 budget, hal_i64 frame,
                       const struct hal_access *member, hal_u64 base) {
    hal_declare_locals();
    for (; member[1].size != 0; member++) {
        hal_u64 first = base + member->offset, last = first + member->size - 1;
        _Bool is_valid = first + state->minus_low < hal_starts(state, member->size);
        _Bool is_read_only = HAL_READ_ONLY_SIZE && last >= HAL_STACK_TOP &&
                             first < HAL_STACK_TOP + HAL_READ_ONLY_SIZE;
        if (member->is_store ? !is_valid || is_read_only
                             : !is_valid && !hal_is_mapped(first, member->size))
            break;
    }
    hal_end(HAL_OUTCOME_SEGFAULT, 0, member->site);
}

void hal_await_input(struct hal_state *state, hal_i64 frame, hal_u32 site, hal_u64 position) {
    struct hal_cpu_context *context = state->context;
    context->frame = (hal_i32)frame, context->site = site;
    context->await_input(context, position);
}

void hal_read_beyond(struct hal_state *state, hal_i64 frame, hal_u32 site, hal_u64 index,
                     hal_u64 mask) {
    struct hal_cpu_context *context = state->context;
    context->frame = (hal_i32)frame, context->site = site;
    state->word_beyond = context->read_input ? context->read_input(context, index, mask) : 0;
}

void hal_widen(struct hal_state *state, hal_u64 size) {
    hal_u64 all = state->starts[0] + size;
    for (int less = 0; less < HAL_TABULATED_SIZES; less++)
        state->starts[less] = all - less;
}

/* The guest's stack may use all the room that the runner has left above the control stack. */
void hal_deepen_stack(struct hal_state *state, hal_i64 budget, hal_i64 frame, hal_u32 site,
                      hal_u64 pointer) {
    hal_declare_locals();
    hal_u64 depth = HAL_STACK_TOP - pointer;
    hal_u64 room = -state->context->control_top - HAL_STACK_MARGIN - 2 * HAL_STACK_STEP;
    hal_require(depth <= room, HAL_OUTCOME_STACK_OVERFLOW, site);
    hal_require(depth % 16 == 0, HAL_OUTCOME_SEGFAULT, site);
    hal_u64 low = (pointer - HAL_STACK_MARGIN) & -(hal_u64)HAL_STACK_STEP;
    hal_widen(state, -state->minus_low - low);
    state->minus_low = -low;
    state->context->stack_low = (hal_i32)(low - HAL_STACK_TOP);
}

static _Noreturn void run_job(struct hal_state *state) {
    hal_i64 frame = state->context->control_top;
    hal_stop(state, HAL_ENTRY(state, state->budget, frame).budget, frame, HAL_OUTCOME_TRAP << 8);
}

/* The job's memory must hold the image or the snapshot, and zeros everywhere else. `native_top` is
 * the end of the room for its native stack. */
HAL_EXPORT void hal_cpu_start(struct hal_cpu_context *context, char *native_top) {
    __builtin_cpu_init();
    if (!hal_has_fma && __builtin_cpu_supports("fma"))
        hal_has_fma = 1;
    hal_u64 native_size = hal_cpu_native_stack_size(context->batch.stack_limit);
    /* `run_job` starts as if it had been called: with the stack aligned above its return address.
     */
    void **start = (void **)((hal_u64)native_top & -16) - 2;
    start[0] = run_job;
    start[1] = 0;
    if (context->record_size == 0) {
        context->job.heap_end = HAL_STATIC_SIZE;
        context->stack_low = -HAL_STACK_STEP;
    }
    *hal_state_of(context) = (struct hal_state){
        .minus_low = -(hal_u64)(HAL_STACK_TOP + context->stack_low),
        .context = context,
        .frame_floor = (hal_i64)context->control_top - context->batch.stack_limit,
        .native_floor = native_top - native_size + NATIVE_MARGIN,
        .job_pointer = start - SAVED_REGISTERS,
    };
    hal_widen(hal_state_of(context), (hal_u64)-context->stack_low + context->job.heap_end);
}

/* Runs the job until it ends, or until the first test after it has spent `budget`. */
HAL_EXPORT void hal_cpu_resume(struct hal_cpu_context *context, hal_u64 budget) {
    struct hal_state *state = hal_state_of(context);
    state->budget = (hal_i64)budget;
    context->job.fuel += budget;
    switch_to(state, &state->runner_pointer, state->job_pointer);
    context->job.fuel -= (hal_u64)state->budget;
}
