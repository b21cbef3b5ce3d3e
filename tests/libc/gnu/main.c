/* What glibc has beyond musl, or does otherwise: containers, numbers as text, and the environment.
 */
#define _GNU_SOURCE
#include "../sweep.h"
#include <arpa/inet.h>
#include <envz.h>
#include <langinfo.h>
#include <libgen.h>
#include <limits.h>
#include <malloc.h>
#include <math.h>
#include <monetary.h>
#include <obstack.h>
#include <search.h>
#include <stdlib.h>
#include <time.h>

#define obstack_chunk_alloc malloc
#define obstack_chunk_free free

void sweep_argp(void);
void sweep_walks(void);

static int compare(const void *left, const void *right) {
    return (char *)left - (char *)right;
}

static void note_node(const void *node, VISIT visit, int depth) {
    if (visit == postorder || visit == leaf)
        note("%ld at %d", *(long *)node, depth);
}

static void sweep_search(void) {
    void *root = NULL;
    for (int i = 1; i <= 400 * SCALE; i++) {
        char *key = (char *)1 + below(60);
        note("%d", below(3) ? !tsearch(key, &root, compare) : !tdelete(key, &root, compare));
        if (i % 100 == 0)
            twalk(root, note_node);
    }
    static char keys[40][4];
    hcreate(24);
    ENTRY *first = hsearch((ENTRY){"first", "kept"}, ENTER);
    for (int i = 0; i < 100; i++) {
        int number = below(40);
        sprintf(keys[number], "%d", number);
        ENTRY *found = hsearch((ENTRY){keys[number], keys[i % 40]}, below(4) ? ENTER : FIND);
        note("%td", found ? (char *)found->data - *keys : -errno);
    }
    note("%d", first == hsearch((ENTRY){"first"}, FIND));
    finish("search");
}

static void sweep_containers(void) {
    struct obstack stack;
    obstack_begin(&stack, 200);
    note("%d", obstack_empty_p(&stack));
    char *objects[8], *vector = NULL;
    size_t count = 0, size = 0;
    for (int i = 0; i < 60 * SCALE; i++) {
        if (count == COUNT(objects))
            obstack_free(&stack, objects[count = below(count)]);
        obstack_printf(&stack, "%*d", (int)below(150), i);
        obstack_1grow(&stack, '!');
        obstack_blank(&stack, -1);
        note("%d", obstack_object_size(&stack));
        objects[count++] = obstack_copy0(&stack, "end", 3);
        char *object = objects[below(count)], text[16] = "";
        note("%s %d", object, (int)((uintptr_t)object % 16));

        add_one(text, "a|b=1|c=|a=2|:d::e:|b|");
        int choice = below(5);
        choice == 0   ? argz_add_sep(&vector, &size, text, ':')
        : choice == 1 ? argz_insert(&vector, &size, argz_next(vector, size, NULL), text)
        : choice == 2 ? envz_merge(&vector, &size, text, strlen(text) + 1, below(2))
        : choice == 3 ? (envz_remove(&vector, &size, text), 0)
                      : envz_add(&vector, &size, "b", below(2) ? text : NULL);
        if (!below(9))
            envz_strip(&vector, &size);
        note("%d %zu %s", choice, argz_count(vector, size), envz_get(vector, size, "b") ?: "none");
        for (char *entry = NULL; (entry = argz_next(vector, size, entry));)
            note("[%s]", entry);
    }
    obstack_free(&stack, NULL);
    finish("containers");
}

static void sweep_numbers(void) {
    static const double special[] = {0, -0.0, 0.5, -2.5, 2.5, 999.9996, 1e-310, INFINITY, NAN};
    for (int i = 0; i < 80 * SCALE; i++) {
        int exponent = below(80) - 60;
        double x = below(4) ? ldexp((int)draw(), exponent) : special[below(COUNT(special))];
        double y = special[below(COUNT(special))];
        int digits = below(24) - 3, point, sign;
        char *text = ecvt(x, digits, &point, &sign), buffer[64], format[32] = "%";
        note("%a %d: %s %d %d", x, digits, text, point, sign);
        text = fcvt(x, digits, &point, &sign);
        note("%s %d %d %s", text, point, sign, gcvt(x, abs(digits), buffer));
        note("%d %s", strfromd(buffer, 8, "%.3e", x), buffer);
        note("%a %a %a %a", roundeven(x), nextup(x), fmaxmag(x, y), fminmag(x, y));
        note("%a %a %a", fmaximum(x, y), fminimum(x, y), fmaximum_num(x, y));
        add_one(format, "||(|=*|-|^!"), add_one(format, "||14"), add_one(format, "||#6");
        add_one(format, "n|i|.0n|.4i");
        long size = strfmon(buffer, below(8) ? 64 : 8, format, isfinite(x) ? x : 1);
        note("%s %ld [%s]", format, size, size < 0 ? "" : buffer);
    }
    finish("numbers");
}

/* Where the standards leave a choice. */
static void make_choices(void) {
    char text[48] = "ro,x=1", *next = text, *value;
    while (*next) {
        int index = getsubopt(&next, (char *[]){"ro", NULL}, &value);
        printf("%d %s, ", index, value ?: "none");
    }
    printf("%s %ld %x ", dirname(strcpy(text, "//a")), a64l("zzzzzz"), inet_addr("1.2.3.4\n"));
    puts(inet_ntop(AF_INET6, (char[16]){[12] = 1, 2, 3, 4}, text, sizeof text));
    time_t moment = 0;
    printf("%s|%s|%s|%d %d %d\n", nl_langinfo(D_T_FMT), nl_langinfo(ERA_D_FMT),
           nl_langinfo(CRNCYSTR), LINE_MAX, MB_LEN_MAX, gmtime(&moment) == localtime(&moment));

    FILE *stream = fmemopen(text, 4, "w");
    fputs("too long", stream);
    printf("%d ", fflush(stream));
    size_t size;
    stream = open_memstream(&value, &size);
    fputs("shortened", stream);
    fseek(stream, 5, SEEK_SET);
    fclose(stream);
    printf("%s %zu\n", value, size);
}

int main(void) {
    sweep_search();
    sweep_containers();
    sweep_numbers();
    sweep_argp();
    sweep_walks();
    make_choices();

    setenv("KEPT", "the first value", 1);
    char *kept = getenv("KEPT");
    setenv("KEPT", "the second value", 1);
    setenv("OTHER", "the third value", 1);
    printf("%s, %s\n", kept, getenv("KEPT"));

    size_t before = mallinfo2().uordblks;
    void *volatile block = malloc(50000);
    printf("%zu more kilobytes in use\n", (mallinfo2().uordblks - before) / 1000);
    free(block);
    return 0;
}
