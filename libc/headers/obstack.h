/* GNU's stacks of objects, of which the newest can still grow. */
#ifndef _OBSTACK_H
#define _OBSTACK_H

#include <stddef.h>
#include <string.h>

struct _obstack_chunk {
    char *limit;
    struct _obstack_chunk *prev;
};

struct obstack {
    long chunk_size;
    struct _obstack_chunk *chunk;
    char *object_base, *next_free, *chunk_limit;
    int alignment_mask;
    /* Whether the two functions take `extra_arg` first. */
    int use_extra_arg;
    void (*chunkfun)(void), (*freefun)(void);
    void *extra_arg;
};

extern void (*obstack_alloc_failed_handler)(void);
extern int obstack_exit_failure;

int __hal_obstack_begin(struct obstack *, int, int, void (*)(void), void (*)(void), int, void *);
/* Makes sure of room for more bytes, and returns where they start. */
char *__hal_obstack_reserve(struct obstack *, long);
/* Adds bytes to the growing object: those at the address if there is one, and then some zeros. */
struct obstack *__hal_obstack_grow(struct obstack *, const void *, long, int);
void *__hal_obstack_finish(struct obstack *);
int _obstack_memory_used(struct obstack *);
void obstack_free(struct obstack *, void *);

#define __HAL_OBSTACK_BEGIN(stack, size, alignment, allocate, release, has_extra, extra)           \
    __hal_obstack_begin(stack, size, alignment, (void (*)(void))(allocate),                        \
                        (void (*)(void))(release), has_extra, extra)
#define obstack_specify_allocation(stack, size, alignment, allocate, release)                      \
    __HAL_OBSTACK_BEGIN(stack, size, alignment, allocate, release, 0, 0)
#define obstack_specify_allocation_with_arg(stack, size, alignment, allocate, release, extra)      \
    __HAL_OBSTACK_BEGIN(stack, size, alignment, allocate, release, 1, extra)
#define obstack_begin(stack, size)                                                                 \
    obstack_specify_allocation(stack, size, 0, obstack_chunk_alloc, obstack_chunk_free)
#define obstack_init(stack) obstack_begin(stack, 0)

#define obstack_alignment_mask(stack) ((stack)->alignment_mask)
#define obstack_chunk_size(stack) ((stack)->chunk_size)
#define obstack_base(stack) ((void *)(stack)->object_base)
#define obstack_next_free(stack) ((stack)->next_free)
#define obstack_memory_used(stack) _obstack_memory_used(stack)

static __inline__ unsigned obstack_object_size(const struct obstack *__stack) {
    return __stack->next_free - __stack->object_base;
}

static __inline__ unsigned obstack_room(const struct obstack *__stack) {
    return __stack->chunk_limit - __stack->next_free;
}

static __inline__ int obstack_empty_p(const struct obstack *__stack) {
    return !__stack->chunk->prev && __stack->next_free == __stack->object_base &&
           __stack->object_base - (char *)(__stack->chunk + 1) <= __stack->alignment_mask;
}

static __inline__ void obstack_1grow(struct obstack *__stack, int __byte) {
    if (!obstack_room(__stack))
        __hal_obstack_reserve(__stack, 1);
    *__stack->next_free++ = __byte;
}

static __inline__ void obstack_int_grow(struct obstack *__stack, int __number) {
    __hal_obstack_grow(__stack, &__number, sizeof __number, 0);
}

static __inline__ void obstack_ptr_grow(struct obstack *__stack, const void *__pointer) {
    __hal_obstack_grow(__stack, &__pointer, sizeof __pointer, 0);
}

#define obstack_make_room(stack, size) ((void)__hal_obstack_reserve(stack, size))
#define obstack_blank(stack, size) ((void)__hal_obstack_grow(stack, 0, (int)(size), 0))
#define obstack_grow(stack, bytes, size) ((void)__hal_obstack_grow(stack, bytes, size, 0))
#define obstack_grow0(stack, bytes, size) ((void)__hal_obstack_grow(stack, bytes, size, 1))
#define obstack_finish(stack) __hal_obstack_finish(stack)
#define obstack_alloc(stack, size) obstack_finish(__hal_obstack_grow(stack, 0, size, 0))
#define obstack_copy(stack, bytes, size) obstack_finish(__hal_obstack_grow(stack, bytes, size, 0))
#define obstack_copy0(stack, bytes, size) obstack_finish(__hal_obstack_grow(stack, bytes, size, 1))

#define obstack_1grow_fast obstack_1grow
#define obstack_blank_fast obstack_blank
#define obstack_int_grow_fast obstack_int_grow
#define obstack_ptr_grow_fast obstack_ptr_grow

#endif
