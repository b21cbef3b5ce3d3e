/* GNU's obstacks: a list of chunks, the newest first. */
#include "runtime.h"
#include <obstack.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define DEFAULT_CHUNK_SIZE 4064
#define DEFAULT_ALIGNMENT 16

static void report_exhaustion(void) {
    fputs("memory exhausted\n", stderr);
    exit(obstack_exit_failure);
}

weak void (*obstack_alloc_failed_handler)(void) = report_exhaustion;
weak int obstack_exit_failure = EXIT_FAILURE;

static char *align(const struct obstack *stack, void *address) {
    return (char *)(((uintptr_t)address + stack->alignment_mask) & ~(long)stack->alignment_mask);
}

/* Moves the growing object to a new chunk. */
static void add_chunk(struct obstack *stack, long size) {
    struct _obstack_chunk *chunk =
        stack->use_extra_arg ? ((void *(*)(void *, long))stack->chunkfun)(stack->extra_arg, size)
                             : ((void *(*)(long))stack->chunkfun)(size);
    if (!chunk)
        obstack_alloc_failed_handler();
    *chunk = (struct _obstack_chunk){stack->chunk_limit = (char *)chunk + size, stack->chunk};
    char *start = align(stack, chunk + 1);
    stack->next_free = mempcpy(start, stack->object_base, obstack_object_size(stack));
    stack->object_base = start;
    stack->chunk = chunk;
}

int __hal_obstack_begin(struct obstack *stack, int size, int alignment, void (*allocate)(void),
                        void (*release)(void), int has_extra, void *extra) {
    *stack = (struct obstack){size ?: DEFAULT_CHUNK_SIZE,
                              .alignment_mask = (alignment ?: DEFAULT_ALIGNMENT) - 1,
                              has_extra,
                              allocate,
                              release,
                              extra};
    add_chunk(stack, larger(stack->chunk_size, sizeof *stack->chunk + stack->alignment_mask));
    return true;
}

/* An outgrown chunk is kept, so the size doubles to bound what such chunks hold. */
char *__hal_obstack_reserve(struct obstack *stack, long size) {
    if (size > stack->chunk_limit - stack->next_free) {
        size_t needed = sizeof *stack->chunk + stack->alignment_mask + size;
        add_chunk(stack, larger(stack->chunk_size, needed + 2ul * obstack_object_size(stack)));
    }
    return stack->next_free;
}

struct obstack *__hal_obstack_grow(struct obstack *stack, const void *bytes, long size, int zeros) {
    char *start = __hal_obstack_reserve(stack, size + zeros);
    if (bytes)
        memset(mempcpy(start, bytes, size), 0, zeros);
    stack->next_free += size + zeros;
    return stack;
}

void *__hal_obstack_finish(struct obstack *stack) {
    char *object = stack->object_base, *next = align(stack, stack->next_free);
    stack->object_base = stack->next_free = next < stack->chunk_limit ? next : stack->chunk_limit;
    return object;
}

void obstack_free(struct obstack *stack, void *object) {
    for (struct _obstack_chunk *chunk; (chunk = stack->chunk);) {
        if (object > (void *)chunk && object <= (void *)chunk->limit) {
            stack->object_base = stack->next_free = object;
            stack->chunk_limit = chunk->limit;
            return;
        }
        stack->chunk = chunk->prev;
        if (stack->use_extra_arg)
            ((void (*)(void *, void *))stack->freefun)(stack->extra_arg, chunk);
        else
            ((void (*)(void *))stack->freefun)(chunk);
    }
    if (object)
        abort();
}

int _obstack_memory_used(struct obstack *stack) {
    int size = 0;
    for (struct _obstack_chunk *chunk = stack->chunk; chunk; chunk = chunk->prev)
        size += chunk->limit - (char *)chunk;
    return size;
}

int obstack_vprintf(struct obstack *stack, const char *format, va_list arguments) {
    char *text;
    int size = vasprintf(&text, format, arguments);
    if (size >= 0) {
        obstack_grow(stack, text, size);
        free(text);
    }
    return size;
}

int obstack_printf(struct obstack *stack, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    return obstack_vprintf(stack, format, arguments);
}
