/* Makes nodes for what exists when a job starts: its input files, `/tmp` and the devices. */
#include "files.h"
#include <string.h>

static const struct {
    char name[8];
    enum storage storage;
} devices[] = {
    {"stdin", STANDARD_INPUT}, {"stdout", STANDARD_OUTPUT}, {"stderr", STANDARD_ERROR},
    {"null", NULL_DEVICE},     {"zero", ZERO_DEVICE},       {"full", FULL_DEVICE},
    {"random", RANDOM_DEVICE}, {"urandom", RANDOM_DEVICE},
};

/* Makes the node for the input at a place, if there is one. */
long __hal_load_input(struct place *place, struct node **result) {
    const char *folder_name = place->folder->input_name;
    size_t folder_size = strlen(folder_name), size = folder_size + place->name_size;
    char name[size + 1];
    memcpy(name, folder_name, folder_size);
    memcpy(name + folder_size, place->name, place->name_size);
    name[size] = '/';

    struct hal_file file = {0};
    enum storage storage = IN_REGION;
    enum region region;
    for (int round = 0; round < 4 && !file.mode; round++) {
        /* A folder exists if the name of some file lies below it. */
        bool is_below = round & 1;
        region = round < 2 ? JOB_REGION : SHARED_REGION;
        struct input_table table = __hal_input_table(region);
        long index = __hal_first_input(table, name, size + is_below);
        if (index < 0)
            continue;
        file = __hal_input_file(table, index);
        file.mode = is_below ? S_IFDIR | 0755 : file.name_size == size ? file.mode : 0;
    }
    if (!file.mode && size == 4 && (!memcmp(name, "/tmp", 4) || !memcmp(name, "/dev", 4)))
        file.mode = S_IFDIR | 0777;
    bool is_in_dev = folder_size == 5 && !memcmp(name, "/dev/", 5);
    for (size_t i = 0; is_in_dev && !file.mode && i < COUNT(devices); i++) {
        if (strlen(devices[i].name) == size - 5 && !memcmp(devices[i].name, name + 5, size - 5)) {
            file = (struct hal_file){.mode = S_IFCHR | 0666};
            storage = devices[i].storage;
        }
    }
    *result = NULL;
    if (!file.mode)
        return 0;

    struct node *node = __hal_new_node(file.mode, storage, name, size + S_ISDIR(file.mode));
    if (!node)
        return -ENOMEM;
    node->region = region;
    for (size_t i = 0; region == SHARED_REGION && S_ISREG(file.mode) && i < COUNT(node->times); i++)
        node->times[i].tv_nsec = SHARED_TIME;
    node->offset = file.data_offset;
    node->size = S_ISDIR(file.mode) ? 0 : file.data_size;
    *result = node;
    return 0;
}
