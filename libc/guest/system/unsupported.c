/* The calls that cannot work in a job. Each links, fails with ENOSYS, and is named in the result.
 */
#include "runtime.h"
#include <dlfcn.h>
#include <execinfo.h>
#include <netdb.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <syslog.h>
#include <threads.h>
#include <time.h>
#include <ucontext.h>

/* The parameters below have no names, which C23 allows. */
#pragma clang diagnostic ignored "-Wunknown-warning-option"
#pragma clang diagnostic ignored "-Wc2x-extensions"

never_inline void __hal_unsupported(const char *name) {
    /* A loop around one call names it once. */
    static const char *last;
    if (name != last)
        __hal_emit(HAL_STREAM_UNSUPPORTED, name, strlen(name) + 1);
    last = name;
    errno = ENOSYS;
}

#define UNSUPPORTED(name, type, failure, ...)                                                      \
    type name(__VA_ARGS__) {                                                                       \
        __hal_unsupported(#name);                                                                  \
        return failure;                                                                            \
    }

typedef const char *text;
typedef char *const *texts;
typedef struct sockaddr *address;
typedef posix_spawn_file_actions_t actions;

// clang-format off

/* Other processes. */
UNSUPPORTED(daemon, int, -1, int, int)
UNSUPPORTED(execl, int, -1, text, text, ...)
UNSUPPORTED(execle, int, -1, text, text, ...)
UNSUPPORTED(execlp, int, -1, text, text, ...)
UNSUPPORTED(execv, int, -1, text, texts)
UNSUPPORTED(execve, int, -1, text, texts, texts)
UNSUPPORTED(execvp, int, -1, text, texts)
UNSUPPORTED(execvpe, int, -1, text, texts, texts)
UNSUPPORTED(fexecve, int, -1, int, texts, texts)
UNSUPPORTED(fork, pid_t, -1, void)
UNSUPPORTED(pclose, int, -1, FILE *)
UNSUPPORTED(popen, FILE *, NULL, text, text)
UNSUPPORTED(posix_spawn, int, ENOSYS, pid_t *, text, const actions *, const posix_spawnattr_t *, texts, texts)
UNSUPPORTED(posix_spawnp, int, ENOSYS, pid_t *, text, const actions *, const posix_spawnattr_t *, texts, texts)
UNSUPPORTED(posix_spawn_file_actions_addclose, int, ENOSYS, actions *, int)
UNSUPPORTED(posix_spawn_file_actions_adddup2, int, ENOSYS, actions *, int, int)
UNSUPPORTED(posix_spawn_file_actions_addopen, int, ENOSYS, actions *, int, text, int, mode_t)
UNSUPPORTED(posix_spawn_file_actions_destroy, int, ENOSYS, actions *)
UNSUPPORTED(posix_spawn_file_actions_init, int, ENOSYS, actions *)
UNSUPPORTED(setpgid, int, -1, pid_t, pid_t)
UNSUPPORTED(setsid, pid_t, -1, void)
UNSUPPORTED(shm_open, int, -1, text, int, mode_t)
UNSUPPORTED(shm_unlink, int, -1, text)
UNSUPPORTED(shmat, void *, (void *)-1, int, const void *, int)
UNSUPPORTED(shmctl, int, -1, int, int, struct shmid_ds *)
UNSUPPORTED(shmdt, int, -1, const void *)
UNSUPPORTED(shmget, int, -1, key_t, size_t, int)
/* `system(NULL)` asks whether there is a shell. */
UNSUPPORTED(system, int, command ? -1 : 0, text command)
UNSUPPORTED(vfork, pid_t, -1, void)

/* Other threads and stacks. */
UNSUPPORTED(getcontext, int, -1, ucontext_t *)
UNSUPPORTED(makecontext, void, , ucontext_t *, void (*)(), int, ...)
UNSUPPORTED(pthread_barrier_wait, int, ENOSYS, pthread_barrier_t *)
UNSUPPORTED(pthread_cancel, int, ENOSYS, pthread_t)
UNSUPPORTED(pthread_cond_timedwait, int, ENOSYS, pthread_cond_t *, pthread_mutex_t *, const struct timespec *)
UNSUPPORTED(pthread_cond_wait, int, ENOSYS, pthread_cond_t *, pthread_mutex_t *)
UNSUPPORTED(pthread_create, int, ENOSYS, pthread_t *, const pthread_attr_t *, void *(*)(void *), void *)
UNSUPPORTED(pthread_detach, int, ENOSYS, pthread_t)
UNSUPPORTED(pthread_join, int, ENOSYS, pthread_t, void **)
UNSUPPORTED(pthread_kill, int, ENOSYS, pthread_t, int)
UNSUPPORTED(setcontext, int, -1, const ucontext_t *)
UNSUPPORTED(swapcontext, int, -1, ucontext_t *, const ucontext_t *)
UNSUPPORTED(thrd_create, int, thrd_error, thrd_t *, thrd_start_t, void *)
UNSUPPORTED(thrd_join, int, thrd_error, thrd_t, int *)

/* The network. */
UNSUPPORTED(accept, int, -1, int, address, socklen_t *)
UNSUPPORTED(bind, int, -1, int, const struct sockaddr *, socklen_t)
UNSUPPORTED(connect, int, -1, int, const struct sockaddr *, socklen_t)
UNSUPPORTED(epoll_create, int, -1, int)
UNSUPPORTED(epoll_create1, int, -1, int)
UNSUPPORTED(epoll_ctl, int, -1, int, int, int, struct epoll_event *)
UNSUPPORTED(epoll_wait, int, -1, int, struct epoll_event *, int, int)
UNSUPPORTED(freeaddrinfo, void, , struct addrinfo *)
UNSUPPORTED(getaddrinfo, int, EAI_SYSTEM, text, text, const struct addrinfo *, struct addrinfo **)
UNSUPPORTED(gethostbyaddr, struct hostent *, NULL, const void *, socklen_t, int)
UNSUPPORTED(gethostbyname, struct hostent *, NULL, text)
UNSUPPORTED(getnameinfo, int, EAI_SYSTEM, const struct sockaddr *, socklen_t, char *, socklen_t, char *, socklen_t, int)
UNSUPPORTED(getpeername, int, -1, int, address, socklen_t *)
UNSUPPORTED(getprotobyname, struct protoent *, NULL, text)
UNSUPPORTED(getservbyname, struct servent *, NULL, text, text)
UNSUPPORTED(getsockname, int, -1, int, address, socklen_t *)
UNSUPPORTED(getsockopt, int, -1, int, int, int, void *, socklen_t *)
UNSUPPORTED(listen, int, -1, int, int)
UNSUPPORTED(recv, ssize_t, -1, int, void *, size_t, int)
UNSUPPORTED(recvfrom, ssize_t, -1, int, void *, size_t, int, address, socklen_t *)
UNSUPPORTED(recvmsg, ssize_t, -1, int, struct msghdr *, int)
UNSUPPORTED(send, ssize_t, -1, int, const void *, size_t, int)
UNSUPPORTED(sendmsg, ssize_t, -1, int, const struct msghdr *, int)
UNSUPPORTED(sendto, ssize_t, -1, int, const void *, size_t, int, const struct sockaddr *, socklen_t)
UNSUPPORTED(setsockopt, int, -1, int, int, int, const void *, socklen_t)
UNSUPPORTED(shutdown, int, -1, int, int)
UNSUPPORTED(socket, int, -1, int, int, int)
UNSUPPORTED(socketpair, int, -1, int, int, int, int[2])

/* Shared libraries, and the machine itself. */
UNSUPPORTED(chroot, int, -1, text)
UNSUPPORTED(clock_settime, int, -1, clockid_t, const struct timespec *)
UNSUPPORTED(dladdr, int, 0, const void *, Dl_info *)
UNSUPPORTED(dlclose, int, -1, void *)
UNSUPPORTED(dlopen, void *, NULL, text, int)
UNSUPPORTED(dlsym, void *, NULL, void *, text)
UNSUPPORTED(fstatfs, int, -1, int, struct statfs *)
UNSUPPORTED(fstatvfs, int, -1, int, struct statvfs *)
UNSUPPORTED(getloadavg, int, -1, double *, int)
UNSUPPORTED(getpass, char *, NULL, text)
UNSUPPORTED(mkfifo, int, -1, text, mode_t)
UNSUPPORTED(mknod, int, -1, text, mode_t, dev_t)
UNSUPPORTED(mremap, void *, MAP_FAILED, void *, size_t, size_t, int, ...)
UNSUPPORTED(settimeofday, int, -1, const struct timeval *, const struct timezone *)
UNSUPPORTED(statfs, int, -1, text, struct statfs *)
UNSUPPORTED(statvfs, int, -1, text, struct statvfs *)
UNSUPPORTED(syscall, long, -1, long, ...)
UNSUPPORTED(sysinfo, int, -1, struct sysinfo *)
UNSUPPORTED(timer_create, int, -1, clockid_t, struct sigevent *, timer_t *)
UNSUPPORTED(timer_delete, int, -1, timer_t)
UNSUPPORTED(timer_settime, int, -1, timer_t, int, const struct itimerspec *, struct itimerspec *)

// clang-format on

/* The rest work, in that there is truly nothing for them to find or to do. */

char *dlerror(void) {
    return "a job cannot load shared libraries";
}

pid_t waitpid(pid_t process, int *status, int options) {
    return fail(ECHILD);
}

pid_t wait(int *status) {
    return fail(ECHILD);
}

pid_t wait4(pid_t process, int *status, int options, struct rusage *usage) {
    return fail(ECHILD);
}

pid_t wait3(int *status, int options, struct rusage *usage) {
    return fail(ECHILD);
}

int *__h_errno_location(void) {
    static int error = NO_RECOVERY;
    return &error;
}

int backtrace(void **frames, int size) {
    return 0;
}

char **backtrace_symbols(void *const *frames, int count) {
    return malloc(1);
}

void backtrace_symbols_fd(void *const *frames, int count, int fd) {}

/* No daemon listens, so messages are dropped, as they are natively without one. */
void openlog(text name, int options, int facility) {}

void syslog(int priority, text format, ...) {}

void vsyslog(int priority, text format, va_list arguments) {}

void closelog(void) {}

int setlogmask(int mask) {
    return 0xff;
}
