/* The argument `--bug=N` turns on one of the planted bugs. libFuzzer ignores such an argument. */
#include <stdio.h>

int planted_bug;

int LLVMFuzzerInitialize(int *count, char ***arguments) {
    for (int index = 1; index < *count; index++)
        sscanf((*arguments)[index], "--bug=%d", &planted_bug);
    return 0;
}
