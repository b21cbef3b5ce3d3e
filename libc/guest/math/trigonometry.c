/* sin, cos and tan. glibc's are almost always correctly rounded, so these are too. An angle is a
 * whole number of steps and a small rest. A table gives the sine and cosine of the steps to about
 * 70 bits, and the addition theorem does the rest. Ordinary arguments take no branch. */
#include "math_errors.h"
#include "pair.h"
#include <math.h>

/* The steps of a right angle, and of the whole circle. */
#define QUARTER 64
#define STEPS (4 * QUARTER)

/* Below this, three doubles of a step's size are enough to reduce an argument. */
#define LARGE 0x1p30

/* The compiler works the table out, from Taylor's series in its long double of 113 bits. */
#define TERM(z, n, later) (1 - (z) / ((n) * ((n) + 1)) * (later))
#define FOUR_TERMS(z, n, later) TERM(z, n, TERM(z, n + 2, TERM(z, n + 4, TERM(z, n + 6, later))))
#define SERIES(x, z) ((x) * FOUR_TERMS(z, 2, FOUR_TERMS(z, 10, FOUR_TERMS(z, 18, TERM(z, 26, 1)))))
#define ACUTE_SINE(x) SERIES(x, (x) * (x))
#define ENTRY(sign, steps) PAIR_OF(sign ACUTE_SINE(HALF_PI / QUARTER * (steps)))
#define ENTRIES_4(sign, from, by)                                                                  \
    ENTRY(sign, from), ENTRY(sign, from + by), ENTRY(sign, from + 2 * by),                         \
        ENTRY(sign, from + 3 * by)
#define ENTRIES_16(sign, from, by)                                                                 \
    ENTRIES_4(sign, from, by), ENTRIES_4(sign, from + 4 * by, by),                                 \
        ENTRIES_4(sign, from + 8 * by, by), ENTRIES_4(sign, from + 12 * by, by)
#define ENTRIES_64(sign, from, by)                                                                 \
    ENTRIES_16(sign, from, by), ENTRIES_16(sign, from + 16 * by, by),                              \
        ENTRIES_16(sign, from + 32 * by, by), ENTRIES_16(sign, from + 48 * by, by)

static const struct pair sines[STEPS] = {ENTRIES_64(+, 0, 1), ENTRIES_64(+, QUARTER, -1),
                                         ENTRIES_64(-, 0, 1), ENTRIES_64(-, QUARTER, -1)};

/* So many steps, and then `rest`, which is at most half of one. */
struct angle {
    struct pair rest;
    hal_u64 steps;
};

static always_inline struct angle reduce(double x) {
    /* In this sum, the last bit has the value 1. */
    union {
        double value;
        hal_u64 bits;
    } shifted = {__hal_fma(x, M_2_PI * QUARTER, 0x1.8p52)};
    double steps = shifted.value - 0x1.8p52;
    struct pair second = exact_product(steps, -0x1.1a62633145c07p-54 / QUARTER);
    struct pair rest = ordered_sum(__hal_fma(steps, -M_PI_2 / QUARTER, x), second.high);
    rest.low += __hal_fma(steps, 0x1.f1976b7ed8fbcp-110 / QUARTER, second.low);
    return (struct angle){rest, shifted.bits};
}

int __rem_pio2(double, double *rest);

static always_inline struct angle reduce_large(double x) {
    double rest[2];
    int quarters = __rem_pio2(x, rest);
    struct angle angle = reduce(rest[0]);
    return (struct angle){add(angle.rest, single(rest[1])), angle.steps + quarters * QUARTER};
}

/* The sine of the angle plus so many steps. Its low part may be a few ten-thousandths of the high.
 */
static always_inline struct pair sine(struct angle angle, int turn) {
    struct pair along = sines[(angle.steps + turn) % STEPS];
    struct pair across = sines[(angle.steps + turn + QUARTER) % STEPS];
    double r = angle.rest.high, z = r * r;
    double high = __hal_fma(across.high, r, along.high);
    double low = __hal_fma(across.high, r, along.high - high);
    low += __hal_fma(across.high, angle.rest.low, __hal_fma(across.low, r, along.low));
    /* What follows the first term of each series, divided by z. */
    double of_cosine = __hal_fma(__hal_fma(-1.0 / 720, z, 1.0 / 24), z, -1.0 / 2);
    double of_sine = __hal_fma(__hal_fma(-1.0 / 5040, z, 1.0 / 120), z, -1.0 / 6);
    double later = __hal_fma(along.high, of_cosine, across.high * r * of_sine);
    return (struct pair){high, __hal_fma(later, z, low)};
}

static always_inline double not_finite(double x) {
    if (IS_NAN(x))
        return x;
    errno = EDOM;
    return NEGATIVE_NAN;
}

/* The rare case is a function of its own, so that the usual one keeps nothing across a call. It
 * has two callers, since `lower` would move it into a single one. */
static never_inline double large_sine(double x, int turn) {
    return rounded(sine(reduce_large(x), turn));
}

static always_inline double turned_sine(double x, int turn) {
    if (likely(__builtin_fabs(x) < LARGE))
        return rounded(sine(reduce(x), turn));
    if (!IS_FINITE(x))
        return not_finite(x);
    return x > 0 ? large_sine(x, turn) : -large_sine(-x, -turn);
}

double sin(double x) {
    return x == 0 ? x : turned_sine(x, 0);
}

double cos(double x) {
    return turned_sine(x, QUARTER);
}

void sincos(double x, double *sine, double *cosine) {
    *sine = sin(x);
    *cosine = cos(x);
}

double tan(double x) {
    if (x == 0 || !IS_FINITE(x))
        return x == 0 ? x : not_finite(x);
    struct angle angle = likely(__builtin_fabs(x) < LARGE) ? reduce(x) : reduce_large(x);
    struct pair above = sine(angle, 0), below = sine(angle, QUARTER);
    return rounded(divide(ordered_sum(above.high, above.low), ordered_sum(below.high, below.low)));
}
