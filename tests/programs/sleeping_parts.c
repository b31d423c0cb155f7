/* An MPI program whose parts sleep for times that follow known laws.
 * Usage: sleeping_parts serial|log|linear MILLISECONDS
 * All ranks share `solve`, which takes that long on one rank. The first word chooses a further
 * part, which takes an eighth of that on 8 ranks. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unitrace.h>

enum { STEPS = 2 };

static void sleep_in(const char *region, double milliseconds)
{
    long ns = (long)(milliseconds * 1e6 / STEPS);
    struct timespec left = { ns / 1000000000, ns % 1000000000 };

    unitrace_begin(region);
    while (nanosleep(&left, &left) != 0)
        continue;
    unitrace_end(region);
}

int main(int argc, char **argv)
{
    int rank, ranks, doublings = 0;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    while (1 << doublings < ranks)
        doublings++;

    double whole = strtod(argv[2], NULL);

    for (int step = 0; step < STEPS; step++) {
        sleep_in("solve", whole / ranks);
        if (strcmp(argv[1], "serial") == 0 && rank == 0)
            sleep_in("setup", whole / 8);
        if (strcmp(argv[1], "log") == 0)
            sleep_in("tree", whole / 8 * doublings / 3);
        if (strcmp(argv[1], "linear") == 0)
            sleep_in("transpose", whole / 8 * (ranks - 1) / 7);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
