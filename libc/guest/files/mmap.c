/* mmap. A large file that all jobs share is read where it is, and anything else is a copy in the
 * heap. A shared mapping that can be written goes back to its file at msync, munmap and exit. */
#include "files.h"
#include <limits.h>
#include <string.h>
#include <sys/mman.h>

struct mapping {
    /* The key is the address of its last byte. */
    struct map_item by_end;
    char *start;
    size_t size;
    /* The file to write back to, if any. */
    struct node *node;
    off_t offset;
};

static struct map_item *mappings;

void *__libc_memalign(size_t alignment, size_t size);

static size_t whole_pages(size_t size) {
    return (smaller(size, LONG_MAX) + PAGESIZE - 1) & -PAGESIZE;
}

static void *refuse(int error) {
    errno = error;
    return MAP_FAILED;
}

/* The runner gives each shared file of at least this size whole pages to itself. */
#define LEAST_IN_PLACE (64 << 10)

static bool is_readable_in_place(struct node *node, size_t size, off_t offset) {
#ifdef HAL_SANITIZES
    /* The shadow map cannot reach there. */
    return false;
#endif
    return node->storage == IN_REGION && node->region == SHARED_REGION &&
           node->size >= LEAST_IN_PLACE && node->offset % PAGESIZE == 0 &&
           size <= whole_pages(node->size) && offset <= whole_pages(node->size) - size;
}

void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset) {
    if (!size || offset < 0 || offset % PAGESIZE || flags & MAP_FIXED || !(flags & MAP_TYPE))
        return refuse(EINVAL);
    struct node *node = NULL;
    bool writes_back = false;
    if (!(flags & MAP_ANONYMOUS)) {
        struct description *description = __hal_description(fd);
        if (!description)
            return refuse(EBADF);
        node = description->node;
        writes_back = flags & MAP_SHARED && protection & PROT_WRITE && S_ISREG(node->mode);
        int access = description->flags & 3;
        if (access == O_WRONLY || (writes_back && access != O_RDWR))
            return refuse(EACCES);
        if (!S_ISREG(node->mode) && node->storage != ZERO_DEVICE)
            return refuse(ENODEV);
    }
    size = whole_pages(size);
    if (node && protection == PROT_READ && is_readable_in_place(node, size, offset))
        return (void *)(__hal_shared_address() + node->offset + offset);
    char *start = __libc_memalign(PAGESIZE, size + sizeof(struct mapping));
    if (!start)
        return refuse(ENOMEM);
    size_t filled = 0;
    for (long count; node && (count = __hal_read_node(node, start + filled, size - filled,
                                                      offset + filled)) > 0;)
        filled += count;
    memset(start + filled, 0, size - filled);

    struct mapping *mapping = (struct mapping *)(start + size);
    *mapping =
        (struct mapping){{(uintptr_t)mapping - 1}, start, size, writes_back ? node : NULL, offset};
    __hal_map_insert(&mappings, &mapping->by_end);
    if (writes_back)
        node->users++;
    return start;
}

static void write_back(struct mapping *mapping) {
    struct node *node = mapping->node;
    if (!node || mapping->offset >= node->size)
        return;
    size_t size = smaller(mapping->size, node->size - mapping->offset);
    if (node->storage != IN_HEAP || memcmp(node->data + mapping->offset, mapping->start, size))
        __hal_write_node(node, mapping->start, size, mapping->offset);
}

/* The first mapping that has a byte from `from` up to `to`. */
static struct mapping *first_within(char *from, uintptr_t to) {
    struct map_item *item = __hal_map_first_from(&mappings, (uintptr_t)from);
    struct mapping *mapping = item ? OWNER(item, struct mapping, by_end) : NULL;
    return mapping && (uintptr_t)mapping->start < to ? mapping : NULL;
}

static void write_back_within(char *from, uintptr_t to) {
    for (struct mapping *mapping; (mapping = first_within(from, to));) {
        write_back(mapping);
        from = mapping->start + mapping->size;
    }
}

void __hal_write_back_mappings(void) {
    write_back_within(NULL, UINTPTR_MAX);
}

int msync(void *address, size_t size, int flags) {
    write_back_within(address, (uintptr_t)address + whole_pages(size));
    return 0;
}

/* Only whole mappings are given back. Part of one stays as it is. */
int munmap(void *address, size_t size) {
    if (!size || (uintptr_t)address % PAGESIZE)
        return fail(EINVAL);
    uintptr_t end = (uintptr_t)address + whole_pages(size);
    char *next = address;
    for (struct mapping *mapping; (mapping = first_within(next, end));) {
        next = mapping->start + mapping->size;
        if (mapping->start < (char *)address || (uintptr_t)next > end)
            continue;
        __hal_map_remove(&mappings, &mapping->by_end);
        write_back(mapping);
        if (mapping->node) {
            mapping->node->users--;
            __hal_drop_node(mapping->node);
        }
        __libc_free(mapping->start);
    }
    return 0;
}

/* Memory has no protections, and is never paged out. Only a file that is read in place lies above
 * 4 GiB, and it cannot be written. */
int mprotect(void *address, size_t size, int protection) {
    return protection & PROT_WRITE && (uintptr_t)address > UINT32_MAX ? fail(EACCES) : 0;
}

int madvise(void *address, size_t size, int advice) {
    return 0;
}
weak_alias(madvise, posix_madvise);

int mlock(const void *address, size_t size) {
    return 0;
}
weak_alias(mlock, munlock);
