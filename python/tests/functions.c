/* The functions that the tests call. */
#include <complex.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int calls;

/* It is static, and prints more than a buffer holds. */
static double loss(const double *x, int n) {
    double sum = calls++;
    for (int index = 0; index < n; index++)
        sum += sqrt(fabs(x[index] - index)) / 3;
    printf("%*s", x[0] > 2 ? 5000 : 1, "");
    return sum;
}

double exported_loss(const double *x, int n) {
    calls = 0;
    return loss(x, n);
}

enum sign { MINUS = -1, PLUS = 1 };

double complex mix(bool flag, int8_t tiny, uint16_t small, enum sign sign, size_t size, float real,
                   float complex number) {
    return (flag + tiny + small + (double)size) * sign + real * number;
}

int multiply(const double matrix[2][3], int n, const double vector[n], double *product,
             float totals[2]) {
    for (int row = 0; row < 2; row++) {
        for (int column = 0; column < n; column++)
            product[row] += matrix[row][column] * vector[column];
        if (totals)
            totals[row] += product[row];
    }
    return n;
}

long length(const char *text, char *scratch) {
    return strlen(text) + strlen(strtok(scratch, ","));
}

void draw(unsigned seed, double values[3]) {
    values[0] = seed, values[1] = rand(), values[2] = drand48();
}

static const long *table;
static long first_sum;

void set_up(const long *values, int count) {
    table = values;
    for (int index = 0; index < count; index++)
        first_sum += values[index];
}

long look_up(long index) {
    return first_sum += table[index];
}

static __attribute__((noinline)) int divide(int by) {
    return 60 / by; /* Line of the division. */
}

int risky(int by) {
    if (by < 0) {
        fputs("negative\n", stderr);
        exit(0);
    }
    return divide(by) + 1;
}

/* A negative count never ends. */
long spin(long count) {
    volatile long done = 0;
    while (done != count)
        done++;
    return done;
}

struct point {
    int x, y;
};

int norm(struct point point) {
    return point.x + point.y;
}

int main(void) {
    return 1;
}
