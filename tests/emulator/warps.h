/* What emulated device code and the emulated driver ask of warps.cu. */
#ifndef HALIOTIS_EMULATOR_WARPS_H
#define HALIOTIS_EMULATOR_WARPS_H

#define SHARED_MEMORY_SIZE (128 * 1024)

/* The place of a block's barrier. Any other synchronisation is named by its line. */
#define BARRIER (-1)

struct position {
    unsigned x;
};

#ifdef __cplusplus
extern "C" {
#endif

extern struct position threadIdx, blockIdx, blockDim;

/* Time passes only as warps take steps, so a run does not depend on the machine's load. */
extern unsigned emulated_nanoseconds;

/* Waits for all 32 lanes of the warp to arrive at the same place, and returns what each brought. */
const unsigned long long *synchronise(int place, unsigned long long value);

/* Synchronise, and return the lanes that brought `wanted`, or the least that any brought. */
unsigned lanes_with(int place, unsigned own, unsigned wanted);
unsigned least(int place, unsigned own);

/* Ends the running thread. */
__attribute__((noreturn)) void exit_thread(void);

/* The bytes that are left of its stack. */
unsigned long stack_left(void);

/* A kernel takes this one argument, or none. */
typedef void kernel_function(unsigned long long argument);
void run_grid(kernel_function *kernel, unsigned long long argument, unsigned blocks,
              unsigned threads);

#ifdef __cplusplus
}
#endif

#endif
