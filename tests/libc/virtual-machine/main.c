/* What has no native answer: the clocks, the account's permissions, OpenMP on one thread, and calls
 * that cannot work. The job is number 1 with seed 1000. */
#include <errno.h>
#include <fcntl.h>
#include <omp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static void use_openmp(void) {
    omp_set_num_threads(8);
    double start = omp_get_wtime();
    sleep(2);
    printf("thread %d of %d, at most %d, slept %.1f\n", omp_get_thread_num(), omp_get_num_threads(),
           omp_get_max_threads(), omp_get_wtime() - start);

    omp_sched_t schedule;
    int chunk_size;
    omp_set_schedule(omp_sched_guided, 0);
    omp_get_schedule(&schedule, &chunk_size);
    omp_set_nested(1);
    printf("schedule %d in chunks of %d, nested %d\n", schedule, chunk_size, omp_get_nested());

    omp_lock_t lock;
    omp_nest_lock_t nested;
    omp_init_lock(&lock);
    omp_init_nest_lock(&nested);
    omp_set_lock(&lock);
    omp_set_nest_lock(&nested);
    printf("held locks give %d and %d", omp_test_lock(&lock), omp_test_nest_lock(&nested));
    omp_unset_lock(&lock);
    printf(", a free one %d\n", omp_test_lock(&lock));
}

int main(void) {
    printf("starts at %ld\n", (long)time(NULL));
    sleep(3600);
    printf("wakes at %ld\n", (long)time(NULL));
    clock_t before = clock();
    for (volatile int i = 0; i < 20000; i++)
        continue;
    printf("work takes time: %d, sleep takes none: %d\n", clock() > before,
           before < CLOCKS_PER_SEC);

    unsigned long entropy[2] = {0};
    read(open("/dev/urandom", O_RDONLY), entropy, sizeof entropy);
    printf("entropy varies: %d\n", entropy[0] != entropy[1]);

    char folder[16];
    printf("works in %s\n", getcwd(folder, sizeof folder));
    close(creat("locked", 0444));
    if (open("locked", O_WRONLY) < 0)
        perror("locked");
    if (open("/etc/passwd", O_RDONLY) < 0)
        perror("/etc/passwd");
    if (fork() < 0)
        perror("fork");
    use_openmp();
    fflush(stdout);
    puts("never flushed");
    raise(SIGTERM);
    return 0;
}
