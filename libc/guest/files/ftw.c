/* POSIX's walks of a tree of files, on top of BSD's. */
#include "runtime.h"
#include <fcntl.h>
#include <fts.h>
#include <ftw.h>
#include <search.h>
#include <string.h>

/* One of the two visitors is null. */
struct walk {
    int (*visit)(const char *, const struct stat *, int, struct FTW *);
    int (*visit_plainly)(const char *, const struct stat *, int);
    int flags, start;
    /* The numbers of the folders so far, which links could lead to again. */
    void *seen;
};

static int compare_numbers(const void *left, const void *right) {
    return (left > right) - (left < right);
}

static void keep(void *number) {}

/* What the visitor is told of an entry, or -1 if nothing. */
static int type_of(struct walk *walk, FTS *tree, FTSENT *entry) {
    void *number = (void *)entry->fts_ino;
    // clang-format off
    switch (entry->fts_info) {
    case FTS_D:
        if (!(walk->flags & FTW_PHYS) && tfind(number, &walk->seen, compare_numbers)) {
            fts_set(tree, entry, FTS_SKIP);
            fts_read(tree);
            return -1;
        }
        if (!(walk->flags & FTW_PHYS))
            tsearch(number, &walk->seen, compare_numbers);
        return walk->flags & FTW_DEPTH || faccessat(walk->start, entry->fts_path, R_OK, 0) ? -1 : FTW_D;
    case FTS_DP: return walk->flags & FTW_DEPTH ? FTW_DP : -1;
    case FTS_DC: return -1;
    case FTS_DNR: return FTW_DNR;
    case FTS_NS: return FTW_NS;
    case FTS_SL: return FTW_SL;
    case FTS_SLNONE: return walk->visit ? FTW_SLN : FTW_NS;
    default: return FTW_F;
    }
    // clang-format on
}

static int report(struct walk *walk, FTSENT *entry, int type) {
    if (!walk->visit)
        return walk->visit_plainly(entry->fts_path, entry->fts_statp, type);
    struct FTW place = {entry->fts_name - entry->fts_path, entry->fts_level};
    if (walk->flags & FTW_CHDIR) {
        /* As in glibc, a folder that is reported after its entries is still the working one. */
        char folder[(type == FTW_DP ? entry->fts_pathlen : place.base) + 1];
        strlcpy(folder, entry->fts_path, sizeof folder);
        if (fchdir(walk->start) || (*folder && chdir(folder)))
            return -1;
    }
    return walk->visit(entry->fts_path, entry->fts_statp, type, &place);
}

static int run(struct walk walk, const char *path) {
    size_t size = strlen(path);
    while (size > 1 && path[size - 1] == '/')
        size--;
    char root[size + 1];
    strlcpy(root, path, sizeof root);
    FTS *tree =
        fts_open((char *[]){root, NULL}, walk.flags & FTW_PHYS ? FTS_PHYSICAL : FTS_LOGICAL, NULL);
    if (!tree)
        return -1;
    walk.start = open(".", O_RDONLY);
    int result = 0;
    for (FTSENT *entry; !result && (entry = fts_read(tree));) {
        int type = type_of(&walk, tree, entry);
        if (type >= 0)
            result = type == FTW_NS && !entry->fts_level ? fail(entry->fts_errno)
                                                         : report(&walk, entry, type);
        if (!(walk.flags & FTW_ACTIONRETVAL) ||
            (result != FTW_SKIP_SUBTREE && result != FTW_SKIP_SIBLINGS))
            continue;
        for (FTSENT *next = entry; next; next = result == FTW_SKIP_SIBLINGS ? next->fts_link : NULL)
            fts_set(tree, next, FTS_SKIP);
        result = 0;
    }
    if (walk.flags & FTW_CHDIR)
        fchdir(walk.start);
    close(walk.start);
    tdestroy(walk.seen, keep);
    fts_close(tree);
    return result;
}

int nftw(const char *path, int (*visit)(const char *, const struct stat *, int, struct FTW *),
         int descriptors, int flags) {
    return run((struct walk){visit, .flags = flags}, path);
}

int ftw(const char *path, int (*visit)(const char *, const struct stat *, int), int descriptors) {
    return run((struct walk){.visit_plainly = visit}, path);
}
