/* Old names that glibc keeps and musl lacks. */
#include <math.h>

double gamma(double x) {
    return lgamma(x);
}

float gammaf(float x) {
    return lgammaf(x);
}

/* These serve programs that call them without math.h. */
int __hal_isnan(double x) {
    return x != x;
}
#undef isnan
weak_alias(__hal_isnan, isnan);

int __hal_isinf(double x) {
    return __builtin_isinf_sign(x);
}
#undef isinf
weak_alias(__hal_isinf, isinf);

int isnanf(float x) {
    return x != x;
}

int isinff(float x) {
    return __builtin_isinf_sign(x);
}

int isnanl(long double x) {
    return x != x;
}

int isinfl(long double x) {
    return __builtin_isinf_sign(x);
}

int finitel(long double x) {
    return __builtin_isfinite(x);
}
