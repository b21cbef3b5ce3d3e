/* The `main` of a libFuzzer harness. It calls the harness once for each file named in the
 * arguments, or once for standard input. As with libFuzzer, arguments that start with a dash are
 * options, and the data lies in a block of exactly its size. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
__attribute__((weak)) int LLVMFuzzerInitialize(int *argc, char ***argv);

static int test_one(FILE *input) {
    size_t size = 0, capacity = 1024;
    uint8_t *data = malloc(capacity);
    while (data && (size += fread(data + size, 1, capacity - size, input)) == capacity)
        data = realloc(data, capacity *= 2);
    if (data)
        data = realloc(data, size ? size : 1);
    if (!data || ferror(input)) {
        fputs("cannot read the input into memory\n", stderr);
        return 1;
    }
    LLVMFuzzerTestOneInput(data, size);
    free(data);
    return 0;
}

int main(int argc, char **argv) {
    if (LLVMFuzzerInitialize)
        LLVMFuzzerInitialize(&argc, &argv);
#ifdef __SANITIZE_ADDRESS__
    /* A job of the fuzzer has its input at hand. */
    __attribute__((weak)) void *__hal_fuzz_input(size_t *size);
    size_t size;
    uint8_t *data = __hal_fuzz_input ? __hal_fuzz_input(&size) : NULL;
    if (data) {
        LLVMFuzzerTestOneInput(data, size);
        free(data);
        return 0;
    }
#endif
    int files = 0;
    for (int index = 1; index < argc; index++) {
        /* A file whose name starts with a dash is still a file. */
        FILE *input = fopen(argv[index], "rb");
        if (!input && argv[index][0] == '-')
            continue;
        if (!input) {
            perror(argv[index]);
            return 1;
        }
        if (test_one(input))
            return 1;
        fclose(input);
        files++;
    }
    return files ? 0 : test_one(stdin);
}
