/* OpenMP's functions on one thread. The answers are those of gcc's runtime outside any parallel
 * region, on a machine with one processor. */
#include "runtime.h"
#include <omp.h>

#define MOST_ACTIVE_LEVELS 255

#define CONSTANT(name, value)                                                                      \
    int name(void) {                                                                               \
        return value;                                                                              \
    }

CONSTANT(omp_get_thread_num, 0)
CONSTANT(omp_get_num_threads, 1)
CONSTANT(omp_get_max_threads, 1)
CONSTANT(omp_get_thread_limit, 1)
CONSTANT(omp_get_num_procs, 1)
CONSTANT(omp_in_parallel, false)
CONSTANT(omp_in_final, false)
CONSTANT(omp_get_level, 0)
CONSTANT(omp_get_active_level, 0)
CONSTANT(omp_get_supported_active_levels, MOST_ACTIVE_LEVELS)
CONSTANT(omp_get_cancellation, false)
CONSTANT(omp_get_max_task_priority, 0)
CONSTANT(omp_get_num_places, 0)
CONSTANT(omp_get_place_num, -1)
CONSTANT(omp_get_partition_num_places, 0)
CONSTANT(omp_get_num_teams, 1)
CONSTANT(omp_get_team_num, 0)
CONSTANT(omp_get_num_devices, 0)
CONSTANT(omp_get_device_num, 0)
CONSTANT(omp_get_initial_device, 0)
CONSTANT(omp_is_initial_device, true)

static struct {
    bool is_dynamic;
    int active_levels, chunk_size, device;
    omp_sched_t schedule;
} settings = {.active_levels = 1, .chunk_size = 1, .schedule = omp_sched_dynamic};

int omp_get_ancestor_thread_num(int level) {
    return level ? -1 : 0;
}

int omp_get_team_size(int level) {
    return level ? -1 : 1;
}

/* The maximum stays at one, since programs divide their work by it. */
void omp_set_num_threads(int count) {}

void omp_set_dynamic(int is_dynamic) {
    settings.is_dynamic = is_dynamic;
}

int omp_get_dynamic(void) {
    return settings.is_dynamic;
}

void omp_set_nested(int is_nested) {
    settings.active_levels = is_nested ? MOST_ACTIVE_LEVELS : smaller(settings.active_levels, 1);
}

int omp_get_nested(void) {
    return settings.active_levels > 1;
}

void omp_set_max_active_levels(int count) {
    if (count >= 0)
        settings.active_levels = smaller(count, MOST_ACTIVE_LEVELS);
}

int omp_get_max_active_levels(void) {
    return settings.active_levels;
}

void omp_set_schedule(omp_sched_t schedule, int chunk_size) {
    omp_sched_t kind = schedule & ~omp_sched_monotonic;
    if (kind < omp_sched_static || kind > omp_sched_auto)
        return;
    settings.schedule = schedule;
    if (kind != omp_sched_auto)
        settings.chunk_size = chunk_size > 0 ? chunk_size : kind != omp_sched_static;
}

void omp_get_schedule(omp_sched_t *schedule, int *chunk_size) {
    *schedule = settings.schedule;
    *chunk_size = settings.chunk_size;
}

int omp_pause_resource(omp_pause_resource_t kind, int device) {
    return device ? -1 : 0;
}

int omp_pause_resource_all(omp_pause_resource_t kind) {
    return 0;
}

omp_proc_bind_t omp_get_proc_bind(void) {
    return omp_proc_bind_false;
}

int omp_get_place_num_procs(int place) {
    return 0;
}

void omp_get_place_proc_ids(int place, int *processors) {}

void omp_get_partition_place_nums(int *places) {}

void omp_set_default_device(int device) {
    settings.device = device < 0 ? 0 : device;
}

int omp_get_default_device(void) {
    return settings.device;
}

void omp_init_lock(omp_lock_t *lock) {
    lock->__depth = 0;
}
weak_alias(omp_init_lock, omp_unset_lock);
weak_alias(omp_init_lock, omp_destroy_lock);

void omp_init_lock_with_hint(omp_lock_t *lock, omp_sync_hint_t hint) {
    lock->__depth = 0;
}

int omp_test_lock(omp_lock_t *lock) {
    return !lock->__depth && ++lock->__depth;
}

/* No other thread can release the lock, so the job waits for ever, as it would natively. */
void omp_set_lock(omp_lock_t *lock) {
    while (!omp_test_lock(lock))
        pause();
}

void omp_init_nest_lock(omp_nest_lock_t *lock) {
    lock->__depth = 0;
}
weak_alias(omp_init_nest_lock, omp_destroy_nest_lock);

void omp_init_nest_lock_with_hint(omp_nest_lock_t *lock, omp_sync_hint_t hint) {
    lock->__depth = 0;
}

int omp_test_nest_lock(omp_nest_lock_t *lock) {
    return ++lock->__depth;
}

void omp_set_nest_lock(omp_nest_lock_t *lock) {
    lock->__depth++;
}

void omp_unset_nest_lock(omp_nest_lock_t *lock) {
    lock->__depth--;
}

double omp_get_wtime(void) {
    return __hal_elapsed() / 1e9;
}

double omp_get_wtick(void) {
    return 1e-9;
}
