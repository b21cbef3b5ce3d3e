/* The guest of the runner's tests. Its first argument chooses what it does.
 *
 *     cat                      copies standard input
 *     size                     counts the bytes of standard input
 *     echo ARG...              prints each argument in brackets
 *     surroundings             prints its name, its environment and the time
 *     show FILE...             prints the files
 *     write FILE TEXT...       writes each text to the file before it
 *     block SIZE BYTE [FILE]   writes the byte so many times, to the file or to stdout
 *     act                      does what the first word of standard input says */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static volatile long zero, sink;

static void copy(FILE *file) {
    for (int byte; (byte = getc(file)) != EOF;)
        putchar(byte);
}

static long descend(long depth) {
    volatile long room[16] = {depth};
    return depth ? descend(depth - 1) + room[0] : 0; /* Site of recurse. */
}

static void crash(void) {
    *(volatile long *)zero = 1; /* Site of segfault. */
}

/* Prints the addresses of the blocks that it leaves live, and crashes. */
static void litter(long size) {
    char *volatile small = strdup("kept"), *volatile grown = strdup("grown");
    char *volatile large = malloc(5000), *volatile aligned = aligned_alloc(256, 40);
    grown = realloc(grown, size);
    strcpy(large + 2000, "freed");
    free(large);
    printf("%p\n%p\n%p\n", small, aligned, grown);
    fflush(stdout);
    crash();
}

static int act(void) {
    char word[32] = "", line[256] = "", *end = line;
    if (!fgets(line, sizeof line, stdin))
        return 0;
    for (int i = 0; i < 31 && *end > ' '; i++)
        word[i] = *end++;
    long amount = atol(end);
    fputs(line, stdout);
    fflush(stdout);
    if (!strcmp(word, "exit")) {
        fputs("leaving\n", stderr);
        return amount;
    }
    if (!strcmp(word, "abort"))
        abort(); /* Site of abort. */
    if (!strcmp(word, "trap"))
        __builtin_trap(); /* Site of trap. */
    if (!strcmp(word, "divide"))
        sink = amount / zero; /* Site of divide. */
    if (!strcmp(word, "segfault"))
        crash();
    if (!strcmp(word, "raise"))
        raise(SIGUSR1); /* Site of raise. */
    if (!strcmp(word, "recurse"))
        sink = descend(amount);
    if (!strcmp(word, "spin"))
        for (long i = 0; i != amount; i++)
            sink++;
    if (!strcmp(word, "flood"))
        for (long i = 0; i != amount; i++)
            fputs("0123456789", stdout); /* Site of flood. */
    if (!strcmp(word, "allocate")) {
        char *volatile block = malloc(amount);
        return !block;
    }
    if (!strcmp(word, "litter"))
        litter(amount);
    if (!strcmp(word, "fork"))
        return fork() != -1;
    return 0;
}

int main(int argc, char **argv, char **environment) {
    if (!strcmp(argv[1], "act"))
        return act();
    if (!strcmp(argv[1], "cat"))
        copy(stdin);
    if (!strcmp(argv[1], "size")) {
        static char buffer[1 << 16];
        long size = 0;
        for (long count; (count = read(0, buffer, sizeof buffer)) > 0;)
            size += count;
        printf("%ld\n", size);
    }
    if (!strcmp(argv[1], "block")) {
        static char page[4096];
        FILE *file = argc > 4 ? fopen(argv[4], "w") : stdout;
        memset(page, atoi(argv[3]), sizeof page);
        for (long left = atol(argv[2]); left > 0; left -= sizeof page)
            fwrite(page, 1, left < sizeof page ? left : sizeof page, file);
    }
    if (!strcmp(argv[1], "echo")) {
        for (int i = 2; i < argc; i++)
            printf("[%s]", argv[i]);
        putchar('\n');
    }
    if (!strcmp(argv[1], "surroundings")) {
        for (puts(argv[0]); *environment; environment++)
            puts(*environment);
        printf("%ld\n", (long)time(NULL));
    }
    for (int i = 2; !strcmp(argv[1], "show") && i < argc; i++) {
        FILE *file = fopen(argv[i], "r");
        if (!file)
            return 1;
        copy(file);
    }
    for (int i = 2; !strcmp(argv[1], "write") && i + 1 < argc; i += 2) {
        FILE *file = fopen(argv[i], "w");
        if (!file || fputs(argv[i + 1], file) < 0 || fclose(file))
            return 1;
    }
    return 0;
}
