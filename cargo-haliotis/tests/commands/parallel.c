/* Asks for several threads, and prints how many it got. */
#include <omp.h>
#include <stdio.h>

int main(void) {
    int sum = 0, threads = 0;
#pragma omp parallel for reduction(+ : sum) num_threads(4)
    for (int number = 0; number < 1000; number++) {
        sum += number;
        threads = omp_get_num_threads();
    }
    printf("%d %d %d %d\n", _OPENMP, sum, threads, omp_get_max_threads());
    return 0;
}
