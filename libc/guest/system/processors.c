/* The one processor of a job, and its memory. */
#include "runtime.h"
#include <sched.h>
#include <string.h>
#include <sys/sysinfo.h>

int get_nprocs(void) {
    return 1;
}
weak_alias(get_nprocs, get_nprocs_conf);

int sched_getcpu(void) {
    return 0;
}

int sched_getaffinity(pid_t process, size_t size, cpu_set_t *processors) {
    memset(processors, 0, size);
    CPU_SET_S(0, size, processors);
    return 0;
}

int sched_setaffinity(pid_t process, size_t size, const cpu_set_t *processors) {
    return CPU_ISSET_S(0, size, processors) ? 0 : fail(EINVAL);
}

int __sched_cpucount(size_t size, const cpu_set_t *processors) {
    int count = 0;
    while (size--)
        count += __builtin_popcount(((const unsigned char *)processors)[size]);
    return count;
}

long get_phys_pages(void) {
    return sysconf(_SC_PHYS_PAGES);
}
weak_alias(get_phys_pages, get_avphys_pages);
