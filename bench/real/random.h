/* The drivers' random numbers: the SplitMix64 generator. */
#include <stdint.h>

static inline uint64_t random_bits(uint64_t *state) {
    uint64_t bits = *state += 0x9e3779b97f4a7c15u;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9u;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebu;
    return bits ^ bits >> 31;
}

/* A number above 0 and below 1. */
static inline double uniform(uint64_t *state) {
    return ((random_bits(state) >> 12) + 0.5) * 0x1p-52;
}
