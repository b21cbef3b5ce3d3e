/* Each bug is behind something that mutation alone would not guess. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static volatile char sink;

static __attribute__((noinline)) void overflow(void) {
    char *volatile block = malloc(8);
    sink = block[8];
}

static __attribute__((noinline)) void use_after_free(void) {
    char *volatile block = malloc(8);
    free(block);
    sink = block[0];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint32_t magic;
    if (size < 12)
        return 0;
    memcpy(&magic, data, 4);
    if (magic == 0x4c4f434b && data[4] == '!')
        overflow();
    if (!strncmp((const char *)data, "open sesame", 11))
        use_after_free();
    return 0;
}
