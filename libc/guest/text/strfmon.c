/* strfmon for the C locale, which has no currency symbol and no groups of digits. */
#include "runtime.h"
#include <ctype.h>
#include <monetary.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct conversion {
    char fill;
    bool has_parentheses, is_left_justified;
    /* `digits` are those before the point, or negative if the format does not say. */
    int width, digits, decimals;
};

static int take_number(const char **format) {
    return isdigit(**format) ? smaller(strtoul(*format, (char **)format, 10), INT32_MAX / 4) : 0;
}

static struct conversion parse(const char **format) {
    struct conversion result = {' ', .digits = -1, .decimals = 2};
    for (; **format && strchr("=^+(!-", **format); ++*format) {
        result.has_parentheses |= **format == '(';
        result.is_left_justified |= **format == '-';
        if (**format == '=' && (*format)[1])
            result.fill = *++*format;
    }
    result.width = take_number(format);
    if (**format == '#')
        ++*format, result.digits = take_number(format);
    if (**format == '.')
        ++*format, result.decimals = take_number(format);
    return result;
}

/* Returns the size that the amount needs, and writes it if that is less than the room. */
static size_t convert(char *to, size_t room, struct conversion how, long double amount) {
    bool is_negative = amount < 0;
    const char *before = is_negative ? how.has_parentheses ? "(" : "-" : how.digits < 0 ? "" : " ";
    const char *after = is_negative && how.has_parentheses ? ")" : "";
    amount = is_negative ? -amount : amount;
    size_t number = snprintf(NULL, 0, "%.*Lf", how.decimals, amount);
    size_t filled =
        how.digits < 0 ? number : larger(number, how.digits + how.decimals + !!how.decimals);
    size_t size = strlen(before) + filled + strlen(after), total = larger(size, how.width);
    if (total >= room)
        return total;
    memset(to, ' ', total);
    to = stpcpy(to + (how.is_left_justified ? 0 : total - size), before);
    memset(to, how.fill, filled - number);
    to += filled - number;
    to[sprintf(to, "%.*Lf%s", how.decimals, amount, after)] = ' ';
    return total;
}

static ssize_t format_money(char *to, size_t size, const char *format, va_list amounts) {
    size_t used = 0;
    for (; *format && used < size; format++) {
        if (*format != '%' || *++format == '%') {
            to[used++] = *format;
            continue;
        }
        struct conversion how = parse(&format);
        bool is_long = *format == 'L';
        format += is_long;
        if (*format != 'n' && *format != 'i')
            return fail(EINVAL);
        used += convert(to + used, size - used, how,
                        is_long ? va_arg(amounts, long double) : va_arg(amounts, double));
    }
    if (used >= size)
        return fail(E2BIG);
    to[used] = '\0';
    return used;
}

ssize_t strfmon(char *to, size_t size, const char *format, ...) {
    va_list amounts;
    va_start(amounts, format);
    return format_money(to, size, format, amounts);
}

ssize_t strfmon_l(char *to, size_t size, locale_t locale, const char *format, ...) {
    va_list amounts;
    va_start(amounts, format);
    return format_money(to, size, format, amounts);
}
