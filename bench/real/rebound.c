/* Prints the chaos indicator MEGNO of a star with two planets like Jupiter and Saturn: one point of
 * a stability map. It reads the outer planet's semi-major axis and eccentricity.
 * Build it with the unmodified sources of REBOUND. */
#include <math.h>
#include <stdio.h>

#include "rebound.h"

#define YEAR (2 * M_PI)

int main(void) {
    double axis, eccentricity;
    if (scanf("%lf %lf", &axis, &eccentricity) != 2) {
        fputs("expected: AXIS ECCENTRICITY\n", stderr);
        return 2;
    }
    struct reb_simulation *simulation = reb_simulation_create();
    simulation->integrator = REB_INTEGRATOR_WHFAST;
    simulation->ri_whfast.safe_mode = 0;
    simulation->dt = 2;
    simulation->exit_max_distance = 20;
    reb_simulation_add_fmt(simulation, "m", 1.0);
    reb_simulation_add_fmt(simulation, "m a e omega f", 0.000954, 5.204, 0.048, 0.25, 0.5);
    reb_simulation_add_fmt(simulation, "m a e omega f", 0.000285, axis, eccentricity, 1.5, 1.0);
    reb_simulation_move_to_com(simulation);
    reb_simulation_init_megno_seed(simulation, 1);

    printf("a %.6f, e %.6f: ", axis, eccentricity);
    if (reb_simulation_integrate(simulation, 1000 * YEAR) == REB_STATUS_ESCAPE)
        printf("a planet escapes in year %.0f\n", simulation->t / YEAR);
    else
        printf("MEGNO %.4f\n", reb_simulation_megno(simulation));
    reb_simulation_free(simulation);
    return 0;
}
