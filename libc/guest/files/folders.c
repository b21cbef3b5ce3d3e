/* Making, listing and entering folders, and giving, moving and removing names. */
#include "files.h"
#include <dirent.h>
#include <string.h>

/* Gives the folder an entry for each of its inputs. */
static long load_inputs(struct node *folder) {
    if (!folder->is_input || folder->has_loaded_inputs)
        return 0;
    size_t prefix = strlen(folder->input_name);
    for (int region = JOB_REGION; region <= SHARED_REGION; region++) {
        struct input_table table = __hal_input_table(region);
        long index = __hal_first_input(table, folder->input_name, prefix);
        for (; index >= 0 && index < table.count; index++) {
            struct hal_file file = __hal_input_file(table, index);
            char name[file.name_size + 1];
            __hal_copy_from_region(name, region, file.name_offset, file.name_size);
            name[file.name_size] = '\0';
            if (strncmp(name, folder->input_name, prefix))
                break;
            struct place place = {folder, .name = name + prefix};
            place.name_size = strcspn(place.name, "/");
            if (__hal_look_up(&place))
                return -ENOMEM;
        }
    }
    folder->has_loaded_inputs = true;
    return 0;
}

static long check_empty(struct node *folder) {
    return load_inputs(folder) ?: folder->listing ? -ENOTEMPTY : 0;
}

/* Takes the place's name from its node. The entry stays if `keeps_entry` or it hides an input. */
static void detach(struct place *place, bool keeps_entry) {
    struct node *node = place->node, *folder = place->folder;
    struct entry *entry = place->entry;
    if (node->is_journalled)
        __hal_journal_link(folder, entry->name, NULL);
    if (node->entry == entry) {
        node->entry = NULL;
        node->parent = NULL;
    }
    place->node = entry->node = NULL;
    node->links--;
    __hal_drop_node(node);
    mark_modified(folder);
    __hal_map_remove(&folder->listing, &entry->by_age);
    if (keeps_entry || entry->hides_input)
        return;
    __hal_map_remove(&folder->names, &entry->by_name);
    __libc_free(entry);
}

/* Gives an existing node a further name. */
static long link_node(struct place *place, struct node *node) {
    if (!place->folder->links)
        return -ENOENT;
    __hal_journal_introduce(node);
    __hal_journal_introduce(place->folder);
    if (__hal_attach(place, node))
        return -ENOSPC;
    __hal_journal_link(place->folder, place->entry->name, node);
    mark_modified(place->folder);
    return 0;
}

long __hal_sys_mkdirat(int folder, const char *path, mode_t mode) {
    struct place place;
    return __hal_resolve(&place, folder, path, false)
               ?: __hal_create(&place, S_IFDIR | (mode & 01777 & ~__hal_umask));
}

long __hal_sys_unlinkat(int folder, const char *path, int flags) {
    struct place place;
    long error = __hal_resolve(&place, folder, path, false) ?: place.node ? 0 : -ENOENT;
    if (error)
        return error;
    bool is_folder = S_ISDIR(place.node->mode);
    if (is_folder != !!(flags & AT_REMOVEDIR))
        return is_folder ? -EISDIR : -ENOTDIR;
    if (is_special_name(&place))
        return place.name_size == 2 ? -ENOTEMPTY : place.name_size ? -EINVAL : -EBUSY;
    if (!permits(place.folder, W_OK))
        return -EACCES;
    if (is_folder && (error = check_empty(place.node)))
        return error;
    detach(&place, false);
    return 0;
}

static bool lies_within(struct node *folder, struct node *outer) {
    while (folder && folder != outer && folder != __hal_root)
        folder = folder->parent;
    return folder && folder == outer;
}

long __hal_sys_renameat(int old_folder, const char *old_path, int folder, const char *path) {
    struct place old, new;
    long error = __hal_resolve(&old, old_folder, old_path, false)
                     ?: __hal_resolve(&new, folder, path, false);
    if (error || !old.node)
        return error ?: -ENOENT;
    if (is_special_name(&old) || is_special_name(&new) || old.node->number == WORKING_NUMBER)
        return -EBUSY;
    if (old.node == new.node)
        return 0;
    if (!permits(old.folder, W_OK) || !permits(new.folder, W_OK))
        return -EACCES;
    if (lies_within(new.folder, old.node))
        return -EINVAL;
    if (lies_within(old.folder, new.node))
        return -ENOTEMPTY;
    bool is_folder = S_ISDIR(old.node->mode);
    if (!is_folder && new.ends_in_slash)
        return -ENOTDIR;
    if (new.node) {
        if (is_folder != S_ISDIR(new.node->mode))
            return is_folder ? -ENOTDIR : -EISDIR;
        if (is_folder && (error = check_empty(new.node)))
            return error;
        detach(&new, true);
    }
    if (!(error = link_node(&new, old.node)))
        detach(&old, false);
    return error;
}

