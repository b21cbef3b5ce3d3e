/* The exact functions that glibc has from C23, and its other additions. */
#include <complex.h>
#include <fenv.h>
#include <math.h>

#define ONE(name, result)                                                                          \
    double name(double x) {                                                                        \
        return result;                                                                             \
    }
#define ONE_FLOAT(name, result)                                                                    \
    float name(float x) {                                                                          \
        return result;                                                                             \
    }
#define TWO(name, type, result)                                                                    \
    type name(type x, type y) {                                                                    \
        return result;                                                                             \
    }

/* Unlike fmax and fmin, these put -0 below 0. */
#define GREATER (x > y || (x == y && signbit(y)) ? x : y)
#define LESSER (x < y || (x == y && signbit(x)) ? x : y)
#define OR_NAN(choice) (x != x ? x : y != y ? y : choice)
#define OR_NUMBER(choice) (x != x ? y : y != y ? x : choice)
#define LARGER (fabs(x) > fabs(y) ? x : fabs(x) < fabs(y) ? y : x > y ? x : y)
#define SMALLER (fabs(x) < fabs(y) ? x : fabs(x) > fabs(y) ? y : x < y ? x : y)

ONE(roundeven, rint(x))
ONE(nextup, nextafter(x, INFINITY))
ONE(nextdown, nextafter(x, -INFINITY))
ONE_FLOAT(roundevenf, rintf(x))
ONE_FLOAT(nextupf, nextafterf(x, INFINITY))
ONE_FLOAT(nextdownf, nextafterf(x, -INFINITY))
TWO(fmaximum, double, OR_NAN(GREATER))
TWO(fmaximumf, float, OR_NAN(GREATER))
TWO(fminimum, double, OR_NAN(LESSER))
TWO(fminimumf, float, OR_NAN(LESSER))
TWO(fmaximum_num, double, OR_NUMBER(GREATER))
TWO(fmaximum_numf, float, OR_NUMBER(GREATER))
TWO(fminimum_num, double, OR_NUMBER(LESSER))
TWO(fminimum_numf, float, OR_NUMBER(LESSER))
TWO(fmaxmag, double, OR_NUMBER(LARGER))
TWO(fmaxmagf, float, OR_NUMBER(LARGER))
TWO(fminmag, double, OR_NUMBER(SMALLER))
TWO(fminmagf, float, OR_NUMBER(SMALLER))

double complex clog10(double complex z) {
    return CMPLX(log10(cabs(z)), M_LOG10E * carg(z));
}

/* No exception can trap, and enabling one fails as it does on processors without traps. */
int feenableexcept(int exceptions) {
    return exceptions ? -1 : 0;
}

int fedisableexcept(int exceptions) {
    return 0;
}

int fegetexcept(void) {
    return 0;
}
