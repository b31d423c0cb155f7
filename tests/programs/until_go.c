/* Two ranks. After a number of quick collectives, rank 0 waits again and again for rank 1, which
 * sleeps in `solve`. That goes on until there is a file `go`, and for a least number of rounds.
 * A third argument is a number of quick collectives in each round. Rank 0 then prints the rounds.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <unitrace.h>

static void chat(int count)
{
    for (int i = 0, sum; i < count; i++)
        MPI_Allreduce(&i, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    int rank, rounds = 0;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    unitrace_begin("all");
    chat(atoi(argv[1]));
    for (int ends = 0; !ends || rounds < atoi(argv[2]); rounds++) {
        if (rank == 1) {
            UNITRACE_SCOPE("solve");
            usleep(20000);
            ends = access("go", F_OK) == 0;
        }
        MPI_Bcast(&ends, 1, MPI_INT, 1, MPI_COMM_WORLD);
        chat(argc > 3 ? atoi(argv[3]) : 0);
        if (rank == 0 && rounds == atoi(argv[2]) && !fopen("started", "w"))
            abort();
    }
    unitrace_end("all");
    if (rank == 0)
        printf("%d\n", rounds);
    MPI_Finalize();
    return 0;
}
