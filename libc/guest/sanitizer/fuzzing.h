/* What a job of the fuzzer is given. `fuzz/src/protocol.rs` is the other side. */
#ifndef HAL_FUZZING_H
#define HAL_FUZZING_H

#include "shadow.h"

/* The first of the shared files starts with this. A word for each input of the corpus follows, and
 * then one for each token: its offset in the file, times 2^32, plus its size. */
struct corpus {
    hal_u64 input_count, token_count;
    hal_u64 largest_size;
    /* Two bytes for each edge. The first has a bit for each bucket of counts that has been seen,
     * and the second is the number of bits in the size of the shortest input that takes it. */
    hal_u64 seen_offset, edge_count;
};

/* Some bytes of the shared region. */
struct span {
    hal_u64 offset;
    size_t size;
};

struct input {
    unsigned char *bytes;
    size_t size, capacity;
};

static always_inline hal_u64 corpus_start(void) {
    return __hal_shared_word(1 + offsetof(struct hal_file, data_offset) / 8);
}

#define CORPUS_FIELD(name) __hal_shared_word((corpus_start() + offsetof(struct corpus, name)) / 8)

/* An input, or beyond those a token. */
static always_inline struct span corpus_item(hal_u64 index) {
    hal_u64 word = __hal_shared_word((corpus_start() + sizeof(struct corpus)) / 8 + index);
    return (struct span){corpus_start() + (word >> 32), (uint32_t)word};
}

/* Inputs grow slowly, since short ones run faster. Only a few mutants may reach `--max-len` at
 * once. */
static always_inline bool may_grow_much(hal_u64 seed) {
    return seed % 64 == 0;
}

/* Applies a few random changes. */
void __hal_mutate(struct input *, hal_u64 seed);

#endif
