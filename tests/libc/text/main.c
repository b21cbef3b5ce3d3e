/* Dates from text, encodings, wide text, regular expressions and the shell's patterns. */
#define _GNU_SOURCE
#include "../sweep.h"
#include <errno.h>
#include <fnmatch.h>
#include <iconv.h>
#include <locale.h>
#include <regex.h>
#include <stdlib.h>
#include <time.h>
#include <wchar.h>
#include <wctype.h>

static void note_time(const struct tm *time) {
    note("%d-%d-%d %d:%d:%d, days %d %d, zone %d %ld", time->tm_year, time->tm_mon, time->tm_mday,
         time->tm_hour, time->tm_min, time->tm_sec, time->tm_wday, time->tm_yday, time->tm_isdst,
         time->tm_gmtoff);
}

static void sweep_strptime(void) {
    static const char *const fields =
        "%a|%A|%b|%B|%c|%C|%d|%D|%e|%F|%g|%G|%H|%I|%j|%k|%l|%m|%M|%n|%p|%r|%R|%s|%S|%T|%u|%V|%w|%x|"
        "%X|%y|%Y|%z|%Z|%%|%-d|%Q|%Y %j|%Y %U %w|%Y %W %a|%I %p|%C%y|%z|%z";
    for (int i = 0; i < 200 * SCALE; i++) {
        char format[64] = "", text[160];
        for (int count = 1 + below(3); count--;)
            add_one(format, fields), add_one(format, " | | |/|");
        struct tm time = *gmtime(&(time_t){draw() % 4000000000}), read = {.tm_mday = below(2)};
        time.tm_gmtoff = (below(50) - 25L) * 1800;
        size_t size = strftime(text, sizeof text, format, &time);
        if (size && !below(3))
            text[below(size)] = "019 Z:+a"[below(8)];
        char *end = strptime(text, format, &read);
        note("[%s] [%s] %td", format, text, end ? end - text : -1);
        /* glibc goes wrong in the year 0, and where a week lies outside its year. */
        if (end && read.tm_year > -1900 && read.tm_yday >= 0 && read.tm_yday < 365)
            note_time(&read);
    }
    static const char *const offsets[] = {"Z", "+02:00", "-02", "+2", "+02:3", "+0260", " -9959"};
    for (size_t i = 0; i < COUNT(offsets); i++) {
        struct tm read = {.tm_gmtoff = 1};
        note("%s", strptime(offsets[i], "%z", &read) ?: "refused");
        note_time(&read);
    }
    finish("strptime");
}

/* The hours around the changes of the clocks in March, April, October and November 2021. */
static void sweep_mktime(void) {
    static const char *const zones[] = {
        "CET-1CEST,M3.5.0,M10.5.0/3",           "EST5EDT",      "UTC", "",
        "<+1030>-10:30<+11>-11,M10.1.0,M4.1.0", "LONGNAME-5:30"};
    static const int days[][2] = {{2, 14}, {2, 28}, {3, 4}, {9, 3}, {9, 31}, {10, 7}, {6, 1}};
    const char *earlier_zone = "";
    for (int i = 0; i < 120 * SCALE; i++) {
        setenv("TZ", zones[i / 20 % COUNT(zones)], 1);
        const int *day = days[below(COUNT(days))];
        struct tm time = {.tm_year = 121, .tm_mon = day[0], .tm_mday = day[1]};
        time.tm_hour = below(4);
        time.tm_min = below(60);
        time.tm_sec = below(4) ? 0 : below(9000) - 4500;
        time.tm_isdst = below(3) - 1;
        note_time(&time);
        note("%ld", (long)mktime(&time));
        note_time(&time);
        note("%s %s %s %s %ld", earlier_zone, time.tm_zone, tzname[0], tzname[1], timezone);
        earlier_zone = time.tm_zone;
    }
    finish("mktime");
}

static size_t convert(const char *to, const char *from, char *in, size_t size, char *out,
                      size_t room) {
    iconv_t converter = iconv_open(to, from);
    char *next = out;
    note("%s to %s, %zu bytes into %zu", from, to, size, room);
    for (int round = 0; round < 2; round++, room += 64) {
        long result = iconv(converter, &in, &size, &next, &room);
        note("%ld %d, %zu left", result, result < 0 ? errno : 0, size);
    }
    for (char *byte = out; byte != next; byte++)
        note("%02x", *byte & 255);
    iconv_close(converter);
    return next - out;
}

static void sweep_iconv(void) {
    static const char *const names = "UTF-8|utf8|ASCII|latin1|ISO-8859-2|ISO-8859-15|CP1252|KOI8-R|"
                                     "UTF-16|UTF-16LE|UTF-16BE|UTF-32|UTF-32BE|UCS-2|UCS-4|WCHAR_T";
    for (int i = 0; i < 60 * SCALE; i++) {
        char text[64] = "", name[32] = "", target[48] = "", bytes[256], back[256];
        size_t room = below(4) ? 64 : below(9);
        for (int count = below(6); count--;)
            add_one(text, room < 64 || below(12) ? "a|b|é|ß|€|Ł|“|—|½|中|😀|ﬁ|£"
                                                 : "\xff|\xc3|\xe2\x82|\xc0\x80");
        add_one(name, names);
        add_one(strcpy(target, name), "||//TRANSLIT|//IGNORE");
        size_t size = convert(target, "UTF-8", text, strlen(text), bytes, room);
        if (size && !below(4))
            bytes[below(size)] = "\xd8\xdc\xfe\x81"[below(4)];
        convert("UTF-8", name, bytes, size - (size && !below(4)), back, 64);
    }
    char back[256];
    convert("UTF-8", "UTF-16", "\xfe\xff\0a\xfe\xff", 6, back, 64);
    note("%d", iconv_open("UTF-8", "no such") == (iconv_t)-1 && errno == EINVAL);
    finish("iconv");
}

