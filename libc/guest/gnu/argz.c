/* GNU's argz and envz vectors. */
#include <envz.h>
#include <stdlib.h>

#define EACH(entry, vector, size)                                                                  \
    for (char *entry = NULL; (entry = argz_next(vector, size, entry));)

char *argz_next(const char *vector, size_t size, const char *entry) {
    entry = entry ? entry + strlen(entry) + 1 : vector;
    return entry < vector + size ? (char *)entry : NULL;
}

size_t argz_count(const char *vector, size_t size) {
    size_t count = 0;
    for (size_t i = 0; i < size; i++)
        count += !vector[i];
    return count;
}

void argz_extract(const char *vector, size_t size, char **entries) {
    for (char *entry = NULL; (*entries++ = entry = argz_next(vector, size, entry));)
        continue;
}

void argz_stringify(char *vector, size_t size, int separator) {
    for (size_t i = 0; i + 1 < size; i++)
        vector[i] = vector[i] ?: separator;
}

static error_t splice(char **vector, size_t *size, size_t at, const char *bytes, size_t count) {
    char *grown = count ? realloc(*vector, *size + count) : *vector;
    if (!grown)
        return count ? ENOMEM : 0;
    memmove(grown + at + count, grown + at, *size - at);
    memcpy(grown + at, bytes, count);
    *vector = grown;
    *size += count;
    return 0;
}

error_t argz_append(char **vector, size_t *size, const char *bytes, size_t count) {
    return splice(vector, size, *size, bytes, count);
}

error_t argz_add(char **vector, size_t *size, const char *entry) {
    return argz_append(vector, size, entry, strlen(entry) + 1);
}

error_t argz_insert(char **vector, size_t *size, char *before, const char *entry) {
    size_t at = before ? before - *vector : *size;
    if (before && at >= *size)
        return EINVAL;
    while (at && (*vector)[at - 1])
        at--;
    return splice(vector, size, at, entry, strlen(entry) + 1);
}

/* Empty parts are dropped, but for one at the end. */
error_t argz_add_sep(char **vector, size_t *size, const char *text, int separator) {
    size_t start = *size, end = start;
    error_t error = *text ? argz_add(vector, size, text) : 0;
    for (size_t i = start; i < *size; i++) {
        char byte = (*vector)[i];
        if (byte != separator || (end > start && (*vector)[end - 1]))
            (*vector)[end++] = byte == separator ? '\0' : byte;
    }
    *size = end;
    return error;
}

error_t argz_create_sep(const char *text, int separator, char **vector, size_t *size) {
    *vector = NULL;
    *size = 0;
    return argz_add_sep(vector, size, text, separator);
}

error_t argz_create(char *const entries[], char **vector, size_t *size) {
    error_t error = argz_create_sep("", 0, vector, size);
    while (*entries && !error)
        error = argz_add(vector, size, *entries++);
    return error;
}

void argz_delete(char **vector, size_t *size, char *entry) {
    if (!entry)
        return;
    size_t count = strlen(entry) + 1;
    *size -= count;
    memmove(entry, entry + count, *vector + *size - entry);
    if (!*size) {
        free(*vector);
        *vector = NULL;
    }
}

char *envz_entry(const char *vector, size_t size, const char *name) {
    size_t length = strcspn(name, "=");
    EACH(entry, vector, size) {
        if (strcspn(entry, "=") == length && !memcmp(entry, name, length))
            return entry;
    }
    return NULL;
}

char *envz_get(const char *vector, size_t size, const char *name) {
    char *sign = strchr(envz_entry(vector, size, name) ?: "", '=');
    return sign ? sign + 1 : NULL;
}

void envz_remove(char **vector, size_t *size, const char *name) {
    argz_delete(vector, size, envz_entry(*vector, *size, name));
}

error_t envz_add(char **vector, size_t *size, const char *name, const char *value) {
    envz_remove(vector, size, name);
    char entry[strlen(name) + strlen(value ?: "") + 2];
    stpcpy(stpcpy(stpcpy(entry, name), value ? "=" : ""), value ?: "");
    return argz_add(vector, size, entry);
}

error_t envz_merge(char **vector, size_t *size, const char *other, size_t other_size,
                   int replaces) {
    EACH(entry, other, other_size) {
        if (replaces)
            envz_remove(vector, size, entry);
        if ((replaces || !envz_entry(*vector, *size, entry)) && argz_add(vector, size, entry))
            return ENOMEM;
    }
    return 0;
}

void envz_strip(char **vector, size_t *size) {
    for (size_t at = 0; at < *size;) {
        if (strchr(*vector + at, '='))
            at += strlen(*vector + at) + 1;
        else
            argz_delete(vector, size, *vector + at);
    }
}
