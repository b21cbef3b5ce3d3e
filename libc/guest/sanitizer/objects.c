/* Marks the gaps around global variables and alloca's blocks, where clang's code asks for it. */
#include "shadow.h"

#define ALLOCA_GAP 32

void __hal_cover_stack(uintptr_t address);

struct globals *__hal_globals;

void __asan_init(void) {}

void __asan_register_globals(uintptr_t array, size_t count) {
    struct globals *entry = __hal_raw_malloc(sizeof *entry);
    if (!entry || !__hal_cover_heap((uintptr_t)__heap_base))
        return;
    *entry = (struct globals){(const struct global *)array, count, __hal_globals};
    __hal_globals = entry;
    for (const struct global *global = entry->all; count--; global++) {
        size_t whole = global->size & -GRANULE;
        __hal_mark(global->start + whole, global->size_with_gap - whole, GLOBAL_GAP);
        __hal_mark_valid(global->start + whole, global->size - whole);
    }
}

void __asan_alloca_poison(uintptr_t start, size_t size) {
    if (start - ALLOCA_GAP < __hal_covered_start)
        __hal_cover_stack(start - ALLOCA_GAP);
    __hal_mark(start - ALLOCA_GAP, ALLOCA_GAP, ALLOCA_START);
    __hal_mark(start, ((size + ALLOCA_GAP - 1) & -ALLOCA_GAP) + ALLOCA_GAP, ALLOCA_END);
    __hal_mark_valid(start, size);
}

/* `low` is 0 if the function has not called alloca. */
void __asan_allocas_unpoison(uintptr_t low, uintptr_t high) {
    if (low >= __hal_covered_start && low < high)
        __hal_mark(low, (high - low) & -GRANULE, 0);
}

/* Frames that longjmp leaves would keep their marks, so all frames lose them. */
void __asan_handle_no_return(void) {
    __hal_mark(__hal_covered_start, HAL_STACK_TOP - __hal_covered_start, 0);
}
