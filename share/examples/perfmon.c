/* A sum over all ranks, between the two calls of CSC's perfmon. Rank 0 prints perfmon's table.
 *
 *     mpicc perfmon.c $(pkg-config --cflags --libs unitrace-perfmon)
 *     PERFMON_INTERVAL=0.01 mpirun -n 4 ./a.out */
#include <csc_perfmon.h>
#include <mpi.h>
#include <stdio.h>

enum { TERMS = 50000000 };

int main(int argc, char **argv)
{
    int rank, ranks;
    double part = 0, pi = 0;

    MPI_Init(&argc, &argv);
    csc_perfmon_begin();
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int term = rank; term < TERMS; term += ranks)
        part += (term % 2 ? -4.0 : 4.0) / (2.0 * term + 1);
    MPI_Reduce(&part, &pi, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("pi is %.4f\n", pi);
    csc_perfmon_end();
    return MPI_Finalize();
}
