/* The baseline: runs a program's own `main` once for each line of a file, in a loop on every core.
 *
 *     native LINES OUTPUT SECONDS [--file FILE | --template FILE]... [-- ARG...]
 *
 * There is one process for each core, not for each job, since the program has globals. A job reads
 * its line from memory and prints to memory, and OUTPUT gets what they printed, in order, after the
 * clock has stopped. The options are the runner's: see native_job.c.
 *
 * Unless SECONDS is 0 it runs for that long: it stops early, or goes round the file again. It
 * prints how many jobs it ran, and in how many seconds. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "native_job.h"

/* The cores draw pieces of the file from a counter, so that they all finish together. */
#define PIECES 65536

struct board {
    double deadline; /* Or 0. */
    double ended[CPU_SETSIZE];
    int worker_count;
    atomic_long next_piece, jobs;
    long piece_count;
    struct piece {
        int worker;
        long start, end;
    } pieces[PIECES];
};

static const char *line, *line_end;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

static ssize_t read_line(void *cookie, char *buffer, size_t size) {
    (void)cookie;
    if (size > (size_t)(line_end - line))
        size = line_end - line;
    memcpy(buffer, line, size);
    line += size;
    return size;
}

/* The start of the first line that begins at or after `at`. */
static const char *line_start(const char *text, size_t size, size_t at) {
    const char *newline = at == 0 ? NULL : memchr(text + at - 1, '\n', size - at + 1);
    return at == 0 ? text : newline ? newline + 1 : text + size;
}

static void work(struct board *board, int worker, int output, const char *text, size_t size) {
    stdin = fopencookie(NULL, "r", (cookie_io_functions_t){.read = read_line});
    stdout = fdopen(output, "w");
    require(stdin && stdout, "streams");
    setvbuf(stdout, malloc(1 << 20), _IOFBF, 1 << 20);
    __fsetlocking(stdin, FSETLOCKING_BYCALLER);
    __fsetlocking(stdout, FSETLOCKING_BYCALLER);
    long jobs = 0, count = board->piece_count;
    while (!board->deadline || now() < board->deadline) {
        long drawn = atomic_fetch_add(&board->next_piece, 1), piece = drawn % count;
        if (!board->deadline && drawn >= count)
            break;
        const char *end = line_start(text, size, size * (piece + 1) / count);
        long start = drawn < count ? ftell(stdout) : 0;
        for (line = line_start(text, size, size * piece / count); line < end; line = line_end) {
            line_end = line_start(text, size, line - text + 1);
            __fpurge(stdin);
            clearerr(stdin);
            run_job(line, line_end);
            jobs++;
        }
        if (drawn < count)
            board->pieces[piece] = (struct piece){worker, start, ftell(stdout)};
    }
    require(fflush(stdout) == 0, "write");
    board->jobs += jobs;
    board->ended[worker] = now();
    _exit(0);
}

/* A batch ends with its last job. A timed run measures a steady rate, in which no core waits for
 * the others, so it ends when the cores do on average. */
static double end_of_run(const struct board *board) {
    double last = 0, sum = 0;
    for (int worker = 0; worker < board->worker_count; worker++) {
        sum += board->ended[worker];
        if (board->ended[worker] > last)
            last = board->ended[worker];
    }
    return board->deadline ? sum / board->worker_count : last;
}

/* A piece holds some 16 lines or more, unless that would leave a core with too few pieces. */
static long count_pieces(long lines, int workers) {
    long count = lines / 16 > 64 * workers ? lines / 16 : 64 * workers;
    return count < PIECES ? count : PIECES;
}

int main(int argc, char **argv) {
    if (argc < 4) {
        fputs("usage: native LINES OUTPUT SECONDS [OPTION...]\n", stderr);
        return 2;
    }
    prepare_jobs(argv + 4);
    struct stat file;
    int input = open(argv[1], O_RDONLY);
    require(input >= 0 && fstat(input, &file) == 0, argv[1]);
    const char *text = mmap(NULL, file.st_size, PROT_READ, MAP_PRIVATE, input, 0);
    struct board *board =
        mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    cpu_set_t cores;
    require(text != MAP_FAILED && board != MAP_FAILED &&
                sched_getaffinity(0, sizeof cores, &cores) == 0,
            "start");

    board->worker_count = CPU_COUNT(&cores);
    long lines = file.st_size / (line_start(text, file.st_size, 1) - text);
    board->piece_count = count_pieces(lines, board->worker_count);
    double started = now(), seconds = atof(argv[3]);
    board->deadline = seconds > 0 ? started + seconds : 0;
    int outputs[CPU_SETSIZE];
    for (int worker = 0; worker < board->worker_count; worker++) {
        outputs[worker] = memfd_create("output", 0);
        pid_t child = fork();
        require(child >= 0, "fork");
        if (child == 0)
            work(board, worker, outputs[worker], text, file.st_size);
    }
    for (int status; wait(&status) > 0;)
        require(status == 0, "a worker failed");
    printf("%ld %.3f\n", (long)board->jobs, end_of_run(board) - started);

    FILE *output = fopen(argv[2], "w");
    require(output != NULL, argv[2]);
    for (int piece = 0; piece < board->piece_count; piece++) {
        ssize_t size = board->pieces[piece].end - board->pieces[piece].start;
        char *bytes = malloc(size);
        require(pread(outputs[board->pieces[piece].worker], bytes, size,
                      board->pieces[piece].start) == size,
                "read");
        fwrite(bytes, 1, size, output);
        free(bytes);
    }
    require(fclose(output) == 0, argv[2]);
    return 0;
}
