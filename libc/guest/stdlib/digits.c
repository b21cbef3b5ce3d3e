/* The conversions of one number to text: ecvt, fcvt, gcvt and strfromd. */
#include "runtime.h"
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_DIGITS 17

int fcvt_r(double value, int digits, int *point, int *is_negative, char *to, size_t size) {
    bool is_finite = isfinite(value);
    *is_negative = is_finite && signbit(value);
    value = is_finite ? fabs(value) : value;
    /* A negative count rounds to tens, hundreds and so on, but keeps one digit. */
    int zeros = 0;
    for (; is_finite && digits < 0 && value * 0.1 >= 1; digits++, zeros++)
        value *= 0.1;
    size_t length =
        snprintf(to, size, "%.*f", digits < 0 ? 0 : (int)smaller(digits, MOST_DIGITS), value);
    if (length >= size)
        return -1;
    *point = strspn(to, "0123456789");
    if (is_finite && to[*point]) {
        memmove(to + *point, to + *point + 1, length - *point);
        size_t leading = value ? strspn(to, "0") : 0;
        memmove(to, to + leading, length - leading);
        *point -= leading;
    }
    *point += zeros;
    while (zeros-- && length + 1 < size)
        strcpy(to + length++, "0");
    return 0;
}

/* As in glibc, the scaling is done in floating point, so the last digits can be inexact. */
int ecvt_r(double value, int digits, int *point, int *is_negative, char *to, size_t size) {
    int exponent = 0;
    if (isfinite(value) && value) {
        if (fabs(value) < 1e-307) {
            value /= 1e-307;
            exponent = -307;
        }
        double scale = 1;
        bool is_small = fabs(value) < 1;
        for (; is_small ? fabs(value) * scale < 1 : fabs(value) >= scale * 10; scale *= 10)
            exponent += is_small ? -1 : 1;
        value = is_small ? value * scale : value / scale;
    }
    if (digits <= 0 && size) {
        *to = '\0';
        *point = 1;
        *is_negative = isfinite(value) && signbit(value);
    } else if (fcvt_r(value, smaller(digits, MOST_DIGITS) - 1, point, is_negative, to, size)) {
        return -1;
    }
    *point += exponent;
    return 0;
}

char *fcvt(double value, int digits, int *point, int *is_negative) {
    static char text[DBL_MAX_10_EXP + MOST_DIGITS + 3];
    fcvt_r(value, digits, point, is_negative, text, sizeof text);
    return text;
}

char *ecvt(double value, int digits, int *point, int *is_negative) {
    static char text[MOST_DIGITS + 3];
    ecvt_r(value, digits, point, is_negative, text, sizeof text);
    return text;
}

char *gcvt(double value, int digits, char *to) {
    sprintf(to, "%.*g", digits < MOST_DIGITS ? digits : MOST_DIGITS, value);
    return to;
}

int strfromd(char *to, size_t size, const char *format, double value) {
    return snprintf(to, size, format, value);
}

int strfromf(char *to, size_t size, const char *format, float value) {
    return snprintf(to, size, format, value);
}

int strfroml(char *to, size_t size, const char *format, long double value) {
    int letter = strlen(format) - 1;
    char long_format[letter + 3];
    sprintf(long_format, "%.*sL%c", letter, format, format[letter]);
    return snprintf(to, size, long_format, value);
}
