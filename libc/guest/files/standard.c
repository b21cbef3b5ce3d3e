/* The standard descriptors. They work without the file system, which is linked only into programs
 * that open or duplicate something. */
#include "files.h"
#include "stream.h"

extern weak __typeof__(__hal_table_read) __hal_table_read;
extern weak __typeof__(__hal_table_write) __hal_table_write;
extern weak __typeof__(__hal_table_seek) __hal_table_seek;
extern weak __typeof__(__hal_table_close) __hal_table_close;

unsigned __hal_moved_descriptors;
long __hal_stdin_position;

static always_inline bool is_standard(int fd) {
    return (unsigned)fd < 3 && !(__hal_moved_descriptors >> fd & 1);
}

#ifdef HAL_SANITIZES
/* A job of the fuzzer makes its own standard input. */
extern weak long __hal_fuzz_read(void *to, size_t size, long position), __hal_fuzz_size(void);
#endif

long __hal_read_stdin(void *to, size_t size, long position) {
#ifdef HAL_SANITIZES
    if (__hal_fuzz_read)
        return __hal_fuzz_read(to, size, position);
#endif
    hal_u64 offset = JOB_FIELD(stdin_offset) + position;
    if (!size)
        return 0;
    /* Input that is still arriving gives short reads, as a pipe does. */
    hal_u64 end = __hal_input_size(offset);
    size = end > offset ? smaller(size, end - offset) : 0;
    __hal_copy_from_region(to, JOB_REGION, offset, size);
    return size;
}

long __hal_stdin_size(void) {
#ifdef HAL_SANITIZES
    if (__hal_fuzz_size)
        return __hal_fuzz_size();
#endif
    return __hal_input_size(INT64_MAX) - JOB_FIELD(stdin_offset);
}

long __hal_sys_read(int fd, void *to, size_t size) {
    if (fd || !is_standard(fd))
        return __hal_table_read ? __hal_table_read(fd, to, size) : -EBADF;
    long count = __hal_read_stdin(to, size, __hal_stdin_position);
    __hal_stdin_position += count;
    return count;
}

long __hal_sys_write(int fd, const void *from, size_t size) {
    if (!is_standard_output(fd))
        return __hal_table_write ? __hal_table_write(fd, from, size) : -EBADF;
    __hal_emit(fd, from, size);
    return size;
}

long __hal_sys_lseek(int fd, long offset, int whence) {
    if (!is_standard(fd))
        return __hal_table_seek ? __hal_table_seek(fd, offset, whence) : -EBADF;
    if (fd)
        return -ESPIPE;
    return move_position(&__hal_stdin_position, offset, whence,
                         whence == SEEK_END ? __hal_stdin_size() : 0);
}

long __hal_sys_close(int fd) {
    if (__hal_table_close)
        return __hal_table_close(fd);
    if (!is_standard(fd))
        return -EBADF;
    __hal_moved_descriptors |= 1 << fd;
    return 0;
}

/* Nothing is a terminal. Moving by nothing tells whether the descriptor is open. */
long __hal_sys_ioctl(int fd) {
    return __hal_sys_lseek(fd, 0, SEEK_CUR) == -EBADF ? -EBADF : -ENOTTY;
}
