/* Two ranks swap a number, but both receive before they send, so the job hangs. Run
 * `unitrace status` in another terminal to see why.
 *
 *     mpicc -g deadlock.c $(pkg-config --cflags --libs unitrace) && mpirun -n 2 ./a.out */
#include <mpi.h>
#include <stdio.h>

static int swap(int mine, int partner)
{
    int theirs;

    MPI_Recv(&theirs, 1, MPI_INT, partner, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Send(&mine, 1, MPI_INT, partner, 0, MPI_COMM_WORLD);
    return theirs;
}

int main(int argc, char **argv)
{
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    printf("rank %d got %d\n", rank, swap(rank, rank ^ 1));
    MPI_Finalize();
    return 0;
}
