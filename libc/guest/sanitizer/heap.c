/* malloc and its relatives, which put a gap around each block and delay its reuse. */
#include "shadow.h"
#include <malloc.h>
#include <stdlib.h>

/* A freed block is not used again until so many bytes have been freed after it. */
#define QUARANTINE_SIZE (1 << 20)
#define LARGEST_SIZE (1ull << 31)

static struct block *oldest_freed, *newest_freed;
static size_t quarantined;

/* A longer block gets a longer gap. The next block's header adds to it. */
static always_inline size_t gap_after(size_t size) {
    return smaller(size / 4, 64) + smaller(size / 32, 2048) + GRANULE;
}

static always_inline size_t footprint(const struct block *block) {
    return sizeof *block + block->size;
}

static never_inline void *allocate(size_t alignment, size_t size) {
    hal_u64 now = __hal_fuel();
    size_t room = alignment - 16 + sizeof(struct block) + size + gap_after(size);
    uintptr_t chunk = (uintptr_t)__hal_raw_malloc((alignment | size) < LARGEST_SIZE ? room : -1);
    if (unlikely(!chunk || (!is_covered(chunk + room) && !__hal_cover_heap(chunk + room)))) {
        __hal_raw_free((void *)chunk);
        return NULL;
    }
    uintptr_t payload = (chunk + sizeof(struct block) + alignment - 1) & -alignment;
    struct block *block = (struct block *)payload - 1;
    *block = (struct block){size, (uintptr_t)block - chunk, now};
    __hal_shadow[payload / GRANULE - 1] = HEAP_HEADER;
    __hal_mark_valid(payload, size);
    return (void *)payload;
}

static always_inline struct block *live_block(void *payload) {
    struct block *block = block_at((uintptr_t)payload);
    if (unlikely(!block || block->freed_at))
        __hal_report_near_object(block ? "double-free" : "bad-free",
                                 (struct hal_memory_error){.address = (uintptr_t)payload});
    return block;
}

void *__libc_malloc(size_t size) {
    return allocate(16, size);
}
weak_alias(__libc_malloc, malloc);

never_inline void __libc_free(void *payload) {
    hal_u64 now = __hal_fuel();
    if (!payload)
        return;
    struct block *block = live_block(payload);
    block->freed_at = now, block->next = NULL;
    __hal_mark((uintptr_t)payload, block->size, HEAP_FREED);
    while (quarantined > QUARANTINE_SIZE) {
        struct block *oldest = oldest_freed;
        oldest_freed = oldest->next;
        quarantined -= footprint(oldest);
        __hal_mark((uintptr_t)oldest, footprint(oldest), HEAP_GAP);
        __hal_raw_free((char *)oldest - oldest->padding);
    }
    *(oldest_freed ? &newest_freed->next : &oldest_freed) = block;
    newest_freed = block;
    quarantined += footprint(block);
}
weak_alias(__libc_free, free);
weak_alias(__libc_free, cfree);

/* A block always moves, so that any use of the old pointer shows. */
void *__libc_realloc(void *payload, size_t size) {
    size_t old_size = payload ? live_block(payload)->size : 0;
    void *moved = payload && !size ? NULL : allocate(16, size);
    if (moved)
        __hal_raw_memcpy(moved, payload, smaller(size, old_size));
    if (moved || !size)
        __libc_free(payload);
    return moved;
}
weak_alias(__libc_realloc, realloc);

void *__libc_calloc(size_t count, size_t size) {
    bool overflows = (count | size) >> 32 && count && size;
    void *payload = allocate(16, overflows ? SIZE_MAX : count * size);
    return payload ? __hal_raw_memset(payload, 0, count * size) : NULL;
}
weak_alias(__libc_calloc, calloc);

void *__libc_memalign(size_t alignment, size_t size) {
    alignment = smaller(larger(alignment, 16), LARGEST_SIZE);
    return allocate(1ull << (64 - __builtin_clzll(alignment - 1)), size);
}
weak_alias(__libc_memalign, memalign);
weak_alias(__libc_memalign, aligned_alloc);

weak size_t malloc_usable_size(void *payload) {
    return payload ? live_block(payload)->size : 0;
}
