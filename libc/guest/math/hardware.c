/* The maths functions that are an instruction or two on every device. */
#include "runtime.h"
#include <math.h>

double sqrt(double x) {
    if (x < 0)
        errno = EDOM;
    return __builtin_sqrt(x);
}

float sqrtf(float x) {
    if (x < 0)
        errno = EDOM;
    return __builtin_sqrtf(x);
}

double fma(double x, double y, double z) {
    return __hal_fma(x, y, z);
}

float fmaf(float x, float y, float z) {
    return __hal_fmaf(x, y, z);
}

#define INSTRUCTION(name, type)                                                                    \
    type name(type x) {                                                                            \
        return __builtin_##name(x);                                                                \
    }

INSTRUCTION(ceil, double)
INSTRUCTION(ceilf, float)
INSTRUCTION(fabs, double)
INSTRUCTION(fabsf, float)
INSTRUCTION(floor, double)
INSTRUCTION(floorf, float)
INSTRUCTION(nearbyint, double)
INSTRUCTION(nearbyintf, float)
INSTRUCTION(rint, double)
INSTRUCTION(rintf, float)
INSTRUCTION(trunc, double)
INSTRUCTION(truncf, float)

/* As on x86-64, the second of two zeros wins, and the first of two NaNs. */
#define CHOICE(name, type, relation)                                                               \
    type name(type x, type y) {                                                                    \
        type chosen = x relation y ? x : y;                                                        \
        return unlikely(y != y) ? x : chosen;                                                      \
    }

CHOICE(fmax, double, >)
CHOICE(fmaxf, float, >)
CHOICE(fmin, double, <)
CHOICE(fminf, float, <)

double copysign(double magnitude, double sign) {
    return __builtin_copysign(magnitude, sign);
}

float copysignf(float magnitude, float sign) {
    return __builtin_copysignf(magnitude, sign);
}
