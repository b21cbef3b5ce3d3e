/* One job is one thread of the machine. */
#include "vm.h"

#include <errno.h>
#include <haliotis.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define USAGE "usage: vm PROGRAM [HEAP [HEAP]], or vm --pack i32|f32|f64 < NUMBERS > HEAP"

void fail(int line, const char *format, ...) {
    va_list values;
    va_start(values, format);
    fprintf(stderr, line ? "error: line %d: " : "error: ", line);
    vfprintf(stderr, format, values);
    fputc('\n', stderr);
    va_end(values);
    exit(1);
}

void *resized(void *block, size_t size) {
    if (!(block = realloc(block, size)))
        fail(0, "out of memory");
    return block;
}

static FILE *opened(const char *name) {
    FILE *file = fopen(name, "rb");
    if (!file)
        fail(0, "cannot open %s: %s", name, strerror(errno));
    return file;
}

/* Makes a heap of the numbers on standard input, one on each line. */
static void pack(enum type type) {
    char *text = NULL;
    size_t capacity = 0;
    for (int line = 1; getline(&text, &capacity, stdin) >= 0; line++) {
        char *start = text + (strncmp(text, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0);
        char *word = strtok(start, " \t\r\n");
        union cell cell;
        if (!word)
            continue;
        if (!parse_cell(word, type, &cell) || strtok(NULL, " \t\r\n"))
            fail(line, "this is not one number of that type");
        fwrite(&cell, sizeof cell, 1, stdout);
    }
}

int main(int count, char **arguments) {
    enum type type;
    if (count == 3 && strcmp(arguments[1], "--pack") == 0 && parse_type(arguments[2], &type)) {
        pack(type);
        return 0;
    }
    if (count < 2 || count > 2 + SHARED_HEAPS || arguments[1][0] == '-')
        fail(0, USAGE);
    FILE *heaps[SHARED_HEAPS] = {NULL};
    for (int heap = 0; heap < count - 2; heap++) {
        heaps[heap] = opened(arguments[2 + heap]);
        /* A thread reads a few cells of a large heap. */
        setvbuf(heaps[heap], NULL, _IONBF, 0);
    }
    struct program program = assemble(opened(arguments[1]));
    run(&program, heaps, (int32_t)hal_job_number());
}
