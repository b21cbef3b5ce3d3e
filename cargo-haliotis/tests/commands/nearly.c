/* Writes text that is nearly its native build's to both streams and to a file. */
#include <stdio.h>

#ifdef __HALIOTIS__
#define IS_JOB 1
#else
#define IS_JOB 0
#endif

int main(void) {
    FILE *streams[] = {stdout, stderr, fopen("out.txt", "w")};
    for (int index = 0; index < 3; index++)
        fprintf(streams[index], "mean %12.9g m\nerror %g\ntook %d s\n", 1.5 + IS_JOB * 1e-7,
                IS_JOB * 1e-15, 5 + IS_JOB);
    return 0;
}
