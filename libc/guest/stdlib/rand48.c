/* POSIX's 48-bit linear congruential generators, and GNU's reentrant forms of them. */
#include "runtime.h"
#include <stdlib.h>

#define MULTIPLIER 0x5deece66d
#define INCREMENT 11

static struct drand48_data shared;

static always_inline uint64_t join(const unsigned short parts[3]) {
    return parts[0] | (uint64_t)parts[1] << 16 | (uint64_t)parts[2] << 32;
}

static always_inline void split(unsigned short parts[3], uint64_t value) {
    parts[0] = value;
    parts[1] = value >> 16;
    parts[2] = value >> 32;
}

/* Data that is all zeros uses the standard constants. */
static always_inline uint64_t step(unsigned short state[3], const struct drand48_data *data) {
    uint64_t value = join(state);
    value = data->__init ? value * data->__a + data->__c : value * MULTIPLIER + INCREMENT;
    split(state, value);
    return value & 0xffffffffffff;
}

#define FRACTION(state, data) ((int64_t)step(state, data) * 0x1p-48)
#define NATURAL(state, data) (step(state, data) >> 17)
#define SIGNED(state, data) ((int32_t)(step(state, data) >> 16))

#define GENERATOR(name, type, form)                                                                \
    type name(void) {                                                                              \
        return form(shared.__x, &shared);                                                          \
    }
#define GENERATOR_WITH_STATE(name, type, form)                                                     \
    type name(unsigned short state[3]) {                                                           \
        return form(state, &shared);                                                               \
    }
#define REENTRANT(name, type, form)                                                                \
    int name(struct drand48_data *data, type *result) {                                            \
        *result = form(data->__x, data);                                                           \
        return 0;                                                                                  \
    }
#define REENTRANT_WITH_STATE(name, type, form)                                                     \
    int name(unsigned short state[3], struct drand48_data *data, type *result) {                   \
        *result = form(state, data);                                                               \
        return 0;                                                                                  \
    }

GENERATOR(drand48, double, FRACTION)
GENERATOR(lrand48, long, NATURAL)
GENERATOR(mrand48, long, SIGNED)
GENERATOR_WITH_STATE(erand48, double, FRACTION)
GENERATOR_WITH_STATE(nrand48, long, NATURAL)
GENERATOR_WITH_STATE(jrand48, long, SIGNED)
REENTRANT(drand48_r, double, FRACTION)
REENTRANT(lrand48_r, long, NATURAL)
REENTRANT(mrand48_r, long, SIGNED)
REENTRANT_WITH_STATE(erand48_r, double, FRACTION)
REENTRANT_WITH_STATE(nrand48_r, long, NATURAL)
REENTRANT_WITH_STATE(jrand48_r, long, SIGNED)

static int restart(struct drand48_data *data, uint64_t state, uint64_t multiplier, int increment) {
    split(data->__x, state);
    data->__a = multiplier;
    data->__c = increment;
    data->__init = true;
    return 0;
}

int srand48_r(long seed, struct drand48_data *data) {
    return restart(data, (uint64_t)seed << 16 | 0x330e, MULTIPLIER, INCREMENT);
}

int seed48_r(unsigned short seed[3], struct drand48_data *data) {
    split(data->__old_x, join(data->__x));
    return restart(data, join(seed), MULTIPLIER, INCREMENT);
}

int lcong48_r(unsigned short parameters[7], struct drand48_data *data) {
    return restart(data, join(parameters), join(parameters + 3), parameters[6]);
}

void srand48(long seed) {
    srand48_r(seed, &shared);
}

unsigned short *seed48(unsigned short seed[3]) {
    seed48_r(seed, &shared);
    return shared.__old_x;
}

void lcong48(unsigned short parameters[7]) {
    lcong48_r(parameters, &shared);
}
