/* Variadic arguments that are wider or narrower than what reads them. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

static void emit(const char *format, va_list list) { vprintf(format, list); }

static void say(int level, const char *format, ...) {
    va_list list;
    va_start(list, format);
    emit(format, list);
    va_end(list);
}

static int count(const char *first, ...) {
    va_list list;
    int n = 1;
    va_start(list, first);
    while (va_arg(list, char *)) n++;
    va_end(list);
    return n;
}

static void old_style(format, a, b, c, d) char *format, *a, *b, *c, *d; { printf(format, a, b, c, d); }

struct one { char c; };
struct real { float f; };
struct pair { const int a, b; };
struct odd { char c[11]; };
struct wide { long double x; };
struct large { long a, b, c; };
struct empty {};
typedef short shorts __attribute__((vector_size(16)));
typedef int ints __attribute__((vector_size(32)));

/* Reads one value for each letter. */
static void show(const char *kinds, ...) {
    va_list list;
    va_start(list, kinds);
    for (; *kinds; kinds++) {
        switch (*kinds) {
        case 'i': printf("%d ", va_arg(list, int)); break;
        case 'l': printf("%lx ", __builtin_va_arg(list, long)); break;
        case 'd': printf("%g ", va_arg(list, double)); break;
        case 'L': printf("%Lg ", va_arg(list, long double)); break;
        case 'Q': printf("%d ", (int)(va_arg(list, __int128) >> 62)); break;
        case '1': printf("%c ", va_arg(list, struct one).c); break;
        case 'r': printf("%g ", va_arg(list, struct real).f); break;
        case 'p': printf("%d ", va_arg(list, struct pair).b); break;
        case 'o': { struct odd odd = va_arg(list, struct odd); printf("%s ", odd.c); break; }
        case 'w': printf("%Lg ", va_arg(list, struct wide).x); break;
        case 'B': printf("%ld ", va_arg(list, struct large).c); break;
        case 'e': va_arg(list, struct empty); break;
        case 'z': printf("%g ", __imag__ va_arg(list, _Complex double)); break;
        case 'v': printf("%d ", va_arg(list, shorts)[7]); break;
        case 'V': printf("%d ", va_arg(list, ints)[6]); break;
        }
    }
    va_end(list);
    puts("");
}

static int corner(int n, ...) {
    va_list lists[2], *next = lists;
    va_start(lists[0], n);
    int value = va_arg(*next++, int (*)[n])[1][1];
    return value + (next - lists);
}

static int ticks;
static int tick(void) { return ++ticks; }

static void slots(int n) {
    void (*indirect)(const char *, ...) = show;
    void (*unprototyped)() = (void (*)())show;
    struct { long bits : 5; } field = {-3};
    __int128 huge = (__int128)n << 64;
    int square[2][2] = {{1, 2}, {3, 4}};
    show("iii", (long long)n, 7, 9);
    indirect("lilc", n, 8L, field.bits & 7, 'c');
    unprototyped("iiLQi", 1L, 2, 2.5L, huge, 3);
    show("iQiLiQ", 1, huge, 2, 0.25L, 3, -huge);
    show("1ripoi", (struct one){'x'}, (struct real){1.5f}, 1, (struct pair){2, 3}, (struct odd){"ten chars."}, 4);
    show("iwBeizvVd", 1, (struct wide){3.5L}, (struct large){1, 2, 3}, (struct empty){}, 4, 1.0 + 2.0i,
         (shorts){0, 1, 2, 3, 4, 5, 6, 77}, (ints){0, 1, 2, 3, 4, 5, 66}, 0.5f);
    show("lilli", (struct pair){1, 2}, 3, huge + 5, 6);
    show("iiQi", tick(), (long)tick(), huge * tick(), tick());
    show("iii", (long)tick(), ++n, 5);
    printf("%3$d %1$d %2$Lg %4$*1$s|\n", 4, 1.5L, strlen("abc"), "x");
    printf("%d %zu %d\n", corner(2, square), sizeof(char[snprintf(0, 0, "%d%d", n, 12345)]), __builtin_isnan(1.0f));
    __builtin_printf("%d %d\n", n, 2);
    /* The library makes variadic calls of its own for this. */
    wchar_t wide[40];
    swprintf(wide, 40, L"%5.2d|%*.*f|%Lg", 7L, 8, 2, 0.5, 1.25L);
    printf("%ls\n", wide);
}

int main(int argc, char **argv) {
    char text[40];
    int n = 41 + argc;
    printf("%d %d %d\n", strlen("seven"), n, sizeof text);
    printf("%ld %lu %d\n", n, n + 1, n + 2);
    printf("%*d|%.*s|%5.1f %c%%\n", sizeof(int), n, strlen("ab"), "abcdef", 2.5, 65L);
    sprintf(text, "%x %zu %s", (long)n << 32 | 255, n, "end");
    say(1, "%s %d %d\n", text, strlen(text), n);
    printf("%ld\n", -1L);
    printf("%d\n", count("a", "b", "c", 0));
    old_style("%d %d %s %c\n", n, -2, "three", '4');
    old_style("%5d%% %-6s|%*ld\n", n, "two", 14, 1L << 40);
    old_style("nothing\n");
    slots(n);
    return 0;
}
