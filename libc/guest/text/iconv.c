/* iconv, with glibc's errors, byte order marks, //TRANSLIT and //IGNORE. */
#include "encoding.h"
#include "transliterate.h"
#include <stdlib.h>
#include <string.h>

struct converter {
    struct encoding from, to;
    bool transliterates, ignores;
};

struct output {
    char **next;
    size_t *room;
};

iconv_t iconv_open(const char *to, const char *from) {
    const char *options = strchrnul(to, '/');
    struct converter converter = {.transliterates = strcasestr(options, "TRANSLIT"),
                                  .ignores = strcasestr(options, "IGNORE")};
    if (!__hal_open_encoding(&converter.to, to, true) ||
        !__hal_open_encoding(&converter.from, from, false))
        return (iconv_t)(long)fail(EINVAL);
    struct converter *copy = malloc(sizeof *copy);
    return copy ? memcpy(copy, &converter, sizeof *copy) : (iconv_t)-1;
}

int iconv_close(iconv_t handle) {
    if (handle == (iconv_t)-1)
        return fail(EBADF);
    __hal_close_encoding(&((struct converter *)handle)->from);
    free(handle);
    return 0;
}

static int put(struct output output, const unsigned char *bytes, size_t size) {
    if (size > *output.room)
        return E2BIG;
    *output.room -= size;
    for (size_t i = 0; i < size; i++)
        *(*output.next)++ = bytes[i];
    return 0;
}

/* Returns 0, E2BIG or EILSEQ, and counts the characters that it replaces. */
static int write_character(struct converter *converter, unsigned character, struct output output,
                           size_t *replaced) {
    struct encoding *to = &converter->to;
    unsigned char bytes[SPELLING_SIZE * CHARACTER_SIZE];
    if (to->has_mark && !to->has_started && put(output, bytes, __hal_encode(to, 0xfeff, bytes)))
        return E2BIG;
    to->has_started = true;
    /* glibc looks for room before it looks at the character. */
    if (*output.room < (to->form == TABLE ? 1 : __hal_encode(to, ' ', bytes)))
        return E2BIG;
    size_t size = __hal_encode(to, character, bytes);
    bool is_language_tag = character >> 7 == 0xe0000 >> 7;
    if (size || is_language_tag)
        return put(output, bytes, size);
    if (!converter->transliterates)
        return EILSEQ;
    char spelling[SPELLING_SIZE];
    __hal_transliterate(character, MB_CUR_MAX > 1, spelling);
    for (char *next = spelling; *next; next++)
        size += __hal_encode(to, *next, bytes + size);
    ++*replaced;
    return put(output, bytes, size);
}

size_t iconv(iconv_t handle, char **in, size_t *in_size, char **out, size_t *out_size) {
    struct converter *converter = handle;
    if (handle == (iconv_t)-1)
        return fail(EBADF);
    if (!in || !*in) {
        converter->from.has_started = converter->to.has_started = false;
        return 0;
    }
    int errno_before = errno;
    size_t replaced = 0;
    bool has_skipped = false, has_dropped = false;
    for (size_t size; (size = *in_size); *in += size, *in_size -= size) {
        unsigned character;
        int error = __hal_decode(&converter->from, (unsigned char *)*in, &size, &character);
        if (!error && character != NO_CHARACTER) {
            error =
                write_character(converter, character, (struct output){out, out_size}, &replaced);
            has_dropped |= error;
        }
        if (error && (error != EILSEQ || !converter->ignores))
            return fail(error == EINVAL && has_dropped ? EILSEQ : error);
        has_skipped |= error;
    }
    errno = errno_before;
    /* What //IGNORE skips is still reported, once the rest has been converted. */
    return has_skipped ? fail(EILSEQ) : replaced;
}
