/* malloc and free. heap.h describes the layout. A program that defines its own replaces the weak
 * names only, and the library keeps the `__libc_` ones for blocks that it never hands out. */
#include "heap.h"
#include <stdlib.h>

/* Below this size, growing is cheaper than merging the cached chunks. */
#define MERGE_THRESHOLD 32768

/* How many chunks of the request's own bin are tried before a larger bin. */
#define SEARCH_LIMIT 16

/* The sanitizer puts its own functions around these. */
#ifdef HAL_SANITIZES
#define __libc_malloc __hal_raw_malloc
#define __libc_free __hal_raw_free
#undef __hal_grow
#undef weak_alias
#define weak_alias(name, alias)
#endif

struct heap __hal_heap;
#define heap __hal_heap

static void *allocate_slowly(size_t request);

static always_inline void *cut_from_arena(size_t size) {
    struct chunk *chunk = (struct chunk *)heap.arena;
    heap.arena += size;
    set_header(chunk, size, LIVE);
    return payload_of(chunk);
}

void *__libc_malloc(size_t request) {
    size_t size = chunk_size_for(request);
    if (likely(request <= LARGEST_CACHED_CHUNK - HEADER_SIZE)) {
        struct chunk *chunk = heap.cached[size / 16];
        if (chunk) {
            heap.cached[size / 16] = chunk->next;
            chunk->state = LIVE;
            return payload_of(chunk);
        }
        if (likely(size <= heap.arena_end - heap.arena))
            return cut_from_arena(size);
    }
    return allocate_slowly(request);
}
weak_alias(__libc_malloc, malloc);

void __libc_free(void *payload) {
    if (!payload)
        return;
    struct chunk *chunk = chunk_of(payload);
    /* One comparison finds both a wrong state and a large size. */
    hal_u64 size = *(hal_u64 *)chunk ^ (hal_u64)LIVE << 32;
    if (unlikely(size > (LARGEST_CACHED_CHUNK | FOLLOWS_FREE)))
        return __hal_heap_release(chunk);
    chunk->state = CACHED;
    chunk->next = heap.cached[size / 16];
    heap.cached[size / 16] = chunk;
}
weak_alias(__libc_free, free);
weak_alias(__libc_free, cfree);

static always_inline unsigned bin_for(uint32_t size) {
    unsigned power = 31 - __builtin_clz(size);
    return 2 * (power - 5) + (size >> (power - 1) & 1);
}

/* Makes a free chunk. One of 16 bytes has no room for links, and waits for a neighbour to merge. */
static void put_in_bin(struct chunk *chunk, size_t size) {
    set_header(chunk, size, FREE);
    struct chunk *after = chunk_at(chunk, size);
    ((uint32_t *)after)[-1] = size;
    after->size |= FOLLOWS_FREE;
    if (size < SMALLEST_CHUNK)
        return;
    unsigned bin = bin_for(size);
    chunk->link_to_here = &heap.bins[bin];
    chunk->next = heap.bins[bin];
    if (chunk->next)
        chunk->next->link_to_here = &chunk->next;
    heap.bins[bin] = chunk;
    heap.used_bins |= 1ull << bin;
}

never_inline void __hal_heap_claim(struct chunk *chunk) {
    chunk_at(chunk, chunk->size)->size &= ~FOLLOWS_FREE;
    if (chunk->size < SMALLEST_CHUNK)
        return;
    *chunk->link_to_here = chunk->next;
    if (chunk->next)
        chunk->next->link_to_here = chunk->link_to_here;
}

never_inline void __hal_heap_release(struct chunk *chunk) {
    if (unlikely(chunk->state != LIVE))
        __hal_heap_refuse(chunk);
    chunk->state = FREE;
    char *start = (char *)chunk, *end = start + size_of(chunk);
    if (chunk->size & FOLLOWS_FREE) {
        start -= ((uint32_t *)chunk)[-1];
        __hal_heap_claim((struct chunk *)start);
    }
    if (end == heap.arena) {
        heap.arena = start;
        return;
    }
    struct chunk *after = (struct chunk *)end;
    if (after->state == FREE) {
        end += after->size;
        __hal_heap_claim(after);
    }
    if (start == heap.arena_end)
        heap.arena_end = end;
    else
        put_in_bin((struct chunk *)start, end - start);
}

