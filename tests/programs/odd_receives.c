/* Rank 0 takes rank 1's first message in some odd way. Then it waits for five more with the same
 * envelope, each 50 ms late. */
#include "check.h"

#include <mpi.h>
#include <unistd.h>

enum { LATER = 5 };

static MPI_Comm comm;
static MPI_Request request;
static int out[2] = { 1, 2 }, first[2];

static void post(int count)
{
    MPI_Irecv(first, count, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &request);
}

static void freed(void)
{
    post(2);
    CHECK(MPI_Request_free(&request) == MPI_SUCCESS && request == MPI_REQUEST_NULL);
}

static void freed_persistent(void)
{
    MPI_Recv_init(first, 2, MPI_INT, 1, 0, comm, &request);
    MPI_Start(&request);
    CHECK(MPI_Request_free(&request) == MPI_SUCCESS && request == MPI_REQUEST_NULL);
}

static void freed_after_a_cancelled_one(void)
{
    MPI_Irecv(first, 2, MPI_INT, 1, 99, comm, &request);
    MPI_Cancel(&request);
    MPI_Request_free(&request);
    freed();
}

static void never_waited_for(void)
{
    post(2);
}

static void truncated(void)
{
    CHECK(MPI_Recv(first, 1, MPI_INT, MPI_ANY_SOURCE, 0, comm, MPI_STATUS_IGNORE) != MPI_SUCCESS);
}

static void truncated_in_wait(void)
{
    post(1);
    CHECK(MPI_Wait(&request, MPI_STATUS_IGNORE) != MPI_SUCCESS);
}

static void truncated_in_waitany(void)
{
    int index;

    post(1);
    CHECK(MPI_Waitany(2, (MPI_Request[]){ MPI_REQUEST_NULL, request }, &index, MPI_STATUS_IGNORE) !=
          MPI_SUCCESS);
}

static void truncated_in_waitall(void)
{
    post(1);
    CHECK(MPI_Waitall(1, &request, MPI_STATUSES_IGNORE) != MPI_SUCCESS);
}

/* The program never hears of this error, so it must not get it from our asking. */
static void truncated_and_freed(void)
{
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
    post(1);
    MPI_Request_free(&request);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(freed),
        SCENARIO(freed_persistent),
        SCENARIO(freed_after_a_cancelled_one),
        SCENARIO(never_waited_for),
        SCENARIO(truncated),
        SCENARIO(truncated_in_wait),
        SCENARIO(truncated_in_waitany),
        SCENARIO(truncated_in_waitall),
        SCENARIO(truncated_and_freed),
    };
    int rank, in;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    if (rank == 0) {
        play(scenarios, COUNT_OF(scenarios), argv);
    } else {
        usleep(20000);
        MPI_Send(out, 2, MPI_INT, 0, 0, comm);
    }
    for (int i = 0; i < LATER; i++) {
        if (rank == 0) {
            MPI_Recv(&in, 1, MPI_INT, 1, 0, comm, MPI_STATUS_IGNORE);
        } else {
            usleep(50000);
            MPI_Send(out, 1, MPI_INT, 0, 0, comm);
        }
    }
    if (rank == 0 && strncmp(argv[1], "truncated", strlen("truncated")) != 0)
        CHECK(first[1] == 2);
    if (strcmp(argv[1], "freed") == 0)
        MPI_Comm_disconnect(&comm);
    return MPI_Finalize();
}
