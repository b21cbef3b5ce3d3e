/* The names of the encodings, and the Unicode ones themselves. The rest are musl's. */
#include "encoding.h"
#include <ctype.h>
#include <langinfo.h>
#include <string.h>

iconv_t __hal_table_open(const char *to, const char *from);
size_t __hal_table_convert(iconv_t, char **in, size_t *in_size, char **out, size_t *out_size);
int __hal_table_release(iconv_t);

static const struct {
    const char *names;
    struct encoding encoding;
} encodings[] = {
    {" ascii usascii us ansix341968 iso646us 646 cp367 csascii ", {ASCII}},
    {" iso88591 iso885911987 88591 latin1 l1 cp819 ibm819 isoir100 csisolatin1 ", {LATIN_1}},
    {" utf8 ", {UTF_8}},
    {" ucs2 ucs2le unicodelittle ", {UCS_2}},
    {" ucs2be unicodebig ", {UCS_2, .is_big_endian = true}},
    {" unicode csunicode ", {UCS_2, .has_mark = true}},
    {" utf16 ", {UTF_16, .has_mark = true}},
    {" utf16le ", {UTF_16}},
    {" utf16be ", {UTF_16, .is_big_endian = true}},
    {" ucs4le wchart ", {UCS_4}},
    {" ucs4 ucs4be iso10646 csucs4 ", {UCS_4, .is_big_endian = true}},
    {" utf32 ", {UTF_32, .has_mark = true}},
    {" utf32le ", {UTF_32}},
    {" utf32be ", {UTF_32, .is_big_endian = true}},
};

/* Further names for musl's encodings, each followed by musl's own. */
static const char *const aliases[][2] = {
    {" latin2 l2 ", "iso88592"},  {" latin3 l3 ", "iso88593"},  {" latin4 l4 ", "iso88594"},
    {" cyrillic ", "iso88595"},   {" arabic ", "iso88596"},     {" greek ", "iso88597"},
    {" hebrew ", "iso88598"},     {" latin5 l5 ", "iso88599"},  {" latin6 l6 ", "iso885910"},
    {" latin7 l7 ", "iso885913"}, {" latin8 l8 ", "iso885914"}, {" latin10 l10 ", "iso885916"},
    {" ibm437 437 ", "cp437"},    {" ibm850 850 ", "cp850"},    {" ibm866 866 ", "cp866"},
    {" msansi ", "cp1252"},       {" euccn ", "gb2312"},        {" uhc ", "cp949"},
};

bool __hal_open_encoding(struct encoding *encoding, const char *name, bool is_output) {
    if (!*name || *name == '/')
        name = nl_langinfo(CODESET);
    char word[32] = " ";
    size_t size = 1;
    for (; *name && *name != '/' && size < sizeof word - 2; name++)
        if (isalnum(*name))
            word[size++] = tolower(*name);
    word[size] = ' ';
    for (size_t i = 0; i < COUNT(encodings); i++) {
        if (strstr(encodings[i].names, word)) {
            *encoding = encodings[i].encoding;
            return true;
        }
    }
    name = word + 1;
    for (size_t i = 0; i < COUNT(aliases); i++)
        if (strstr(aliases[i][0], word))
            name = aliases[i][1];
    word[size] = '\0';
    iconv_t table = is_output ? __hal_table_open(name, "wchart") : __hal_table_open("wchart", name);
    *encoding = (struct encoding){TABLE, .table = table};
    return *name && table != (iconv_t)-1;
}

void __hal_close_encoding(struct encoding *encoding) {
    if (encoding->form == TABLE)
        __hal_table_release(encoding->table);
}

static always_inline bool is_surrogate(unsigned character) {
    return character >> 11 == 0xd800 >> 11;
}

static always_inline size_t unit_size(const struct encoding *encoding) {
    return encoding->form >= UCS_4 ? 4 : 2;
}

static unsigned load_unit(const struct encoding *encoding, const unsigned char *bytes) {
    unsigned unit = 0;
    for (size_t size = unit_size(encoding), i = 0; i < size; i++)
        unit = unit << 8 | bytes[encoding->is_big_endian ? i : size - 1 - i];
    return unit;
}

static size_t store_unit(const struct encoding *encoding, unsigned unit, unsigned char *bytes) {
    size_t size = unit_size(encoding);
    for (size_t i = 0; i < size; i++, unit >>= 8)
        bytes[encoding->is_big_endian ? size - 1 - i : i] = unit;
    return size;
}

