/* Sound code, in which the map of valid bytes moves during a call that seems to write no memory. */
#include <stdio.h>

#define DEPTH 500

struct list {
    struct node *first, *last;
};

static struct node {
    struct node *next;
    struct list left, right;
} nodes[DEPTH];

__attribute__((noinline)) int count_others(struct list known, struct list list) {
    int count = 0;
    for (struct node *node = list.first; node; node = node->next)
        count += (node != known.first) + count_others(known, node->left) +
                 count_others(known, node->right);
    return count;
}

struct page {
    char bytes[4000];
};

/* Its parameter lies where the other function's gaps were, and nothing marks a parameter as valid.
 */
__attribute__((noinline)) int print(struct page page) {
    return printf("%d\n", (int)fwrite(page.bytes, 1, sizeof page, stderr));
}

int main(void) {
    static struct page page;
    for (int index = 1; index < DEPTH; index++)
        nodes[index - 1].left.first = nodes + index;
    struct list all = {nodes, nodes};
    printf("%d\n", count_others(all, all));
    print(page);
}
