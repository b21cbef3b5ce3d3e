/* Simulates the hydraulics and the water quality of the network in the file argv[1], and prints the
 * lowest pressure at a consumer, the pumps' energy and the mean quality at the end.
 * Build it with the unmodified sources of EPANET. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "epanet2_2.h"

/* Lower codes are warnings. */
#define FIRST_ERROR 101

static void check(int code) {
    if (code >= FIRST_ERROR) {
        char message[EN_MAXMSG + 1];
        EN_geterror(code, message, EN_MAXMSG);
        fprintf(stderr, "%s\n", message);
        exit(1);
    }
}

static double node_value(EN_Project project, int node, int property) {
    double value;
    check(EN_getnodevalue(project, node, property, &value));
    return value;
}

static double lowest_pressure(EN_Project project, int nodes) {
    double lowest = INFINITY;
    for (int node = 1; node <= nodes; node++) {
        if (node_value(project, node, EN_BASEDEMAND) > 0)
            lowest = fmin(lowest, node_value(project, node, EN_PRESSURE));
    }
    return lowest;
}

static double pumping_power(EN_Project project, int links) {
    double total = 0;
    for (int link = 1; link <= links; link++) {
        int type;
        double power = 0;
        check(EN_getlinktype(project, link, &type));
        if (type == EN_PUMP)
            check(EN_getlinkvalue(project, link, EN_ENERGY, &power));
        total += power;
    }
    return total;
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: epanet NETWORK\n", stderr);
        return 2;
    }
    EN_Project project;
    int nodes, links;
    check(EN_createproject(&project));
    check(EN_open(project, argv[1], "/dev/null", ""));
    check(EN_setstatusreport(project, EN_NO_REPORT));
    check(EN_getcount(project, EN_NODECOUNT, &nodes));
    check(EN_getcount(project, EN_LINKCOUNT, &links));
    check(EN_openH(project));
    check(EN_initH(project, EN_NOSAVE));
    check(EN_openQ(project));
    check(EN_initQ(project, EN_NOSAVE));

    double pressure = INFINITY, energy = 0, quality = 0;
    long time, step, quality_step;
    do {
        check(EN_runH(project, &time));
        check(EN_runQ(project, &time));
        pressure = fmin(pressure, lowest_pressure(project, nodes));
        double power = pumping_power(project, links);
        check(EN_nextH(project, &step));
        check(EN_nextQ(project, &quality_step));
        energy += power * step / 3600;
    } while (step > 0);
    for (int node = 1; node <= nodes; node++)
        quality += node_value(project, node, EN_QUALITY) / nodes;

    check(EN_closeQ(project));
    check(EN_closeH(project));
    check(EN_deleteproject(project));
    printf("%.3f psi, %.2f kWh, quality %.3f\n", pressure, energy, quality);
    return 0;
}
