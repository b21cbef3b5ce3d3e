/* GNU's further functions for wide strings, and those that take a locale, which changes nothing. */
#include <stdlib.h>
#include <time.h>
#include <wchar.h>

#define INTEGER_IN_LOCALE(name, type, character, plain)                                            \
    type name(const character *text, character **end, int base, locale_t locale) {                 \
        return plain(text, end, base);                                                             \
    }
#define FLOAT_IN_LOCALE(name, type, plain)                                                         \
    type name(const wchar_t *text, wchar_t **end, locale_t locale) {                               \
        return plain(text, end);                                                                   \
    }

INTEGER_IN_LOCALE(strtol_l, long, char, strtol)
INTEGER_IN_LOCALE(strtoll_l, long long, char, strtoll)
INTEGER_IN_LOCALE(strtoul_l, unsigned long, char, strtoul)
INTEGER_IN_LOCALE(strtoull_l, unsigned long long, char, strtoull)
INTEGER_IN_LOCALE(wcstol_l, long, wchar_t, wcstol)
INTEGER_IN_LOCALE(wcstoll_l, long long, wchar_t, wcstoll)
INTEGER_IN_LOCALE(wcstoul_l, unsigned long, wchar_t, wcstoul)
INTEGER_IN_LOCALE(wcstoull_l, unsigned long long, wchar_t, wcstoull)
FLOAT_IN_LOCALE(wcstof_l, float, wcstof)
FLOAT_IN_LOCALE(wcstod_l, double, wcstod)
FLOAT_IN_LOCALE(wcstold_l, long double, wcstold)

size_t wcsftime_l(wchar_t *to, size_t size, const wchar_t *format, const struct tm *time,
                  locale_t locale) {
    return wcsftime(to, size, format, time);
}

wchar_t *wcschrnul(const wchar_t *text, wchar_t character) {
    while (*text && *text != character)
        text++;
    return (wchar_t *)text;
}

wchar_t *wmempcpy(wchar_t *to, const wchar_t *from, size_t count) {
    return wmemcpy(to, from, count) + count;
}
