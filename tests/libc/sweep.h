/* Seeded sweeps for the libc tests. A sweep prints one checksum of all its lines, so the expected
 * output stays short; with -DVERBOSE it prints the lines themselves, to compare with gcc's. */
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* Raise this for a longer run. */
#ifndef SCALE
#define SCALE 1
#endif

#define COUNT(array) (sizeof(array) / sizeof *(array))

static uint64_t checksum;

static inline uint64_t draw(void) {
    static uint64_t state = 88172645463325252;
    state ^= state << 13;
    state ^= state >> 7;
    return state ^= state << 17;
}

static inline unsigned below(unsigned bound) {
    return (draw() >> 20) % bound;
}

/* Appends one of the choices, which are separated by bars. */
static inline void add_one(char *text, const char *choices) {
    unsigned count = 1;
    for (const char *next = choices; *next; next++)
        count += *next == '|';
    for (unsigned skipped = below(count); skipped;)
        skipped -= *choices++ == '|';
    strncat(text, choices, strcspn(choices, "|"));
}

static inline uint64_t bits_of(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline void note(const char *format, ...) {
    static char line[4096];
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    checksum = checksum * 31 + size;
    for (char *next = line; *next; next++)
        checksum = (checksum ^ (unsigned char)*next) * 1099511628211;
#ifdef VERBOSE
    puts(line);
#endif
}

static inline void finish(const char *name) {
#ifndef VERBOSE
    printf("%s %016llx\n", name, (unsigned long long)checksum);
#endif
    checksum = 0;
}
