/* BSD's walk of a tree of files. Each entry holds its own whole path. */
#include "runtime.h"
#include <dirent.h>
#include <fcntl.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct __hal_walk {
    /* Paths start from this folder, whatever the working one becomes. */
    int start, options;
    int (*compare)(const FTSENT **, const FTSENT **);
    /* The parent of the roots, which is the current entry before the first. */
    FTSENT top;
    FTSENT *current, *children;
};

struct entry_storage {
    FTSENT entry;
    struct stat status;
    char path[];
};

static int classify(FTS *walk, FTSENT *entry, bool follows) {
    struct stat *status = entry->fts_statp;
    follows |= walk->options & FTS_LOGICAL;
    if (fstatat(walk->start, entry->fts_path, status, follows ? 0 : AT_SYMLINK_NOFOLLOW)) {
        int error = errno;
        if (follows && !fstatat(walk->start, entry->fts_path, status, AT_SYMLINK_NOFOLLOW))
            return FTS_SLNONE;
        entry->fts_errno = error;
        return FTS_NS;
    }
    if (!S_ISDIR(status->st_mode))
        return S_ISREG(status->st_mode) ? FTS_F : S_ISLNK(status->st_mode) ? FTS_SL : FTS_DEFAULT;
    entry->fts_dev = status->st_dev;
    entry->fts_ino = status->st_ino;
    entry->fts_nlink = status->st_nlink;
    if (entry->fts_level && (!strcmp(entry->fts_name, ".") || !strcmp(entry->fts_name, "..")))
        return FTS_DOT;
    for (FTSENT *above = entry->fts_parent; above->fts_level >= 0; above = above->fts_parent) {
        if (above->fts_ino == entry->fts_ino && above->fts_dev == entry->fts_dev) {
            entry->fts_cycle = above;
            return FTS_DC;
        }
    }
    return FTS_D;
}

/* Makes an entry at `*link`, and returns the link after it. */
static FTSENT **add_entry(FTS *walk, FTSENT **link, FTSENT *parent, const char *name) {
    struct entry_storage *storage =
        calloc(1, sizeof *storage + parent->fts_pathlen + strlen(name) + 2);
    if (!storage)
        return NULL;
    char *end = stpcpy(storage->path, parent->fts_path);
    if (end != storage->path && end[-1] != '/')
        *end++ = '/';
    FTSENT *entry = *link = &storage->entry;
    *entry = (FTSENT){.fts_parent = parent,
                      .fts_accpath = storage->path,
                      .fts_path = storage->path,
                      .fts_pathlen = stpcpy(end, name) - storage->path,
                      .fts_namelen = strlen(name),
                      .fts_level = parent->fts_level + 1,
                      .fts_instr = FTS_NOINSTR,
                      .fts_statp = &storage->status,
                      .fts_name = end};
    entry->fts_info = classify(walk, entry, !entry->fts_level && walk->options & FTS_COMFOLLOW);
    bool hides_status =
        entry->fts_level && walk->options & FTS_NOSTAT && walk->options & FTS_PHYSICAL;
    if (hides_status && !S_ISDIR(storage->status.st_mode))
        entry->fts_info = FTS_NSOK;
    return &entry->fts_link;
}

static void drop_children(FTS *walk) {
    for (FTSENT *entry; (entry = walk->children); free(entry))
        walk->children = entry->fts_link;
}

/* Sorts the children that end at `link`. Without that link, or memory to sort, they are dropped. */
static bool order_children(FTS *walk, FTSENT **link) {
    size_t count = 0;
    for (FTSENT *entry = walk->children; entry; entry = entry->fts_link)
        count++;
    FTSENT **sorted = link ? calloc(count + 1, sizeof *sorted) : NULL;
    if (!sorted)
        return drop_children(walk), false;
    count = 0;
    for (FTSENT *entry = walk->children; entry; entry = entry->fts_link)
        sorted[count++] = entry;
    if (walk->compare)
        qsort(sorted, count, sizeof *sorted, (__compar_fn_t)walk->compare);
    for (walk->children = *sorted; count--;)
        sorted[count]->fts_link = sorted[count + 1];
    free(sorted);
    return true;
}

