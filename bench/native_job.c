/* Gives a job of the native loop what the runner gives its jobs: arguments, files and fresh
 * globals, all from memory. As with the runner's `--table`, {1} to {9} in an argument or a template
 * stand for the cells of the job's line, which commas separate.
 *
 * bench/build renames the program's `main` to `program_main`, and its calls of `exit`, `fopen`,
 * `mkstemp` and `remove` to the functions here. */
#define _GNU_SOURCE
#include "native_job.h"

#include <fcntl.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MOST_ARGUMENTS 32
#define MOST_FILES 8
#define LONGEST_TEXT 65536

int program_main(int argc, char **argv);
void arena_reset(void);

/* The linker defines these only if bench/build has moved the program's globals to sections of these
 * names, which it does for a program that cannot run twice. */
extern char __start_program_data[] __attribute__((weak));
extern char __stop_program_data[] __attribute__((weak));
extern char __start_program_bss[] __attribute__((weak));
extern char __stop_program_bss[] __attribute__((weak));

static struct file {
    const char *name;
    int is_template;
    size_t size;
    char text[LONGEST_TEXT];
} files[MOST_FILES];
static int file_count;
static char **patterns, *initial_data;
static const char *row, *row_end;
static jmp_buf job_end;

void require(int condition, const char *what) {
    if (!condition) {
        perror(what);
        _exit(1);
    }
}

/* Copies the row's cell of this number, from 1, and returns the end of the copy. */
static char *put_cell(char *out, int number) {
    for (const char *at = row; at < row_end && *at != '\n'; at++) {
        if (*at == ',')
            number--;
        else if (number == 1)
            *out++ = *at;
    }
    return out;
}

/* Copies a pattern with its placeholders filled, and returns the end of the copy. */
static char *fill(char *out, const char *pattern) {
    for (const char *brace; (brace = strchr(pattern, '{')); pattern = brace + strlen("{1}"))
        out = put_cell(mempcpy(out, pattern, brace - pattern), brace[1] - '0');
    return stpcpy(out, pattern);
}

_Noreturn void job_exit(int status) {
    (void)status;
    _longjmp(job_end, 1);
}

FILE *job_fopen(const char *name, const char *mode) {
    for (struct file *file = files; file < files + file_count; file++) {
        static char filled[MOST_FILES][2 * LONGEST_TEXT];
        char *text = filled[file - files];
        if (strcmp(name, file->name) != 0)
            continue;
        return file->is_template ? fmemopen(text, fill(text, file->text) - text, mode)
                                 : fmemopen(file->text, file->size, mode);
    }
    return fopen(name, mode);
}

/* EPANET makes temporary files only to reserve their names. The disk must not slow the baseline. */
int job_mkstemp(char *name) {
    (void)name;
    return open("/dev/null", O_RDWR);
}

int job_remove(const char *name) {
    (void)name;
    return 0;
}

static void load_file(const char *name, int is_template) {
    FILE *stream = fopen(name, "r");
    require(stream && file_count < MOST_FILES, name);
    struct file *file = &files[file_count++];
    file->name = name;
    file->is_template = is_template;
    file->size = fread(file->text, 1, LONGEST_TEXT - 1, stream);
    require(feof(stream) && fclose(stream) == 0, name);
}

void prepare_jobs(char **options) {
    for (; *options && strcmp(*options, "--") != 0; options += 2)
        load_file(options[1], strcmp(options[0], "--template") == 0);
    patterns = *options ? options + 1 : options;
    if (__start_program_data) {
        size_t size = __stop_program_data - __start_program_data;
        initial_data = memcpy(malloc(size), __start_program_data, size);
    }
}

void run_job(const char *line, const char *line_end) {
    static char text[LONGEST_TEXT], *argv[MOST_ARGUMENTS + 1] = {"program"};
    row = line;
    row_end = line_end;
    int argc = 1;
    for (char *end = text; argc < MOST_ARGUMENTS && patterns[argc - 1]; argc++) {
        argv[argc] = end;
        end = fill(end, patterns[argc - 1]) + 1;
    }
    if (initial_data) {
        memcpy(__start_program_data, initial_data, __stop_program_data - __start_program_data);
        memset(__start_program_bss, 0, __stop_program_bss - __start_program_bss);
    }
    arena_reset();
    if (_setjmp(job_end) == 0)
        program_main(argc, argv);
}
