/* Prints the atmosphere's mean density at one altitude, over a grid of 18 latitudes and 36
 * longitudes. It reads the altitude in km, the solar flux F10.7 and the day of the year.
 * Build it with the unmodified sources of NRLMSISE-00. */
#include <math.h>
#include <stdio.h>

#include "nrlmsise-00.h"

#define TOTAL_MASS_DENSITY 5

int main(void) {
    struct nrlmsise_input input = {.sec = 43200, .ap = 4};
    if (scanf("%lf %lf %d", &input.alt, &input.f107, &input.doy) != 3) {
        fputs("expected: ALTITUDE FLUX DAY\n", stderr);
        return 2;
    }
    input.f107A = input.f107;
    struct nrlmsise_flags flags;
    for (int index = 0; index < 24; index++)
        flags.switches[index] = 1;

    double density = 0, temperature = 0, area = 0;
    for (int latitude = -85; latitude < 90; latitude += 10) {
        double weight = cos(latitude * M_PI / 180);
        for (int longitude = 5; longitude < 360; longitude += 10) {
            input.g_lat = latitude;
            input.g_long = longitude;
            input.lst = fmod(input.sec / 3600 + longitude / 15.0, 24);
            struct nrlmsise_output output;
            gtd7(&input, &flags, &output);
            density += weight * output.d[TOTAL_MASS_DENSITY];
            temperature += weight * output.t[1];
            area += weight;
        }
    }
    printf("%.3f km, flux %.2f, day %d: %.5e kg/m3, %.2f K\n", input.alt, input.f107, input.doy,
           density / area, temperature / area);
    return 0;
}
