/* Recursive interpreters go as deep as they do natively, with the default limits. In these, every
 * case has its own room in the frame for structures and variadic arguments, which gcc keeps in
 * registers, and its own inlined helper, whose values must not each take a control slot. */
#include <stdio.h>

struct value {
    long kind;
    unsigned long number;
};

static unsigned char code[256];
static unsigned long table[256];

static struct value with_structures(unsigned depth, struct value seed);
static unsigned long with_helpers(unsigned depth, unsigned long seed);

__attribute__((noinline)) static struct value add(struct value left, struct value right) {
    return (struct value){left.kind ^ right.kind, 3 * left.number + right.number};
}

#define EACH(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11)

#define STRUCTURE_CASE(n)                                                                          \
    case n: {                                                                                      \
        struct value result = with_structures(depth - 1, add(seed, (struct value){n, n}));         \
        if (result.number % 9973 == n)                                                             \
            printf("case %d at depth %u: %ld\n", n, depth, result.kind);                           \
        return add(result, seed);                                                                  \
    }

__attribute__((noinline)) static struct value with_structures(unsigned depth, struct value seed) {
    switch (depth == 0 ? -1 : code[depth % 256]) {
        EACH(STRUCTURE_CASE)
    default:
        return seed;
    }
}

#define HELPER(n)                                                                                  \
    __attribute__((noinline)) static unsigned long helper_##n(unsigned depth,                      \
                                                              unsigned long seed) {                \
        unsigned long read = table[(seed + n) % 256], later = table[read * (n + 2) % 256];         \
        table[n] += with_helpers(depth - 1, seed ^ later);                                         \
        return table[n] * read + later - seed;                                                     \
    }
EACH(HELPER)

#define HELPER_CASE(n)                                                                             \
    case n:                                                                                        \
        return helper_##n(depth, seed);

__attribute__((noinline)) static unsigned long with_helpers(unsigned depth, unsigned long seed) {
    switch (depth == 0 ? -1 : code[depth % 256]) {
        EACH(HELPER_CASE)
    default:
        return seed;
    }
}

int main(int count, char **arguments) {
    (void)arguments;
    for (unsigned index = 0; index < 256; index++) {
        code[index] = (index * 7 + count) % 12;
        table[index] = index * 2654435761u;
    }
    printf("%lu\n", with_structures(30000, (struct value){1, count}).number);
    printf("%lu\n", with_helpers(100000, count));
}
