/* Options, signals, dates, locales, random numbers, messages, queues and the order of exit. */
#define _GNU_SOURCE
#include "../sweep.h"
#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <langinfo.h>
#include <libgen.h>
#include <locale.h>
#include <regex.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>
#include <wctype.h>

static void sweep_getopt(void) {
    static char *const words[] = {"-a",      "-ab",    "-bx",   "-c",     "-cy",     "-z",
                                  "--",      "-",      "one",   "two",    "--alpha", "--al",
                                  "--alp=1", "--beta", "--b=2", "--nope", "-beta",   "-gam"};
    static const struct option options[] = {{"alpha", no_argument, NULL, 'a'},
                                            {"also", no_argument, NULL, 'l'},
                                            {"beta", required_argument, NULL, 'b'},
                                            {"gamma", optional_argument, NULL, 'g'},
                                            {0}};
    static const char *const letters[] = {"ab:c::", "+ab:c::", "-ab:c::", ":ab:c::"};
    FILE *real_stderr = stderr;
    for (int round = 0; round < 150 * SCALE; round++) {
        char *arguments[8] = {"tool"}, *messages;
        size_t size;
        int count = 1 + below(7), result, index = -1;
        for (int i = 1; i < count; i++)
            note("word %s", arguments[i] = words[below(COUNT(words))]);
        const char *known = letters[below(4)];
        stderr = open_memstream(&messages, &size);
        optind = 0;
        do {
            result = round % 3 == 0   ? getopt(count, arguments, known)
                     : round % 3 == 1 ? getopt_long(count, arguments, known, options, &index)
                                      : getopt_long_only(count, arguments, known, options, &index);
            note("%s %d: %d %d %d %d %s", known, round % 3, result, optind, optopt, index, optarg);
        } while (result != -1);
        fclose(stderr);
        note("%s", messages);
        free(messages);
        for (int i = 1; i < count; i++)
            note("left %s", arguments[i]);
    }
    stderr = real_stderr;
    finish("getopt");
}

static void sweep_dates(const char *zone) {
    static const char letters[] = "aAbBcCdDeFgGhHIjklmMnpPrRsStTuUVwWxXyYzZ%Q";
    static const char *const flags[] = {"", "", "", "-", "_", "0", "^", "#", "12", "012", "_5"};
    setenv("TZ", zone, 1);
    tzset();
    for (int i = 0; i < 150 * SCALE; i++) {
        time_t moment = draw() % 4000000000;
        struct tm parts = *(i % 4 ? localtime(&moment) : gmtime(&moment));
        char format[16], text[80], letter = letters[below(sizeof letters - 1)];
        sprintf(format, "%%%s%c", letter == 'z' ? "" : flags[below(COUNT(flags))], letter);
        strftime(text, sizeof text, format, &parts);
        note("%s [%s] %.24s", format, text, asctime(&parts));
        struct tm read = {0};
        strftime(text, sizeof text, "%F %R", &parts);
        strptime(text, "%F %R", &read);
        note("%d %d %d", read.tm_wday, read.tm_yday, read.tm_min);
        parts.tm_mday += below(100);
        parts.tm_isdst = -1;
        note("%ld", (long)mktime(&parts));
    }
    finish(zone);
}

static void sweep_characters(const char *locale) {
    printf("%s ", setlocale(LC_ALL, locale));
    printf("%s %d\n", nl_langinfo(CODESET), (int)MB_CUR_MAX);
    for (int c = -1; c < 256; c++)
        note("%d: %d %d %d %d %d %d %d %d %d", c, isalpha(c), isdigit(c), isspace(c), ispunct(c),
             isalnum(c), isxdigit(c), iscntrl(c), isprint(c), toupper(c));
    for (const wchar_t *wide = L"a\u00e9\u0416\u4e2d"; *wide; wide++) {
        char bytes[8] = "";
        wchar_t back = 0;
        int size = wctomb(bytes, *wide);
        note("%d %d %d %d", size, !!iswalpha(*wide), (int)towupper(*wide), wcwidth(*wide));
        note("%d", size > 0 && mbtowc(&back, bytes, size) == size && back == *wide);
    }
    note("high byte %d", mblen("\xe9x", 2));
    regex_t pattern;
    note("%d", regcomp(&pattern, "^...\xc3\xa9$", REG_NOSUB));
    note("%d", regexec(&pattern, "caf\xc3\xa9", 0, NULL, 0));
    finish("characters");
}

static void sweep_tables(void) {
    for (int i = -1; i < 136; i++)
        note("%s, %s", strerror(i), i < 32 || i > 33 ? strsignal(i) : "");
    static int32_t states[5][64];
    for (int i = 0; i < 5; i++) {
        initstate(4000000000u + i, (char *)states[i], (size_t[]){8, 32, 64, 128, 256}[i]);
        note("%ld", random());
    }
    for (int i = 0; i < 200; i++) {
        setstate((char *)states[below(5)]);
        note("%d", rand());
    }
    note("%zu %zu %d", sizeof(int_fast16_t), sizeof(uint_fast32_t), BUFSIZ);
    char text[64] = "/folder/name/";
    note("%s", basename(text));
    regex_t pattern;
    regerror(regcomp(&pattern, "a(", REG_EXTENDED), &pattern, text, sizeof text);
    note("%s, %s", text, strerror_r(ENOENT, NULL, 0));
    finish("tables");
}

