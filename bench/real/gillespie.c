/* Simulates a ring of three genes, each of which represses the next, one reaction at a time with
 * Gillespie's direct method. It reads a seed, the rate of transcription and the Hill coefficient,
 * and prints the mean and the deviation of the first protein's count. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "random.h"

#define GENES 3

/* Times are in minutes, and rates per minute. */
#define DURATION 300
#define LEAK 0.01
#define TRANSLATION 2.0
#define RNA_DECAY 0.35
#define PROTEIN_DECAY 0.07
#define HALF_REPRESSION 40.0

enum { TRANSCRIBE, TRANSLATE, DEGRADE_RNA, DEGRADE_PROTEIN, KINDS };

struct cell {
    double transcription, hill;
    int rna[GENES], protein[GENES];
};

/* Fills in the rate of each reaction, and returns their sum. */
static double propensities(const struct cell *cell, double rates[GENES * KINDS]) {
    double total = 0;
    for (int gene = 0; gene < GENES; gene++) {
        double *rate = rates + gene * KINDS;
        double repressor = cell->protein[(gene + GENES - 1) % GENES] / HALF_REPRESSION;
        rate[TRANSCRIBE] = LEAK + cell->transcription / (1 + pow(repressor, cell->hill));
        rate[TRANSLATE] = TRANSLATION * cell->rna[gene];
        rate[DEGRADE_RNA] = RNA_DECAY * cell->rna[gene];
        rate[DEGRADE_PROTEIN] = PROTEIN_DECAY * cell->protein[gene];
        for (int kind = 0; kind < KINDS; kind++)
            total += rate[kind];
    }
    return total;
}

static void react(struct cell *cell, int reaction) {
    int gene = reaction / KINDS;
    switch (reaction % KINDS) {
    case TRANSCRIBE:
        cell->rna[gene]++;
        break;
    case TRANSLATE:
        cell->protein[gene]++;
        break;
    case DEGRADE_RNA:
        cell->rna[gene]--;
        break;
    case DEGRADE_PROTEIN:
        cell->protein[gene]--;
        break;
    }
}

int main(void) {
    uint64_t seed;
    struct cell cell = {.protein = {100}};
    if (scanf("%" SCNu64 " %lf %lf", &seed, &cell.transcription, &cell.hill) != 3) {
        fputs("expected: SEED TRANSCRIPTION HILL\n", stderr);
        return 2;
    }
    uint64_t random = seed;
    double time = 0, sum = 0, squares = 0;
    long reactions = 0;
    for (; time < DURATION; reactions++) {
        double rates[GENES * KINDS], total = propensities(&cell, rates);
        double wait = -log(uniform(&random)) / total;
        time += wait;
        sum += wait * cell.protein[0];
        squares += wait * cell.protein[0] * cell.protein[0];

        double left = uniform(&random) * total;
        int reaction = 0;
        while (reaction < GENES * KINDS - 1 && (left -= rates[reaction]) > 0)
            reaction++;
        react(&cell, reaction);
    }
    double mean = sum / time;
    printf("seed %" PRIu64 ": %ld reactions, mean %.3f, deviation %.3f\n", seed, reactions, mean,
           sqrt(squares / time - mean * mean));
    return 0;
}
