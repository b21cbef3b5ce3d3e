/* Virtual time. It advances with fuel and jumps when the job sleeps, so every run is the same. */
#include "clock.h"
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/times.h>

#define TICKS_PER_SECOND 100

hal_u64 __hal_slept;

static always_inline hal_u64 computed(void) {
    _Static_assert(HAL_FUEL_PER_SECOND % SECOND == 0, "fuel divides evenly into nanoseconds");
    return __hal_fuel() / (HAL_FUEL_PER_SECOND / SECOND);
}

hal_u64 __hal_elapsed(void) {
    return computed() + __hal_slept;
}

struct timespec __hal_since_start(void) {
    return to_timespec(__hal_elapsed());
}

struct timespec __hal_now(void) {
    struct timespec now = __hal_since_start();
    now.tv_sec += JOB_START;
    return now;
}

int __clock_gettime(clockid_t clock, struct timespec *result) {
    if ((unsigned)clock > CLOCK_BOOTTIME)
        return fail(EINVAL);
    if (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE)
        *result = __hal_now();
    else if (clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID)
        *result = to_timespec(computed());
    else
        *result = to_timespec(__hal_elapsed());
    return 0;
}
weak_alias(__clock_gettime, clock_gettime);

int clock_getres(clockid_t clock, struct timespec *result) {
    if ((unsigned)clock > CLOCK_BOOTTIME)
        return fail(EINVAL);
    if (result)
        *result = to_timespec(1);
    return 0;
}

time_t time(time_t *result) {
    time_t now = __hal_now().tv_sec;
    if (result)
        *result = now;
    return now;
}

int gettimeofday(struct timeval *result, void *zone) {
    struct timespec now = __hal_now();
    if (result)
        *result = (struct timeval){now.tv_sec, now.tv_nsec / 1000};
    if (zone)
        *(struct timezone *)zone = (struct timezone){0};
    return 0;
}

clock_t clock(void) {
    return computed() / (SECOND / CLOCKS_PER_SEC);
}

clock_t times(struct tms *result) {
    if (result)
        *result = (struct tms){.tms_utime = computed() / (SECOND / TICKS_PER_SECOND)};
    return __hal_elapsed() / (SECOND / TICKS_PER_SECOND);
}

int getrusage(int who, struct rusage *result) {
    __builtin_memset(result, 0, offsetof(struct rusage, __reserved));
    if (who != RUSAGE_CHILDREN)
        result->ru_utime = to_timeval(computed());
    return 0;
}
