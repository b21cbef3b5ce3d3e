/* Linked into the native build of `verify`. It gives the process the clock, the process id and the
 * entropy of a job, as libc/guest/system/ defines them. Every definition is weak, so that it hides
 * glibc's and gives way to the program's own. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define WEAK __attribute__((weak))
#define SECOND 1000000000ull
#define GOLDEN_RATIO 0x9e3779b97f4a7c15ull
#define FIRST_PID 1000
#define PID_COUNT (4194304 - FIRST_PID)
#define LARGEST_FILE (1ull << 30)
#define KILL 9

static uint64_t seed, number, computed, slept;

/* The host's OpenMP library, which only a program that uses it is linked with. */
WEAK void omp_set_max_active_levels(int levels);

/* The seed and the number arrive in a variable, which goes before the program can see it. */
__attribute__((constructor(101))) static void start_job(int argc, char **argv, char **variables) {
    static const char name[] = "HALIOTIS_VERIFY_JOB=";
    char **kept = variables;
    for (; *variables; variables++) {
        if (__builtin_strncmp(*variables, name, sizeof name - 1) != 0) {
            *kept++ = *variables;
            continue;
        }
        char *rest;
        seed = strtoull(*variables + sizeof name - 1, &rest, 10);
        number = strtoull(rest, NULL, 10);
    }
    *kept = NULL;
    umask(022);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){LARGEST_FILE, LARGEST_FILE});
    prctl(PR_SET_PDEATHSIG, KILL);
    /* A job has one thread, however many a parallel region asks for. */
    if (omp_set_max_active_levels)
        omp_set_max_active_levels(0);
}

WEAK int omp_get_max_threads(void) {
    return 1;
}

WEAK int omp_get_num_procs(void) {
    return 1;
}

WEAK int omp_get_thread_limit(void) {
    return 1;
}

unsigned long __hal_job_number(void) {
    return number;
}

/* A job's clock advances with its fuel, which a native run does not have. This one advances a
 * little at each reading, so that a loop that waits for it ends. */
static struct timespec read_clock(clockid_t clock) {
    int is_cpu_time = clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID;
    uint64_t elapsed = (computed += 100) + (is_cpu_time ? 0 : slept);
    uint64_t start = clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE ? seed + number : 0;
    return (struct timespec){start + elapsed / SECOND, elapsed % SECOND};
}

WEAK int clock_gettime(clockid_t clock, struct timespec *result) {
    *result = read_clock(clock);
    return 0;
}

WEAK int timespec_get(struct timespec *result, int base) {
    *result = read_clock(CLOCK_REALTIME);
    return base;
}

WEAK time_t time(time_t *result) {
    time_t now = read_clock(CLOCK_REALTIME).tv_sec;
    return result ? *result = now : now;
}

WEAK int gettimeofday(struct timeval *result, void *zone) {
    struct timespec now = read_clock(CLOCK_REALTIME);
    *result = (struct timeval){now.tv_sec, now.tv_nsec / 1000};
    if (zone)
        *(struct timezone *)zone = (struct timezone){0};
    return 0;
}

WEAK clock_t clock(void) {
    struct timespec used = read_clock(CLOCK_PROCESS_CPUTIME_ID);
    return used.tv_sec * CLOCKS_PER_SEC + used.tv_nsec / (SECOND / CLOCKS_PER_SEC);
}

WEAK int nanosleep(const struct timespec *duration, struct timespec *left) {
    slept += duration->tv_sec * SECOND + duration->tv_nsec;
    return 0;
}

WEAK unsigned sleep(unsigned seconds) {
    slept += seconds * SECOND;
    return 0;
}

WEAK int usleep(useconds_t microseconds) {
    slept += microseconds * 1000ull;
    return 0;
}

static uint64_t mix(uint64_t value) {
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9ull;
    value = (value ^ value >> 27) * 0x94d049bb133111ebull;
    return value ^ value >> 31;
}

static uint64_t job_key(void) {
    return mix(mix(seed + GOLDEN_RATIO) + number);
}

static pid_t job_pid(void) {
    return FIRST_PID + job_key() % PID_COUNT;
}

WEAK pid_t getpid(void) {
    return job_pid();
}

/* The job's process id may be some real process's, so no signal leaves this process. */
WEAK int kill(pid_t pid, int signal) {
    return pid == 0 || pid == job_pid() ? syscall(SYS_kill, syscall(SYS_getpid), signal) : -1;
}

static void draw(void *to, size_t size) {
    static uint64_t drawn;
    uint64_t bits = 0;
    for (size_t index = 0; index < size; index++, bits >>= 8) {
        if (index % 8 == 0)
            bits = mix(job_key() + ++drawn * GOLDEN_RATIO);
        ((unsigned char *)to)[index] = bits;
    }
}

WEAK ssize_t getrandom(void *to, size_t size, unsigned flags) {
    draw(to, size);
    return size;
}

WEAK int getentropy(void *to, size_t size) {
    draw(to, size);
    return 0;
}

static int is_random_device(const char *path) {
    return !__builtin_strcmp(path, "/dev/urandom") || !__builtin_strcmp(path, "/dev/random");
}

/* A file that holds the next entropy. It is enough for any seed. */
static int open_random_device(void) {
    static char bytes[1 << 16];
    int descriptor = memfd_create("entropy", 0);
    draw(bytes, sizeof bytes);
    return pwrite(descriptor, bytes, sizeof bytes, 0) < 0 ? -1 : descriptor;
}

static int open_file(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    int mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, int) : 0;
    va_end(rest);
    if (is_random_device(path))
        return open_random_device();
    return syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}
WEAK int open(const char *, int, ...) __attribute__((alias("open_file")));
WEAK int open64(const char *, int, ...) __attribute__((alias("open_file")));

static FILE *open_stream(const char *path, const char *mode) {
    FILE *(*original)(const char *, const char *) = dlsym(RTLD_NEXT, "fopen");
    return is_random_device(path) ? fdopen(open_random_device(), mode) : original(path, mode);
}
WEAK FILE *fopen(const char *, const char *) __attribute__((alias("open_stream")));
WEAK FILE *fopen64(const char *, const char *) __attribute__((alias("open_stream")));
