/* Misaligned accesses, announced or not, that stay on a GPU without --careful. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

struct __attribute__((packed)) record {
    uint8_t kind;
    uint32_t count;
    double mean;
    uint16_t flags;
};

struct header {
    uint32_t magic, size;
    uint64_t stamp;
};

__attribute__((noinline)) static void bump(uint32_t *count) {
    *count += 0x01010101;
}

__attribute__((noinline)) static uint64_t sum_of(const struct header *header) {
    return header->magic + header->size + header->stamp;
}

__attribute__((noinline)) static uint64_t hash(const unsigned char *next, size_t size) {
    uint64_t state = 7;
    for (; size >= 8; next += 8, size -= 8)
        state = state * 1000003 + *(const uint64_t *)next;
    return state;
}

int main(int count, char **arguments) {
    size_t size = 200 + count;
    unsigned char *bytes = malloc(size);
    for (size_t index = 0; index < size; index++)
        bytes[index] = index * 37 % 61;

    struct record *records = (struct record *)bytes;
    for (size_t index = 0; index < size / sizeof *records; index++) {
        bump(&records[index].count);
        records[index].mean = records[index].count / 4.0 + records[index].flags;
    }
    for (size_t offset = 0; offset + 40 < size; offset += bytes[offset] % 7 + 20)
        printf("%lx %lx\n", sum_of((struct header *)(bytes + offset)), hash(bytes + offset, 40));

    /* Entries of a length and a value, one after another. */
    uint64_t total = 0;
    for (unsigned char *next = bytes; next < bytes + size - 8; next += 5 + *next % 3)
        total += *(uint32_t *)(next + 1) ^ *(uint16_t *)(next + 3);
    printf("%lx\n", total);
}
