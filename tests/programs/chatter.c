/* All ranks exchange messages with all others for about a second, in reversed communicators too.
 * Rank 0 prints how long that took by the machine's true clock. */
#include "clocks.h"

#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <unitrace.h>

enum { ROUNDS = 30, BATCH = 100 };

/* Many messages go in batches, since each exchange takes a time slice on a busy machine. */
static void talk_to_all(MPI_Comm comm, int tag, long repeats)
{
    int rank, size, value, batch = repeats % BATCH == 0 ? BATCH : 1;
    MPI_Request requests[BATCH];

    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    for (int distance = 1; distance < size; distance++) {
        int to = (rank + distance) % size, from = (rank + size - distance) % size;

        for (long repeat = 0; repeat < repeats; repeat += batch) {
            for (int i = 0; i < batch; i++)
                MPI_Isend(&rank, 1, MPI_INT, to, tag, comm, &requests[i]);
            for (int i = 0; i < batch; i++)
                MPI_Recv(&value, 1, MPI_INT, from, tag, comm, MPI_STATUS_IGNORE);
            MPI_Waitall(batch, requests, MPI_STATUSES_IGNORE);
        }
    }
}

int main(int argc, char **argv)
{
    int *is_bent = dlsym(RTLD_DEFAULT, "skew_is_bent");
    int *is_started = dlsym(RTLD_DEFAULT, "skew_is_started");
    const char *repeats = getenv("REPEATS");
    MPI_Comm reversed;
    int rank;

    MPI_Init(&argc, &argv);
    if (is_started)
        *is_started = 1;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);

    double start = now();

    unitrace_begin("chatter");
    for (int round = 0; round < ROUNDS; round++) {
        if (is_bent)
            *is_bent = round >= ROUNDS / 3 && round < 2 * ROUNDS / 3;
        usleep(30000);
        talk_to_all(round % 2 ? reversed : MPI_COMM_WORLD, round % 5,
                    repeats ? strtol(repeats, NULL, 10) : 3);
    }
    unitrace_end("chatter");
    if (rank == 0)
        printf("%f\n", now() - start);
    MPI_Finalize();
    return 0;
}
