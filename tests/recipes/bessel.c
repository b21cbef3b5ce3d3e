/* Integrates a Bessel function up to its nth zero, and solves a linear system, both with GSL. */
#include <gsl/gsl_integration.h>
#include <gsl/gsl_linalg.h>
#include <gsl/gsl_sf_bessel.h>
#include <stdio.h>
#include <stdlib.h>

static double bessel(double x, void *unused) {
    return gsl_sf_bessel_J0(x);
}

int main(int argc, char **argv) {
    double zero = gsl_sf_bessel_zero_J0(atoi(argv[1])), area, error;
    gsl_function function = {bessel};
    gsl_integration_workspace *workspace = gsl_integration_workspace_alloc(1000);
    gsl_integration_qags(&function, 0, zero, 0, 1e-9, 1000, workspace, &area, &error);

    double cells[] = {zero, 1, 1, 2}, right[] = {area, 1};
    gsl_matrix_view matrix = gsl_matrix_view_array(cells, 2, 2);
    gsl_vector_view vector = gsl_vector_view_array(right, 2);
    gsl_linalg_cholesky_decomp1(&matrix.matrix);
    gsl_linalg_cholesky_svx(&matrix.matrix, &vector.vector);
    printf("zero %.9g, area %.9g, solution %.9g %.9g\n", zero, area, right[0], right[1]);
}
