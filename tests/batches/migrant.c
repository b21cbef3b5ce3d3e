/* A long job that a GPU hands to the CPU, where it must start afresh. Its result depends on frames,
 * arguments, setjmp records, statics, the heap, an open file, and output both flushed and not.
 *
 *     migrant NUMBER ROUNDS */
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct node {
    struct node *next;
    unsigned long value;
};

static unsigned long state;
static struct node *nodes;
static jmp_buf *handlers[16];

static unsigned long draw(void) {
    state = state * 6364136223846793005ul + 1442695040888963407ul;
    return state >> 33;
}

/* The last two of its arguments do not travel in registers. */
static unsigned long descend(int depth, double a, long b, long c, long d, long e, long f, long g);
static __typeof__(descend) *volatile next = descend;

static unsigned long descend(int depth, double a, long b, long c, long d, long e, long f, long g) {
    unsigned char local[40];
    jmp_buf handler;
    memset(local, (int)draw(), sizeof local);
    handlers[depth] = &handler;
    int thrown = setjmp(handler);
    if (thrown)
        return local[thrown] + depth;
    if (depth < 15)
        return next(depth + 1, a * 1.5, c, d, e, f, g, b + depth) * 31 + local[draw() % 40] + b;
    for (int turn = 0; turn < 50; turn++)
        a = a / 2 + draw() % 100;
    if (draw() % 2)
        longjmp(*handlers[draw() % 16], 1 + draw() % 39);
    return (unsigned long)a + b + 2 * c + 3 * d + 4 * e + 5 * f + 6 * g;
}

int main(int argc, char **argv) {
    FILE *file = tmpfile();
    if (argc != 3 || !file)
        return 2;
    state = atol(argv[1]);
    long rounds = atol(argv[2]);
    unsigned long sum = 0;
    for (long round = 0; round < rounds; round++) {
        sum = sum * 3 + next(0, round % 7, 1, 2, 3, 4, 5, round);
        if (round % (rounds / 20 + 1) != 0)
            continue;
        struct node *node = malloc(sizeof *node + draw() % 300);
        *node = (struct node){nodes, sum};
        nodes = node;
        fprintf(file, "%lx\n", sum);
        printf("%ld ", round);
        if (draw() % 4 == 0)
            fflush(stdout);
    }
    rewind(file);
    for (unsigned long value; nodes && fscanf(file, "%lx", &value) == 1; nodes = nodes->next)
        sum = (sum ^ value) * 5 + nodes->value;
    printf("%lx\n", sum);
    return 0;
}
