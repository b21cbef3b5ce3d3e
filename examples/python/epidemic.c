/* An SEIR epidemic, integrated by the Runge-Kutta method. Its parameters are the daily rates of
 * infection, of becoming infectious and of recovery. */
#include <math.h>

enum { SUSCEPTIBLE, EXPOSED, INFECTIOUS, COMPARTMENTS };

#ifndef STEPS_PER_DAY
#define STEPS_PER_DAY 20
#endif

static void slopes(const double *rates, const double *state, double *slope) {
    double infected = rates[0] * state[SUSCEPTIBLE] * state[INFECTIOUS];
    slope[SUSCEPTIBLE] = -infected;
    slope[EXPOSED] = infected - rates[1] * state[EXPOSED];
    slope[INFECTIOUS] = rates[1] * state[EXPOSED] - rates[2] * state[INFECTIOUS];
}

static void advance_one_day(const double *rates, double *state) {
    const double step = 1.0 / STEPS_PER_DAY, reach[] = {0.5, 0.5, 1, 0}, weight[] = {1, 2, 2, 1};
    for (int count = 0; count < STEPS_PER_DAY; count++) {
        double trial[COMPARTMENTS], slope[COMPARTMENTS], sum[COMPARTMENTS] = {0};
        for (int part = 0; part < COMPARTMENTS; part++)
            trial[part] = state[part];
        for (int stage = 0; stage < 4; stage++) {
            slopes(rates, trial, slope);
            for (int part = 0; part < COMPARTMENTS; part++) {
                sum[part] += weight[stage] * slope[part];
                trial[part] = state[part] + reach[stage] * step * slope[part];
            }
        }
        for (int part = 0; part < COMPARTMENTS; part++)
            state[part] += step / 6 * sum[part];
    }
}

/* The share of the people that is infectious at the end of each day. */
void simulate(const double rates[3], int days, double infectious[days]) {
    double state[COMPARTMENTS] = {0.999, 0, 0.001};
    for (int day = 0; day < days; day++) {
        advance_one_day(rates, state);
        infectious[day] = state[INFECTIOUS];
    }
}

/* The root of the mean squared distance from what was observed. */
double loss(const double rates[3], int days, const double observed[days]) {
    double infectious[days], sum = 0;
    simulate(rates, days, infectious);
    for (int day = 0; day < days; day++)
        sum += (infectious[day] - observed[day]) * (infectious[day] - observed[day]);
    return sqrt(sum / days);
}
