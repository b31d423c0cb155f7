/* Heat flowing along a rod, one piece for each rank. The last rank has more cells than the others,
 * so they wait for it: the report shows that under "relax" and "MPI_Allreduce".
 *
 *     mpicc -O2 -g heat.c $(pkg-config --cflags --libs unitrace) && mpirun -n 4 ./a.out */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unitrace.h>

enum { CELLS = 400000, STEPS = 400 };

/* rod[0] and rod[cells + 1] are copies of the neighbours' outer cells. */
static void exchange(double *rod, int cells, int left, int right)
{
    UNITRACE_FUNCTION();
    MPI_Sendrecv(&rod[1], 1, MPI_DOUBLE, left, 0, &rod[cells + 1], 1, MPI_DOUBLE, right, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(&rod[cells], 1, MPI_DOUBLE, right, 1, &rod[0], 1, MPI_DOUBLE, left, 1,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Returns the sum of the squared changes. */
static double relax(double *rod, int cells)
{
    UNITRACE_FUNCTION();
    double before = rod[0], residual = 0;

    for (int i = 1; i <= cells; i++) {
        double change = (before - 2 * rod[i] + rod[i + 1]) / 4;

        before = rod[i];
        rod[i] += change;
        residual += change * change;
    }
    return residual;
}

int main(int argc, char **argv)
{
    unitrace_counter residuals = unitrace_counter_define("residual", NULL);
    double residual = 0;
    int rank, size;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    int cells = rank == size - 1 ? 3 * CELLS : CELLS;
    double *rod = calloc((size_t)cells + 2, sizeof *rod);

    if (!rod)
        return MPI_Abort(MPI_COMM_WORLD, 1);
    for (int i = 1; i <= cells; i++)
        rod[i] = 1 + i % 100;
    for (int step = 0; step < STEPS; step++) {
        UNITRACE_SCOPE("step");
        exchange(rod, cells, rank > 0 ? rank - 1 : MPI_PROC_NULL,
                 rank < size - 1 ? rank + 1 : MPI_PROC_NULL);
        residual = relax(rod, cells);
        MPI_Allreduce(MPI_IN_PLACE, &residual, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        if (rank == 0)
            unitrace_counter_record(residuals, residual);
    }
    if (rank == 0)
        printf("residual after %d steps: %g\n", STEPS, residual);
    free(rod);
    MPI_Finalize();
    return 0;
}
