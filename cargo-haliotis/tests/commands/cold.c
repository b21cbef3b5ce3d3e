/* Trained on "0", nearly all of this is cold. Each other number leaves cold code in its own way. */
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define CALLED __attribute__((noinline))

static jmp_buf outer;

CALLED static long hot(long x) {
    return x * x % 1009 + (x > 1000 ? hot(x / 2) : 0) * x;
}

CALLED double many(int a, float b, long c, double d, char e, short f, long g, float h, int i) {
    return a + b * c - d / e + f * g + h * hot(i);
}

CALLED long deep(long level) {
    volatile char room[200];
    room[level % 200] = level;
    return level ? deep(level - 1) + room[level % 200] : (long)strlen(strdup("bottom"));
}

CALLED void throw_to(jmp_buf target, int value) {
    printf("throwing %d at %ld\n", value, (long)clock());
    longjmp(target, value);
}

CALLED int catch_within(int value) {
    jmp_buf inner;
    int caught = setjmp(inner);
    if (!caught)
        throw_to(inner, value);
    if (value % 2)
        throw_to(outer, caught + 1);
    return caught;
}

CALLED int heap(int size) {
    char *block = memset(malloc(size), 'x', size);
    FILE *file = fopen("written", "w");
    return fwrite(block, 1, 20, file) + fclose(file);
}

CALLED int divide(int by) {
    return 100 / by;
}

CALLED int leave(int status) {
    exit(status);
}

int (*volatile pointers[])(int) = {catch_within, heap, divide, leave};

int main(int count, char **words) {
    int number = atoi(words[1]), caught = setjmp(outer);
    printf("%ld %d\n", hot(number + 5000), caught);
    if (number == 0 || caught)
        return 0;
    printf("%a %ld\n", many(-number, 1.5f, -3, 0.1, 7, -2, 1l << 40, 0.25f, number), deep(number));
    printf("%d\n", pointers[number % 4](number % 4 == 1 ? 100 * number : number / 4 % 16));
}
