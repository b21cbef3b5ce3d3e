/* Follows photons through a slab of tissue, until each leaves it or is absorbed. It reads a seed,
 * the coefficients of absorption and scattering per cm, and the anisotropy of scattering. It prints
 * the shares that are reflected and transmitted, and the layer that absorbs most. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "random.h"

#define PHOTONS 1000
#define THICKNESS 0.5
#define LAYERS 50

/* A photon that weighs less plays roulette, and survives one time in `ODDS`. */
#define LEAST_WEIGHT 1e-3
#define ODDS 10

struct tissue {
    double absorption, scattering, anisotropy;
};

struct tally {
    double reflected, transmitted, spread, absorbed[LAYERS];
    long collisions;
};

struct vector {
    double x, y, z;
};

/* Draws the cosine of a deflection from the Henyey-Greenstein distribution. */
static double deflection(double anisotropy, uint64_t *random) {
    double square = anisotropy * anisotropy;
    double ratio = (1 - square) / (1 - anisotropy + 2 * anisotropy * uniform(random));
    return fmax(-1, fmin(1, (1 + square - ratio * ratio) / (2 * anisotropy)));
}

static struct vector scatter(struct vector old, double anisotropy, uint64_t *random) {
    double forward = deflection(anisotropy, random), aside = sqrt(1 - forward * forward);
    double azimuth = 2 * M_PI * uniform(random);
    double first = aside * cos(azimuth), second = aside * sin(azimuth);
    if (fabs(old.z) > 0.99999)
        return (struct vector){first, second, old.z > 0 ? forward : -forward};
    double level = sqrt(old.x * old.x + old.y * old.y);
    return (struct vector){forward * old.x + (first * old.x * old.z - second * old.y) / level,
                           forward * old.y + (first * old.y * old.z + second * old.x) / level,
                           forward * old.z - first * level};
}

static void follow_photon(const struct tissue *tissue, struct tally *tally, uint64_t *random) {
    double extinction = tissue->absorption + tissue->scattering, weight = 1;
    struct vector place = {0, 0, 0}, direction = {0, 0, 1};
    for (;; tally->collisions++) {
        double path = -log(uniform(random)) / extinction;
        place.x += path * direction.x;
        place.y += path * direction.y;
        place.z += path * direction.z;
        if (place.z < 0) {
            tally->reflected += weight;
            tally->spread += weight * sqrt(place.x * place.x + place.y * place.y);
            return;
        }
        if (place.z >= THICKNESS) {
            tally->transmitted += weight;
            return;
        }
        double lost = weight * tissue->absorption / extinction;
        tally->absorbed[(int)(place.z / THICKNESS * LAYERS)] += lost;
        weight -= lost;
        if (weight < LEAST_WEIGHT) {
            if (uniform(random) * ODDS > 1)
                return;
            weight *= ODDS;
        }
        direction = scatter(direction, tissue->anisotropy, random);
    }
}

int main(void) {
    uint64_t seed;
    struct tissue tissue;
    if (scanf("%" SCNu64 " %lf %lf %lf", &seed, &tissue.absorption, &tissue.scattering,
              &tissue.anisotropy) != 4) {
        fputs("expected: SEED ABSORPTION SCATTERING ANISOTROPY\n", stderr);
        return 2;
    }
    uint64_t random = seed;
    struct tally tally = {0};
    for (int photon = 0; photon < PHOTONS; photon++)
        follow_photon(&tissue, &tally, &random);
    int hottest = 0;
    for (int layer = 1; layer < LAYERS; layer++) {
        if (tally.absorbed[layer] > tally.absorbed[hottest])
            hottest = layer;
    }
    printf("seed %" PRIu64 ": %ld collisions, reflected %.5f at %.4f cm, transmitted %.5f, "
           "layer %d\n",
           seed, tally.collisions, tally.reflected / PHOTONS, tally.spread / tally.reflected,
           tally.transmitted / PHOTONS, hottest);
    return 0;
}
