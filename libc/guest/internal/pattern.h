/* What the matchers of patterns share, and the compiled form of a regular expression. */
#ifndef HAL_PATTERN_H
#define HAL_PATTERN_H

#include "runtime.h"
#include <stdlib.h>
#include <wchar.h>
#include <wctype.h>

/* Takes a character. Outside UTF-8 that is a byte; a byte that is not valid UTF-8 is negated. */
static always_inline int take_character(const char **text, const char *end) {
    unsigned char byte = *(*text)++;
    if (likely(byte < 128) || MB_CUR_MAX == 1)
        return byte;
    wchar_t character;
    long size = mbrtowc(&character, *text - 1, end - *text + 1, &(mbstate_t){0});
    if (size < 0)
        return -byte;
    *text += size - 1;
    return character;
}

static always_inline int upper_case(int character) {
    return character < 128 ? character - 32 * (character - 'a' + 0u < 26)
                           : (int)towupper(character);
}

enum operation {
    /* Takes the character `a`. */
    CHARACTER,
    /* Takes a character that is in one of the `a` RANGE and CLASS items that follow, or with `b`,
     * one that is in none. */
    SET,
    RANGE,
    CLASS,
    /* Takes what the group `a` took. */
    BACK_REFERENCE,
    /* Tests the position. `a` is the pattern's character, such as `^` or the `b` of `\b`. */
    ANCHOR,
    /* Stores the position in the slot `a`. Each group has one for its start and one for its end. */
    SAVE,
    /* Goes on at the distance `a`. */
    JUMP,
    /* Tries the distance `a`, and then the distance `b`. */
    SPLIT,
    MATCH,
};

struct instruction {
    enum operation operation;
    int a, b;
    /* For a SPLIT, how many come before it. */
    int number;
};

struct __hal_regex {
    int flags, split_count;
    bool has_back_references;
    struct instruction code[];
};

#endif
