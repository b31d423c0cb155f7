/* Passes messages round a ring and tells TAU of them, as a communication layer of its own would. */
#include <TAU.h>
#include <mpi.h>
#include <stdio.h>

enum { ROUNDS = 5, TAG = 40 };

int main(int argc, char **argv)
{
    TAU_PROFILE_TIMER(whole, "main()", "int (int, char **)", TAU_DEFAULT);
    TAU_PROFILE_TIMER(exchange, "exchange()", " ", TAU_COMMUNICATION);
    int rank, size, out[ROUNDS] = { 0 }, in[ROUNDS];

    TAU_PROFILE_START(whole);
    TAU_INIT(&argc, &argv);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    printf("%d is node %d\n", rank, TAU_PROFILE_GET_NODE());
    TAU_PROFILE_SET_NODE(rank);

    int right = (rank + 1) % size, left = (rank + size - 1) % size;

    /* Each rank meets the timers in another order. */
    for (int i = 0; i < size; i++) {
        TAU_START((rank + i) % size ? "guest" : "host");
        TAU_STOP((rank + i) % size ? "guest" : "host");
    }
    for (int count = 1; count <= ROUNDS; count++) {
        TAU_PROFILE_START(exchange);
        TAU_TRACE_SENDMSG(TAG, right, 4 * count);
        MPI_Sendrecv(out, count, MPI_INT, right, 0, in, count, MPI_INT, left, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
        TAU_TRACE_RECVMSG(TAG, left, 4 * count);
        TAU_PROFILE_STOP(exchange);
    }
    if (argc > 1) {
        TAU_TRACE_SENDMSG_REMOTE(TAG + 1, rank, 1000, right);
    }
    TAU_DB_DUMP();
    MPI_Finalize();
    TAU_PROFILE_STOP(whole);
    return 0;
}
