/* What musl's calendar and time zones need in order to behave as glibc's. musl.edits adds the uses.
 */
#include "runtime.h"
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* gmtime and localtime overwrite each other's results. */
struct tm __hal_shared_time;

/* A copy of a zone's name that lasts, since `tm_zone` must survive a change of zone. */
char *__hal_keep_zone_name(const char *name) {
    static struct kept {
        struct kept *next;
        char name[];
    } *all;
    struct kept *kept = all;
    while (kept && strcmp(kept->name, name))
        kept = kept->next;
    if (!kept && (kept = __libc_malloc(sizeof *kept + strlen(name) + 1))) {
        strcpy(kept->name, name);
        kept->next = all;
        all = kept;
    }
    return kept ? kept->name : "";
}

/* The job was given no file for the zone that `TZ` names. The native program probably finds one, so
 * the result says that UTC took its place. */
void __hal_report_missing_zone(const char *zone) {
    static const char harmless[][16] = {"", "/etc/localtime", "UTC", "Etc/UTC"};
    static const char call[] = "tzset with TZ=";
    for (size_t i = 0; i < COUNT(harmless); i++)
        if (!strcmp(zone, harmless[i]))
            return;
    __hal_emit(HAL_STREAM_UNSUPPORTED, call, sizeof call - 1);
    __hal_emit(HAL_STREAM_UNSUPPORTED, zone, strlen(zone) + 1);
}
