/* A job of the fuzzer. It makes its own input from one of the corpus, which the program then reads
 * as standard input. It writes nothing unless it has taken an edge more or less often than any
 * before, or with a much shorter input. */
#include "fuzzing.h"
#include "../coverage/counters.h"
#include <stdlib.h>

/* A job's real standard input holds a word with its task and its parent's index, and a seed. */
enum task {
    MUTATE,
    /* Writes the input that MUTATE would run. */
    SHOW,
    /* Runs the bytes that follow the two words. */
    TRY,
};

static struct input input;

static never_inline void make_input(void) {
    hal_u64 start = JOB_FIELD(stdin_offset), order = __hal_input_word(start / 8);
    enum task task = (uint8_t)order;
    enum region region = task == TRY ? JOB_REGION : SHARED_REGION;
    struct span parent = task == TRY
                             ? (struct span){start + 16, __hal_input_size(INT64_MAX) - start - 16}
                             : corpus_item(order >> 8);
    hal_u64 seed = __hal_input_word(start / 8 + 1);
    size_t room = CORPUS_FIELD(largest_size);
    if (task == TRY || !may_grow_much(seed))
        room = smaller(room, parent.size + parent.size / 2 + 64);
    input = (struct input){NULL, parent.size, larger(room, parent.size)};
    if (!(input.bytes = __hal_raw_malloc(input.capacity + 8)))
        abort();
    /* Both start at a multiple of 8. */
    for (size_t index = 0; index < (parent.size + 7) / 8; index++)
        ((hal_u64 *)input.bytes)[index] = region_word(region, parent.offset / 8 + index);
    if (task != TRY)
        __hal_mutate(&input, seed);
    if (task == SHOW) {
        __hal_emit_unchecked(HAL_STREAM_STDOUT, input.bytes, input.size);
        __hal_end(HAL_OUTCOME_EXIT, 0);
    }
}

long __hal_fuzz_size(void) {
    if (!input.bytes)
        make_input();
    return input.size;
}

long __hal_fuzz_read(void *to, size_t size, long position) {
    long rest = __hal_fuzz_size() - position;
    size = rest > 0 ? smaller(size, rest) : 0;
    __hal_check_range(to, size, true);
    __hal_raw_memcpy(to, input.bytes + position, size);
    return size;
}

/* For a libFuzzer harness: the input in a block of its own size. */
void *__hal_fuzz_input(size_t *size) {
    void *block = malloc((*size = __hal_fuzz_size()) ?: 1);
    return block ? __hal_raw_memcpy(block, input.bytes, *size) : NULL;
}

/* The buckets are AFL's: 1, 2, 3, 4 to 7, 8 to 15, 16 to 31, 32 to 127, and more. */
static always_inline unsigned bucket_of(unsigned count) {
    return count < 4 ? count - 1 : count < 64 ? 32 - __builtin_clz(count) : 6 + count / 128;
}

static always_inline bool has_found_something(void) {
    hal_u64 seen = corpus_start() + CORPUS_FIELD(seen_offset), known = CORPUS_FIELD(edge_count);
    unsigned size_bits = 31 - __builtin_clz(2 * __hal_fuzz_size() + 1);
    unsigned char *first = __hal_edges, *end = __hal_edges_end;
    for (unsigned char *edge = first; (edge = next_taken(edge, end)) < end; edge++) {
        hal_u64 index = edge - first;
        if (index >= known)
            return true;
        uint16_t both = __hal_shared_word(seen / 8 + index / 4) >> index % 4 * 16;
        if (!(both >> bucket_of(*edge) & 1) || size_bits < both >> 8)
            return true;
    }
    return false;
}

void __hal_end_fuzzing(void) {
    if (has_found_something()) {
        __hal_emit_unchecked(HAL_STREAM_STDOUT, input.bytes, input.size);
        __hal_write_counters();
    }
}
