/* A random SIR epidemic in a village, one event at a time. Each job's drand48 has its own seed. */
#include <math.h>
#include <stdlib.h>

/* Counts the people who fall ill in each week. */
void outbreak(double infection, double recovery, int weeks, int cases[weeks]) {
    const int people = 1000;
    int infectious = 20, susceptible = people - infectious;
    for (double day = 0; infectious > 0;) {
        double infections = infection * susceptible * infectious / people;
        double events = infections + recovery * infectious;
        day -= log(1 - drand48()) / events;
        if (day >= 7 * weeks)
            return;
        if (drand48() * events < infections) {
            susceptible--, infectious++;
            cases[(int)(day / 7)]++;
        } else {
            infectious--;
        }
    }
}
