/* The allocation functions that are built on malloc and free. */
#include "heap.h"
#include "words.h"
#include <malloc.h>
#include <stdlib.h>

#define heap __hal_heap

/* The sanitizer has its own. */
#ifndef HAL_SANITIZES

/* Frees the end of a live chunk, if it is large enough to be a chunk itself. */
static always_inline void shrink(struct chunk *chunk, size_t size) {
    size_t excess = size_of(chunk) - size;
    if (excess < SMALLEST_CHUNK)
        return;
    chunk->size -= excess;
    set_header(chunk_at(chunk, size), excess, LIVE);
    __hal_heap_release(chunk_at(chunk, size));
}

/* Tries to make a chunk at least `size` bytes long without moving it. */
static always_inline bool extend(struct chunk *chunk, size_t size) {
    struct chunk *after = chunk_at(chunk, size_of(chunk));
    size_t missing = size - size_of(chunk);
    bool touches_arena = (char *)after == heap.arena;
    size_t room = touches_arena          ? heap.arena_end - heap.arena
                  : after->state == FREE ? after->size
                                         : 0;
    if (room < missing) {
        if ((char *)after + room != heap.fence || !__hal_heap_grow(missing))
            return false;
        /* Something else may have moved the break, so that a new run began. */
        touches_arena = (char *)after == heap.arena;
        if (!touches_arena)
            return false;
    }
    if (touches_arena) {
        heap.arena += missing;
        chunk->size += missing;
    } else {
        __hal_heap_claim(after);
        chunk->size += room;
    }
    return true;
}

void *__libc_realloc(void *payload, size_t request) {
    if (payload && !request) {
        __libc_free(payload);
        return NULL;
    }
    struct chunk *chunk = chunk_of(payload);
    if (payload && unlikely(chunk->state != LIVE))
        __hal_heap_refuse(chunk);
    size_t size = chunk_size_for(request);
    if (payload && request <= LARGEST_REQUEST && (size <= size_of(chunk) || extend(chunk, size))) {
        shrink(chunk, size);
        return payload;
    }
    word *moved = __libc_malloc(request);
    if (moved && payload) {
        for (size_t i = 0, count = size_of(chunk) / 8 - 1; i < count; i++)
            moved[i] = ((word *)payload)[i];
        __libc_free(payload);
    }
    return moved;
}
weak_alias(__libc_realloc, realloc);

void *__libc_calloc(size_t count, size_t size) {
    bool overflows = (count | size) >> 32 && count && size;
    size_t request = overflows ? SIZE_MAX : count * size;
    /* Memory that the runtime has just given is zero already. */
    word *fresh = (word *)(heap.fence + HEADER_SIZE);
    word *payload = __libc_malloc(request);
    if (!payload)
        return NULL;
    for (word *next = payload, *end = payload + (request + 7) / 8; next < end && next < fresh;)
        *next++ = 0;
    return payload;
}
weak_alias(__libc_calloc, calloc);

void *__libc_memalign(size_t alignment, size_t request) {
    if (alignment <= 16)
        return __libc_malloc(request);
    if ((alignment | request) > LARGEST_REQUEST)
        return __libc_malloc(SIZE_MAX);
    alignment = 1ull << (64 - __builtin_clzll(alignment - 1));
    char *block = __libc_malloc(request + alignment + 2 * SMALLEST_CHUNK);
    if (!block)
        return NULL;
    char *payload = (char *)(((uintptr_t)block + SMALLEST_CHUNK + alignment - 1) & -alignment);
    struct chunk *front = chunk_of(block), *chunk = chunk_of(payload);
    size_t size = size_of(front) - (payload - block);
    set_header(chunk, size, LIVE);
    front->size -= size;
    __hal_heap_release(front);
    shrink(chunk, chunk_size_for(request));
    return payload;
}
weak_alias(__libc_memalign, memalign);
weak_alias(__libc_memalign, aligned_alloc);

weak size_t malloc_usable_size(void *payload) {
    return payload ? size_of(chunk_of(payload)) - HEADER_SIZE : 0;
}

#endif

void *__libc_memalign(size_t alignment, size_t request);

weak int posix_memalign(void **result, size_t alignment, size_t request) {
    if (alignment < sizeof(void *) || alignment & (alignment - 1))
        return EINVAL;
    void *payload = __libc_memalign(alignment, request);
    if (!payload)
        return ENOMEM;
    *result = payload;
    return 0;
}

int malloc_trim(size_t padding) {
    return 0;
}

int mallopt(int option, int value) {
    return 1;
}
