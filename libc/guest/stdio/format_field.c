/* The rarer work of printf: padded fields, wide strings and numbered arguments. */
#include "format.h"
#include <limits.h>
#include <string.h>
#include <wchar.h>

static const char spaces[] = "                                ";
static const char noughts[] = "00000000000000000000000000000000";

long __hal_print_field(FILE *stream, const char *text, size_t size, unsigned prefix, size_t zeros,
                       unsigned flags, size_t width) {
    size_t total = larger(width, size + zeros), padding = total - size - zeros;
    if (total >= INT32_MAX)
        return fail(EOVERFLOW);
    if ((flags & (LEFT | ZERO_PADDED)) == ZERO_PADDED) {
        zeros += padding;
        padding = 0;
    }
    /* The parts are spaces, the prefix, zeros, the rest of the text, and spaces again. */
    for (int part = flags & LEFT ? 1 : 0; part < (flags & LEFT ? 5 : 4); part++) {
        bool is_text = part & 1;
        const char *from = is_text ? text + (part == 3 ? prefix : 0) : part == 2 ? noughts : spaces;
        size_t left = part == 1 ? prefix : part == 2 ? zeros : part == 3 ? size - prefix : padding;
        while (left) {
            size_t count = is_text ? left : smaller(left, sizeof spaces - 1);
            unsigned char *out = stream->wpos;
            if (count <= 32 && count <= direct_end(stream) - out) {
                stream->wpos = out + count;
                for (size_t i = 0; i < count; i++)
                    out[i] = from[i];
            } else if (__fwritex((const unsigned char *)from, count, stream) != count) {
                return -1;
            }
            left -= count;
        }
    }
    return total;
}

/* Converts the text twice: once to measure it for the padding, and once to write it. A `count` of
 * SIZE_MAX means that the text ends at its null. */
long __hal_print_wide(FILE *stream, struct conversion conversion, const wchar_t *text,
                      size_t count) {
    size_t limit = conversion.precision < 0 ? SIZE_MAX : conversion.precision, size = 0;
    size_t padding = 0;
    for (int is_writing = 0; is_writing < 2; is_writing++) {
        size = 0;
        for (size_t i = 0; size < limit && (count == SIZE_MAX ? text[i] != 0 : i < count); i++) {
            char bytes[MB_LEN_MAX];
            long length = wcrtomb(bytes, text[i], NULL);
            if (length < 0)
                return -1;
            if (length > limit - size)
                break;
            if (is_writing)
                __fwritex((unsigned char *)bytes, length, stream);
            size += length;
        }
        padding = larger((unsigned)conversion.width, size) - size;
        if (is_writing == !!(conversion.flags & LEFT))
            __hal_print_field(stream, "", 0, 0, 0, 0, padding);
    }
    return size + padding;
}

/* Whether the format's argument of this position is a long double. */
static always_inline bool is_long_double(const char *next, int position) {
    while (*next) {
        if (*next++ != '%')
            continue;
        bool is_wanted = read_number(&next) == position;
        int longs = 0;
        for (; *next && (*next < 'A' || strchr("hlLqjtzZ", *next)) && *next != '%'; next++)
            longs += *next < 'A' || *next == 'h' ? 0 : *next == 'L' || *next == 'q' ? 2 : 1;
        if (is_wanted)
            return longs > 1 && strchr("aefg", *next | 32);
        next += *next == '%';
    }
    /* It is a width or a precision. */
    return false;
}

va_list __hal_find_argument(const char *format, va_list first, int position) {
    /* A va_list points to 8-byte slots, and only a long double takes two. */
    hal_u64 *slot = first;
    for (int skipped = 1; skipped < position; skipped++)
        slot += 1 + is_long_double(format, skipped);
    return slot;
}
