/* Makes the memory error that its first argument names, at the distance in its second. A comment
 * names each line that a report should point to. */
#include <alloca.h>
#include <sanitizer/asan_interface.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NOINLINE __attribute__((noinline))
#define CASE(name) if (!strcmp(bug, name))

char table[13];
static char *volatile kept;
static jmp_buf way_out;

static NOINLINE char *filled(size_t size) {
    return memset(kept = malloc(size), 'x', size); /* allocation */
}

static NOINLINE void discard(char *block) {
    free(block); /* free */
    kept = NULL;
}

static NOINLINE int peek(const char *volatile text, long index) {
    return text[index]; /* access */
}

/* Leaves frames with gaps behind, deeper than the shadow map reached at first. */
static NOINLINE int dive(int depth) {
    char room[100] = "";
    if (depth == 0)
        longjmp(way_out, 1);
    return dive(depth - 1) + peek(room, 99);
}

static NOINLINE int wide(void) {
    char room[60000] = "";
    return peek(room, sizeof room - 1) + strnlen(kept = memset(room, 1, sizeof room), sizeof room);
}

int main(int argc, char **argv) {
    const char *bug = argv[1];
    long at = atol(argv[2]);
    char *block = filled(10), local[10] = "", *volatile pointer = local, copy[64];
    CASE("heap") peek(block, at);
    CASE("large") peek(filled(400000), 400000 + at);
    CASE("store") * (volatile int *)(block + at) = 1;
    CASE("unaligned") memcpy(copy, block + at, 8), peek(copy, 0);
    CASE("aligned") peek(kept = aligned_alloc(256, 3), at);
    CASE("stack") peek(local, at);
    CASE("global") peek(table, at);
    CASE("literal") peek("abc", at);
    CASE("alloca") peek(alloca(argc + 2), at);
    CASE("scope") {
        char inner[4] = "";
        pointer = inner;
    }
    CASE("scope") peek(pointer, at);
    CASE("freed") {
        discard(block);
        for (long count = 0; count < at; count++)
            discard(filled(10));
        peek(block, 3);
    }
    CASE("moved") kept = realloc(block, 11), peek(block, at);
    CASE("twice") discard(block);
    CASE("inside") discard(block + at);
    CASE("local") discard(pointer);
    CASE("memcpy") memcpy(pointer, "0123456789abcdef", at);
    CASE("overlap") memcpy(pointer, pointer + at, argc + 1);
    CASE("negative") memset(pointer, 0, at);
    CASE("memcmp") printf("%d", memcmp(block, "yxxxxxxxxxxxxxxx", at));
    CASE("strlen") printf("%zu", strlen(block));
    CASE("printf") printf("%.*s", (int)at, block);
    CASE("fwrite") fwrite(block, 1, at, stderr);
    CASE("sprintf") sprintf(pointer, "%*d", (int)at, 1);
    CASE("strncpy") strncpy(pointer, bug, at);
    CASE("poison") {
        ASAN_POISON_MEMORY_REGION(local, sizeof local);
        ASAN_UNPOISON_MEMORY_REGION(local, 3);
        peek(local, at);
    }
    CASE("longjmp") setjmp(way_out) ? wide() : dive(at);
    CASE("leak") filled(at), kept = NULL;
    CASE("reachable") * (char **)(kept = malloc(8)) = strdup("ab") + 1;
    free(block);
    return 0;
}
