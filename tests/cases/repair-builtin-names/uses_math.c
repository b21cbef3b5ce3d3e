#include <math.h>

/* gcc expands this call, so it does not reach the variable in main.c. */
double floor_of(double value) { return value + floor(7.5); }
