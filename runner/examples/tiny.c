/* A job that does next to nothing, for warm_batches.rs. */
#include <unistd.h>

int main(void) {
    char input[8];
    long size = read(0, input, sizeof input);
    return write(1, input, size) != size;
}
