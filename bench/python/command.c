/* The function of generations.py as a program, to compare a call from Python with the command line.
 * Its arguments are the three rates, and the file `observed` holds a double for each day. */
#include <stdio.h>
#include <stdlib.h>

double loss(const double rates[3], int days, const double observed[days]);

int main(int argc, char **argv) {
    static double observed[1000];
    FILE *file = fopen("observed", "rb");
    if (argc != 4 || !file)
        return 2;
    int days = fread(observed, sizeof *observed, sizeof observed / sizeof *observed, file);
    double rates[] = {atof(argv[1]), atof(argv[2]), atof(argv[3])};
    printf("%.17g\n", loss(rates, days, observed));
}
