/* The baseline's second allocator: free lists by size over an arena that is reset for each job.
 * It has no locks and never coalesces, which makes it faster than glibc's on short jobs. */
#include <stddef.h>
#include <string.h>

#define SMALL 1024

static _Alignas(16) char arena[1 << 30];
static size_t used;
static void *free_blocks[SMALL / 16 + 1];

void arena_reset(void) {
    used = 8;
    memset(free_blocks, 0, sizeof free_blocks);
}

/* A block is its size, then its contents. Together they are a multiple of 16. */
void *arena_malloc(size_t wanted) {
    size_t size = (wanted + 8 + 15) & -16;
    if (size <= SMALL && free_blocks[size / 16]) {
        void **block = free_blocks[size / 16];
        free_blocks[size / 16] = *block;
        return block;
    }
    if (wanted > sizeof arena || size > sizeof arena - used)
        return NULL;
    size_t *header = (size_t *)(arena + used);
    used += size;
    *header = size;
    return header + 1;
}

void arena_free(void *block) {
    size_t size = block ? ((size_t *)block)[-1] : SMALL + 1;
    if (size <= SMALL) {
        *(void **)block = free_blocks[size / 16];
        free_blocks[size / 16] = block;
    }
}

void *arena_calloc(size_t count, size_t size) {
    void *block = arena_malloc(count * size);
    return block ? memset(block, 0, count * size) : NULL;
}

size_t arena_usable_size(void *block) {
    return block ? ((size_t *)block)[-1] - 8 : 0;
}

void *arena_realloc(void *block, size_t wanted) {
    if (!block)
        return arena_malloc(wanted);
    size_t room = arena_usable_size(block);
    if (wanted <= room)
        return block;
    void *moved = arena_malloc(wanted);
    if (moved) {
        memcpy(moved, block, room);
        arena_free(block);
    }
    return moved;
}
