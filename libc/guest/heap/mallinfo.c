/* The heap's statistics, as glibc's malloc.h reports them. */
#include "heap.h"
#include <malloc.h>

struct mallinfo2 mallinfo2(void) {
    struct heap *heap = &__hal_heap;
    struct mallinfo2 info = {heap->total, 1, .keepcost = heap->arena_end - heap->arena};
    for (size_t i = 0; i < COUNT(heap->cached); i++)
        for (struct chunk *chunk = heap->cached[i]; chunk; chunk = chunk->next, info.smblks++)
            info.fsmblks += size_of(chunk);
    info.fordblks = info.keepcost + info.fsmblks;
    for (size_t i = 0; i < COUNT(heap->bins); i++)
        for (struct chunk *chunk = heap->bins[i]; chunk; chunk = chunk->next, info.ordblks++)
            info.fordblks += size_of(chunk);
    info.uordblks = info.arena - info.fordblks;
    return info;
}

struct mallinfo mallinfo(void) {
    struct mallinfo2 info = mallinfo2();
    return (struct mallinfo){info.arena,    info.ordblks,  info.smblks,  .fsmblks = info.fsmblks,
                             info.uordblks, info.fordblks, info.keepcost};
}

void malloc_stats(void) {
    struct mallinfo2 info = mallinfo2();
    for (int round = 0; round < 2; round++)
        fprintf(stderr, "%s:\nsystem bytes     = %10zu\nin use bytes     = %10zu\n",
                round ? "Total (incl. mmap)" : "Arena 0", info.arena, info.uordblks);
    fprintf(stderr, "max mmap regions = %10d\nmax mmap bytes   = %10d\n", 0, 0);
}

void *pvalloc(size_t size) {
    return memalign(4096, (smaller(size, LARGEST_REQUEST + 1) + 4095) & -4096);
}

/* glibc's own do nothing either, unless its debugging library is preloaded. */
void mtrace(void) {}

void muntrace(void) {}
