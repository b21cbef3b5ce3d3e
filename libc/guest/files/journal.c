/* The journal, from which the runner rebuilds the files that a job wrote.
 *
 * A record is four LEB128 numbers (kind, node, value, size) and then `size` bytes. The reader is
 * runner/src/job/journal.rs, and the format is versioned with the bundle. */
#include "files.h"
#include <string.h>

enum kind {
    /* The node is a regular file. It starts as the input that the bytes name, or empty. */
    NEW_FILE = 1,
    /* In the folder `node`, the bytes now name the node `value`, or nothing if that is zero. */
    LINK = 2,
    /* The bytes go at offset `value`, which is not past the end: holes are written out, so that
     * they count against the output limit. */
    WRITE = 3,
    /* The file is cut to `value` bytes. */
    SHRINK = 4,
};

static never_inline void record(enum kind kind, struct node *node, size_t value, const char *bytes,
                                size_t size) {
    _Alignas(8) unsigned char header[32];
    unsigned char *next = header;
    for (int field = 0; field < 4; field++) {
        size_t number = field == 0 ? kind : field == 1 ? node->number : field == 2 ? value : size;
        for (; number > 127; number >>= 7)
            *next++ = number | 128;
        *next++ = number;
    }
    __hal_emit(HAL_STREAM_FILES, header, next - header);
    __hal_emit(HAL_STREAM_FILES, bytes, size);
}

never_inline void __hal_journal_link(struct node *folder, const char *name, struct node *node) {
    record(LINK, folder, node ? node->number : 0, name, strlen(name));
}

never_inline void __hal_journal_introduce(struct node *node) {
    for (; !node->is_journalled && node->parent; node = node->parent) {
        node->is_journalled = true;
        if (S_ISREG(node->mode)) {
            /* An input that has been emptied need not be fetched. */
            size_t name_size = node->size ? strlen(node->input_name) : 0;
            record(NEW_FILE, node, 0, node->input_name, name_size);
        }
        __hal_journal_link(node->parent, node->entry->name, node);
    }
}

/* A file without a name can never be part of the result. */
void __hal_journal_write(struct node *node, size_t offset, size_t size) {
    if (!node->links)
        return;
    __hal_journal_introduce(node);
    record(WRITE, node, offset, node->data + offset, size);
}

void __hal_journal_shrink(struct node *node) {
    if (!node->links)
        return;
    __hal_journal_introduce(node);
    record(SHRINK, node, node->size, NULL, 0);
}
