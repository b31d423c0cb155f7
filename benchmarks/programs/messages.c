/* Usage: messages KIND ROUNDS TIMES. Each round prints the nanoseconds of the floor, of the work
 * done past any tool through PMPI, and of the same through MPI. Only "pingpong" needs two ranks. */
#include "timing.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int rank;
static double sent, received;

#define LOOP(name, statements)                                                                     \
    static void name(long times)                                                                   \
    {                                                                                              \
        MPI_Request requests[2] __attribute__((unused));                                           \
        int flag __attribute__((unused));                                                          \
                                                                                                   \
        for (long i = 0; i < times; i++) {                                                         \
            statements;                                                                            \
        }                                                                                          \
    }

#define TO(peer) &sent, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD
#define FROM(peer) &received, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD

#define LOOPS(P)                                                                                   \
    LOOP(P##blocking, P##Send(TO(0)); P##Recv(FROM(0), MPI_STATUS_IGNORE))                         \
    LOOP(P##requests, P##Irecv(FROM(0), &requests[0]); P##Isend(TO(0), &requests[1]);              \
         P##Wait(&requests[0], MPI_STATUS_IGNORE); P##Wait(&requests[1], MPI_STATUS_IGNORE))       \
    LOOP(P##collective, P##Allreduce(&sent, &received, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD))    \
    LOOP(P##poll, P##Testany(1, &pending, &(int){ 0 }, &flag, MPI_STATUS_IGNORE))                  \
    LOOP(P##pingpong, if (rank == 0) P##Send(TO(1)); P##Recv(FROM(!rank), MPI_STATUS_IGNORE);      \
         if (rank == 1) P##Send(TO(0)))

static MPI_Request pending;

LOOPS(PMPI_)
LOOPS(MPI_)

#define KIND(name)                                                                                 \
    {                                                                                              \
#name, PMPI_##name, MPI_##name                                                             \
    }

int main(int argc, char **argv)
{
    static const struct kind {
        const char *name;
        loop_function *bare, *seen;
    } kinds[] = { KIND(blocking), KIND(requests), KIND(collective), KIND(poll), KIND(pingpong) };
    const struct kind *kind = NULL;

    for (size_t i = 0; argc == 4 && i < sizeof kinds / sizeof *kinds; i++)
        kind = strcmp(argv[1], kinds[i].name) == 0 ? &kinds[i] : kind;
    if (!kind)
        return 2;

    long times = strtol(argv[3], NULL, 10);

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Irecv(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_SELF, &pending);
    for (long round = strtol(argv[2], NULL, 10); round > 0; round--) {
        double floor_ns = nanoseconds_each(floor_loop, times);

        PMPI_Barrier(MPI_COMM_WORLD);

        double bare_ns = nanoseconds_each(kind->bare, times);
        double seen_ns = nanoseconds_each(kind->seen, times);

        if (rank == 0)
            printf("%f %f %f\n", floor_ns, bare_ns, seen_ns);
    }
    MPI_Send(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_SELF);
    MPI_Wait(&pending, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return 0;
}
