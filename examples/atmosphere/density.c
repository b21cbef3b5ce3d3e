/* Prints an altitude in km and the air's density there in kg/m3, over the equator at noon on an
 * equinox. The second argument is the solar flux F10.7. docs/tutorial.md shows how to build it. */
#include <stdio.h>
#include <stdlib.h>

#include "nrlmsise-00.h"

#define TOTAL_MASS_DENSITY 5

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: density ALTITUDE FLUX\n", stderr);
        return 2;
    }
    struct nrlmsise_input input = {.doy = 80, .sec = 43200, .lst = 12, .ap = 4};
    input.alt = atof(argv[1]);
    input.f107 = input.f107A = atof(argv[2]);

    /* Select SI units, and every effect that the model has. */
    struct nrlmsise_flags flags;
    for (int index = 0; index < 24; index++)
        flags.switches[index] = 1;

    struct nrlmsise_output output;
    gtd7(&input, &flags, &output);
    printf("%g %.6e\n", input.alt, output.d[TOTAL_MASS_DENSITY]);
    return 0;
}