static bool list_children(FTS *walk) {
    drop_children(walk);
    int fd = openat(walk->start, walk->current->fts_path, O_RDONLY);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder)
        return false;
    FTSENT **link = &walk->children;
    for (struct dirent *item; link && (item = readdir(folder));)
        if (walk->options & FTS_SEEDOT || (strcmp(item->d_name, ".") && strcmp(item->d_name, "..")))
            link = add_entry(walk, link, walk->current, item->d_name);
    closedir(folder);
    return order_children(walk, link);
}

FTS *fts_open(char *const *paths, int options, int (*compare)(const FTSENT **, const FTSENT **)) {
    FTS *walk = malloc(sizeof *walk);
    if (!walk)
        return NULL;
    *walk = (FTS){
        open(".", O_RDONLY),
        options,
        compare,
        {.fts_path = "", .fts_name = "", .fts_level = FTS_ROOTPARENTLEVEL, .fts_info = FTS_INIT},
        &walk->top};
    FTSENT **link = &walk->children;
    for (; link && *paths; paths++)
        link = **paths ? add_entry(walk, link, &walk->top, *paths) : (errno = ENOENT, NULL);
    if (order_children(walk, link))
        return walk;
    fts_close(walk);
    return NULL;
}

/* Moves to the entry or the first after it that is not skipped, or else back to their parent. */
static FTSENT *move_to(FTS *walk, FTSENT *entry, FTSENT *parent) {
    for (FTSENT *skipped; (skipped = entry) && entry->fts_instr == FTS_SKIP; free(skipped))
        entry = entry->fts_link;
    walk->current = entry ?: parent;
    if (!entry) {
        parent->fts_info = FTS_DP;
        return parent != &walk->top ? parent : (errno = 0, NULL);
    }
    if (entry->fts_instr == FTS_FOLLOW) {
        entry->fts_info = classify(walk, entry, true);
        entry->fts_instr = FTS_NOINSTR;
    }
    char *slash = strrchr(entry->fts_name, '/');
    if (slash && (slash != entry->fts_name || slash[1]))
        entry->fts_namelen = strlen(entry->fts_name = slash + 1);
    return entry;
}

FTSENT *fts_read(FTS *walk) {
    FTSENT *entry = walk->current;
    int instruction = entry->fts_instr, info = entry->fts_info;
    entry->fts_instr = FTS_NOINSTR;
    if (entry == &walk->top && info != FTS_INIT)
        return NULL;
    if (instruction == FTS_AGAIN ||
        (instruction == FTS_FOLLOW && (info == FTS_SL || info == FTS_SLNONE))) {
        entry->fts_info = classify(walk, entry, instruction == FTS_FOLLOW);
        return entry;
    }
    if (info != FTS_D && info != FTS_INIT) {
        FTSENT *next = entry->fts_link, *parent = entry->fts_parent;
        free(entry);
        return move_to(walk, next, parent);
    }
    if (instruction == FTS_SKIP) {
        drop_children(walk);
    } else if (info == FTS_D && !walk->children && !list_children(walk)) {
        entry->fts_errno = errno;
        entry->fts_info = FTS_DNR;
        return entry;
    }
    FTSENT *first = walk->children;
    walk->children = NULL;
    return move_to(walk, first, entry);
}

FTSENT *fts_children(FTS *walk, int options) {
    errno = 0;
    if (walk->current->fts_info == FTS_D)
        list_children(walk);
    return walk->children;
}

int fts_set(FTS *walk, FTSENT *entry, int instruction) {
    if ((unsigned)instruction > FTS_SKIP)
        return -fail(EINVAL);
    entry->fts_instr = instruction;
    return 0;
}

int fts_close(FTS *walk) {
    drop_children(walk);
    for (FTSENT *entry; (entry = walk->current) != &walk->top; free(entry))
        walk->current = entry->fts_link ?: entry->fts_parent;
    close(walk->start);
    free(walk);
    return 0;
}
