/* The parts of threads.h that make sense for one thread, on top of pthreads. */
#include <pthread.h>
#include <threads.h>

static int outcome(int error) {
    return error ? thrd_error : thrd_success;
}

void call_once(once_flag *has_run, void (*function)(void)) {
    pthread_once(has_run, function);
}

int mtx_init(mtx_t *mutex, int type) {
    pthread_mutexattr_t attributes = {type & mtx_recursive ? PTHREAD_MUTEX_RECURSIVE : 0};
    return outcome(pthread_mutex_init((pthread_mutex_t *)mutex, &attributes));
}

void mtx_destroy(mtx_t *mutex) {}

int mtx_lock(mtx_t *mutex) {
    return outcome(pthread_mutex_lock((pthread_mutex_t *)mutex));
}

int mtx_trylock(mtx_t *mutex) {
    return pthread_mutex_trylock((pthread_mutex_t *)mutex) ? thrd_busy : thrd_success;
}

int mtx_unlock(mtx_t *mutex) {
    return outcome(pthread_mutex_unlock((pthread_mutex_t *)mutex));
}

int tss_create(tss_t *key, tss_dtor_t destructor) {
    return outcome(pthread_key_create(key, destructor));
}

void tss_delete(tss_t key) {}

void *tss_get(tss_t key) {
    return pthread_getspecific(key);
}

int tss_set(tss_t key, void *value) {
    return outcome(pthread_setspecific(key, value));
}

int thrd_sleep(const struct timespec *duration, struct timespec *left) {
    return nanosleep(duration, left);
}

void thrd_yield(void) {}
