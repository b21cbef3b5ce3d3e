/* Variables and functions that have the names of the compiler's builtins. */
#include <stdio.h>

extern int round;
extern char *index;
extern double y1, gamma, free;
int signbit, exp10;
int log(char *), trunc(int, int), next_round(void), isdigit();
long abs(long);
int ceil(void), abort(int);
double floor_of(double);
char floor[4] = "low";

static int pow(int base, int exponent) { return exponent ? base * pow(base, exponent - 1) : 1; }
static long strlen = 5;

int main(int argc, char **argv) {
    extern int sin;
    int (*logger)(char *) = log;
    round = argc;
    next_round();
    printf("%d %s %g %g %g %d\n", round, index, y1, gamma, free, sin);
    printf("%d %d %s %g %ld\n", signbit, exp10, floor, floor_of(2.5), strlen += argc);
    log("direct");
    logger("indirect");
    printf("%d %d %ld %d\n", trunc(47, 10), pow(argc + 1, 5), abs(-3), isdigit("x", 2));
    ceil();
    ceil();
    printf("%d\n", abort(ceil()));
    return 0;
}
