/* Prints the inputs of a workload, one job a line, all different.
 *
 *     inputs WORKLOAD END [FIRST] */
#include "generator.h"
#include "pieces.h"
#include "words.h"

#include "documents.h"
#include "large/markdown.h"
#include "large/pieces.h"
#include "real/parameters.h"

/* Writes two to six pieces, each between two strings. */
static void mix(struct line *line, const char *const *pieces, unsigned count, const char *before,
                const char *after) {
    for (int left = 2 + below(line, 5); left > 0; left--) {
        put(line, before);
        for (const char *at = pieces[below(line, count)]; *at; at++) {
            if (*at == '@')
                put_number(line, 1 + below(line, 999));
            else
                *line->end++ = *at;
        }
        put(line, after);
    }
}

static void nbody(struct line *line, long job) {
    put_number(line, job + 1);
}

/* The longest of ten Collatz sequences. Both the branches and the lengths of the loops depend on
 * the numbers, and neighbouring jobs get unrelated ones. No value outgrows 32 bits. */
static void abalone_sweep(struct line *line, long job) {
    long scattered = job * 40503 % 99991, stride = 1 + job / 99991;
    put_formatted(
        line,
        "const steps = func(n) => { var count = 0; while (n != 1) { "
        "if (n %% 2 == 0) { n = n / 2; } else { n = 3 * n + 1; } count = count + 1; } count; }; "
        "var longest = 0; var i = 0; while (i < 10) { var length = steps(%ld + i * %ld); "
        "if (length > longest) { longest = length; } i = i + 1; } outn(longest);",
        1 + scattered, stride);
}

static void abalone_mixed(struct line *line, long job) {
    put_formatted(line, "var r = %ld;", job % 1000);
    mix(line, slug_pieces, COUNT(slug_pieces), " ", "");
    put_formatted(line, " outn(r + %ld);", job);
}

/* The same search as in `abalone_sweep`. */
static void lua_sweep(struct line *line, long job) {
    put_formatted(
        line,
        "local function steps(n) local count = 0 while n ~= 1 do "
        "if n %% 2 == 0 then n = n // 2 else n = 3 * n + 1 end count = count + 1 end return "
        "count end "
        "local longest = 0 for i = 0, 9 do longest = math.max(longest, steps(%ld + i * %ld)) "
        "end print(longest)",
        1 + job * 40503 % 99991, 1 + job / 99991);
}

/* Some of these fail, on purpose, and each prints several lines. */
static void lua_mixed(struct line *line, long job) {
    put_formatted(line, "print('script', %ld)", job);
    mix(line, lua_pieces, COUNT(lua_pieces), " do ", " end");
}

static void javascript(struct line *line, long job) {
    put_formatted(line, "const out = ['script %ld'];", job);
    mix(line, javascript_pieces, COUNT(javascript_pieces), " { ", " }");
    put(line, " out.join('\\n');");
}

static void sql(struct line *line, long job) {
    put(line, "CREATE TABLE t(id INTEGER PRIMARY KEY, name TEXT, score INTEGER);");
    put_formatted(line, " INSERT INTO t(name, score) VALUES ('job', %ld)", job);
    for (int left = 4 + below(line, 20); left > 0; left--) {
        const char *name = any_word(line);
        put_formatted(line, ", ('%s', %u)", name, below(line, 1000));
    }
    put(line, "; SELECT score FROM t WHERE id = 1;");
    mix(line, sql_pieces, COUNT(sql_pieces), " ", "");
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        line_writer *write_line;
    } workloads[] = {{"nbody", nbody},
                     {"abalone-sweep", abalone_sweep},
                     {"abalone-mixed", abalone_mixed},
                     {"json", json},
                     {"expat", xml},
                     {"lua-sweep", lua_sweep},
                     {"lua-mixed", lua_mixed},
                     {"cmark", markdown},
                     {"cjson", json},
                     {"quickjs", javascript},
                     {"sqlite", sql},
                     {"nrlmsise", nrlmsise},
                     {"gsl", gsl},
                     {"rebound", rebound},
                     {"epanet", epanet},
                     {"picosat", picosat},
                     {"pmars", pmars},
                     {"gillespie", gillespie},
                     {"photon", photon}};
    for (size_t index = 0; (argc == 3 || argc == 4) && index < COUNT(workloads); index++) {
        if (strcmp(argv[1], workloads[index].name) == 0) {
            print_lines(workloads[index].write_line, argv + 2);
            return 0;
        }
    }
    fputs("usage: inputs WORKLOAD END [FIRST], where WORKLOAD is one of", stderr);
    for (size_t index = 0; index < COUNT(workloads); index++)
        fprintf(stderr, " %s", workloads[index].name);
    fputc('\n', stderr);
    return 2;
}
