/* What glibc's complex.h has beyond musl's. */
#ifdef _GNU_SOURCE
double complex clog10(double complex);
#endif
