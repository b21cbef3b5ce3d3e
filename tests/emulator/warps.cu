/* Runs a kernel's threads as coroutines. A warp's lanes each run until they next synchronise,
 * and then another warp, drawn at random, has a step. Lanes that wait at different places end
 * the process. */
#include "warps.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

enum { LANES = 32, MOST_WARPS = 32, STACK_SIZE = 10 << 20, ENDED = -2, STEP_NANOSECONDS = 300 };

enum { STAGGER = 192 };

/* What `__builtin_setjmp` keeps. */
typedef void *jmp_buf[5];

struct warp {
    jmp_buf lanes[LANES], exits[LANES];
    char *stacks[LANES];
    /* The lanes read one set while they fill the other. */
    unsigned long long values[2][LANES];
    int places[LANES];
    unsigned steps;
    /* The last question that a lane asked about the values, which the next is likely to repeat. */
    unsigned asked_at, wanted, answer;
};

extern "C" {
position threadIdx, blockIdx, blockDim;
unsigned emulated_nanoseconds;
unsigned long long hal_shared[SHARED_MEMORY_SIZE / 8];
}

static warp warps[MOST_WARPS];
static jmp_buf scheduler;
static kernel_function *running_kernel;
static unsigned long long running_argument;
static unsigned seed = 1;

/* The builtin may not be in the function that it jumps to. */
__attribute__((noinline)) static void jump(jmp_buf to) {
    __builtin_longjmp(to, 1);
}

const unsigned long long *synchronise(int place, unsigned long long value) {
    warp &own = warps[threadIdx.x / LANES];
    unsigned long long *values = own.values[own.steps % 2];
    values[threadIdx.x % LANES] = value;
    own.places[threadIdx.x % LANES] = place;
    if (__builtin_setjmp(own.lanes[threadIdx.x % LANES]) == 0)
        jump(scheduler);
    return values;
}

unsigned lanes_with(int place, unsigned own, unsigned wanted) {
    const unsigned long long *values = synchronise(place, own);
    warp &all = warps[threadIdx.x / LANES];
    if (all.asked_at != all.steps || all.wanted != wanted) {
        all.asked_at = all.steps;
        all.wanted = wanted;
        all.answer = 0;
        for (unsigned lane = 0; lane < LANES; lane++)
            all.answer |= ((unsigned)values[lane] == wanted) << lane;
    }
    return all.answer;
}

unsigned least(int place, unsigned own) {
    const unsigned long long *values = synchronise(place, own);
    warp &all = warps[threadIdx.x / LANES];
    if (threadIdx.x % LANES == 0) {
        all.answer = own;
        for (unsigned lane = 0; lane < LANES; lane++)
            all.answer = (unsigned)values[lane] < all.answer ? values[lane] : all.answer;
    }
    return all.answer;
}

static void run_thread() {
    for (;; synchronise(ENDED, 0))
        if (__builtin_setjmp(warps[threadIdx.x / LANES].exits[threadIdx.x % LANES]) == 0)
            running_kernel(running_argument);
}

void exit_thread() {
    jump(warps[threadIdx.x / LANES].exits[threadIdx.x % LANES]);
    abort();
}

unsigned long stack_left() {
    char *end = warps[threadIdx.x / LANES].stacks[threadIdx.x % LANES];
    return (char *)__builtin_frame_address(0) - end + threadIdx.x * STAGGER;
}

static void resume(warp &own, unsigned lane) {
    if (__builtin_setjmp(scheduler) != 0)
        return;
    if (own.stacks[lane])
        jump(own.lanes[lane]);
    ucontext_t start;
    getcontext(&start);
    start.uc_stack.ss_sp = own.stacks[lane] = (char *)malloc(STACK_SIZE);
    /* Stacks that end alike would all want the same lines of the cache. */
    start.uc_stack.ss_size = STACK_SIZE - threadIdx.x * STAGGER;
    makecontext(&start, run_thread, 0);
    setcontext(&start);
}

static void step(unsigned index) {
    warp &own = warps[index];
    own.steps++;
    emulated_nanoseconds += STEP_NANOSECONDS;
    for (unsigned lane = 0; lane < LANES; lane++) {
        threadIdx.x = index * LANES + lane;
        resume(own, lane);
        if (own.places[lane] != own.places[0]) {
            fprintf(stderr, "lane 0 waits at %d, but lane %u at %d\n", own.places[0], lane,
                    own.places[lane]);
            abort();
        }
    }
}

static void run_block(unsigned warp_count) {
    /* Shared memory starts as whatever the last block left. */
    memset(hal_shared, 0xa5, sizeof hal_shared);
    for (unsigned index = 0; index < warp_count; index++)
        warps[index].places[0] = 0;
    for (bool at_barrier = true; at_barrier;) {
        unsigned ready[MOST_WARPS], count = 0;
        for (unsigned index = 0; index < warp_count; index++)
            if (warps[index].places[0] != ENDED)
                ready[count++] = index;
        for (at_barrier = false; count > 0;) {
            unsigned &chosen = ready[rand_r(&seed) % count];
            step(chosen);
            int place = warps[chosen].places[0];
            at_barrier |= place == BARRIER;
            if (place == BARRIER || place == ENDED)
                chosen = ready[--count];
        }
    }
}

void run_grid(kernel_function *kernel, unsigned long long argument, unsigned blocks,
              unsigned threads) {
    running_kernel = kernel;
    running_argument = argument;
    blockDim.x = threads;
    for (blockIdx.x = 0; blockIdx.x < blocks; blockIdx.x++)
        run_block(threads / LANES);
}
