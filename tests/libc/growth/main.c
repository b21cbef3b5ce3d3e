/* Work on N files or mappings must cost about N times the work on one. A job's clock counts its
 * fuel, so this test has no native equal and does not depend on the machine's speed. */
#define _GNU_SOURCE
#include <assert.h>
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { FEW = 120, MANY = 8 * FEW };

static char *name(const char *stem, int number) {
    static char names[2][32];
    static int turn;
    sprintf(names[turn ^= 1], "folder/%s%d", stem, number);
    return names[turn];
}

static void create(int count) {
    for (int i = 0; i < count; i++)
        assert(!close(creat(name("old", i), 0644)));
}

static void find(int count) {
    for (int i = 0; i < 2 * count; i++)
        assert(!access(name("old", i), R_OK) == (i < count));
}

static void move(int count) {
    for (int i = count; i--;)
        assert(!rename(name("old", i), name("new", i)));
}

/* Each file is replaced while the folder is being read, and must be listed once all the same. */
static void list(int count) {
    DIR *folder = opendir("folder");
    for (struct dirent *entry; (entry = readdir(folder));) {
        int number;
        if (sscanf(entry->d_name, "new%d", &number) != 1)
            continue;
        assert(number == --count && !unlink(name("new", number)));
        close(creat(name("new", number), 0644));
    }
    assert(!count && !closedir(folder));
}

/* The folder serves as a queue, while another reader holds it open. */
static void drain(int count) {
    DIR *holder = opendir("folder");
    for (int i = 0; i < count; i++) {
        _Alignas(struct dirent) char records[96];
        int folder = open("folder", O_RDONLY);
        assert(getdents64(folder, records, sizeof records) > 48);
        assert(!unlinkat(folder, ((struct dirent *)(records + 48))->d_name, 0));
        close(folder);
    }
    closedir(holder);
}

static void open_streams(int count) {
    static FILE *streams[MANY];
    for (int i = 0; i < count; i++)
        assert(fileno(streams[i] = fopen("/dev/null", "r")) == i + 3);
    for (int i = 0; i < count; i++)
        fclose(streams[i]);
}

static void map(int count) {
    static char *pages[MANY];
    for (int i = 0; i < count; i++)
        pages[i] = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < count; i++)
        assert(!msync(pages[i], 1, MS_SYNC) && !munmap(pages[i], 1));
}

static void do_nothing(void) {}

static void register_handlers(int count) {
    for (int i = 0; i < count; i++)
        assert(!atexit(do_nothing));
}

#define STEP(function) {#function, function}

static struct step {
    const char *name;
    void (*run)(int count);
    long costs[2];
} steps[] = {STEP(create), STEP(find),         STEP(move), STEP(list),
             STEP(drain),  STEP(open_streams), STEP(map),  STEP(register_handlers)};

static long nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

int main(void) {
    for (int round = 0; round < 2; round++) {
        assert(!mkdir("folder", 0755));
        for (struct step *step = steps; step != (&steps)[1]; step++) {
            long start = nanoseconds();
            step->run(round ? MANY : FEW);
            step->costs[round] = (nanoseconds() - start) * (round ? FEW : MANY);
            if (round && step->costs[1] < step->costs[0] * 3 / 2)
                printf("%s scales\n", step->name);
        }
        assert(!rmdir("folder"));
    }
    return 0;
}
