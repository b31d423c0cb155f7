/* Rank 0 computes after MPI_Finalize, and prints for how much processor time. */
#include <mpi.h>
#include <stdio.h>
#include <time.h>

int main(int argc, char **argv)
{
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Finalize();
    if (rank > 0)
        return 0;

    clock_t start = clock();

    while (clock() - start < CLOCKS_PER_SEC * 3 / 10)
        ;
    puts("0.3");
    return 0;
}
