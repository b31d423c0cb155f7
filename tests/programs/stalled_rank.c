/* All ranks do the same: they fill some windows of the journal as fast as they can, and meet. Each
 * prints its number and how long the filling has taken. */
#include "clocks.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unitrace.h>

int main(int argc, char **argv)
{
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    unitrace_counter noise = unitrace_counter_define("noise", "");
    double start = now();

    /* Random values make no repeats, so few records fill a window. */
    unitrace_begin("fill");
    for (long left = strtol(argv[1], NULL, 10); left > 0; left--)
        unitrace_counter_record(noise, drand48());
    unitrace_end("fill");
    printf("%d %.9f\n", rank, now() - start);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