never_inline _Noreturn void __hal_heap_refuse(struct chunk *chunk) {
    static const char twice[] = "free(): double free detected in tcache 2\n";
    static const char invalid[] = "free(): invalid pointer\n";
    bool was_freed = chunk->state == CACHED || chunk->state == FREE;
    __hal_emit(HAL_STREAM_STDERR, was_freed ? twice : invalid,
               (was_freed ? sizeof twice : sizeof invalid) - 1);
    __hal_end(HAL_OUTCOME_ABORT, 134);
}

/* Puts what is left of the arena in a bin, and makes the given span the arena. */
static never_inline void move_arena(char *start, char *end) {
    if (heap.arena != heap.arena_end)
        put_in_bin((struct chunk *)heap.arena, heap.arena_end - heap.arena);
    heap.arena = start;
    heap.arena_end = end;
}

never_inline bool __hal_heap_grow(size_t size) {
    for (;;) {
        size_t held = heap.arena_end == heap.fence ? heap.arena_end - heap.arena : 0;
        if (held >= size)
            return true;
        /* Small steps, since every byte of the heap is zeroed for each job. */
        size_t step = larger(size - held + 16, smaller(1024 + heap.total / 8, 65536) & -16);
        char *old_break = (char *)__hal_grow(step);
        if (!old_break)
            return false;
        heap.total += step;

        char *start = old_break + HEADER_SIZE, *fence = old_break + step - HEADER_SIZE;
        set_header((struct chunk *)fence, 0, LIVE);
        if (old_break == heap.fence + HEADER_SIZE) {
            /* The run goes on, and takes in its old fence and what is free before that. */
            start = heap.fence;
            if (heap.arena_end == heap.fence) {
                start = heap.arena_end = heap.arena;
            } else if (((struct chunk *)start)->size & FOLLOWS_FREE) {
                start -= ((uint32_t *)start)[-1];
                __hal_heap_claim((struct chunk *)start);
            }
        }
        heap.fence = fence;
        move_arena(start, fence);
    }
}

static always_inline struct chunk *find_free_chunk(size_t size) {
    unsigned bin = bin_for(size);
    struct chunk *chunk = heap.bins[bin];
    for (int tries = 0; chunk && tries < SEARCH_LIMIT; tries++, chunk = chunk->next)
        if (chunk->size >= size)
            return chunk;
    for (hal_u64 bins = heap.used_bins >> bin >> 1 << bin << 1; bins; bins &= bins - 1) {
        chunk = heap.bins[__builtin_ctzll(bins)];
        if (chunk)
            return chunk;
        heap.used_bins &= ~(bins & -bins);
    }
    return NULL;
}

static always_inline void merge_cached_chunks(void) {
    for (size_t class = SMALLEST_CHUNK / 16; class < COUNT(heap.cached); class ++) {
        for (struct chunk *chunk; (chunk = heap.cached[class]);) {
            heap.cached[class] = chunk->next;
            chunk->state = LIVE;
            __hal_heap_release(chunk);
        }
    }
}

static never_inline void *allocate_slowly(size_t request) {
    if (request > LARGEST_REQUEST) {
        /* This fails too, and so marks the result as out of memory. */
        __hal_grow(1ull << 40);
        errno = ENOMEM;
        return NULL;
    }
    size_t size = chunk_size_for(request);
    bool may_merge = heap.total + size > MERGE_THRESHOLD;
    while (size > heap.arena_end - heap.arena) {
        struct chunk *chunk = find_free_chunk(size);
        if (chunk) {
            __hal_heap_claim(chunk);
            move_arena((char *)chunk, (char *)chunk + chunk->size);
        } else if (may_merge) {
            merge_cached_chunks();
            may_merge = false;
        } else if (!__hal_heap_grow(size)) {
            errno = ENOMEM;
            return NULL;
        }
    }
    return cut_from_arena(size);
}
