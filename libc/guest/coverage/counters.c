/* Writes a job's counters when it exits. As with gcov, one that crashes writes none. */
#include "counters.h"
#include <stdlib.h>

unsigned char *__hal_edges, *__hal_edges_end;

/* The linker marks the ends of the counters that `builder/src/guest/line_counters.rs` has added. */
extern weak uint32_t __start_hal_lines[], __stop_hal_lines[];

_Noreturn void __real__Exit(int status);

static always_inline void write_counter(hal_u64 index, hal_u64 count) {
    __hal_output(index | count << HAL_COUNTER_INDEX_BITS |
                 (hal_u64)HAL_ENTRY_BYTES << HAL_ENTRY_COUNT_SHIFT |
                 (hal_u64)HAL_STREAM_COVERAGE << HAL_ENTRY_STREAM_SHIFT);
}

void __hal_write_counters(void) {
    unsigned char *first = __hal_edges, *end = __hal_edges_end;
    for (unsigned char *edge = first; (edge = next_taken(edge, end)) < end; edge++)
        write_counter(edge - first, *edge);
    for (uint32_t *line = __start_hal_lines; line < __stop_hal_lines; line++)
        if (*line)
            write_counter(HAL_FIRST_LINE_COUNTER + (line - __start_hal_lines), *line);
}

static void finish(void) {
    if (__hal_end_fuzzing)
        __hal_end_fuzzing();
    else
        __hal_write_counters();
}

/* Each unit calls this before any of the program's constructors, so `finish` runs last. */
void __sanitizer_cov_8bit_counters_init(unsigned char *start, unsigned char *end) {
    if (!__hal_edges)
        atexit(finish);
    __hal_edges = start, __hal_edges_end = end;
}

_Noreturn void __wrap__Exit(int status) {
    finish();
    __real__Exit(status);
}
weak_alias(__wrap__Exit, __wrap__exit);
