/* Prints its argument, so that a batch of it measures only what the runner spends on a job. */
#include <stdio.h>

int main(int argc, char **argv) {
    return argc < 2 || puts(argv[1]) < 0;
}
