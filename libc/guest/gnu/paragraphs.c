/* Breaks text into lines where glibc's argp does. */
#include "paragraphs.h"
#include <ctype.h>
#include <string.h>

/* Writes the line up to `end`, and carries what lies from `rest` on over to the next. */
static void break_line(struct paragraphs *text, size_t end, size_t rest) {
    fprintf(text->stream, "%.*s\n", (int)end, text->line);
    char carried[sizeof text->line];
    size_t size = text->column - rest;
    memcpy(carried, text->line + rest, size);
    memset(text->line, ' ', text->column = text->margin);
    text->is_in_long_word = false;
    __hal_wrap(text, carried, size);
}

static void put(struct paragraphs *text, char byte) {
    if (text->is_in_long_word && isblank(byte))
        return break_line(text, 0, text->column);
    if (text->is_in_long_word) {
        fputc(byte, text->stream);
        text->is_in_long_word = byte != '\n';
        text->column = text->is_in_long_word ? LINE_WIDTH : 0;
        return;
    }
    if (!text->column && byte != '\n')
        memset(text->line, ' ', text->column = text->margin);
    text->line[text->column++] = byte;
    if (text->column > LINE_WIDTH) {
        size_t rest = text->column;
        while (rest && !isblank(text->line[rest - 1]))
            rest--;
        size_t end = rest;
        while (end && isblank(text->line[end - 1]))
            end--;
        if (end)
            return break_line(text, end, rest);
        text->is_in_long_word = byte != '\n';
    }
    if (byte == '\n' || text->is_in_long_word)
        fwrite(text->line, 1, text->column, text->stream);
    if (byte == '\n')
        text->column = 0;
}

void __hal_wrap(struct paragraphs *text, const char *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        put(text, bytes[i]);
}
