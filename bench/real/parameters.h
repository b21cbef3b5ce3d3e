/* The parameters of the real programs' jobs. Each driver says what it reads. */

static double between(struct line *line, double low, double high) {
    return low + (high - low) * below(line, 1u << 30) / (1u << 30);
}

/* Prints a space and a number of a range. */
static void put_between(struct line *line, double low, double high) {
    put_formatted(line, " %.6f", between(line, low, high));
}

static void nrlmsise(struct line *line, long job) {
    put_between(line, 100, 800);
    put_between(line, 70, 250);
    put_formatted(line, " %u", 1 + below(line, 365));
}

/* Stronger seasons make the epidemic chaotic, which would magnify the last bit of `cos`. */
static void gsl(struct line *line, long job) {
    put_formatted(line, "%.9f", between(line, 8, 20));
    put_between(line, 0.01, 0.1);
}

static void rebound(struct line *line, long job) {
    put_formatted(line, "%.9f", between(line, 7, 10));
    put_between(line, 0, 0.5);
}

/* A row of a table: a factor on all demands, and the water's level in each of the three tanks. */
static void epanet(struct line *line, long job) {
    put_formatted(line, "%.6f", between(line, 0.7, 1.3));
    for (int tank = 0; tank < 3; tank++)
        put_formatted(line, ",%.3f", between(line, 10, 30));
}

static void picosat(struct line *line, long job) {
    put_number(line, job + 1);
}

/* A row of a table: the second warrior's position, and the cycles until a tie. There are only 7,801
 * positions, so the cycles change each time that all have been used. */
static void pmars(struct line *line, long job) {
    put_formatted(line, "%ld,%ld", 100 + job * 4099 % 7801, 80000 - job / 7801);
}

static void gillespie(struct line *line, long job) {
    put_number(line, job + 1);
    put_between(line, 10, 30);
    put_between(line, 1.8, 2.6);
}

static void photon(struct line *line, long job) {
    put_number(line, job + 1);
    put_between(line, 0.5, 5);
    put_between(line, 50, 150);
    put_between(line, 0.7, 0.95);
}
