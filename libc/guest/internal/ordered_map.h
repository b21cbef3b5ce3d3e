/* A map in the order of 64-bit keys, whose items live inside the structures that they index. Each
 * operation takes amortised logarithmic time. A map is a pointer to its root, or null. */
#ifndef HAL_ORDERED_MAP_H
#define HAL_ORDERED_MAP_H

#include "runtime.h"

struct map_item {
    uint64_t key;
    struct map_item *children[2];
};

/* The structure whose `field` is the item. */
#define OWNER(item, type, field) ((type *)((char *)(item) - offsetof(type, field)))

/* No item of the map may have the same key. */
void __hal_map_insert(struct map_item **map, struct map_item *);
void __hal_map_remove(struct map_item **map, struct map_item *);
/* The item with the least key that is not below `key`, or null. */
struct map_item *__hal_map_first_from(struct map_item **map, uint64_t key);

#endif
