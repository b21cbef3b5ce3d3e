#include <stdarg.h>

int add(int a, int b) { return a + b; }

static int sum(int count, va_list list) { return count ? va_arg(list, int) : 0; }

long total(int count, ...) {
    va_list list;
    long result = 0;
    va_start(list, count);
    while (count--) result += va_arg(list, int);
    va_end(list);
    return result;
}

static int first(int count, ...) {
    va_list list;
    va_start(list, count);
    return sum(count, list);
}

int (*private_total)() = (int (*)())first;

double mix(int a, int b, long double c, int d) { return a + b * c + d; }
