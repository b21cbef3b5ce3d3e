/* Text that is broken into lines at blanks, for argp's help. */
#ifndef HAL_PARAGRAPHS_H
#define HAL_PARAGRAPHS_H

#include <stdbool.h>
#include <stdio.h>

#define LINE_WIDTH 79

struct paragraphs {
    FILE *stream;
    /* The indentation of every new line. */
    size_t margin;
    /* The unfinished line. */
    char line[LINE_WIDTH + 1];
    size_t column;
    bool is_in_long_word;
};

void __hal_wrap(struct paragraphs *, const char *text, size_t size);

#endif
