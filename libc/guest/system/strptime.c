/* strptime for the C locale. As in glibc, the fields that the text implies are filled in too. */
#include "runtime.h"
#include <ctype.h>
#include <langinfo.h>
#include <string.h>
#include <time.h>

struct reader {
    const char *next;
    struct tm *time;
    bool has_date, has_weekday, has_day_of_year, has_month, has_day;
    bool has_short_year, has_short_hour, is_afternoon;
    /* These are negative until they are read. Weeks start on Sunday (0) or Monday (1). */
    int century, week, week_start;
};

static bool read_format(struct reader *, const char *format);

static void skip_spaces(struct reader *reader) {
    while (isspace(*reader->next))
        reader->next++;
}

/* Takes digits while the number could still be in range, and stores it plus `shift`. */
static bool read_number(struct reader *reader, int least, int most, int *result, int shift) {
    skip_spaces(reader);
    if (!isdigit(*reader->next))
        return false;
    int value = 0;
    for (int room = most; room && value * 10 <= most && isdigit(*reader->next); room /= 10)
        value = value * 10 + *reader->next++ - '0';
    if (value < least || value > most)
        return false;
    *result = value + shift;
    return true;
}

/* Takes one of `count` names, whole or as its first three letters. */
static bool read_name(struct reader *reader, nl_item first, int count, int *result) {
    for (int i = 0; i < count; i++) {
        const char *name = nl_langinfo(first + i);
        size_t size = strncasecmp(reader->next, name, strlen(name)) ? 3 : strlen(name);
        if (!strncasecmp(reader->next, name, size)) {
            reader->next += size;
            *result = i;
            return true;
        }
    }
    return false;
}

static bool read_digits(struct reader *reader, time_t *value) {
    const char *start = reader->next;
    for (*value = 0; isdigit(*reader->next);)
        *value = *value * 10ul + (*reader->next++ - '0');
    return reader->next != start;
}

/* Takes Z, or a sign and then hh, hhmm or hh:mm. */
static bool read_offset(struct reader *reader) {
    skip_spaces(reader);
    char sign = *reader->next++;
    if (sign != 'Z' && sign != '+' && sign != '-')
        return false;
    int value = 0, digits = 0;
    while (sign != 'Z' && digits < 4 && isdigit(*reader->next)) {
        value = value * 10 + *reader->next++ - '0';
        if (++digits == 2 && reader->next[0] == ':' && isdigit(reader->next[1]))
            reader->next++;
    }
    value *= digits == 2 ? 100 : 1;
    if ((sign != 'Z' && digits != 2 && digits != 4) || value % 100 >= 60)
        return false;
    reader->time->tm_gmtoff = (value / 100 * 3600 + value % 100 * 60) * (sign == '-' ? -1 : 1);
    return true;
}

/* A conversion that stands for several others stores nothing unless they all succeed. */
static bool read_compound(struct reader *reader, const char *format) {
    struct tm before = *reader->time;
    if (read_format(reader, format))
        return true;
    *reader->time = before;
    return false;
}

static bool convert(struct reader *reader, char letter) {
    struct tm *time = reader->time;
    int value;
    time_t seconds;
    // clang-format off
    switch (letter) {
    case '%': return *reader->next++ == '%';
    case 'n': case 't': return skip_spaces(reader), true;
    case 'c': return read_compound(reader, "%a %b %e %T %Y");
    case 'D': case 'x': return read_compound(reader, "%m/%d/%y");
    case 'F': return read_compound(reader, "%Y-%m-%d");
    case 'R': return read_compound(reader, "%H:%M");
    case 'r': return read_compound(reader, "%I:%M:%S %p");
    case 'T': case 'X': return read_compound(reader, "%H:%M:%S");
    case 'A': case 'a': return reader->has_weekday = read_name(reader, DAY_1, 7, &time->tm_wday);
    case 'w': return reader->has_weekday = read_number(reader, 0, 6, &time->tm_wday, 0);
    case 'u':
        if (!read_number(reader, 1, 7, &value, 0))
            return false;
        time->tm_wday = value % 7;
        return reader->has_weekday = true;
    case 'B': case 'b': case 'h':
        return reader->has_date = reader->has_month = read_name(reader, MON_1, 12, &time->tm_mon);
    case 'm':
        return reader->has_date = reader->has_month = read_number(reader, 1, 12, &time->tm_mon, -1);
    case 'd': case 'e':
        return reader->has_date = reader->has_day = read_number(reader, 1, 31, &time->tm_mday, 0);
    case 'j': return reader->has_day_of_year = read_number(reader, 1, 366, &time->tm_yday, -1);
    case 'U': case 'W':
        reader->week_start = letter == 'W' && reader->week_start;
        return read_number(reader, 0, 53, &reader->week, 0);
    case 'C': return reader->has_date = read_number(reader, 0, 99, &reader->century, 0);
    case 'Y':
        reader->has_short_year = false;
        return reader->has_date = read_number(reader, 0, 9999, &time->tm_year, -1900);
    case 'y':
        if (!read_number(reader, 0, 99, &value, 0))
            return false;
        time->tm_year = value < 69 ? value + 100 : value;
        return reader->has_date = reader->has_short_year = true;
    case 'H': case 'k':
        reader->has_short_hour = false;
        return read_number(reader, 0, 23, &time->tm_hour, 0);
    case 'I': case 'l':
        if (!read_number(reader, 1, 12, &value, 0))
            return false;
        time->tm_hour = value % 12;
        return reader->has_short_hour = true;
    case 'p':
        if (!read_name(reader, AM_STR, 2, &value))
            return false;
        reader->is_afternoon = value;
        return true;
    case 'M': return read_number(reader, 0, 59, &time->tm_min, 0);
    case 'S': return read_number(reader, 0, 61, &time->tm_sec, 0);
    case 's': return read_digits(reader, &seconds) && localtime_r(&seconds, time);
    case 'z': return read_offset(reader);
    /* The ISO week, its year and the name of the zone are read and dropped. */
    case 'V': return read_number(reader, 0, 53, &value, 0);
    case 'g': return read_number(reader, 0, 99, &value, 0);
    case 'G': return read_digits(reader, &seconds);
    case 'Z':
        for (skip_spaces(reader); *reader->next && !isspace(*reader->next);)
            reader->next++;
        return true;
    default: return false;
    }
    // clang-format on
}

