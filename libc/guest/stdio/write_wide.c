/* Writing wide characters to a stream. */
#include "stream.h"
#include "transliterate.h"

#include "locale_impl.h"
#include <limits.h>
#include <wchar.h>

/* A stream that became wide in the C locale spells out what ASCII lacks, as glibc's does. */
wint_t fputwc(wchar_t character, FILE *stream) {
    if (stream->mode <= 0 && fwide(stream, 1) < 0)
        return WEOF;
    if ((unsigned)character < 128)
        return __hal_putc(character, stream);
    char bytes[MB_LEN_MAX] = "";
    if (!stream->locale->cat[LC_CTYPE] || IN_UTF8(wctomb(bytes, character)) < 0)
        __hal_transliterate(character, CURRENT_UTF8, bytes);
    for (char *next = bytes; *next; next++)
        if (__hal_putc(*next, stream) == EOF)
            return WEOF;
    return character;
}
weak_alias(fputwc, fputwc_unlocked);
weak_alias(fputwc, putwc_unlocked);

int fputws(const wchar_t *text, FILE *stream) {
    while (*text)
        if (fputwc(*text++, stream) == WEOF)
            return EOF;
    return 1;
}
weak_alias(fputws, fputws_unlocked);
