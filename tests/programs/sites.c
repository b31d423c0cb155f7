/* MPI calls from several places. Rank 0 runs the command that is its argument before the end. */
#include <mpi.h>
#include <stdlib.h>

static volatile int sink;

static inline __attribute__((always_inline)) void agree(void)
{
    MPI_Barrier(MPI_COMM_WORLD); /* inlined */
}

__attribute__((noinline)) static void exchange(void)
{
    MPI_Barrier(MPI_COMM_WORLD); /* first */
    MPI_Barrier(MPI_COMM_WORLD); /* second */
    agree();                     /* host */
    sink = 1;
}

__attribute__((noinline)) void predict(void)
{
    exchange(); /* by predict */
    sink = 2;
}

__attribute__((noinline)) void correct(void)
{
    for (int i = 0; i < 2; i++)
        exchange(); /* by correct */
    sink = 3;
}

int main(int argc, char **argv)
{
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    predict();
    correct();
    if (argc > 1 && rank == 0 && system(argv[1]) != 0)
        return 1;
    MPI_Finalize();
    return 0;
}
