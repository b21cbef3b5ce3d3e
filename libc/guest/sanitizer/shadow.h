/* The shadow map, which says for each *granule* of 8 bytes how many of its first bytes are valid.
 * 0 stands for all of them, and a negative code for none.
 *
 * A job's memory is contiguous and must stay small, so the map has no fixed place. It is a block of
 * the heap that covers the stack, the static data and the heap as far as they have grown, and it
 * moves when it has to cover more. No code in this folder is instrumented. */
#ifndef HAL_SHADOW_H
#define HAL_SHADOW_H

#include "runtime.h"

#define GRANULE 8

/* Clang chooses those of the stack. */
enum shadow_code {
    HEAP_GAP = (signed char)0xfa,
    /* The last granule of a heap block's header. */
    HEAP_HEADER = (signed char)0xfb,
    HEAP_FREED = (signed char)0xfd,
    FRAME_START = (signed char)0xf1,
    FRAME_GAP = (signed char)0xf2,
    FRAME_END = (signed char)0xf3,
    OUT_OF_SCOPE = (signed char)0xf8,
    ALLOCA_START = (signed char)0xca,
    ALLOCA_END = (signed char)0xcb,
    GLOBAL_GAP = (signed char)0xf9,
    POISONED_BY_USER = (signed char)0xf7,
};

/* What lies before each block of the heap. The two times are the job's fuel. The runner finds their
 * stacks by running the job again up to there, so that no job has to record any. */
struct block {
    uint32_t size;
    /* How far the header lies from the start of the allocator's chunk. */
    uint32_t padding;
    hal_u64 allocated_at, freed_at;
    /* In the quarantine, or among the blocks that the search for leaks has reached. */
    struct block *next;
};

/* As clang describes it. */
struct global {
    uintptr_t start, size, size_with_gap;
    const char *name;
    uintptr_t unused[4];
};

struct globals {
    const struct global *all;
    size_t count;
    struct globals *next;
};

/* The granule of an address has the index `address / GRANULE`. */
extern signed char *__hal_shadow;
extern uintptr_t __hal_covered_start, __hal_covered_size;
extern struct globals *__hal_globals;
extern char __heap_base[];

/* The allocator and the string functions of an ordinary build. */
void *__hal_raw_malloc(size_t size);
void __hal_raw_free(void *payload);
void *__hal_raw_memset(void *to, int byte, size_t size);
void *__hal_raw_memcpy(void *to, const void *from, size_t size);

/* Makes the map reach up to an address of the heap, unless memory is short. */
bool __hal_cover_heap(uintptr_t end);

/* Marks the granules that the range touches. It must start one, and be covered. */
void __hal_mark(uintptr_t start, size_t size, enum shadow_code);
void __hal_mark_valid(uintptr_t start, size_t size);

/* The first byte of a range that is not valid, or 0. */
uintptr_t __hal_first_invalid(uintptr_t start, size_t size);

/* Ends the job with a memory error. */
_Noreturn void __hal_report(const char *kind, struct hal_memory_error, const char *object_name);
_Noreturn void __hal_report_access(uintptr_t address, size_t size, int is_write);
/* The same, with a description of the object that is nearest to the error's address. */
_Noreturn void __hal_report_near_object(const char *kind, struct hal_memory_error);

static always_inline bool is_covered(uintptr_t address) {
    return address - __hal_covered_start < __hal_covered_size;
}

static always_inline signed char shadow_of(uintptr_t address) {
    return is_covered(address) ? __hal_shadow[address / GRANULE] : 0;
}

static always_inline uintptr_t payload_of_block(const struct block *block) {
    return (uintptr_t)(block + 1);
}

/* The block whose payload starts here, if there is one. */
static always_inline struct block *block_at(uintptr_t payload) {
    bool is_one = payload % 16 == 0 && shadow_of(payload - GRANULE) == HEAP_HEADER;
    return is_one ? (struct block *)payload - 1 : NULL;
}

/* The nearest block that starts at or below an address. */
static always_inline struct block *block_below(uintptr_t address) {
    for (address &= -16; address > (uintptr_t)__heap_base; address -= 16)
        if (block_at(address))
            return block_at(address);
    return NULL;
}

#endif