static bool read_format(struct reader *reader, const char *format) {
    for (; *format; format++) {
        if (isspace(*format)) {
            skip_spaces(reader);
        } else if (*format != '%') {
            if (*reader->next++ != *format)
                return false;
        } else {
            format += 1 + strspn(format + 1, "_-0^#");
            format += strspn(format, "0123456789");
            if (*format == 'E' || *format == 'O') {
                const char *modifiable = *format++ == 'E' ? "cCxXyY" : "bBdehHImMSUVwWy";
                if (!strchr(modifiable, *format))
                    return false;
            }
            if (!convert(reader, *format))
                return false;
        }
    }
    return true;
}

/* The days from the start of the year to that of a month, which may be the thirteenth. */
static int days_before(const struct tm *time, int month) {
    long year = time->tm_year + 1900L;
    bool is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return (367 * month + 5) / 12 - (month >= 2 ? 2 - is_leap : 0);
}

static int weekday_of(const struct tm *time, long day_of_year) {
    struct tm new_year = {.tm_year = time->tm_year, .tm_mday = 1};
    timegm(&new_year);
    return ((new_year.tm_wday + day_of_year) % 7 + 7) % 7;
}

static void derive_month_and_day(const struct reader *reader) {
    struct tm *time = reader->time;
    int month = 0;
    while (month < 12 && days_before(time, month + 1) <= time->tm_yday)
        month++;
    if (!reader->has_month)
        time->tm_mon = time->tm_yday < 0 ? -1 : month;
    if (!reader->has_day)
        time->tm_mday = time->tm_yday - days_before(time, month) + 1;
}

static void derive_fields(struct reader *reader) {
    struct tm *time = reader->time;
    if (reader->has_short_hour && reader->is_afternoon)
        time->tm_hour += 12;
    if (reader->century >= 0)
        time->tm_year =
            (reader->century - 19) * 100 + (reader->has_short_year ? time->tm_year % 100 : 0);
    if (reader->has_date && !reader->has_weekday && reader->has_day_of_year)
        derive_month_and_day(reader);
    if (reader->has_date && (unsigned)time->tm_mon < 12) {
        long day_of_year = days_before(time, time->tm_mon) + (time->tm_mday - 1L);
        if (!reader->has_weekday)
            time->tm_wday = weekday_of(time, day_of_year);
        if (!reader->has_day_of_year)
            time->tm_yday = day_of_year;
    }
    if (reader->week < 0 || !reader->has_weekday)
        return;
    int first_week = (7 + reader->week_start - weekday_of(time, 0)) % 7;
    if (!reader->has_day_of_year)
        time->tm_yday =
            first_week + (reader->week - 1) * 7 + (time->tm_wday - reader->week_start + 7) % 7;
    derive_month_and_day(reader);
}

char *strptime(const char *text, const char *format, struct tm *time) {
    struct reader reader = {text, time, .century = -1, .week = -1, .week_start = -1};
    if (!read_format(&reader, format))
        return NULL;
    derive_fields(&reader);
    return (char *)reader.next;
}

char *strptime_l(const char *text, const char *format, struct tm *time, locale_t locale) {
    return strptime(text, format, time);
}
