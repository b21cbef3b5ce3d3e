/* Nodes, the entries of folders, and the walk along a path. */
#include "files.h"
#include <limits.h>
#include <string.h>

#define LINK_DEPTH_LIMIT 40

/* The part of an entry's key by name that holds the hash. */
#define HASH_MASK (~0ull << 40)

struct node *__hal_root, *__hal_working_folder;
mode_t __hal_umask = 022;

static uint32_t last_number = WORKING_NUMBER;

never_inline struct node *__hal_new_node(mode_t mode, enum storage storage, const char *input_name,
                                         size_t name_size) {
    struct node *node = __libc_calloc(1, sizeof *node + name_size + 1);
    if (!node)
        return NULL;
    node->number = ++last_number;
    node->mode = mode;
    node->storage = storage;
    node->is_input = input_name;
    memcpy(node->input_name, input_name, name_size);
    /* Inputs date from the start of the job, whenever they are first looked up. */
    struct timespec start = {0};
    node->times[0] = node->times[1] = node->times[2] = input_name ? start : __hal_since_start();
    return node;
}

never_inline void __hal_drop_node(struct node *node) {
    if (node->links || node->users)
        return;
    while (node->names) {
        struct entry *entry = OWNER(node->names, struct entry, by_name);
        __hal_map_remove(&node->names, &entry->by_name);
        __libc_free(entry);
    }
    __libc_free(node->data);
    __libc_free(node);
}

/* FNV-1a, with one more round so that the last byte reaches the high bits. */
static uint64_t hash_name(const struct place *place) {
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < place->name_size; i++)
        hash = (hash ^ (unsigned char)place->name[i]) * 0x100000001b3;
    return hash * 0x9e3779b97f4a7c15 & HASH_MASK;
}

never_inline long __hal_attach(struct place *place, struct node *node) {
    if (!place->entry) {
        place->entry = __libc_calloc(1, sizeof *place->entry + place->name_size + 1);
        if (!place->entry)
            return -ENOMEM;
        memcpy(place->entry->name, place->name, place->name_size);
        place->entry->by_age.key = ++place->folder->entries_made;
        place->entry->by_name.key = hash_name(place) | place->entry->by_age.key;
        __hal_map_insert(&place->folder->names, &place->entry->by_name);
    }
    __hal_map_insert(&place->folder->listing, &place->entry->by_age);
    place->node = place->entry->node = node;
    node->parent = place->folder;
    node->entry = place->entry;
    node->links++;
    return 0;
}

long __hal_mount(void) {
    if (__hal_working_folder)
        return 0;
    struct node *root = __hal_new_node(S_IFDIR | 0755, IN_REGION, "/", 1);
    struct node *working = __hal_new_node(S_IFDIR | 0755, IN_REGION, "", 0);
    struct place place = {root, .name = WORKING_NAME, .name_size = sizeof WORKING_NAME - 1};
    if (!root || !working || __hal_attach(&place, working))
        return -ENOMEM;
    root->number = ROOT_NUMBER;
    working->number = WORKING_NUMBER;
    root->is_journalled = working->is_journalled = true;
    root->links = working->users = 1;
    __hal_root = root->parent = root;
    __hal_working_folder = working;
    return 0;
}

/* Finds the entry and node for the place's folder and name. */
never_inline long __hal_look_up(struct place *place) {
    struct node *folder = place->folder;
    place->entry = NULL;
    place->node = NULL;
    if (is_special_name(place)) {
        place->node = place->name_size == 2 ? folder->parent : folder;
        return place->node ? 0 : -ENOENT;
    }
    uint64_t hash = hash_name(place);
    for (struct map_item *item = __hal_map_first_from(&folder->names, hash);
         item && (item->key & HASH_MASK) == hash;
         item = __hal_map_first_from(&folder->names, item->key + 1)) {
        struct entry *entry = OWNER(item, struct entry, by_name);
        size_t same = 0;
        while (same < place->name_size && entry->name[same] == place->name[same])
            same++;
        if (same == place->name_size && !entry->name[same]) {
            place->entry = entry;
            place->node = entry->node;
            return 0;
        }
    }
    struct node *input = NULL;
    long error = folder->is_input ? __hal_load_input(place, &input) : 0;
    if (input && !(error = __hal_attach(place, input)))
        place->entry->hides_input = true;
    return error;
}

static long walk(struct place *place, struct node *start, const char *path, bool follows_link,
                 int *links_left) {
    place->node = *path == '/' ? __hal_root : start;
    for (;;) {
        while (*path == '/')
            path++;
        struct node *folder = place->folder = place->node;
        if (!folder)
            return -ENOENT;
        if (!S_ISDIR(folder->mode))
            return -ENOTDIR;
        if (!permits(folder, X_OK))
            return -EACCES;
        for (place->name = path; *path && *path != '/';)
            path++;
        place->name_size = path - place->name;
        bool ends_in_slash = *path;
        while (*path == '/')
            path++;

        long error = place->name_size > NAME_MAX ? -ENAMETOOLONG : __hal_look_up(place);
        place->ends_in_slash = false;
        if (!error && place->node && S_ISLNK(place->node->mode) && (ends_in_slash || follows_link))
            error = --*links_left < 0 ? -ELOOP
                                      : walk(place, folder, place->node->data, true, links_left);
        if (error)
            return error;
        if (*path)
            continue;
        place->ends_in_slash |= ends_in_slash;
        return ends_in_slash && place->node && !S_ISDIR(place->node->mode) ? -ENOTDIR : 0;
    }
}

long __hal_resolve(struct place *place, int folder_fd, const char *path, bool follows_link) {
    if (!path)
        return -EFAULT;
    if (!*path)
        return -ENOENT;
    if (strlen(path) >= PATH_MAX)
        return -ENAMETOOLONG;
    if (__hal_mount())
        return -ENOMEM;
    struct node *start = __hal_working_folder;
    if (folder_fd != AT_FDCWD && *path != '/') {
        struct description *description = __hal_description(folder_fd);
        if (!description)
            return -EBADF;
        start = description->node;
    }
    int links_left = LINK_DEPTH_LIMIT;
    return walk(place, start, path, follows_link, &links_left);
}

long __hal_find(struct place *place, int folder_fd, const char *path, int at_flags) {
    if (!path || (!*path && at_flags & AT_EMPTY_PATH)) {
        struct description *description = __hal_description(folder_fd);
        place->node = description ? description->node : NULL;
        return description ? 0 : folder_fd == AT_FDCWD ? -EFAULT : -EBADF;
    }
    long error = __hal_resolve(place, folder_fd, path, !(at_flags & AT_SYMLINK_NOFOLLOW));
    return error ? error : place->node ? 0 : -ENOENT;
}

long __hal_create(struct place *place, mode_t mode) {
    if (place->node)
        return -EEXIST;
    if (!place->folder->links)
        return -ENOENT;
    if (!permits(place->folder, W_OK))
        return -EACCES;
    struct node *node = __hal_new_node(mode, IN_HEAP, NULL, 0);
    if (!node || __hal_attach(place, node)) {
        __libc_free(node);
        return -ENOSPC;
    }
    mark_modified(place->folder);
    if (S_ISREG(mode))
        __hal_journal_introduce(node);
    return 0;
}
