/* Choosing a locale. As on a Linux with none installed, there are only C and C.UTF-8. */
#include "runtime.h"

#include "locale_impl.h"
#include <string.h>

#define NAME_SIZE 8

/* By the number of the category. musl knows only those before LC_ALL. */
static const char *const variables[] = {
    "LC_CTYPE",     "LC_NUMERIC",     "LC_TIME",           "LC_COLLATE", "LC_MONETARY",
    "LC_MESSAGES",  "LC_ALL",         "LC_PAPER",          "LC_NAME",    "LC_ADDRESS",
    "LC_TELEPHONE", "LC_MEASUREMENT", "LC_IDENTIFICATION",
};

/* Stores the name that a category gets: empty for C, or C.UTF-8 as it was spelt. The request may be
 * a list of the form that setlocale returns. */
static bool choose(int category, const char *request, char name[NAME_SIZE]) {
    const char *sources[] = {"LC_ALL", variables[category], "LANG"};
    for (size_t i = 0; i < COUNT(sources) && !*request; i++)
        request = getenv(sources[i]) ?: "";
    const char *item = strstr(request, variables[category]);
    if (item && item[strlen(variables[category])] == '=')
        request = strchr(item, '=') + 1;
    size_t size = strcspn(request, ";");
    strlcpy(name, request, smaller(size + 1, NAME_SIZE));
    bool is_plain = !*name || !strcmp(name, "C") || !strcmp(name, "POSIX");
    bool is_utf8 = *name == 'C' && (!strcasecmp(name, "C.UTF-8") || !strcasecmp(name, "C.utf8"));
    if (size >= NAME_SIZE || (!is_plain && !is_utf8))
        return errno = ENOENT, false;
    if (is_plain)
        *name = '\0';
    return true;
}

const struct __locale_map *__get_locale(int category, const char *request) {
    char name[NAME_SIZE];
    return !choose(category, request, name) ? LOC_MAP_FAILED : *name ? &__c_dot_utf8 : NULL;
}

char *setlocale(int category, const char *request) {
    static char names[COUNT(variables)][NAME_SIZE], list[256];
    if ((unsigned)category >= COUNT(variables))
        return errno = EINVAL, NULL;
    char chosen[COUNT(variables)][NAME_SIZE];
    memcpy(chosen, names, sizeof chosen);
    for (int i = 0; request && i < COUNT(variables); i++)
        if (i != LC_ALL && (i == category || category == LC_ALL) && !choose(i, request, chosen[i]))
            return NULL;
    memcpy(names, chosen, sizeof names);
    bool is_mixed = false;
    for (int i = 0; i < COUNT(variables); i++) {
        is_mixed |= category == LC_ALL && i != LC_ALL && strcmp(names[i], names[0]);
        if (i < LC_ALL)
            libc.global_locale.cat[i] = *names[i] ? &__c_dot_utf8 : NULL;
    }
    if (!is_mixed) {
        /* Programs keep the result in order to restore it, so it must not change. */
        const char *name = names[category == LC_ALL ? 0 : category];
        return !*name                     ? "C"
               : !strcmp(name, "C.UTF-8") ? "C.UTF-8"
               : !strcmp(name, "C.utf8")  ? "C.utf8"
                                          : strcpy(list, name);
    }
    char *end = list;
    for (int i = 0; i < COUNT(variables); i++)
        if (i != LC_ALL)
            end = stpcpy(stpcpy(stpcpy(stpcpy(end, ";"), variables[i]), "="),
                         *names[i] ? names[i] : "C");
    return list + 1;
}