static void sweep_rand48(void) {
    struct drand48_data data = {0};
    for (int i = 0; i < 60 * SCALE; i++) {
        unsigned short words[7];
        for (int j = 0; j < 7; j++)
            words[j] = draw();
        long seed = draw(), numbers[4];
        double fractions[2];
        if (i % 8 == 2)
            srand48(seed), srand48_r(seed, &data);
        if (i % 8 == 4)
            note("%d", seed48(words)[2] + seed48_r(words, &data));
        if (below(4) == 0)
            lcong48(words), lcong48_r(words, &data);
        drand48_r(&data, fractions), erand48_r(words, &data, fractions + 1);
        lrand48_r(&data, numbers), nrand48_r(words, &data, numbers + 1);
        mrand48_r(&data, numbers + 2), jrand48_r(words, &data, numbers + 3);
        note("%a %a", fractions[0], fractions[1]);
        note("%ld %ld %ld %ld", numbers[0], numbers[1], numbers[2], numbers[3]);
        note("%a %a", drand48(), erand48(words));
        note("%ld %ld", lrand48(), nrand48(words));
        note("%ld %ld", mrand48(), jrand48(words));
    }
    finish("rand48");
}

static void sweep_queues(void) {
    static struct item {
        TAILQ_ENTRY(item) tail;
        LIST_ENTRY(item) list;
        STAILQ_ENTRY(item) single;
        CIRCLEQ_ENTRY(item) circle;
        int is_in;
    } items[8];
    TAILQ_HEAD(tails, item) tails = TAILQ_HEAD_INITIALIZER(tails);
    LIST_HEAD(, item) list = LIST_HEAD_INITIALIZER(list);
    STAILQ_HEAD(, item) singles = STAILQ_HEAD_INITIALIZER(singles);
    CIRCLEQ_HEAD(, item) circle = CIRCLEQ_HEAD_INITIALIZER(circle);
    for (int i = 0; i < 100; i++) {
        struct item *item = &items[below(8)], *other = &items[below(8)], *each;
        if (item->is_in) {
            TAILQ_REMOVE(&tails, item, tail);
            LIST_REMOVE(item, list);
            STAILQ_REMOVE(&singles, item, item, single);
            CIRCLEQ_REMOVE(&circle, item, circle);
        } else if (other->is_in) {
            TAILQ_INSERT_BEFORE(other, item, tail);
            LIST_INSERT_AFTER(other, item, list);
            STAILQ_INSERT_AFTER(&singles, other, item, single);
            CIRCLEQ_INSERT_BEFORE(&circle, other, item, circle);
        } else {
            TAILQ_INSERT_TAIL(&tails, item, tail);
            LIST_INSERT_HEAD(&list, item, list);
            STAILQ_INSERT_TAIL(&singles, item, single);
            CIRCLEQ_INSERT_TAIL(&circle, item, circle);
        }
        item->is_in ^= 1;
        // clang-format off
        TAILQ_FOREACH_REVERSE(each, &tails, tails, tail) note("t%td", each - items);
        LIST_FOREACH(each, &list, list) note("l%td", each - items);
        STAILQ_FOREACH(each, &singles, single) note("s%td", each - items);
        CIRCLEQ_FOREACH(each, &circle, circle) note("c%td", each - items);
        // clang-format on
    }
    finish("queues");
}

static sigjmp_buf escape;

static void on_signal(int number) {
    printf("caught %d\n", number);
    if (number == SIGUSR2)
        siglongjmp(escape, 1);
}

static void use_signals(void) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    signal(SIGUSR1, on_signal);
    signal(SIGUSR2, on_signal);
    signal(SIGALRM, on_signal);
    sigprocmask(SIG_BLOCK, &set, NULL);
    raise(SIGUSR1);
    puts("blocked");
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    for (volatile int i = 0; i < 2; i++)
        if (!sigsetjmp(escape, 1))
            kill(getpid(), SIGUSR2);
    signal(SIGINT, SIG_IGN);
    printf("%d %d\n", raise(SIGINT), signal(SIGKILL, on_signal) == SIG_ERR);
    ualarm(50000, 0);
    printf("%u left\n", sleep(3));
}

static void say_handler(void) {
    puts("handler from a constructor");
}

static void say_status(int status, void *text) {
    printf("%s %d\n", (char *)text, status);
}

__attribute__((constructor)) static void construct(void) {
    atexit(say_handler);
}

__attribute__((destructor)) static void destruct(void) {
    puts("destructor");
}

int main(void) {
    sweep_getopt();
    sweep_dates("UTC");
    sweep_dates("EST5EDT,M3.2.0,M11.1.0");
    sweep_characters("");
    sweep_characters("C.UTF-8");
    sweep_tables();
    sweep_rand48();
    sweep_queues();
    use_signals();
    on_exit(say_status, "status");
    return 3;
}
