/* What a program with an allocator of its own can ask for: <sanitizer/asan_interface.h>. */
#include "shadow.h"
#include <sanitizer/asan_interface.h>

/* How many of a granule's first bytes are valid. */
static unsigned valid_bytes(uintptr_t granule) {
    signed char code = shadow_of(granule);
    return code == 0 ? GRANULE : code > 0 ? code : 0;
}

/* Only the end of a granule can be invalid, so bytes before a valid one stay valid. */
void __asan_poison_memory_region(const volatile void *region, size_t size) {
    uintptr_t start = (uintptr_t)region, end = start + size;
    __hal_cover_heap((uintptr_t)__heap_base);
    for (uintptr_t at = start & -GRANULE; size && at < end && is_covered(at); at += GRANULE) {
        unsigned kept = larger(start, at) - at;
        if (kept < valid_bytes(at) && at + valid_bytes(at) <= end)
            __hal_shadow[at / GRANULE] = kept ?: POISONED_BY_USER;
    }
}

void __asan_unpoison_memory_region(const volatile void *region, size_t size) {
    uintptr_t start = (uintptr_t)region, end = start + size;
    for (uintptr_t at = start & -GRANULE; size && at < end && is_covered(at); at += GRANULE)
        __hal_shadow[at / GRANULE] = larger(valid_bytes(at), smaller(end - at, GRANULE)) % GRANULE;
}

void *__asan_region_is_poisoned(void *region, size_t size) {
    return (void *)__hal_first_invalid((uintptr_t)region, size);
}

int __asan_address_is_poisoned(const volatile void *address) {
    return __hal_first_invalid((uintptr_t)address, 1) != 0;
}
