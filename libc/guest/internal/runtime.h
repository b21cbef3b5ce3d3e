/* Helpers over the runtime's primitives, shared by all of our C. */
#ifndef HAL_RUNTIME_H
#define HAL_RUNTIME_H

#include <errno.h>
#include <haliotis/primitives.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
/* This must come before musl's syscall.h, which makes a macro of a function that it declares. */
#include <unistd.h>

/* A call to anything but a small leaf is a trip through the scheduler. Hot paths are kept flat with
 * `always_inline`, and what they rarely need is kept out of them with `never_inline`. */
#define always_inline inline __attribute__((__always_inline__))
#define never_inline __attribute__((__noinline__))
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* A field of the job's header, or those of its bits that are in a mask. Each lies within one word.
 */
#define JOB_FIELD(name) JOB_BITS(name, -1)
#define JOB_BITS(name, mask)                                                                       \
    ((JOB_TYPE(name))(__hal_input_bits(JOB_OFFSET(name) / 8, (hal_u64)(JOB_TYPE(name))(mask)       \
                                                                 << JOB_SHIFT(name)) >>            \
                      JOB_SHIFT(name)))
#define JOB_TYPE(name) __typeof__(((struct hal_job_header *)0)->name)
#define JOB_SHIFT(name) (JOB_OFFSET(name) % 8 * 8)
#define JOB_OFFSET(name) offsetof(struct hal_job_header, name)

/* The time of day at which the job began, in seconds. */
#define JOB_START (JOB_FIELD(seed) + JOB_FIELD(number))

/* The user and group that own the job and all of its files. */
#define HAL_USER 1000

enum region { JOB_REGION, SHARED_REGION };

static always_inline hal_u64 region_word(enum region region, hal_u64 index) {
    return region == SHARED_REGION ? __hal_shared_word(index) : __hal_input_word(index);
}

static always_inline unsigned char region_byte(enum region region, hal_u64 offset) {
    return region_word(region, offset / 8) >> offset % 8 * 8;
}

static always_inline size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static always_inline size_t larger(size_t a, size_t b) {
    return a > b ? a : b;
}

/* Sets errno and returns -1. */
static always_inline int fail(int error) {
    errno = error;
    return -1;
}

void __hal_copy_from_region(void *to, enum region, hal_u64 offset, size_t size);

/* Appends bytes to one stream of the output log. */
void __hal_emit(enum hal_stream, const void *bytes, size_t size);

/* Under `--sanitize address` the library is built again, with the folder `sanitizer`. */
#ifdef HAL_SANITIZES
void __hal_check_range(const void *start, size_t size, int is_write);
void __hal_emit_unchecked(enum hal_stream, const void *bytes, size_t size);
hal_u64 __hal_grow_valid(hal_u64 size);
#define check_read(start, size) __hal_check_range(start, size, false)
#define __hal_grow(size) __hal_grow_valid(size)
#define uninstrumented __attribute__((no_sanitize("address")))
#else
#define uninstrumented
#endif

/* Names a call that cannot work in the job's result, and sets errno to ENOSYS. */
void __hal_unsupported(const char *name);

/* The time since the job began, in two forms, and the time of day. */
hal_u64 __hal_elapsed(void);
struct timespec __hal_since_start(void);
struct timespec __hal_now(void);

/* The next bytes of the job's repeatable entropy. */
void __hal_entropy(void *to, size_t size);

#endif
