/* Rank 0 sends rank 1 batches of messages, and both tell TAU of them as the arguments say: before
 * or after the MPI calls, and how exactly. Each batch comes with one message that MPI never sees.
 */
#define TRACING_ON
#include <TAU.h>
#include <mpi.h>
#include <string.h>

enum { BATCHES = 3, BATCH = 400, TAG = 7, OTHER_TAG = 8, OTHER_BYTES = 1000 };

static int rank;

static void announce(int count, int tag, int bytes)
{
    for (int i = 0; i < count; i++) {
        if (rank == 0) {
            TAU_TRACE_SENDMSG(tag, 1, bytes);
        } else {
            TAU_TRACE_RECVMSG(tag, 0, bytes);
        }
    }
}

/* In the communicator, the two ranks have each other's numbers. */
static void carry(int batch, MPI_Comm comm)
{
    MPI_Request request = MPI_REQUEST_NULL;
    int value = 0;

    if (batch == 0 && rank == 0)
        MPI_Send(&value, 1, MPI_INT, 0, TAG, comm);
    else if (batch == 0)
        MPI_Recv(&value, 1, MPI_INT, 1, TAG, comm, MPI_STATUS_IGNORE);
    else if (batch == 1 && rank == 0)
        MPI_Isend(&value, 1, MPI_INT, 0, TAG, comm, &request);
    else if (rank == 1)
        MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, TAG, comm, &request);
    else if (MPI_Send_init(&value, 1, MPI_INT, 0, TAG, comm, &request) == MPI_SUCCESS)
        MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (request != MPI_REQUEST_NULL)
        MPI_Request_free(&request);
}

int main(int argc, char **argv)
{
    int is_before = strcmp(argv[1], "before") == 0;
    int tag = strcmp(argv[2], "own tag") == 0 ? 99 : TAG;
    int bytes = strcmp(argv[2], "own size") == 0 ? 1 : sizeof(int);
    MPI_Comm reversed;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    for (int batch = 0; batch < BATCHES; batch++) {
        announce(is_before ? BATCH : 0, tag, bytes);
        for (int i = 0; i < BATCH; i++)
            carry(batch, reversed);
        announce(is_before ? 0 : BATCH, tag, bytes);
        announce(rank == 0, OTHER_TAG, OTHER_BYTES);
        MPI_Barrier(MPI_COMM_WORLD);
        announce(rank == 1, OTHER_TAG, OTHER_BYTES);
    }
    return MPI_Finalize();
}
