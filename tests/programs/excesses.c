/* Both ranks compute, and rank 1 does more: in a function of its own, or on one line of main. No
 * region is marked, so only samples show where. */
#include <mpi.h>
#include <string.h>

enum { STEPS = 4, SHARED_TURNS = 5000000, EXTRA_TURNS = 25000000 };

#define COMPUTE(turns)                                                                             \
    for (long turn = 0; turn < (turns); turn++)                                                    \
    sum += (double)turn

static volatile double sum;

__attribute__((noipa)) static void extra(void)
{
    COMPUTE(EXTRA_TURNS);
}

int main(int argc, char **argv)
{
    int rank, is_line = strcmp(argv[1], "line") == 0;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < STEPS; step++) {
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
