/* Rank R waits at three barriers and visits "work" R + 1 times. Argument R + 1, if there is one,
 * is its TAU node and context, as N.C. */
#include <mpi.h>
#include <string.h>
#include <unitrace.h>

int main(int argc, char **argv)
{
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank + 1 < argc) {
        char *context = argv[rank + 1];

        unitrace_metadata("TAU node", strsep(&context, "."));
        if (context)
            unitrace_metadata("TAU context", context);
    }
    for (int i = 0; i < 3; i++)
        MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; i <= rank; i++) {
        UNITRACE_SCOPE("work");
    }
    return MPI_Finalize();
}
