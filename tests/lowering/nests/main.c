/* Nests of loops whose inner one ends by chance, which a GPU's plain calls turn into one loop. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static unsigned long state = 88172645463325252;

static inline double uniform(void) {
    state ^= state << 13, state ^= state >> 7, state ^= state << 17;
    return (state >> 11) * 0x1p-53;
}

#define TWICE(statement) statement, statement
#define MOVE(x) TWICE(TWICE(TWICE(x += (uniform() - 0.5) / 3)))

/* The inner loop may not run at all, and leaves in four ways. */
__attribute__((noinline)) static double walks(int count, double edge) {
    double total = 0;
    for (int walk = 0; walk < count; walk++) {
        double x = walk % 5 - 2;
        while (fabs(x) < 1.5) {
            MOVE(x);
            if (x > 1.4 && walk % 3 == 0)
                goto next;
            if (x < -1.45)
                break;
            if (total > edge)
                return -total;
        }
        total += x * x;
    next:;
    }
    return total;
}

/* Three levels, of which the innermost repeats a step that it rejects. */
__attribute__((noinline)) static double integrate(int periods) {
    double time = 0, x = 0;
    for (int period = 1; period <= periods; period++) {
        while (time < period) {
            double trial, size = 0.5;
            do {
                trial = x, size /= 2;
                TWICE(MOVE(trial));
            } while (fabs(trial - x) > 0.3);
            x = trial, time += size;
        }
        x /= 2;
    }
    return x + time;
}

/* Its only way out ends the job. */
__attribute__((noinline, noreturn)) static void until_exit(void) {
    for (int life = 0;; life++) {
        double x = 0;
        do
            MOVE(x);
        while (fabs(x) < 0.5);
        if (life == 9) {
            printf("%a\n", x);
            exit(3);
        }
    }
}

int main(int count, char **arguments) {
    printf("%a %a %a\n", walks(count * 12, 1e9), walks(count * 12, 9), walks(count - 1, 0));
    printf("%a\n", integrate(count * 3));
    until_exit();
}
