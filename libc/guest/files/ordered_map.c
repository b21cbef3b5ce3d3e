/* The ordered map, as a splay tree. */
#include "ordered_map.h"

/* Returns the new root: the item with the key, or else a neighbour of where it would be. */
static never_inline struct map_item *splay(struct map_item *root, uint64_t key) {
    /* The items that the search passes collect in a lower tree and a higher one. */
    struct map_item *passed[2], **ends[2] = {&passed[0], &passed[1]};
    while (key != root->key) {
        bool side = key > root->key;
        struct map_item *child = root->children[side];
        if (child && key != child->key && (key > child->key) == side) {
            root->children[side] = child->children[!side];
            child->children[!side] = root;
            root = child;
            child = root->children[side];
        }
        if (!child)
            break;
        *ends[!side] = root;
        ends[!side] = &root->children[side];
        root = child;
    }
    for (int side = 0; side < 2; side++) {
        *ends[side] = root->children[side];
        root->children[side] = passed[side];
    }
    return root;
}

void __hal_map_insert(struct map_item **map, struct map_item *item) {
    item->children[0] = item->children[1] = NULL;
    if (*map) {
        struct map_item *root = splay(*map, item->key);
        bool side = item->key > root->key;
        item->children[side] = root->children[side];
        item->children[!side] = root;
        root->children[side] = NULL;
    }
    *map = item;
}

void __hal_map_remove(struct map_item **map, struct map_item *item) {
    splay(*map, item->key);
    *map = item->children[1];
    if (item->children[0]) {
        *map = splay(item->children[0], item->key);
        (*map)->children[1] = item->children[1];
    }
}

struct map_item *__hal_map_first_from(struct map_item **map, uint64_t key) {
    if (!*map)
        return NULL;
    struct map_item *root = *map = splay(*map, key);
    if (root->key >= key)
        return root;
    return root->children[1] ? root->children[1] = splay(root->children[1], key) : NULL;
}
