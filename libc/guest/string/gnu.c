/* GNU's string functions that musl lacks. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

void *rawmemchr(const void *bytes, int byte) {
    return memchr(bytes, byte, SIZE_MAX);
}

void *memfrob(void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        ((char *)bytes)[i] ^= 42;
    return bytes;
}

/* Unlike POSIX's basename, it never changes its argument, and gives nothing after a last slash. */
char *__gnu_basename(const char *path) {
    char *slash = strrchr(path, '/');
    return slash ? slash + 1 : (char *)path;
}

int rpmatch(const char *answer) {
    return (*answer | 32) == 'y' ? 1 : (*answer | 32) == 'n' ? 0 : -1;
}

char *strfry(char *text) {
    for (size_t size = strlen(text); size > 1;) {
        char *chosen = text + arc4random_uniform(size--), last = text[size];
        text[size] = *chosen;
        *chosen = last;
    }
    return text;
}
