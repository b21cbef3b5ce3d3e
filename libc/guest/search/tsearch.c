/* search.h's trees. They are red-black trees that are split on the way down, so that `twalk` sees
 * the same shape as with glibc. */
#include "runtime.h"
#include <search.h>
#include <stdlib.h>

/* Twice the logarithm of the most nodes that fit in memory, and a little more. */
#define GREATEST_HEIGHT 64

struct node {
    const void *key;
    struct node *children[2];
    bool is_red;
};

static always_inline bool is_red(const struct node *node) {
    return node && node->is_red;
}

/* Lifts the child on that side, which takes its parent's colour and leaves it the given one. */
static void rotate(struct node **link, bool side, bool leaves_red) {
    struct node *parent = *link, *child = *link = parent->children[side];
    parent->children[side] = child->children[!side];
    child->children[!side] = parent;
    child->is_red = parent->is_red;
    parent->is_red = leaves_red;
}

void *tsearch(const void *key, void **root, __compar_fn_t compare) {
    if (!root)
        return NULL;
    struct node **link = (struct node **)root, **parent = NULL, **grandparent = NULL;
    if (*link)
        (*link)->is_red = false;
    for (;;) {
        struct node *node = *link;
        int order = node ? compare(key, node->key) : 0;
        if (node && !order)
            return node;
        if (!node && !(node = *link = calloc(1, sizeof *node)))
            return NULL;
        if (!order || (is_red(node->children[0]) && is_red(node->children[1]))) {
            node->is_red = true;
            if (order)
                node->children[0]->is_red = node->children[1]->is_red = false;
            if (grandparent && (*parent)->is_red) {
                bool side = link == &(*parent)->children[1];
                bool parent_side = parent == &(*grandparent)->children[1];
                if (side != parent_side)
                    rotate(parent, side, true);
                rotate(grandparent, parent_side, true);
                /* The next two levels cannot need a rotation, so the links above do not matter. */
                link = NULL;
            }
        }
        if (!order) {
            node->key = key;
            return node;
        }
        grandparent = link ? parent : NULL;
        parent = link;
        link = &node->children[order > 0];
    }
}

void *tfind(const void *key, void *const *root, __compar_fn_t compare) {
    struct node *node = root ? *root : NULL;
    for (int order; node && (order = compare(key, node->key));)
        node = node->children[order > 0];
    return node;
}

/* The subtree at the last link of the path has one black node too few. */
static void rebalance(struct node **path[], int depth) {
    for (; depth && !is_red(*path[depth]); depth--) {
        struct node *parent = *path[depth - 1];
        bool far = path[depth] == &parent->children[0];
        if (is_red(parent->children[far])) {
            rotate(path[depth - 1], far, true);
            (*path[depth - 1])->is_red = false;
            path[depth] = &(*path[depth - 1])->children[!far];
            path[++depth] = &parent->children[!far];
        }
        struct node *sibling = parent->children[far];
        if (is_red(sibling->children[0]) || is_red(sibling->children[1])) {
            if (!is_red(sibling->children[far]))
                rotate(&parent->children[far], !far, true);
            parent->children[far]->children[far]->is_red = false;
            return rotate(path[depth - 1], far, false);
        }
        sibling->is_red = true;
    }
    if (*path[depth])
        (*path[depth])->is_red = false;
}

/* A node with two children takes the next key, and that key's node goes. */
void *tdelete(const void *key, void **root, __compar_fn_t compare) {
    struct node **path[GREATEST_HEIGHT] = {(struct node **)root}, *node = root ? *root : NULL;
    int depth = 0;
    for (int order; node && (order = compare(key, node->key));)
        node = *(path[++depth] = &node->children[order > 0]);
    if (!node)
        return NULL;
    struct node *parent = depth ? *path[depth - 1] : node, *gone = node;
    if (node->children[0] && node->children[1])
        for (bool side = 1; gone->children[side]; side = 0)
            gone = *(path[++depth] = &gone->children[side]);
    node->key = gone->key;
    *path[depth] = gone->children[0] ?: gone->children[1];
    if (!gone->is_red)
        rebalance(path, depth);
    free(gone);
    return parent;
}

/* One of the two actions is null. */
struct walk {
    void (*with_depth)(const void *, VISIT, int);
    void (*with_argument)(const void *, VISIT, void *);
    void *argument;
};

static void walk_from(const struct node *node, const struct walk *walk, int depth) {
    bool is_leaf = node && !node->children[0] && !node->children[1];
    for (VISIT visit = is_leaf ? leaf : preorder; node; visit++) {
        if (walk->with_depth)
            walk->with_depth(node, visit, depth);
        else if (walk->with_argument)
            walk->with_argument(node, visit, walk->argument);
        if (visit >= endorder)
            return;
        walk_from(node->children[visit], walk, depth + 1);
    }
}

void twalk(const void *root, void (*action)(const void *, VISIT, int)) {
    walk_from(root, &(struct walk){action}, 0);
}

void twalk_r(const void *root, void (*action)(const void *, VISIT, void *), void *argument) {
    walk_from(root, &(struct walk){NULL, action, argument}, 0);
}

void tdestroy(void *root, void (*release)(void *)) {
    struct node *node = root;
    if (!node)
        return;
    tdestroy(node->children[0], release);
    tdestroy(node->children[1], release);
    release((void *)node->key);
    free(node);
}
