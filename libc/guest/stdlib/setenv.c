/* setenv. As in glibc, it never frees a string, since programs keep what getenv gave them in order
 * to restore it. Equal strings are made only once. */
#include "runtime.h"
#include <search.h>
#include <stdlib.h>
#include <string.h>

int setenv(const char *name, const char *value, int replaces) {
    static void *made;
    if (!name || !*name || strchr(name, '='))
        return fail(EINVAL);
    if (!replaces && getenv(name))
        return 0;
    char *entry = malloc(strlen(name) + strlen(value) + 2);
    if (!entry)
        return -1;
    stpcpy(stpcpy(stpcpy(entry, name), "="), value);
    char **kept = tsearch(entry, &made, (__compar_fn_t)strcmp);
    if (!kept || *kept != entry)
        free(entry);
    return kept ? putenv(*kept) : -1;
}