static void sweep_regex(void) {
    static const char *const atoms[] = {
        "a|a|b|b|c|A|.|[ab]|[^a]|[a-c]|[[:upper:]]|[]a-]|\\w|\\W|\\s|\\d|\\.|é|ab|\\(a\\)|\\(b*\\)"
        "c|"
        "\\(a\\!ab\\)|\\([bc]\\!bc.\\)",
        "a|a|b|b|c|A|.|[ab]|[^a]|[a-c]|[[:upper:]]|[[=a=]]|\\w|\\S|\\n|é|(a)|(b*c)|(a!ab)|(c!bc.)|"
        "(a(b)?)|((a)!b)|(.+)"};
    static const char *const counts[] = {"|||*|\\+|\\?|\\{2\\}|\\{1,\\}",
                                         "|||*|+|?|{2}|{,2}|{1,3}"};
    static const char *const oddities =
        "(|)|\\(|\\)|[|{|\\{|{1|{2,1}|*|+|[b-a]|[[:a:]]|\\2|^|$|!|\\!";
    for (int i = 0; i < 150 * SCALE; i++) {
        int flags = below(8), is_extended = flags & REG_EXTENDED;
        char pattern[128] = "", text[48];
        add_one(pattern, "||||||^|\\<|\\b");
        for (int count = 1 + below(3); count--;)
            add_one(pattern, atoms[is_extended]), add_one(pattern, counts[is_extended]);
        add_one(pattern, below(5) ? "|||||$|\\>" : oddities);
        if (!below(8))
            add_one(strcpy(pattern, ""),
                    is_extended ? "(.)\\1|(a+)b\\1|(a!b)(.)\\2\\1" : "\\(.\\)\\1");
        for (char *bar; (bar = strchr(pattern, '!'));)
            *bar = '|';
        regex_t regex;
        int error = regcomp(&regex, pattern, flags);
        note("/%s/ %d: error %d", pattern, flags, error);
        for (int round = 0; round < 3 && !error; round++) {
            *text = '\0';
            for (int count = below(7); count--;)
                add_one(text, "a|a|a|b|b|c|ab|A|d|n| |\n|é");
            regmatch_t groups[4] = {{*text == 'a', strlen(text)}};
            int options = below(2) ? 0 : below(8),
                result = regexec(&regex, text, 4, groups, options);
            note("  /%s/ %d [%s] %d: %d", pattern, flags, text, options, result);
            for (int j = 0; j < 4 && !result; j++)
                note("    %d %d", groups[j].rm_so, groups[j].rm_eo);
        }
        if (!error)
            regfree(&regex);
    }
    finish("regex");
}

static void sweep_fnmatch(void) {
    for (int i = 0; i < 500 * SCALE; i++) {
        char pattern[64] = "", text[16] = "";
        int flags = below(32);
        for (int count = 1 + below(3); count--;)
            add_one(pattern, "a|b|A|.|/|*|*|*|?|[ab]|[!a]|[^.]|[a-b]|[\\]a]|[[:upper:]]|[|\\*|\\a");
        if (!below(4)) {
            flags = FNM_EXTMATCH;
            add_one(strcpy(pattern, below(2) ? "a" : ""), "?(a,b)|*(ab,a)|+([ab])|@(a,b*)|!(a,*.)");
            add_one(pattern, "|b|*");
            for (char *bar; (bar = strchr(pattern, ','));)
                *bar = '|';
        }
        for (int count = below(4); count--;)
            add_one(text, "a|a|b|A|.|/|*|]|[|\\");
        note("%s %s %d: %d", pattern, text, flags, fnmatch(pattern, text, flags));
    }
    finish("fnmatch");
}

static void use_wide_text(void) {
    wchar_t text[32], word[8] = L"";
    int size = swprintf(text, COUNT(text), L"%ls %5.2f €", L"naïve", 2.5);
    double number = 0;
    note("%d %d", size, swscanf(text, L"%ls %lf", word, &number));
    note("%d %d %g", (int)text[size - 1], (int)word[2], number);
    FILE *stream = fopen("wide", "w");
    note("%d", fwprintf(stream, L"%ls — ½", text));
    note("%d", fputws(L"“ß中”", stream) >= 0);
    fclose(stream);
    char bytes[64];
    note("%s", fgets(bytes, sizeof bytes, stream = fopen("wide", "r")));
    fclose(stream);
    for (wint_t c = 0; c < 0x2030; c = c == 0x17f ? 0x2000 : c + 1)
        note("%x: %d %d %d %d %x %x", c, !iswspace(c), !iswblank(c), !iswlower(c), !iswupper(c),
             towupper(c), towlower(c));
    finish("wide");
}

static void mix_locales(void) {
    setlocale(LC_NUMERIC, "POSIX");
    char *mixed = strdup(setlocale(LC_ALL, NULL));
    printf("%s\n%s ", mixed, setlocale(LC_ALL, "C.utf8"));
    printf("%d ", !strcmp(setlocale(LC_ALL, mixed), mixed));
    printf("%s %d\n", setlocale(LC_NUMERIC, NULL), !setlocale(LC_ALL, "no such"));
}

int main(void) {
    sweep_strptime();
    sweep_mktime();
    sweep_fnmatch();
    for (int round = 0; round < 2; round++) {
        setlocale(LC_ALL, round ? "C.UTF-8" : "C");
        sweep_iconv();
        sweep_regex();
        use_wide_text();
    }
    mix_locales();
    return 0;
}
