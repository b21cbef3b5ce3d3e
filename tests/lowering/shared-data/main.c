/* Read-only data that is too large to copy for each job: a constant table, and a mapped file. */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define SIZE 40000

static const uint64_t table[SIZE] = {[0] = 3,
                                     [1 ... 999] = 0x0102030405060708,
                                     [20000] = 5,
                                     [30000 ... SIZE - 1] = 0x1112131415161718};
static int writable[3] = {1, 2, 3}, zeros[100];

struct __attribute__((packed)) odd {
    char kind;
    uint64_t wide;
    uint32_t half;
    uint16_t quarter;
};

/* It cannot know what kind of memory it reads. */
__attribute__((noinline)) static uint64_t digest(const void *bytes, size_t size) {
    uint64_t sum = 0;
    for (size_t index = 0; index < size / 8; index += 1 + index / 16)
        sum = sum * 31 + ((const uint64_t *)bytes)[index];
    for (size_t index = 0; index < size / sizeof(struct odd); index += 1 + index / 16) {
        const struct odd *odd = (const struct odd *)bytes + index;
        sum = sum * 31 + odd->kind + odd->wide + odd->half + odd->quarter;
    }
    return sum + ((const char *)bytes)[size - 1];
}

int main(int count, char **arguments) {
    uint64_t local[8] = {count, 2, 3}, *heap = calloc(9, 8);
    heap[8] = zeros[count * 9] = writable[count] += 5;
    printf("%lx %lx %lx %lx\n", digest(table, sizeof table), digest(local, sizeof local),
           digest(heap, 72), digest(zeros, sizeof zeros));
    printf("%lx %lx %lx %d\n", *(volatile const uint64_t *)&table[20000], table[count & 255],
           table[SIZE - count], writable[1]);

    struct stat status;
    int file = open("table.txt", O_RDONLY);
    fstat(file, &status);
    size_t size = status.st_size;
    char *text = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    char *later = mmap(NULL, 100, PROT_READ, MAP_SHARED, file, 8192);
    printf("%lx %lx %d\n", digest(text, size), digest(later, 100), (int)((uintptr_t)text % 4096));
    printf("%zu %s%.9s\n", strlen(text + size - 99), text + size - 20, strchr(later + 1, '\n') + 1);

    char *own = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);
    own[0] = '!';
    printf("%.6s %.6s %d\n", own, text, munmap(later, 100));
}
