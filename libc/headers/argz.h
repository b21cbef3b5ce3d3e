/* GNU's vectors of strings, which lie one after another in a block of the heap. */
#ifndef _ARGZ_H
#define _ARGZ_H

#include <errno.h>
#include <string.h>

#ifndef __error_t_defined
#define __error_t_defined 1
typedef int error_t;
#endif

error_t argz_create(char *const[], char **, size_t *);
error_t argz_create_sep(const char *, int, char **, size_t *);
error_t argz_append(char **, size_t *, const char *, size_t);
error_t argz_add(char **, size_t *, const char *);
error_t argz_add_sep(char **, size_t *, const char *, int);
error_t argz_insert(char **, size_t *, char *, const char *);
void argz_delete(char **, size_t *, char *);
char *argz_next(const char *, size_t, const char *);
size_t argz_count(const char *, size_t);
void argz_extract(const char *, size_t, char **);
void argz_stringify(char *, size_t, int);

#endif
