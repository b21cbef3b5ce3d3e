/* What stat tells of a node, and the calls that change it. */
#include "files.h"
#include "stream.h"

static struct timespec time_of_day(struct timespec time) {
    if (time.tv_nsec == SHARED_TIME)
        return (struct timespec){.tv_sec = JOB_FIELD(seed) + 1};
    time.tv_sec += JOB_START;
    return time;
}

int __fstatat(int folder, const char *path, struct stat *status, int flags) {
    struct place place;
    long error = __hal_find(&place, folder, path, flags);
    if (!error && place.node->storage <= STANDARD_ERROR)
        error =
            __hal_find(&place, S_ISCHR(place.node->mode) ? place.node->storage : folder, NULL, 0);
    if (error)
        return fail(-error);
    struct node *node = place.node;
    size_t size = S_ISDIR(node->mode) ? BLOCK_SIZE : S_ISFIFO(node->mode) ? 0 : size_of_node(node);
    bool is_standard = node->storage <= STANDARD_ERROR;
    *status = (struct stat){
        .st_dev = is_standard ? 2 : 1,
        .st_ino = is_standard ? node->storage + 1 : node->number,
        .st_mode = node->mode,
        .st_nlink = node->links * (S_ISDIR(node->mode) ? 2 : 1) + is_standard,
        .st_uid = HAL_USER,
        .st_gid = HAL_USER,
        .st_size = size,
        .st_blksize = BLOCK_SIZE,
        .st_blocks = (size + BLOCK_SIZE - 1) / BLOCK_SIZE * (BLOCK_SIZE / 512),
        .st_atim = time_of_day(node->times[ACCESSED]),
        .st_mtim = time_of_day(node->times[MODIFIED]),
        .st_ctim = time_of_day(node->times[CHANGED]),
    };
    return 0;
}
weak_alias(__fstatat, fstatat);

long __hal_sys_faccessat(int folder, const char *path, int access) {
    struct place place;
    if (access & ~(R_OK | W_OK | X_OK))
        return -EINVAL;
    return __hal_find(&place, folder, path, 0) ?: permits(place.node, access) ? 0 : -EACCES;
}

int faccessat(int folder, const char *path, int access, int flags) {
    return __syscall_ret(__hal_sys_faccessat(folder, path, access));
}

static long change_mode(int folder, const char *path, mode_t mode, int flags) {
    struct place place;
    long error = __hal_find(&place, folder, path, flags);
    if (error)
        return error;
    if (S_ISLNK(place.node->mode))
        return -EOPNOTSUPP;
    place.node->mode = (place.node->mode & S_IFMT) | (mode & 07777);
    place.node->times[CHANGED] = __hal_since_start();
    return 0;
}

long __hal_sys_fchmod(int fd, mode_t mode) {
    return change_mode(fd, NULL, mode, 0);
}

long __hal_sys_fchmodat(int folder, const char *path, mode_t mode) {
    return change_mode(folder, path, mode, 0);
}

int fchmodat(int folder, const char *path, mode_t mode, int flags) {
    return __syscall_ret(change_mode(folder, path, mode, flags));
}

long __hal_sys_fchownat(int folder, const char *path, int user, int group, int flags) {
    struct place place;
    bool keeps_owner = (user == -1 || user == HAL_USER) && (group == -1 || group == HAL_USER);
    return __hal_find(&place, folder, path, flags) ?: keeps_owner ? 0 : -EPERM;
}

long __hal_sys_utimensat(int folder, const char *path, const struct timespec *times, int flags) {
    struct place place;
    long error = __hal_find(&place, folder, path, flags);
    for (int i = ACCESSED; !error && i <= CHANGED; i++) {
        long nanoseconds = times && i != CHANGED ? times[i].tv_nsec : UTIME_NOW;
        if (nanoseconds == UTIME_NOW)
            place.node->times[i] = __hal_since_start();
        else if (nanoseconds >= 0 && nanoseconds < 1000000000)
            place.node->times[i] = (struct timespec){times[i].tv_sec - JOB_START, nanoseconds};
        else if (nanoseconds != UTIME_OMIT)
            error = -EINVAL;
    }
    return error;
}

long __hal_sys_umask(mode_t mask) {
    mode_t old = __hal_umask;
    __hal_umask = mask & 0777;
    return old;
}

long __hal_sys_ftruncate(int fd, long size) {
    struct description *description = __hal_description(fd);
    if (!description)
        return -EBADF;
    if (size < 0 || (description->flags & 3) == O_RDONLY || !S_ISREG(description->node->mode) ||
        description->node->storage == STANDARD_INPUT)
        return -EINVAL;
    return __hal_resize_node(description->node, size);
}

long __hal_sys_truncate(const char *path, long size) {
    long fd = __hal_sys_openat(AT_FDCWD, path, O_WRONLY, 0);
    if (fd < 0)
        return fd;
    long error = __hal_sys_ftruncate(fd, size);
    __hal_table_close(fd);
    return error;
}
