/* Moves bytes from the input regions, and to the output log. */
#include "runtime.h"
#include "words.h"

void __hal_copy_from_region(void *to, enum region region, hal_u64 offset, size_t size) {
    unsigned char *next = to, *end = next + size;
    while (next != end) {
        unsigned skipped = offset % 8 * 8;
        word value = region_word(region, offset / 8) >> skipped;
        if (misalignment(next) || end - next < 8) {
            *next++ = value;
            offset++;
            continue;
        }
        if (skipped)
            value |= region_word(region, offset / 8 + 1) << (64 - skipped);
        *(word *)next = value;
        next += 8;
        offset += 8;
    }
}

/* Whole words are read, which reach beyond the bytes that were asked for. */
#ifdef HAL_SANITIZES
void __hal_emit(enum hal_stream stream, const void *bytes, size_t size) {
    /* A job of the fuzzer keeps its output for its own input. */
    extern weak long __hal_fuzz_size(void);
    check_read(bytes, size);
    if (!__hal_fuzz_size)
        __hal_emit_unchecked(stream, bytes, size);
}
#define __hal_emit __hal_emit_unchecked
#endif

uninstrumented void __hal_emit(enum hal_stream stream, const void *bytes, size_t size) {
    const char *next = bytes;
    while (size) {
        hal_u64 count = smaller(size, HAL_ENTRY_BYTES);
        __hal_output((load_bytes(next, count) & low_bytes(count)) | count << HAL_ENTRY_COUNT_SHIFT |
                     (hal_u64)stream << HAL_ENTRY_STREAM_SHIFT);
        next += count;
        size -= count;
    }
}
