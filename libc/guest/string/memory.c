/* Copying, filling, comparing and searching memory, a word at a time. */
#include "words.h"
#include <string.h>

/* Neighbouring accesses share one check of their addresses. */
static always_inline void store_four(word *to, word a, word b, word c, word d) {
    to[0] = a, to[1] = b, to[2] = c, to[3] = d;
}

/* Copies upwards, so the destination may overlap the source from below. */
static always_inline void copy_upwards(unsigned char *to, const unsigned char *from, size_t size) {
    unsigned char *end = to + size;
    if (size >= 8) {
        while (misalignment(to))
            *to++ = *from++;
        if (!misalignment(from))
            for (; (size_t)(end - to) >= 32; to += 32, from += 32) {
                const word *source = (const word *)from;
                word a = source[0], b = source[1], c = source[2], d = source[3];
                store_four((word *)to, a, b, c, d);
            }
        for (; (size_t)(end - to) >= 8; to += 8, from += 8)
            *(word *)to = load_bytes(from, 8);
    }
    while (to != end)
        *to++ = *from++;
}

void *memcpy(void *to, const void *from, size_t size) {
    copy_upwards(to, from, size);
    return to;
}

void *memmove(void *to, const void *from, size_t size) {
    if ((uintptr_t)to - (uintptr_t)from >= size) {
        copy_upwards(to, from, size);
        return to;
    }
    unsigned char *target = to;
    const unsigned char *source = from;
    while (size) {
        if (size >= 8 && !misalignment(target + size)) {
            size -= 8;
            *(word *)(target + size) = load_bytes(source + size, 8);
        } else {
            size--;
            target[size] = source[size];
        }
    }
    return to;
}

void *memset(void *to, int byte, size_t size) {
    unsigned char *next = to, *end = next + size;
    if (size >= 8) {
        while (misalignment(next))
            *next++ = byte;
        word pattern = (unsigned char)byte * EACH_BYTE;
        for (; (size_t)(end - next) >= 32; next += 32)
            store_four((word *)next, pattern, pattern, pattern, pattern);
        for (; (size_t)(end - next) >= 8; next += 8)
            *(word *)next = pattern;
    }
    while (next != end)
        *next++ = byte;
    return to;
}

int memcmp(const void *left, const void *right, size_t size) {
    for (size_t done = 0; done < size; done += 8) {
        size_t count = smaller(size - done, 8);
        word a = load_bytes((const char *)left + done, count);
        word b = load_bytes((const char *)right + done, count);
        if (a == b)
            continue;
        unsigned at = first_marked_byte(a ^ b);
        return at < count ? (unsigned char)(a >> at * 8) - (unsigned char)(b >> at * 8) : 0;
    }
    return 0;
}

void *memchr(const void *bytes, int byte, size_t size) {
    if (!size)
        return NULL;
    word pattern = (unsigned char)byte * EACH_BYTE;
    const word *next = word_holding(bytes);
    word marks = zero_bytes((*next ^ pattern) | low_bytes(misalignment(bytes)));
    while (!marks) {
        if ((size_t)((const char *)++next - (const char *)bytes) >= size)
            return NULL;
        marks = zero_bytes(*next ^ pattern);
    }
    char *found = (char *)next + first_marked_byte(marks);
    return (size_t)(found - (const char *)bytes) < size ? found : NULL;
}
