/* The fuzzer's random changes to an input. Each replaces a range by other bytes, in three steps
 * that all kinds share, so that the lanes of a warp part only while they choose. */
#include "fuzzing.h"

void *__hal_raw_memmove(void *to, const void *from, size_t size);

static const uint32_t boundaries[] = {0,   1,   16,   32,     64,     100,        127,        128,
                                      255, 256, 4096, 0x7fff, 0xffff, 0x7fffffff, 0x80000000, -1};

enum kind {
    FLIP_BIT,
    SET_BYTE,
    ADD,
    SET_BOUNDARY,
    INSERT_BYTE,
    INSERT_RUN,
    ERASE,
    ERASE_MUCH,
    REPEAT_RANGE,
    SET_FROM_OTHER,
    INSERT_FROM_OTHER,
    SET_TOKEN,
    INSERT_TOKEN,
    KIND_COUNT,
};

/* The new bytes come from the shared region, or else repeat the bytes of a word. For REPEAT_RANGE,
 * the word is the size of the range. */
struct change {
    size_t at, removed;
    struct span added;
    hal_u64 word;
};

/* A number below a bound of at most 2^32, or 0 if that is 0. The generator is SplitMix64. */
static always_inline size_t below(hal_u64 *state, size_t bound) {
    hal_u64 value = *state += 0x9e3779b97f4a7c15;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return (value >> 32) * bound >> 32;
}

static always_inline struct change choose(const struct input *input, enum kind kind,
                                          bool grows_much, hal_u64 *state) {
    size_t at = below(state, input->size + 1), random = below(state, 1ull << 32);
    /* Most ranges are short. */
    size_t length = 1 + below(state, 2 << random % 8 >> random / 8 % 2);
    /* A few are long enough to fill a program's buffers. */
    length <<= random >> 16 & (grows_much ? 1 : 15) ? 0 : 4;
    unsigned old = at < input->size ? input->bytes[at] : 0, byte = random >> 24;
    size_t inputs = CORPUS_FIELD(input_count), tokens = CORPUS_FIELD(token_count);
    bool takes_token = kind >= SET_TOKEN && tokens;
    struct span item =
        corpus_item(takes_token ? inputs + below(state, tokens) : below(state, inputs));
    size_t skipped = takes_token ? 0 : below(state, item.size);
    struct span part = {item.offset + skipped,
                        takes_token ? item.size : smaller(length, item.size - skipped)};
    size_t width = 1 << byte % 3;
    uint32_t boundary = boundaries[random >> 8 & 15];
    switch (kind) {
    case FLIP_BIT:
        return (struct change){at, 1, {0, 1}, old ^ 1 << byte % 8};
    case SET_BYTE:
        return (struct change){at, 1, {0, 1}, byte};
    case ADD:
        return (struct change){at, 1, {0, 1}, old + byte % 33 - 16};
    case SET_BOUNDARY:
        boundary = random >> 12 & 1 ? __builtin_bswap32(boundary) >> (32 - 8 * width) : boundary;
        return (struct change){at, width, {0, width}, boundary};
    case INSERT_BYTE:
        return (struct change){at, 0, {0, 1}, random >> 8 & 1 ? byte : ' ' + byte % 95};
    case INSERT_RUN:
        return (struct change){at, 0, {0, length}, (random >> 8 & 1 ? byte : old) * (-1ull / 255)};
    case ERASE:
        return (struct change){at, length};
    case ERASE_MUCH:
        at = byte % 4 ? at : 0;
        return (struct change){at, byte % 4 == 1 ? input->size : below(state, input->size - at)};
    case REPEAT_RANGE:
        length = smaller(length, input->size - at);
        return (struct change){
            at, 0, {0, length * (byte % 4 || length > 32 ? 1 : byte / 4)}, length};
    case SET_FROM_OTHER:
    case SET_TOKEN:
        return (struct change){at, part.size, part};
    default:
        return (struct change){at, 0, part};
    }
}

void __hal_mutate(struct input *input, hal_u64 seed) {
    hal_u64 state = seed;
    for (size_t count = 1 + below(&state, 1 << below(&state, 4)); count--;) {
        enum kind kind = below(&state, KIND_COUNT);
        struct change change = choose(input, kind, may_grow_much(seed), &state);
        size_t removed = smaller(change.removed, input->size - change.at);
        size_t added = smaller(change.added.size, input->capacity - input->size + removed);
        unsigned char *place = input->bytes + change.at;
        if (added != removed)
            __hal_raw_memmove(place + added, place + removed, input->size - change.at - removed);
        input->size += added - removed;
        /* Moving the rest up has left the first copy of a repeated range behind. */
        for (size_t index = kind == REPEAT_RANGE ? change.word : 0; index < added; index++)
            place[index] = kind == REPEAT_RANGE ? place[index - change.word]
                           : change.added.offset
                               ? region_byte(SHARED_REGION, change.added.offset + index)
                               : change.word >> index % 8 * 8;
    }
}