long __hal_sys_linkat(int old_folder, const char *old_path, int folder, const char *path,
                      int flags) {
    struct place old, new;
    long error = __hal_resolve(&old, old_folder, old_path, flags & AT_SYMLINK_FOLLOW)
                     ?: old.node ? __hal_resolve(&new, folder, path, false)
                                 : -ENOENT;
    if (error)
        return error;
    if (new.node)
        return -EEXIST;
    if (S_ISDIR(old.node->mode))
        return -EPERM;
    return permits(new.folder, W_OK) ? link_node(&new, old.node) : -EACCES;
}

long __hal_sys_symlinkat(const char *target, int folder, const char *path) {
    size_t size = strlen(target);
    char *data = __libc_malloc(size + 1);
    struct place place;
    long error = !data ? -ENOSPC : !size ? -ENOENT : __hal_resolve(&place, folder, path, false);
    if (error || (error = __hal_create(&place, S_IFLNK | 0777))) {
        __libc_free(data);
        return error;
    }
    place.node->data = memcpy(data, target, size + 1);
    place.node->size = size;
    return 0;
}

long __hal_sys_readlinkat(int folder, const char *path, char *to, size_t size) {
    struct place place;
    long error = __hal_find(&place, folder, path, AT_SYMLINK_NOFOLLOW);
    if (error || !S_ISLNK(place.node->mode))
        return error ?: -EINVAL;
    size = smaller(size, place.node->size);
    memcpy(to, place.node->data, size);
    return size;
}

/* Positions 0 and 1 are `.` and `..`, and an entry's position is one more than its key by age.
 * Entries that are made during a listing are left out, so that a loop that makes them ends. */
long __hal_sys_getdents(int fd, char *to, size_t size) {
    struct description *description = __hal_description(fd);
    if (!description || !S_ISDIR(description->node->mode))
        return description ? -ENOTDIR : -EBADF;
    struct node *folder = description->node;
    if (!folder->links)
        return -ENOENT;
    if (load_inputs(folder))
        return -ENOMEM;
    if (!description->position || !description->listing_end)
        description->listing_end = folder->entries_made + 1;

    size_t used = 0;
    for (long index = description->position;; index++) {
        const char *name = index ? ".." : ".";
        struct node *node = index ? folder->parent : folder;
        if (index >= 2) {
            struct map_item *item = __hal_map_first_from(&folder->listing, index - 1);
            if (!item || item->key >= description->listing_end)
                return used;
            struct entry *entry = OWNER(item, struct entry, by_age);
            name = entry->name;
            node = entry->node;
            index = item->key + 1;
        }
        size_t record_size = (offsetof(struct dirent, d_name) + strlen(name) + 8) & -8;
        if (record_size > size - used)
            return used ?: -EINVAL;
        struct dirent *record = (struct dirent *)(to + used);
        record->d_ino = node->number;
        record->d_off = description->position = index + 1;
        record->d_reclen = record_size;
        record->d_type = IFTODT(node->mode);
        strcpy(record->d_name, name);
        used += record_size;
    }
}

static long enter(int fd, const char *path) {
    struct place place;
    long error = __hal_mount() ?: __hal_find(&place, fd, path, 0);
    if (error || !S_ISDIR(place.node->mode))
        return error ?: -ENOTDIR;
    if (!permits(place.node, X_OK))
        return -EACCES;
    place.node->users++;
    __hal_working_folder->users--;
    __hal_drop_node(__hal_working_folder);
    __hal_working_folder = place.node;
    return 0;
}

long __hal_sys_chdir(const char *path) {
    return enter(AT_FDCWD, path);
}

long __hal_sys_fchdir(int fd) {
    return enter(fd, NULL);
}

long __hal_sys_getcwd(char *to, size_t size) {
    if (__hal_mount())
        return -ENOMEM;
    if (!__hal_working_folder->links)
        return -ENOENT;
    size_t length = 0;
    for (struct node *node = __hal_working_folder; node != __hal_root; node = node->parent)
        length += 1 + strlen(node->entry->name);
    size_t total = larger(length, 1) + 1;
    if (total > size)
        return -ERANGE;
    for (struct node *node = __hal_working_folder; node != __hal_root; node = node->parent) {
        size_t name_size = strlen(node->entry->name);
        length -= 1 + name_size;
        to[length] = '/';
        memcpy(to + length + 1, node->entry->name, name_size);
    }
    to[0] = '/';
    to[total - 1] = '\0';
    return total;
}
