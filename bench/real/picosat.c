/* Solves a random 3-SAT formula at the ratio where half of them are satisfiable. It reads the
 * formula's seed. Build it with the unmodified sources of PicoSAT. */
#include <inttypes.h>
#include <stdio.h>

#include "picosat.h"
#include "random.h"

#define VARIABLES 150
#define CLAUSES (VARIABLES * 426 / 100)

static void add_clause(PicoSAT *solver, uint64_t *random) {
    int variables[3] = {0};
    for (int count = 0; count < 3;) {
        int variable = 1 + random_bits(random) % VARIABLES;
        if (variable != variables[0] && variable != variables[1]) {
            variables[count++] = variable;
            picosat_add(solver, random_bits(random) & 1 ? variable : -variable);
        }
    }
    picosat_add(solver, 0);
}

int main(void) {
    uint64_t seed;
    if (scanf("%" SCNu64, &seed) != 1) {
        fputs("expected: SEED\n", stderr);
        return 2;
    }
    PicoSAT *solver = picosat_init();
    uint64_t random = seed;
    for (int clause = 0; clause < CLAUSES; clause++)
        add_clause(solver, &random);
    int answer = picosat_sat(solver, -1);
    printf("seed %" PRIu64 ": %s after %llu decisions\n", seed,
           answer == PICOSAT_SATISFIABLE ? "satisfiable" : "unsatisfiable",
           picosat_decisions(solver));
    picosat_reset(solver);
    return 0;
}
