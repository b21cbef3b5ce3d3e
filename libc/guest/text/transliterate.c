/* The tables cover U+00A0 to U+017F, and the usual punctuation, signs and ligatures. */
#include "transliterate.h"
#include "runtime.h"
#include <string.h>
#include <uchar.h>

/* Each item is a character, its spelling and a bar. */
static const char16_t in_both_locales[] =
    u"\u00a0 |©(C)|«<<|\u00ad-|®(R)|µu|¸,|»>>|¼ 1/4 |½ 1/2 |¾ 3/4 |ÆAE|×x|ßss|æae|ĲIJ|ĳij|ŉ'n|ŒOE|"
    u"œoe|ſs|ʼ'|ˆ^|˜~|\u2002 |\u2003 |\u2004 |\u2005 |\u2006 |\u2008 |\u2009 |\u200a |\u200b|‐-|‑-|"
    u"‒-|–-|—--|―-|‘'|’'|‚,|‛'|“\"|”\"|„,,|‟\"|†+|•o|․.|‥..|…...|\u202f |‹<|›>|‼!!|⁄/|\u2060|€EUR|"
    u"₹INR|™(TM)|\u2126Ohm|⅓ 1/3 |⅔ 2/3 |←<-|→->|↔<->|⇐<=|⇒=>|⇔<=>|−-|∕/|∗*|∼~|≤<=|≥>=|≪<<|≫>>|"
    u"\u3000 |ﬀff|ﬁfi|ﬂfl|ﬃffi|ﬄffl|\ufeff|";

static const char16_t in_utf8_locale[] =
    u"¡!|¢c|£GBP|¥JPY|ªa|¬!|±+-|²2|³3|´'|·.|¹1|ºo|ÞTH|÷/|þth|≠!=|\u2126?|";

/* The letters from U+00C0 to U+017F without their accents, which only C.UTF-8 knows. */
static const char bare_letters[] =
    "AAAAAA?CEEEEIIIIDNOOOOO?OUUUUY??aaaaaa?ceeeeiiiidnooooo?ouuuuy?y"
    "AaAaAaCcCcCcCcDdDdEeEeEeEeEeGgGgGgGgHhHhIiIiIiIiIi??JjKkqLlLlLlL"
    "lLlNnNnNn?NnOoOoOo??RrRrRrSsSsSsSsTtTtTtUuUuUuUuUuUuWwYyYZzZzZz?";

static bool look_up(const char16_t *item, unsigned character, char *spelling) {
    while (*item && *item != character)
        while (*item++ != '|')
            continue;
    if (!*item)
        return false;
    while (*++item != '|')
        *spelling++ = *item;
    return true;
}

void __hal_transliterate(unsigned character, bool is_utf8_locale, char spelling[SPELLING_SIZE]) {
    memset(spelling, 0, SPELLING_SIZE);
    if ((is_utf8_locale && look_up(in_utf8_locale, character, spelling)) ||
        look_up(in_both_locales, character, spelling))
        return;
    bool is_full_width = character >= 0xff01 && character <= 0xff5e;
    bool is_accent = character >= 0x300 && character <= 0x34e;
    if (is_utf8_locale && character - 0xc0 < sizeof bare_letters - 1)
        *spelling = bare_letters[character - 0xc0];
    else if (is_utf8_locale && character == 0xa6)
        *spelling = '|';
    else if (!is_utf8_locale || !is_accent)
        *spelling = is_full_width ? character - 0xff01 + '!' : '?';
}
