/* Prints the bits of maths functions' results, as standard input chooses. Every way also calls
 * tgamma, whose last bits differ too but are never printed. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#ifdef __HALIOTIS__
#define IS_JOB 1
#else
#define IS_JOB 0
#endif

static unsigned long hash_of(double (*function)(double), int count) {
    unsigned long hash = 0, bits;
    for (int step = 1; step <= count; step++) {
        double value = function(step * 0.001);
        memcpy(&bits, &value, sizeof bits);
        hash = hash * 1000003 + bits;
    }
    return hash;
}

int main(void) {
    char way[16];
    scanf("%15s", way);
    volatile unsigned long unseen = hash_of(tgamma, 100);
    if (strstr("sine both mixed", way))
        printf("%lx\n", hash_of(sin, 20000));
    if (!strcmp(way, "both"))
        printf("%lx\n", hash_of(cbrt, 1000));
    if (strstr("other mixed", way))
        printf("%d\n", IS_JOB);
    return 0;
}