static always_inline bool can_hold(enum form form, unsigned character) {
    static const unsigned largest[] = {
        [ASCII] = 0x7f,      [LATIN_1] = 0xff,    [UTF_8] = INT32_MAX, [UCS_2] = 0xffff,
        [UTF_16] = 0x10ffff, [UCS_4] = INT32_MAX, [UTF_32] = 0x10ffff, [TABLE] = 0x10ffff,
    };
    return character <= largest[form] && (form == UCS_4 || !is_surrogate(character));
}

/* As in glibc, UTF-8 has its original forms of up to six bytes. */
static size_t utf8_size(unsigned character) {
    return character < 128 ? 1 : (32 - __builtin_clz(character) + 3) / 5;
}

static int decode_utf8(const unsigned char *bytes, size_t *size, unsigned *character) {
    size_t wanted = __builtin_clz(~((unsigned)*bytes << 24)), available = *size;
    bool is_lead = *bytes >= 0xc2 && *bytes <= 0xfd;
    *character = *bytes & 0x7f >> wanted;
    for (*size = 1; *size < smaller(is_lead ? wanted : 5, available) && bytes[*size] >> 6 == 2;)
        *character = *character << 6 | (bytes[(*size)++] & 63);
    if (!is_lead || *size < wanted)
        return is_lead && *size == available ? EINVAL : EILSEQ;
    return utf8_size(*character) == wanted && !is_surrogate(*character) ? 0 : EILSEQ;
}

static int decode_units(struct encoding *encoding, const unsigned char *bytes, size_t *size,
                        unsigned *character) {
    size_t available = *size;
    if (available < (*size = unit_size(encoding)))
        return EINVAL;
    unsigned unit = *character = load_unit(encoding, bytes);
    if (encoding->has_mark && !encoding->has_started) {
        encoding->has_started = true;
        bool is_swapped = unit == 0xfffeu << 8 * (*size - 2);
        encoding->is_big_endian ^= is_swapped;
        if (is_swapped || unit == 0xfeff) {
            *character = NO_CHARACTER;
            return 0;
        }
    }
    if (encoding->form == UTF_16 && unit >> 10 == 0xd800 >> 10) {
        if (available < 4)
            return EINVAL;
        unsigned low = load_unit(encoding, bytes + 2);
        if (low >> 10 != 0xdc00 >> 10)
            return EILSEQ;
        *size = 4;
        *character = 0x10000 + ((unit & 1023) << 10 | (low & 1023));
    }
    return can_hold(encoding->form, *character) ? 0 : EILSEQ;
}

int __hal_decode(struct encoding *encoding, const unsigned char *bytes, size_t *size,
                 unsigned *character) {
    if (encoding->form == UTF_8 && *bytes >= 128)
        return decode_utf8(bytes, size, character);
    if (encoding->form <= UTF_8) {
        *size = 1;
        return can_hold(encoding->form, *character = *bytes) ? 0 : EILSEQ;
    }
    if (encoding->form != TABLE)
        return decode_units(encoding, bytes, size, character);
    /* There is room for one character, so musl stops after it. */
    char *in = (char *)bytes, *out = (char *)character;
    *character = NO_CHARACTER;
    __hal_table_convert(encoding->table, &in, size, &out, &(size_t){sizeof *character});
    *size = larger(in - (char *)bytes, 1);
    return in != (char *)bytes ? 0 : errno == EINVAL ? EINVAL : EILSEQ;
}

size_t __hal_encode(const struct encoding *encoding, unsigned character, unsigned char *bytes) {
    if (!can_hold(encoding->form, character))
        return 0;
    if (encoding->form == TABLE) {
        char *in = (char *)&character, *out = (char *)bytes;
        size_t inexact = __hal_table_convert(encoding->table, &in, &(size_t){sizeof character},
                                             &out, &(size_t){CHARACTER_SIZE});
        return inexact ? 0 : out - (char *)bytes;
    }
    if (encoding->form <= UTF_8) {
        size_t size = encoding->form == UTF_8 ? utf8_size(character) : 1;
        for (size_t i = size; --i; character >>= 6)
            bytes[i] = 0x80 | (character & 63);
        *bytes = character | (size > 1 ? 0xff00 >> size : 0);
        return size;
    }
    if (encoding->form != UTF_16 || character <= 0xffff)
        return store_unit(encoding, character, bytes);
    store_unit(encoding, 0xd800 + ((character - 0x10000) >> 10), bytes);
    return 2 + store_unit(encoding, 0xdc00 + (character & 1023), bytes + 2);
}
