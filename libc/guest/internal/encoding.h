/* The encodings that iconv reads and writes, one character at a time. */
#ifndef HAL_ENCODING_H
#define HAL_ENCODING_H

#include "runtime.h"
#include <iconv.h>

/* The most bytes that one character takes. */
#define CHARACTER_SIZE 8

/* What decoding gives for bytes that only change the state. */
#define NO_CHARACTER (~0u)

/* TABLE stands for the encodings that musl's iconv converts for us. */
enum form { ASCII, LATIN_1, UTF_8, UCS_2, UTF_16, UCS_4, UTF_32, TABLE };

struct encoding {
    enum form form;
    bool is_big_endian;
    /* Whether a text starts with a byte order mark, and whether this text is past that place. */
    bool has_mark, has_started;
    iconv_t table;
};

/* Returns whether the encoding, whose name ends at a slash, is known. */
bool __hal_open_encoding(struct encoding *, const char *name, bool is_output);
void __hal_close_encoding(struct encoding *);

/* Returns 0, EILSEQ or EINVAL. `size` goes from the bytes at hand to those that were taken, or that
 * are invalid. */
int __hal_decode(struct encoding *, const unsigned char *bytes, size_t *size, unsigned *character);

/* Returns the number of bytes, which is zero if the encoding lacks the character. */
size_t __hal_encode(const struct encoding *, unsigned character, unsigned char *bytes);

#endif
