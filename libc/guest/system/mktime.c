/* mktime, which settles as glibc's does the local times that are repeated or skipped when the
 * clocks change, and those whose `tm_isdst` is wrong. */
#include "runtime.h"
#include <time.h>

/* No period of summer time is shorter than the step, and no gap between two longer than twice the
 * reach. */
#define SEARCH_STEP (167 * 3600)
#define SEARCH_REACH (2656 * 86400)

/* The offset of the nearest time that is, or is not, summer time. Failing that, an hour's shift. */
static long nearest_offset(time_t moment, const struct tm *found, bool is_summer) {
    for (long distance = SEARCH_STEP; distance < SEARCH_REACH; distance += SEARCH_STEP) {
        for (int side = -1; side <= 1; side += 2) {
            struct tm other;
            if (localtime_r(&(time_t){moment + side * distance}, &other) &&
                !!other.tm_isdst == is_summer)
                return other.tm_gmtoff;
        }
    }
    return found->tm_gmtoff + (is_summer ? 3600 : -3600);
}

time_t mktime(struct tm *time) {
    /* A repeated time gets the offset of the last call, if it can. */
    static long offset;

    tzset();
    /* Seconds beyond a minute are time that passes, and no part of what the clock shows. */
    struct tm found = *time;
    found.tm_sec = time->tm_sec < 0 ? 0 : time->tm_sec > 59 ? 59 : time->tm_sec;
    long extra_seconds = (long)time->tm_sec - found.tm_sec;
    time_t shown = timegm(&found);
    if (shown == -1 && found.tm_year != 69)
        return -1;

    bool is_skipped = false;
    for (int round = 0; round < 6; round++) {
        if (!localtime_r(&(time_t){shown - offset}, &found))
            return -1;
        if (found.tm_gmtoff == offset)
            break;
        /* For a skipped time, each offset leads to the other. */
        is_skipped = round >= 2;
        if (is_skipped && !found.tm_isdst == (time->tm_isdst > 0))
            break;
        offset = found.tm_gmtoff;
    }
    if (!is_skipped && time->tm_isdst >= 0 && !time->tm_isdst != !found.tm_isdst)
        offset = nearest_offset(shown - offset, &found, time->tm_isdst);

    time_t moment = shown - offset + extra_seconds;
    if (!localtime_r(&moment, &found))
        return -1;
    *time = found;
    return moment;
}
