/* The layout of the heap.
 *
 * A chunk is an 8-byte header and a payload that is aligned to 16. Sizes are those of glibc, so a
 * small overrun that is harmless natively is harmless here. New chunks are cut from the front of
 * the arena, a span of free memory. A small chunk that is freed is cached in the list of its size;
 * a large one merges with its free neighbours and goes to a bin. Before a sizeable heap grows, the
 * cached chunks are merged too, so that memory freed in one size can serve another.
 *
 * No two free chunks are adjacent, and none touches the arena. Each run of memory ends in a fence,
 * which is a live header of size zero. */
#ifndef HAL_HEAP_H
#define HAL_HEAP_H

#include "runtime.h"

#define HEADER_SIZE 8
#define SMALLEST_CHUNK 32
#define LARGEST_CACHED_CHUNK 528
#define LARGEST_REQUEST 0xfff00000u

/* In `size`: the chunk before this one is free, and its last four bytes hold its size. */
#define FOLLOWS_FREE 1u

/* The values are unlikely as data, so that `free` can tell a bad pointer, and the runner can find
 * the live blocks for a dump. */
enum chunk_state { LIVE = 0x6c1fe0a1, CACHED = 0x6c1fe0a2, FREE = 0x6c1fe0a3 };

struct chunk {
    uint32_t size;
    uint32_t state;
    /* The payload starts here. Cached chunks use the first link, and free ones both. */
    struct chunk *next;
    struct chunk **link_to_here;
};

struct heap {
    char *arena, *arena_end;
    /* The fence of the newest run, and the bytes in all runs. */
    char *fence;
    size_t total;
    struct chunk *cached[LARGEST_CACHED_CHUNK / 16 + 1];
    /* Two bins for each power of two. A set bit says that its bin may hold chunks. */
    hal_u64 used_bins;
    struct chunk *bins[54];
};

extern struct heap __hal_heap;

/* Makes a live or cached chunk free. */
void __hal_heap_release(struct chunk *);

/* Takes a free chunk out of its bin, and makes it look live to its successor. */
void __hal_heap_claim(struct chunk *);

/* Takes memory from the runtime, so that the arena holds `size` bytes. */
bool __hal_heap_grow(size_t size);

/* Aborts as glibc does when it is given a pointer that is not a live block. */
_Noreturn void __hal_heap_refuse(struct chunk *);

static always_inline size_t chunk_size_for(size_t request) {
    return larger((request + HEADER_SIZE + 15) & -16, SMALLEST_CHUNK);
}

static always_inline struct chunk *chunk_of(void *payload) {
    return (struct chunk *)((char *)payload - HEADER_SIZE);
}

static always_inline void *payload_of(struct chunk *chunk) {
    return &chunk->next;
}

static always_inline size_t size_of(struct chunk *chunk) {
    return chunk->size & ~FOLLOWS_FREE;
}

static always_inline struct chunk *chunk_at(void *start, size_t offset) {
    return (struct chunk *)((char *)start + offset);
}

/* Writes a whole header with one store. */
static always_inline void set_header(struct chunk *chunk, size_t size, enum chunk_state state) {
    *(hal_u64 *)chunk = size | (hal_u64)state << 32;
}

#endif
