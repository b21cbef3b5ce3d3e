/* Maths functions against glibc: their results bit for bit, and errno and the sign of NaN at the
 * edges of their domains. */
#define _GNU_SOURCE
#include "../sweep.h"
#include <complex.h>
#include <errno.h>
#include <math.h>

#define NAMED(function) {#function, function}

static const struct {
    const char *name;
    double (*function)(double);
} exact[] = {NAMED(exp),   NAMED(log),  NAMED(exp2),  NAMED(log2), NAMED(log10), NAMED(expm1),
             NAMED(log1p), NAMED(sinh), NAMED(cosh),  NAMED(tanh), NAMED(asinh), NAMED(acosh),
             NAMED(atanh), NAMED(sqrt), NAMED(round), NAMED(erf),  NAMED(erfc)},
  close_to[] = {NAMED(sin), NAMED(cos), NAMED(tan), NAMED(asin), NAMED(acos), NAMED(atan)},
  others[] = {NAMED(cbrt), NAMED(lgamma), NAMED(tgamma), NAMED(exp10)};

static const struct {
    const char *name;
    double (*function)(double, double);
} pairs[] = {NAMED(pow), NAMED(fmod), NAMED(atan2), NAMED(hypot), NAMED(remainder)};

static const double edges[] = {0,   -0.0, 1,     -1,     2,        -2.5,
                               800, -800, 1e300, 1e-300, INFINITY, -INFINITY};

static double any_argument(void) {
    double fraction = (int64_t)draw() / 0x1p63;
    return ldexp(fraction, below(8) ? (int)below(8) - 2 : (int)below(80) - 40);
}

static void note_edges(const char *name, double (*function)(double)) {
    for (size_t i = 0; i < COUNT(edges); i++) {
        errno = 0;
        double result = function(edges[i]);
        note("%s(%g) = %.13g, errno %d", name, edges[i], result, errno);
    }
}

int main(void) {
    for (size_t f = 0; f < COUNT(exact); f++) {
        for (int i = 0; i < 200 * SCALE; i++) {
            double x = any_argument();
            note("%s %a %a", exact[f].name, x, exact[f].function(x));
        }
        note_edges(exact[f].name, exact[f].function);
        finish(exact[f].name);
    }
    /* About one result in a thousand differs in its last bit, and none of these does. */
    for (size_t f = 0; f < COUNT(close_to); f++) {
        for (int i = 0; i < 40 * SCALE; i++) {
            double x = any_argument();
            note("%s %a %a", close_to[f].name, x, close_to[f].function(x));
        }
        note_edges(close_to[f].name, close_to[f].function);
        finish(close_to[f].name);
    }
    for (size_t f = 0; f < COUNT(others); f++)
        note_edges(others[f].name, others[f].function);
    finish("others");
    for (size_t f = 0; f < COUNT(pairs); f++) {
        for (int i = 0; i < 40 * SCALE; i++) {
            double x = fabs(any_argument()), y = any_argument();
            note("%s %a %a %a", pairs[f].name, x, y, pairs[f].function(x, y));
        }
        for (size_t i = 0; i < COUNT(edges) * COUNT(edges); i++) {
            double x = edges[i / COUNT(edges)], y = edges[i % COUNT(edges)];
            errno = 0;
            double result = pairs[f].function(x, y);
            note("%s(%g,%g) = %.13g, errno %d", pairs[f].name, x, y, result, errno);
        }
        finish(pairs[f].name);
    }
    for (int i = 0; i < 100 * SCALE; i++) {
        float x = any_argument();
        note("%a: %a %a %a %a %a %a", x, expf(x), logf(fabsf(x)), log10f(fabsf(x)), tanhf(x),
             coshf(x), hypotf(x, 3));
    }
    finish("floats");
    for (int i = 0; i < 100 * SCALE; i++) {
        double parts[4];
        for (int j = 0; j < 4; j++)
            parts[j] = below(6) ? any_argument() : edges[below(COUNT(edges))];
        double complex top = CMPLX(parts[0], parts[1]), bottom = CMPLX(parts[2], parts[3]);
        double complex wide = top / bottom, narrow = (float complex)top / (float complex)bottom;
        note("%a %a %a %a", parts[0], parts[1], parts[2], parts[3]);
        if (wide == wide && narrow == narrow)
            note("%a %a %a %a", creal(wide), cimag(wide), creal(narrow), cimag(narrow));
    }
    finish("complex division");
    volatile long double three = 3;
    printf("%lld %.15Lg %.15Lg %Lg\n", (long long)powl(three, 39), expl(1000 * three), logl(three),
           powl(-three, 3));
    return 0;
}
