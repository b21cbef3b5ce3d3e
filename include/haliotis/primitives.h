/* All that a guest can ask of the runtime. `lower` turns each call into a few instructions of
 * trusted code. None of them takes a pointer or loops, so none can fault or outlast a time slice.
 *
 * The module also leaves `setjmp`, `_setjmp`, `sigsetjmp` and `__sigsetjmp` undefined: `lower`
 * expands them in the caller, and stores a serial in the first 8 bytes of the jmp_buf. */
#ifndef HALIOTIS_PRIMITIVES_H
#define HALIOTIS_PRIMITIVES_H

#include "job.h"

#define HAL_PRIMITIVE(name) __attribute__((import_module("haliotis"), import_name(#name)))

/* The size of the job's input region in bytes. Where standard input is still arriving, this waits
 * until the region is larger than `position` or complete. */
HAL_PRIMITIVE(input_size) hal_u64 __hal_input_size(hal_u64 position);

/* The 8 bytes at offset `8 * index` of the job's input region, or of the region that all jobs
 * share. Bytes past the end are zero. */
HAL_PRIMITIVE(input_word) hal_u64 __hal_input_word(hal_u64 index);
HAL_PRIMITIVE(shared_word) hal_u64 __hal_shared_word(hal_u64 index);

/* The bits of an input word that are in the mask. A snapshot then does not depend on the others. */
HAL_PRIMITIVE(input_bits) hal_u64 __hal_input_bits(hal_u64 index, hal_u64 mask);

/* Where the shared region can be read as memory. A program that calls this pays a little at every
 * access. */
HAL_PRIMITIVE(shared_address) hal_u64 __hal_shared_address(void);

/* Appends an entry to the output log, or ends the job at the output limit. */
HAL_PRIMITIVE(output) void __hal_output(hal_u64 entry);

/* Moves the break up by `size` bytes, rounded up to 16, and returns the old break. The new bytes
 * are zero, and the break never moves down. At the memory limit it returns 0 and marks the result
 * as out of memory. */
HAL_PRIMITIVE(grow) hal_u64 __hal_grow(hal_u64 size);

/* The fuel that the job has used. */
HAL_PRIMITIVE(fuel) hal_u64 __hal_fuel(void);

/* Ends the job with an `enum hal_outcome`. */
HAL_PRIMITIVE(end) _Noreturn void __hal_end(hal_u32 outcome, hal_u32 status);

/* One step of longjmp. If the newest live setjmp record has this serial, its setjmp returns
 * `value`. Otherwise the record is dropped and the call returns. With no record left it traps. */
HAL_PRIMITIVE(unwind) void __hal_unwind(hal_u64 serial, int value);

/* A yield point. */
HAL_PRIMITIVE(yield) void __hal_yield(void);

HAL_PRIMITIVE(fma) double __hal_fma(double x, double y, double z);
HAL_PRIMITIVE(fmaf) float __hal_fmaf(float x, float y, float z);

#endif
