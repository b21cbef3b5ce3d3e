/* Integrates 100 years of an SEIR epidemic whose transmission follows the seasons, and prints the
 * mean and the peak of the infectious share in the last ten. It reads the basic reproduction number
 * and the seasons' amplitude. Build it with the unmodified sources of GSL. */
#include <gsl/gsl_errno.h>
#include <gsl/gsl_odeiv2.h>
#include <math.h>
#include <stdio.h>

#define MONTHS 1200
#define OBSERVED_MONTHS 120

/* Rates are per year. */
#define BIRTH 0.02
#define ONSET (365.0 / 8)
#define RECOVERY (365.0 / 5)

enum { SUSCEPTIBLE, EXPOSED, INFECTIOUS, COMPARTMENTS };

struct disease {
    double reproduction, amplitude;
};

static int derivatives(double year, const double share[], double change[], void *parameters) {
    const struct disease *disease = parameters;
    double season = 1 + disease->amplitude * cos(2 * M_PI * year);
    double infections =
        disease->reproduction * RECOVERY * season * share[SUSCEPTIBLE] * share[INFECTIOUS];
    change[SUSCEPTIBLE] = BIRTH - infections - BIRTH * share[SUSCEPTIBLE];
    change[EXPOSED] = infections - (ONSET + BIRTH) * share[EXPOSED];
    change[INFECTIOUS] = ONSET * share[EXPOSED] - (RECOVERY + BIRTH) * share[INFECTIOUS];
    return GSL_SUCCESS;
}

int main(void) {
    struct disease disease;
    if (scanf("%lf %lf", &disease.reproduction, &disease.amplitude) != 2) {
        fputs("expected: REPRODUCTION AMPLITUDE\n", stderr);
        return 2;
    }
    gsl_odeiv2_system system = {derivatives, NULL, COMPARTMENTS, &disease};
    gsl_odeiv2_driver *driver =
        gsl_odeiv2_driver_alloc_y_new(&system, gsl_odeiv2_step_rk8pd, 1e-3, 1e-14, 1e-10);
    double share[COMPARTMENTS] = {1 / disease.reproduction, 4e-4, 2.5e-4};
    double year = 0, sum = 0, peak = 0;
    for (int month = 1; month <= MONTHS; month++) {
        int status = gsl_odeiv2_driver_apply(driver, &year, month / 12.0, share);
        if (status != GSL_SUCCESS) {
            fprintf(stderr, "year %g: %s\n", year, gsl_strerror(status));
            return 1;
        }
        if (month > MONTHS - OBSERVED_MONTHS) {
            sum += share[INFECTIOUS];
            peak = fmax(peak, share[INFECTIOUS]);
        }
    }
    gsl_odeiv2_driver_free(driver);
    printf("R0 %.5f, amplitude %.5f: mean %.3e, peak %.3e\n", disease.reproduction,
           disease.amplitude, sum / OBSERVED_MONTHS, peak);
    return 0;
}
