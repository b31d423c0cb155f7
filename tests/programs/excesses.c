/* Both ranks compute, and rank 1 does more: in a function of its own, or on one line of main. Or
 * they call that function in turn, from two places. No region is marked, so only samples show
 * where.
 */
#include <mpi.h>
#include <string.h>

enum { STEPS = 4, SHARED_TURNS = 5000000, EXTRA_TURNS = 25000000 };

#define COMPUTE(turns)                                                                             \
    for (long turn = 0; turn < (turns); turn++)                                                    \
    sum += (double)turn

static volatile double sum;

__attribute__((noinline)) static void extra(void)
{
    COMPUTE(EXTRA_TURNS);
}

static void take_turn(int rank)
{
    if (rank == 0) {
        extra();
        MPI_Send(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);
        MPI_Recv(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else {
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        extra();
        MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
    }
}

int main(int argc, char **argv)
{
    int rank, is_line = strcmp(argv[1], "line") == 0;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < STEPS; step++) {
        if (strcmp(argv[1], "turns") == 0) {
            take_turn(rank);
            continue;
        }
        COMPUTE(SHARED_TURNS);
        if (rank == 1 && is_line)
            COMPUTE(EXTRA_TURNS); /* the excess */
        else if (rank == 1)
            extra();
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
