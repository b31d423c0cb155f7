/* Sums an energy over all pairs of particles. The guide "My job is slow" makes it faster. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <unitrace.h>

enum { PARTICLES = 6000, STEPS = 20 };

static double places[PARTICLES];

static double energy_of_share(int rank, int ranks)
{
    UNITRACE_FUNCTION();
    double energy = 0;

    for (int i = rank * PARTICLES / ranks; i < (rank + 1) * PARTICLES / ranks; i++) {
        for (int k = 0; k < i; k++)
            energy += 1 / sqrt(1 + fabs(places[i] - places[k]));
    }
    return energy;
}

int main(int argc, char **argv)
{
    int rank, ranks;
    double energy = 0;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int step = 0; step < STEPS; step++) {
        for (int i = 0; i < PARTICLES; i++)
            places[i] = sin(i + step);
        energy = energy_of_share(rank, ranks);
        MPI_Allreduce(MPI_IN_PLACE, &energy, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    if (rank == 0)
        printf("energy %.6g\n", energy);
    MPI_Finalize();
    return 0;
}
