/* Keeps the shadow map, and checks ranges against it. */
#include "shadow.h"
#include "words.h"

/* The map's ends are multiples of this, so that it can be read by words. */
#define COVER_STEP 512

/* Until the map covers something, a check must still find a byte to read. */
signed char *__hal_shadow = (signed char *)(uintptr_t)(HAL_STACK_TOP - HAL_STACK_TOP / GRANULE);
uintptr_t __hal_covered_start = HAL_STACK_TOP, __hal_covered_size;

/* Moves the map to a larger block. What is new of the heap is a gap until it is allocated. */
static bool cover(uintptr_t start, uintptr_t end) {
    uintptr_t old_start = __hal_covered_start, old_end = old_start + __hal_covered_size;
    uintptr_t heap = (uintptr_t)__heap_base;
    start = smaller(start & -COVER_STEP, old_start);
    end = (larger(larger(end, old_end), heap) + COVER_STEP - 1) & -COVER_STEP;
    signed char *old = __hal_shadow + old_start / GRANULE;
    signed char *map = __hal_raw_malloc((end - start) / GRANULE);
    if (!map)
        return false;
    heap = larger(heap, old_end);
    __hal_shadow = map - start / GRANULE;
    __hal_mark(start, old_start - start, 0);
    __hal_raw_memcpy(__hal_shadow + old_start / GRANULE, old, __hal_covered_size / GRANULE);
    __hal_mark(old_end, heap - old_end, 0);
    __hal_mark(heap, end - heap, HEAP_GAP);
    if (__hal_covered_size)
        __hal_raw_free(old);
    __hal_covered_start = start, __hal_covered_size = end - start;
    return true;
}

never_inline bool __hal_cover_heap(uintptr_t end) {
    size_t spare = (end - smaller(end, (uintptr_t)__heap_base)) / 2 + 8192;
    return is_covered(end) || cover(HAL_STACK_TOP - 4096, end + spare);
}

never_inline void __hal_cover_stack(uintptr_t address) {
    size_t spare = (HAL_STACK_TOP - address) / 2 + 4096;
    if (!cover(address - spare, (uintptr_t)__heap_base + 8192))
        __hal_end(HAL_OUTCOME_STACK_OVERFLOW, 0);
}

/* For the library's own users of the break. */
hal_u64 __hal_grow_valid(hal_u64 size) {
    uintptr_t start = (__hal_grow)(size);
    if (!start || !size)
        return start;
    /* The map may move to just behind the new memory. */
    if (!__hal_cover_heap(start + size))
        return 0;
    __hal_mark(start, (size + 15) & -16, 0);
    return start;
}

void __hal_mark(uintptr_t start, size_t size, enum shadow_code code) {
    __hal_raw_memset(__hal_shadow + start / GRANULE, code, (size + GRANULE - 1) / GRANULE);
}

void __hal_mark_valid(uintptr_t start, size_t size) {
    __hal_mark(start, size, 0);
    if (size % GRANULE)
        __hal_shadow[(start + size) / GRANULE] = size % GRANULE;
}

uintptr_t __hal_first_invalid(uintptr_t start, size_t size) {
    uintptr_t end = smaller(start + size, __hal_covered_start + __hal_covered_size);
    start = larger(start, __hal_covered_start);
    for (uintptr_t at = start & -GRANULE; at < end && start < end; at += GRANULE) {
        const signed char *code = __hal_shadow + at / GRANULE;
        if (!misalignment(code) && !*(const word *)code) {
            at += 7 * GRANULE;
        } else if (*code) {
            uintptr_t invalid = larger(start, at + (*code > 0 ? *code : 0));
            if (invalid < end)
                return invalid;
        }
    }
    return 0;
}

void __hal_check_range(const void *start, size_t size, int is_write) {
    if (unlikely((long)size < 0 || __hal_first_invalid((uintptr_t)start, size)))
        __hal_report_access((uintptr_t)start, size, is_write);
}
