/* Functions that are variadic on only one side of a call, direct or through a pointer. */
#include <stdio.h>

int add(int, ...);
double mix(int, ...);
long total();
extern int (*private_total)();

static int product(int a, int b) { return a * b; }
static int (*print)() = (int (*)())printf;

int main(void) {
    int (*with_two)(const char *, int, double) = (int (*)(const char *, int, double))printf;
    int (*open_ended)(int, ...) = (int (*)(int, ...))product;
    print("%d %s\n", add(2, 3), "direct");
    with_two("%d %.1f\n", open_ended(6, 7), 0.5);
    printf("%ld %d\n", total(3, 10, 20, 30), private_total(2, 4, 5));
    printf("%g\n", mix(1, 2, 0.5L, 3));
    print = (int (*)())puts;
    print("plain again");
    return 0;
}
