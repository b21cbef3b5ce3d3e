/* The job's private file system: a tree in the job's own heap.
 *
 * The input files stay in the runtime's regions. A folder gets an entry for one when it is first
 * looked up, and the contents are copied at the first write. Every change to a file that has a name
 * is also sent to the host at once, as a journal. Functions return a negated errno on failure. */
#ifndef HAL_FILES_H
#define HAL_FILES_H

#include "ordered_map.h"
#include "runtime.h"
#include "syscall.h"
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* The working folder that a job starts in is this entry of the root. */
#define WORKING_NAME "job"

/* The numbers that the journal's reader expects for the root and that folder. */
enum { ROOT_NUMBER = 1, WORKING_NUMBER = 2 };

#define DESCRIPTOR_LIMIT 1024

/* Where a node's bytes are. The first three have the numbers of their descriptors. */
enum storage {
    STANDARD_INPUT,
    STANDARD_OUTPUT,
    STANDARD_ERROR,
    NULL_DEVICE,
    ZERO_DEVICE,
    FULL_DEVICE,
    RANDOM_DEVICE,
    IN_REGION,
    IN_HEAP,
    IN_PIPE,
};

enum { ACCESSED, MODIFIED, CHANGED };

struct node {
    uint32_t number;
    mode_t mode;
    /* The node is freed when it has no names and no users. */
    uint32_t links, users;
    /* The descriptions that can read it and write it, for pipes. */
    uint32_t readers, writers;
    enum storage storage;
    enum region region;
    size_t size, capacity;
    char *data;
    /* Where the bytes start in their region, or how many a pipe's reader has taken. */
    size_t offset;
    /* From the start of the job, since reading the time of day would end a snapshot. */
    struct timespec times[3];
    bool is_journalled;
    /* The folder and entry that last gave it a name, while they still do. */
    struct node *parent;
    struct entry *entry;
    /* A folder's entries: all of them by name, and those that have a node by age. */
    struct map_item *names, *listing;
    uint64_t entries_made;
    bool has_loaded_inputs;
    /* For an input, its name in the tables of files. That of a folder ends in a slash or is empty.
     */
    bool is_input;
    char input_name[];
};

/* An entry without a node hides an input that was removed. */
struct entry {
    /* The key by age counts the folder's entries. The key by name has a hash above that count. */
    struct map_item by_name, by_age;
    struct node *node;
    bool hides_input;
    char name[];
};

/* What `open` makes and `dup` shares. */
struct description {
    struct node *node;
    long position;
    int flags;
    int references;
    /* For a folder, the key by age of the first entry that is newer than its listing. */
    uint64_t listing_end;
};

/* Where a path leads. The node is null if the last name does not exist. */
struct place {
    struct node *folder, *node;
    struct entry *entry;
    const char *name;
    size_t name_size;
    bool ends_in_slash;
};

/* standard.c */
extern long __hal_stdin_position;
long __hal_read_stdin(void *to, size_t size, long position);
long __hal_stdin_size(void);

/* tree.c */
extern struct node *__hal_root, *__hal_working_folder;
extern mode_t __hal_umask;
long __hal_mount(void);
struct node *__hal_new_node(mode_t, enum storage, const char *input_name, size_t name_size);
void __hal_drop_node(struct node *);
long __hal_look_up(struct place *);
long __hal_resolve(struct place *, int folder_fd, const char *path, bool follows_link);
/* As `__hal_resolve`, but the node must exist. A null path means the descriptor itself. */
long __hal_find(struct place *, int folder_fd, const char *path, int at_flags);
/* Gives a node the place's name, which must be free. */
long __hal_attach(struct place *, struct node *);
/* Makes a node under the place's name, if the name is free and its folder can be written. */
long __hal_create(struct place *, mode_t);

/* tables.c */
struct input_table {
    enum region region;
    hal_u64 start, count;
};
struct input_table __hal_input_table(enum region);
struct hal_file __hal_input_file(struct input_table, hal_u64 index);
/* The index of the first file whose name starts with `prefix`, or -1. */
long __hal_first_input(struct input_table, const char *prefix, size_t size);

/* inputs.c */
long __hal_load_input(struct place *, struct node **);

/* contents.c */
long __hal_read_node(struct node *, void *to, size_t size, long position);
long __hal_write_node(struct node *, const void *from, size_t size, long position);
long __hal_resize_node(struct node *, size_t size);

/* journal.c */
/* Tells the host of a node and the folders above it, unless it knows them. */
void __hal_journal_introduce(struct node *);
void __hal_journal_link(struct node *folder, const char *name, struct node *or_null);
void __hal_journal_write(struct node *, size_t offset, size_t size);
void __hal_journal_shrink(struct node *);

/* descriptors.c */
struct description *__hal_description(int fd);
long __hal_open_node(struct node *, int flags);
long __hal_table_read(int fd, void *to, size_t size);
long __hal_table_write(int fd, const void *from, size_t size);
long __hal_table_seek(int fd, long offset, int whence);
long __hal_table_close(int fd);

static always_inline long move_position(long *position, long offset, int whence, long size) {
    if (whence < SEEK_SET || whence > SEEK_END)
        return -EINVAL;
    long target = (size_t)offset + (whence == SEEK_SET ? 0 : whence == SEEK_CUR ? *position : size);
    return target < 0 ? -EINVAL : (*position = target);
}

/* Whether the owner, who is the job, has these of R_OK, W_OK and X_OK. */
static always_inline bool permits(struct node *node, int access) {
    return (node->mode >> 6 & access) == access;
}

/* In place of the nanoseconds: the time of a shared file, which is the start of the first job. */
#define SHARED_TIME (-1)

static always_inline void mark_modified(struct node *node) {
    node->times[MODIFIED] = node->times[CHANGED] = __hal_since_start();
}

static always_inline size_t size_of_node(struct node *node) {
    return node->storage == STANDARD_INPUT ? __hal_stdin_size() : node->size;
}

/* Whether the name is empty, `.` or `..`, which cannot be made, removed or renamed. */
static always_inline bool is_special_name(const struct place *place) {
    return place->name_size <= 2 &&
           (!place->name_size ||
            (place->name[0] == '.' && place->name[place->name_size - 1] == '.'));
}

#endif
