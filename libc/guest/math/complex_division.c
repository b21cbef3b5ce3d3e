/* What clang calls to divide complex numbers. It rounds as gcc's does: doubles go by Smith's
 * method, and floats by the plain formula in doubles. */
#include <complex.h>
#include <float.h>
#include <math.h>

static double unit_if_infinite(double x) {
    return copysign(!!isinf(x), x);
}

/* The quotient of a + bi and c + di, where the formula gave two NaNs. See C's Annex G. */
static double complex recover(double complex quotient, double a, double b, double c, double d) {
    if (!isnan(creal(quotient)) || !isnan(cimag(quotient)))
        return quotient;
    if (c == 0 && d == 0 && (!isnan(a) || !isnan(b)))
        return CMPLX(copysign(INFINITY, c) * a, copysign(INFINITY, c) * b);
    double scale;
    if ((isinf(a) || isinf(b)) && isfinite(c) && isfinite(d))
        a = unit_if_infinite(a), b = unit_if_infinite(b), scale = INFINITY;
    else if ((isinf(c) || isinf(d)) && isfinite(a) && isfinite(b))
        c = unit_if_infinite(c), d = unit_if_infinite(d), scale = 0;
    else
        return quotient;
    return CMPLX(scale * (a * c + b * d), scale * (b * c - a * d));
}

double complex __divdc3(double a, double b, double c, double d) {
    /* A power of two keeps the steps below away from overflow and underflow. */
    double divisor = fmax(fabs(c), fabs(d));
    int has_tiny_part = fmin(fabs(a), fabs(b)) < DBL_MIN &&
                        fmax(divisor, fmax(fabs(a), fabs(b))) < DBL_MAX / 2 * DBL_EPSILON;
    double scale = divisor >= DBL_MAX / 2                   ? 0.5
                   : divisor < DBL_EPSILON || has_tiny_part ? 1 / DBL_EPSILON
                                                            : 1;
    a *= scale, b *= scale, c *= scale, d *= scale;

    int is_steep = fabs(c) < fabs(d);
    double small = is_steep ? c : d, large = is_steep ? d : c;
    double ratio = small / large, norm = small * ratio + large;
    double a_part = fabs(ratio) > DBL_MIN ? a * ratio : small * (a / large);
    double b_part = fabs(ratio) > DBL_MIN ? b * ratio : small * (b / large);
    return recover(is_steep ? CMPLX((a_part + b) / norm, (b_part - a) / norm)
                            : CMPLX((b_part + a) / norm, (b - a_part) / norm),
                   a, b, c, d);
}

float complex __divsc3(float a, float b, float c, float d) {
    double norm = (double)c * c + (double)d * d;
    return recover(
        CMPLX(((double)a * c + (double)b * d) / norm, ((double)b * c - (double)a * d) / norm), a, b,
        c, d);
}
