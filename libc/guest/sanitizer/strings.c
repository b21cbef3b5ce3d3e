/* The string functions that work a word at a time, with exact checks of the bytes that they were
 * asked for. The rest of the library is instrumented like the program. */
#include "shadow.h"
#include <string.h>

void *__hal_raw_memmove(void *to, const void *from, size_t size);
int __hal_raw_memcmp(const void *left, const void *right, size_t size);
void *__hal_raw_memchr(const void *bytes, int byte, size_t size);
size_t __hal_raw_strlen(const char *text);
char *__hal_raw_strchr(const char *text, int byte);

static always_inline void check_copy(void *to, const void *from, size_t size) {
    check_read(from, size);
    __hal_check_range(to, size, true);
}

static always_inline void *copy(const char *overlap, void *to, const void *from, size_t size) {
    check_copy(to, from, size);
    uintptr_t later = larger((uintptr_t)to, (uintptr_t)from);
    /* Compilers copy a structure onto itself with memcpy. */
    if (unlikely(to != from && later - smaller((uintptr_t)to, (uintptr_t)from) < size))
        __hal_report_near_object(overlap, (struct hal_memory_error){.address = later});
    return __hal_raw_memcpy(to, from, size);
}

void *__asan_memcpy(void *to, const void *from, size_t size) {
    return copy("memcpy-param-overlap", to, from, size);
}
weak_alias(__asan_memcpy, memcpy);

void *__asan_memmove(void *to, const void *from, size_t size) {
    check_copy(to, from, size);
    return __hal_raw_memmove(to, from, size);
}
weak_alias(__asan_memmove, memmove);

void *__asan_memset(void *to, int byte, size_t size) {
    __hal_check_range(to, size, true);
    return __hal_raw_memset(to, byte, size);
}
weak_alias(__asan_memset, memset);

weak int memcmp(const void *left, const void *right, size_t size) {
    check_read(left, size);
    check_read(right, size);
    return __hal_raw_memcmp(left, right, size);
}

weak void *memchr(const void *bytes, int byte, size_t size) {
    char *found = __hal_raw_memchr(bytes, byte, size);
    check_read(bytes, found ? found + 1 - (const char *)bytes : size);
    return found;
}

static always_inline size_t checked_length(const char *text) {
    size_t length = __hal_raw_strlen(text);
    check_read(text, length + 1);
    return length;
}

weak size_t strlen(const char *text) {
    return checked_length(text);
}

weak char *strchr(const char *text, int byte) {
    char *found = __hal_raw_strchr(text, byte);
    check_read(text, 1 + (found ? found - text : __hal_raw_strlen(text)));
    return found;
}

weak int strcmp(const char *left, const char *right) {
    size_t same = 0;
    while (left[same] && left[same] == right[same])
        same++;
    check_read(left, same + 1);
    check_read(right, same + 1);
    return (unsigned char)left[same] - (unsigned char)right[same];
}

weak char *strcpy(char *to, const char *from) {
    return copy("strcpy-param-overlap", to, from, checked_length(from) + 1);
}
