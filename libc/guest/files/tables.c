/* The sorted tables of input files, in the job's region and the shared one. */
#include "files.h"
#include <string.h>

struct input_table __hal_input_table(enum region region) {
    if (region == SHARED_REGION)
        return (struct input_table){region, 8, __hal_shared_word(0)};
    hal_u64 count = JOB_FIELD(file_count), strings_size = count ? JOB_FIELD(strings_size) : 0;
    return (struct input_table){region, sizeof(struct hal_job_header) + ((strings_size + 7) & -8),
                                count};
}

never_inline struct hal_file __hal_input_file(struct input_table table, hal_u64 index) {
    struct hal_file file;
    __hal_copy_from_region(&file, table.region, table.start + index * sizeof file, sizeof file);
    return file;
}

/* This reads only names, so that the search for a shared file does not end a snapshot. */
long __hal_first_input(struct input_table table, const char *prefix, size_t size) {
    long found = -1;
    for (hal_u64 low = 0, high = table.count; low < high;) {
        hal_u64 middle = (low + high) / 2;
        hal_u64 entry = (table.start + middle * sizeof(struct hal_file)) / 8;
        hal_u64 name_offset =
            region_word(table.region, entry + offsetof(struct hal_file, name_offset) / 8);
        hal_u32 name_size =
            region_word(table.region, entry + offsetof(struct hal_file, name_size) / 8);
        int order = 0;
        for (size_t i = 0; i < size && !order; i++) {
            int byte = i < name_size ? region_byte(table.region, name_offset + i) : -1;
            order = byte - (unsigned char)prefix[i];
        }
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
        if (!order)
            found = middle;
    }
    return found;
}

/* Copies an input file for musl's time zones and catalogues, which then need no file system. */
const unsigned char *__map_file(const char *name, size_t *size) {
    size_t name_size = strlen(name);
    for (int region = JOB_REGION; region <= SHARED_REGION; region++) {
        struct input_table table = __hal_input_table(region);
        long index = __hal_first_input(table, name, name_size);
        if (index < 0)
            continue;
        struct hal_file file = __hal_input_file(table, index);
        unsigned char *copy = file.name_size == name_size ? __libc_malloc(file.data_size) : NULL;
        if (!copy)
            continue;
        __hal_copy_from_region(copy, region, file.data_offset, *size = file.data_size);
        return copy;
    }
    return NULL;
}

int __munmap(void *copy, size_t size) {
    __libc_free(copy);
    return 0;
}
