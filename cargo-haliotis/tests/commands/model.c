/* Works long on a shared table, and then reads a parameter in the way that its second argument
 * names. Each job changes what it started with, so a start that is not restored shows in the next.
 */
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

static double *table;
static long count, preset[3] = {1, 2, 3};
static jmp_buf target;

__attribute__((noinline)) static void jump_once(void) {
    if (!setjmp(target))
        longjmp(target, 1);
}

static double load(const char *name) {
    FILE *file = fopen(name, "r");
    struct stat status;
    if (!file || fstat(fileno(file), &status) || fscanf(file, "%ld", &count) != 1)
        exit(2);
    table = malloc(count * sizeof *table);
    double sum = 0;
    for (long index = 0; index < count; index++)
        sum += table[index] = 1.0 / (index + 3);
    return sum;
}

static int read_from(FILE *file) {
    int value = -1;
    fscanf(file, "%d", &value);
    return value;
}

static int from_clock(void) {
    return time(NULL);
}

int (*volatile pointer)(void) = from_clock;

int main(int argc, char **argv) {
    volatile char local[100] = "on the stack";
    fputs("starting\n", stderr);
    jump_once();
    FILE *log = fopen("log", "w");
    double sum = load(argv[1]);
    float half = sum / 2;
    fprintf(log, "loaded %ld\n", count);
    fflush(log);
    printf("%s %a\n", argv[2], sum);

    int parameter = argv[2][0] == 'a'   ? atoi(argv[3])
                    : argv[2][0] == 's' ? read_from(stdin)
                    : argv[2][0] == 'f' ? read_from(fopen("own", "r"))
                                        : pointer();
    jump_once();
    long index = parameter * 7919l % count;
    printf("%a %a %c %ld %ld %ld\n", half, table[index] + table[0], local[parameter % 12],
           preset[1], *(long *)target, (long)clock());
    table[index] = table[0] = preset[1] = local[0] = 0;
    fprintf(log, "%d\n", parameter);
    memset(malloc(parameter % 5 * 9000), 1, parameter % 5 * 9000);
    while (parameter == 77)
        local[1]++;
    return parameter % 50 == 0 ? *(volatile int *)0 : 0;
}
