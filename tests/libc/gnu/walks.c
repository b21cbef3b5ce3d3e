/* Walks of a tree of files, and the patterns that name them. */
#define _GNU_SOURCE
#include "../sweep.h"
#include <fcntl.h>
#include <fts.h>
#include <ftw.h>
#include <glob.h>
#include <stdlib.h>
#include <unistd.h>
#include <wordexp.h>

/* The order of a folder's entries is not fixed, so the visits are summed. */
static long visits;
static int answer;

static int visit(const char *path, const struct stat *status, int type, struct FTW *place) {
    visits += (type + 1) * 1000 + strlen(path) * place->level + place->base;
    visits += !access(path + place->base, F_OK) * 100000;
    return strcmp(path, "tree/a") ? 0 : answer;
}

static int by_name(const FTSENT **left, const FTSENT **right) {
    return strcmp((*left)->fts_name, (*right)->fts_name);
}

void sweep_walks(void) {
    mkdir("tree", 0755), mkdir("tree/a", 0755), mkdir("tree/a/deep", 0755), mkdir("tree/b", 0755);
    close(creat("tree/a/deep/x.c", 0644)), close(creat("tree/y.c", 0644));
    symlink("..", "tree/b/up"), symlink("nowhere", "tree/z");
    for (int flags = 0; flags < 32; flags += 1 + (flags & 1) * 2) {
        visits = 0;
        answer = flags & FTW_ACTIONRETVAL ? FTW_SKIP_SUBTREE : 0;
        int result = nftw(flags & 1 ? "tree/" : "tree", visit, flags & FTW_CHDIR ? 9 : 1, flags);
        note("nftw %d: %d %ld", flags, result, visits);
    }
    note("%d", nftw("missing", visit, 1, 0));
    for (int round = 0; round < 6; round++) {
        int options = FTS_NOCHDIR | (round & 1 ? FTS_LOGICAL : FTS_PHYSICAL);
        FTS *walk = fts_open((char *[]){"tree", "missing", "tree/a", NULL}, options, by_name);
        for (FTSENT *entry; (entry = fts_read(walk));) {
            note("%s %s %d %d", entry->fts_path, entry->fts_name, entry->fts_level,
                 entry->fts_info);
            if (round >= 2 && entry->fts_info == FTS_D && below(2))
                note("%d", !fts_children(walk, 0));
            if (round >= 2 && !below(5))
                fts_set(walk, entry, below(2) ? FTS_SKIP : FTS_FOLLOW);
        }
        fts_close(walk);
    }
    for (int i = 0; i < 30 * SCALE; i++) {
        char pattern[64] = "tree/";
        add_one(pattern, "*|{b,a}|{y,z}*|*/*|{a/{deep,no},b}|no|{no,none}|[ab]/|*.{c,h}|{a");
        glob_t paths;
        int flags = draw() & (GLOB_BRACE | GLOB_MARK | GLOB_NOCHECK);
        int error = glob(pattern, flags, NULL, &paths);
        note("%s %x: %d", pattern, flags, error);
        for (size_t j = 0; !error && j < paths.gl_pathc; j++)
            note(" %s", paths.gl_pathv[j]);
    }
    setenv("HOME", "/home", 1);
    setenv("TWO", "a  b", 1);
    for (int i = 0; i < 30 * SCALE; i++) {
        char text[64] = "";
        for (int count = 1 + below(3); count--; add_one(text, " "))
            add_one(text,
                    "a|~/x|'$TWO'|\"$TWO\"|$TWO|x${TWO}y|$NONE|tree/*.c|no*|a\\ b|\"\"|;|`a`");
        wordexp_t words;
        int error = wordexp(text, &words, WRDE_NOCMD);
        note("%s: %d", text, error);
        for (size_t j = 0; !error && j < words.we_wordc; j++)
            note(" [%s]", words.we_wordv[j]);
    }
    finish("walks");
}
