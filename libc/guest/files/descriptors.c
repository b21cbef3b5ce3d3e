/* The table of descriptors, and the calls that work on one. */
#include "files.h"
#include "stream.h"
#include <string.h>

#define FIRST_TABLE_SIZE 8

/* The flags that F_SETFL can change. */
#define CHANGEABLE_FLAGS (O_APPEND | O_NONBLOCK)

struct descriptor {
    struct description *description;
    bool closes_on_exec;
};

static struct descriptor *table;
static int table_size;

/* Every descriptor below this one is in use. */
static int lowest_free;

/* The standard descriptors are served without the table until they are moved. */
static struct node standard_nodes[3];
static struct description standard_descriptions[3];

static never_inline bool grow_table(int size) {
    struct descriptor *grown = __libc_realloc(table, size * sizeof *grown);
    if (!grown)
        return false;
    memset(grown + table_size, 0, (size - table_size) * sizeof *grown);
    for (int fd = 0; !table && fd < 3; fd++) {
        struct node *node = &standard_nodes[fd];
        node->storage = fd;
        node->mode = fd ? S_IFIFO | 0600 : S_IFREG | 0644;
        /* They are never freed, since they start with one user too many. */
        node->users = 2;
        standard_descriptions[fd] = (struct description){node, 0, fd ? O_WRONLY : O_RDONLY, 2};
        grown[fd].description = &standard_descriptions[fd];
    }
    table = grown;
    table_size = size;
    return true;
}

never_inline struct description *__hal_description(int fd) {
    if (!table)
        grow_table(FIRST_TABLE_SIZE);
    return (unsigned)fd < table_size ? table[fd].description : NULL;
}

static always_inline long *position_of(struct description *description) {
    return description == standard_descriptions ? &__hal_stdin_position : &description->position;
}

static always_inline bool can_read(int flags) {
    return (flags & 3) != O_WRONLY;
}

static always_inline bool can_write(int flags) {
    return (flags & 3) != O_RDONLY;
}

/* Gives a description the lowest free descriptor from `fd` on. */
static never_inline long install(struct description *description, int fd, bool closes_on_exec) {
    bool wants_lowest = fd <= lowest_free;
    for (fd = larger(fd, lowest_free); __hal_description(fd);)
        fd++;
    if (wants_lowest)
        lowest_free = fd;
    if (fd >= DESCRIPTOR_LIMIT)
        return -EMFILE;
    if (fd >= table_size && !grow_table(2 * fd + FIRST_TABLE_SIZE))
        return -ENOMEM;
    table[fd] = (struct descriptor){description, closes_on_exec};
    description->references++;
    return fd;
}

long __hal_open_node(struct node *node, int flags) {
    struct description *description = __libc_malloc(sizeof *description);
    if (!description)
        return -ENOMEM;
    *description = (struct description){node, .flags = flags & (3 | CHANGEABLE_FLAGS)};
    long fd = install(description, 0, flags & O_CLOEXEC);
    if (fd < 0) {
        __libc_free(description);
        return fd;
    }
    node->users++;
    node->readers += can_read(flags);
    node->writers += can_write(flags);
    return fd;
}

long __hal_sys_openat(int folder, const char *path, int flags, mode_t mode) {
    bool is_exclusive = (flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL);
    struct place place;
    long error = __hal_resolve(&place, folder, path, !is_exclusive && !(flags & O_NOFOLLOW));
    if (error)
        return error;
    struct node *node = place.node;
    if (!node || is_exclusive) {
        if (!(flags & O_CREAT))
            return -ENOENT;
        error = place.ends_in_slash ? -EISDIR
                                    : __hal_create(&place, S_IFREG | (mode & 07777 & ~__hal_umask));
        return error ? error : __hal_open_node(place.node, flags);
    }
    if (S_ISLNK(node->mode))
        return -ELOOP;
    if (S_ISDIR(node->mode) ? can_write(flags) || flags & O_CREAT : flags & O_DIRECTORY)
        return S_ISDIR(node->mode) ? -EISDIR : -ENOTDIR;
    if (!permits(node, (can_read(flags) ? R_OK : 0) | (can_write(flags) ? W_OK : 0)))
        return -EACCES;
    if (node->storage <= STANDARD_ERROR) {
        /* `/dev/stdout` and its like lead to whatever their descriptor is now. */
        struct description *standard = __hal_description(node->storage);
        if (!standard)
            return -ENOENT;
        node = standard->node;
    }
    if (flags & O_TRUNC && S_ISREG(node->mode) && node->storage != STANDARD_INPUT)
        __hal_resize_node(node, 0);
    return __hal_open_node(node, flags);
}

never_inline long __hal_table_close(int fd) {
    struct description *description = __hal_description(fd);
    if (!description)
        return -EBADF;
    table[fd].description = NULL;
    lowest_free = smaller(lowest_free, fd);
    if (fd < 3)
        __hal_moved_descriptors |= 1 << fd;
    if (--description->references)
        return 0;
    struct node *node = description->node;
    node->users--;
    node->readers -= can_read(description->flags);
    node->writers -= can_write(description->flags);
    __hal_drop_node(node);
    __libc_free(description);
    return 0;
}

long __hal_table_read(int fd, void *to, size_t size) {
    struct description *description = __hal_description(fd);
    if (!description || !can_read(description->flags))
        return -EBADF;
    long count = __hal_read_node(description->node, to, size, *position_of(description));
    if (count > 0)
        *position_of(description) += count;
    return count;
}

long __hal_table_write(int fd, const void *from, size_t size) {
    struct description *description = __hal_description(fd);
    if (!description || !can_write(description->flags))
        return -EBADF;
    if (description->flags & O_APPEND)
        description->position = description->node->size;
    long count = __hal_write_node(description->node, from, size, description->position);
    if (count > 0)
        description->position += count;
    return count;
}

long __hal_table_seek(int fd, long offset, int whence) {
    struct description *description = __hal_description(fd);
    if (!description)
        return -EBADF;
    if (S_ISFIFO(description->node->mode))
        return -ESPIPE;
    if (S_ISCHR(description->node->mode))
        return 0;
    return move_position(position_of(description), offset, whence,
                         whence == SEEK_END ? size_of_node(description->node) : 0);
}

long __hal_sys_dup3(int fd, int new_fd, int flags) {
    struct description *description = __hal_description(fd);
    if (!description || (unsigned)new_fd >= DESCRIPTOR_LIMIT)
        return -EBADF;
    if (fd == new_fd)
        return -EINVAL;
    __hal_table_close(new_fd);
    return install(description, new_fd, flags & O_CLOEXEC);
}

long __hal_sys_fcntl(int fd, int command, long argument) {
    struct description *description = __hal_description(fd);
    if (!description)
        return -EBADF;
    switch (command) {
    case F_DUPFD:
    case F_DUPFD_CLOEXEC:
        if ((unsigned)argument >= DESCRIPTOR_LIMIT)
            return -EINVAL;
        return install(description, (int)argument, command == F_DUPFD_CLOEXEC);
    case F_GETFD:
        return table[fd].closes_on_exec;
    case F_SETFD:
        table[fd].closes_on_exec = argument & FD_CLOEXEC;
        return 0;
    case F_GETFL:
        return description->flags;
    case F_SETFL:
        description->flags = (description->flags & 3) | (argument & CHANGEABLE_FLAGS);
        return 0;
    /* No other process holds a lock. */
    case F_GETLK:
        ((struct flock *)argument)->l_type = F_UNLCK;
        return 0;
    case F_SETLK:
    case F_SETLKW:
        return 0;
    default:
        return -EINVAL;
    }
}
