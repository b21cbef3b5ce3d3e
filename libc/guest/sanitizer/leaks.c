/* Finds the heap's blocks that no static variable leads to. It is linked only on request. */
#include "shadow.h"

/* The reached blocks form a list, which ends here. A block that is not in it has no successor. */
static struct block end_of_list;

/* Appends the blocks that a range's words point into, and returns the list's new last block. */
static struct block *reach(struct block *last, uintptr_t start, uintptr_t end) {
    for (const uintptr_t *word = (const uintptr_t *)start; (uintptr_t)(word + 1) <= end; word++) {
        bool may_be_inside = *word > (uintptr_t)__heap_base && is_covered(*word) &&
                             (shadow_of(*word) != HEAP_GAP || block_at(*word));
        struct block *block = may_be_inside ? block_below(*word) : NULL;
        if (block && !block->freed_at && !block->next &&
            *word - payload_of_block(block) < larger(block->size, 1)) {
            last = last->next = block;
            block->next = &end_of_list;
        }
    }
    return last;
}

/* The stack is not searched, so this is only called once `main` has returned. */
void __hal_check_leaks(void) {
    struct block first = {.next = &end_of_list};
    struct block *last = reach(&first, HAL_STACK_TOP, (uintptr_t)__heap_base);
    for (struct block *block = first.next; block != &end_of_list; block = block->next)
        last = reach(last, payload_of_block(block), payload_of_block(block) + block->size);

    struct hal_memory_error error = {0};
    for (uintptr_t at = (uintptr_t)__heap_base; is_covered(at); at += 16) {
        const struct block *block = block_at(at);
        if (!block || block->freed_at || block->next)
            continue;
        error.size += block->size;
        if (!error.allocated_at || block->allocated_at < error.allocated_at) {
            error.address = error.object_start = at;
            error.object_size = block->size, error.allocated_at = block->allocated_at;
        }
    }
    if (error.allocated_at)
        __hal_report("memory-leak", error, "");
}
