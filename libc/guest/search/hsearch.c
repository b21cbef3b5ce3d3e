/* search.h's hash tables. As in glibc, one holds a prime number of entries and never moves them. */
#include "runtime.h"
#include <search.h>
#include <stdlib.h>
#include <string.h>

/* Entries are chained by their index plus one. Each slot also holds the start of one chain. */
struct __tab {
    unsigned size, used;
    struct slot {
        ENTRY entry;
        unsigned first, next;
    } slots[];
};

static struct hsearch_data shared;

static bool is_prime(size_t odd) {
    for (size_t divisor = 3; divisor * divisor <= odd; divisor += 2)
        if (odd % divisor == 0)
            return false;
    return true;
}

int hcreate_r(size_t size, struct hsearch_data *table) {
    if (!table || size > INT32_MAX)
        return errno = table ? ENOMEM : EINVAL, false;
    if (table->__tab)
        return false;
    for (size = larger(size, 3) | 1; !is_prime(size);)
        size += 2;
    if ((table->__tab = calloc(1, sizeof(struct __tab) + size * sizeof(struct slot))))
        table->__tab->size = size;
    return !!table->__tab;
}

void hdestroy_r(struct hsearch_data *table) {
    free(table->__tab);
    table->__tab = NULL;
}

int hsearch_r(ENTRY entry, ACTION action, ENTRY **result, struct hsearch_data *data) {
    struct __tab *table = data->__tab;
    unsigned hash = 0;
    for (const char *next = entry.key; *next; next++)
        hash = hash * 31 + *next;
    unsigned *link = &table->slots[hash % table->size].first;
    while (*link && strcmp(table->slots[*link - 1].entry.key, entry.key))
        link = &table->slots[*link - 1].next;
    if (!*link && action == ENTER && table->used < table->size) {
        table->slots[table->used].entry = entry;
        *link = ++table->used;
    }
    if (!*link)
        errno = action == ENTER ? ENOMEM : ESRCH;
    *result = *link ? &table->slots[*link - 1].entry : NULL;
    return !!*link;
}

int hcreate(size_t size) {
    return hcreate_r(size, &shared);
}

void hdestroy(void) {
    hdestroy_r(&shared);
}

ENTRY *hsearch(ENTRY entry, ACTION action) {
    ENTRY *result;
    hsearch_r(entry, action, &result, &shared);
    return result;
}
