/* The counters of a build with `--coverage`, or for fuzzing. Only such a build links this folder,
 * and nothing in it is instrumented. */
#ifndef HAL_COUNTERS_H
#define HAL_COUNTERS_H

#include "runtime.h"

/* A byte for each edge, which clang's code increments. */
extern unsigned char *__hal_edges, *__hal_edges_end;

void __hal_write_counters(void);

/* It takes the place of that function, if it is linked. */
extern weak void __hal_end_fuzzing(void);

/* The first edge from here on that has been taken, or the end. */
static always_inline unsigned char *next_taken(unsigned char *edge, unsigned char *end) {
    while (edge < end && !*edge)
        edge += (uintptr_t)edge % 8 == 0 && !*(hal_u64 *)edge ? 8 : 1;
    return edge;
}

#endif
