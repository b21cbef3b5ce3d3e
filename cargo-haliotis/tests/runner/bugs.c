/* A guest with several bugs that look alike. Its input is a letter and a number. */
#include <stdio.h>
#include <stdlib.h>

#define separate __attribute__((noinline))

static volatile long sink;

separate static void die(void) {
    abort();
}

separate static void fatal(void) {
    sink++;
    die();
}

separate static void first_bug(void) {
    sink += 1;
    fatal();
}

separate static void second_bug(void) {
    sink += 2;
    fatal();
}

separate static void nest(long depth) {
    if (depth)
        nest(depth - 1);
    else
        sink = *(volatile long *)depth;
    sink++;
}

separate static void work(long amount) {
    while (amount--)
        sink++;
}

separate static void rest(long amount) {
    while (amount--)
        sink--;
}

separate static void first_loop(long amount) {
    for (;;) {
        work(amount);
        rest(50 - amount);
    }
}

separate static void second_loop(long amount) {
    for (;;) {
        rest(amount + 5);
        work(20);
    }
}

separate static void pong(long depth);

separate static void ping(long depth) {
    volatile char room[100];
    room[0] = depth;
    pong(depth + 1);
    sink += room[0];
}

separate static void pong(long depth) {
    volatile char room[100];
    room[0] = depth;
    ping(depth + 1);
    sink += room[0];
}

int main(void) {
    char bug;
    long amount;
    if (scanf("%c %ld", &bug, &amount) != 2)
        return 1;
    if (bug == 'a')
        first_bug();
    if (bug == 'b')
        second_bug();
    if (bug == 'n')
        nest(amount);
    if (bug == 'l')
        first_loop(amount);
    if (bug == 'm')
        second_loop(amount);
    if (bug == 'r')
        (amount % 2 ? ping : pong)(amount);
    return 0;
}
