/* GNU's further options for glob, around musl's. */
#include "runtime.h"
#include <glob.h>
#include <stdlib.h>
#include <string.h>

typedef int (*reporter)(const char *, int);

int __hal_plain_glob(const char *pattern, int flags, reporter, glob_t *);

int glob_pattern_p(const char *pattern, int has_escapes) {
    for (bool is_in_bracket = false; *pattern; pattern++) {
        if (*pattern == '*' || *pattern == '?' || (*pattern == ']' && is_in_bracket))
            return true;
        is_in_bracket |= *pattern == '[';
        pattern += has_escapes && *pattern == '\\' && pattern[1];
    }
    return false;
}

/* The first of these symbols that is not escaped or inside further braces, or null. */
static const char *find_outer(const char *next, const char *symbols, int flags) {
    for (int depth = 0; *next; next++) {
        if (!depth && strchr(symbols, *next))
            return next;
        depth += (*next == '{') - (*next == '}' && depth);
        next += *next == '\\' && !(flags & GLOB_NOESCAPE) && next[1];
    }
    return NULL;
}

/* Appends the matches of each pattern that the braces stand for. Finding none is no error. */
static int expand(const char *pattern, int flags, reporter report, glob_t *paths) {
    const char *open = flags & GLOB_BRACE ? find_outer(pattern, "{", flags) : NULL;
    const char *close = open ? find_outer(open + 1, "}", flags) : NULL;
    int error = close ? 0 : __hal_plain_glob(pattern, flags, report, paths);
    for (const char *start = open, *end; close && start != close && !error; start = end) {
        end = find_outer(start + 1, ",}", flags);
        char choice[strlen(pattern)];
        char *next = mempcpy(choice, pattern, open - pattern);
        strcpy(mempcpy(next, start + 1, end - start - 1), close + 1);
        error = expand(choice, flags, report, paths);
    }
    return error == GLOB_NOMATCH ? 0 : error;
}

int glob(const char *pattern, int flags, reporter report, glob_t *paths) {
    if (!(flags & GLOB_APPEND)) {
        size_t reserved = flags & GLOB_DOOFFS ? paths->gl_offs : 0;
        *paths = (glob_t){.gl_offs = reserved};
        if (flags & GLOB_DOOFFS && !(paths->gl_pathv = calloc(reserved + 1, sizeof(char *))))
            return GLOB_NOSPACE;
    }
    size_t before = paths->gl_pathc;
    int error = expand(pattern, (flags | GLOB_APPEND) & ~GLOB_NOCHECK, report, paths);
    if (error || paths->gl_pathc != before)
        return error;
    if (flags & GLOB_NOCHECK || (flags & GLOB_NOMAGIC && !strpbrk(pattern, "*?[\\")))
        return __hal_plain_glob(pattern, flags | GLOB_APPEND | GLOB_NOCHECK, report, paths);
    return GLOB_NOMATCH;
}
