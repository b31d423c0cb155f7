/* Hangs, or only waits, in the way that the argument names. Each rank first writes its process id
 * to a file. Those that are busy go on once there is a file "go". */
#include "check.h"

#include <mpi.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <unistd.h>
#include <unitrace.h>

#define IS(name) (strcmp(how, name) == 0)
#define WORLD MPI_COMM_WORLD

static int rank, size, value;
static sem_t has_called_mpi;

static void be_busy(void)
{
    UNITRACE_SCOPE("busy");

    while (access("go", F_OK) != 0)
        usleep(5000);
}

static void receive(int peer, MPI_Comm comm)
{
    MPI_Recv(&value, 1, MPI_INT, peer, 7, comm, MPI_STATUS_IGNORE); /* the receive */
    value++;
}

static void wait_for_both_others(void)
{
    MPI_Request requests[3];
    int values[3];

    for (int i = 0; i < 3; i++)
        MPI_Irecv(&values[i], 1, MPI_INT, i == rank ? MPI_PROC_NULL : i, 20 + i, WORLD,
                  &requests[i]);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
}

/* Rank 0 has rank 1's message, and waits only for rank 2's. So there is no cycle. */
static void seem_to_deadlock(void)
{
    if (rank == 2)
        be_busy();
    if (rank == 0)
        wait_for_both_others();
    MPI_Send(&value, 1, MPI_INT, rank == 0, rank == 0 ? 7 : 20 + rank, WORLD);
    if (rank == 1)
        receive(0, WORLD);
}

static void *send_later(void *unused)
{
    MPI_Sendrecv_replace(&(int){ 0 }, 1, MPI_INT, 0, 0, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    sem_post(&has_called_mpi);
    be_busy();
    MPI_Send(&value, 1, MPI_INT, 1 - rank, 7, WORLD);
    return unused;
}

static void *receive_in_thread(void *unused)
{
    receive(1 - rank, WORLD);
    return unused;
}

/* Rank 0 waits for rank 1, and after "go" it is the other way round. */
static void take_turns(void)
{
    if (rank == 0) {
        receive(1, WORLD);
        pause();
    }
    be_busy();
    MPI_Send(&value, 1, MPI_INT, 0, 7, WORLD);
    receive(0, WORLD);
}

static void poll_in_vain(void)
{
    for (int has_come = 0; !has_come;)
        MPI_Iprobe(MPI_ANY_SOURCE, 7, WORLD, &has_come, MPI_STATUS_IGNORE);
}

static void wait_in_messages(const char *how, MPI_Comm reversed)
{
    pthread_t thread;
    MPI_Request request;

    if (IS("sent_ahead")) {
        MPI_Isend(&size, 1, MPI_INT, 1 - rank, 8, WORLD, &request);
        receive(1 - rank, WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    if (IS("reused")) {
        MPI_Irecv(&value, 1, MPI_INT, rank, 111, WORLD, &request);
        MPI_Send(&size, 1, MPI_INT, rank, 111, WORLD);
        PMPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Irecv(&value, 1, MPI_INT, 1 - rank, 222, WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    if (IS("turns"))
        take_turns();
    if (IS("joined")) {
        pthread_create(&thread, NULL, receive_in_thread, NULL);
        pthread_join(thread, NULL);
    }
    if (IS("receives"))
        receive((rank + 1) % size, WORLD);
    if (IS("sends"))
        MPI_Ssend(&value, 1, MPI_INT, rank, 9, reversed);
    if (IS("anyone"))
        receive(MPI_ANY_SOURCE, WORLD);
    if (IS("requests"))
        wait_for_both_others();
    if (IS("no_cycle"))
        seem_to_deadlock();
    if (IS("polls"))
        poll_in_vain();
    if (IS("helped")) {
        sem_init(&has_called_mpi, 0, 0);
        pthread_create(&thread, NULL, send_later, NULL);
        sem_wait(&has_called_mpi);
        receive(1 - rank, WORLD);
        pthread_join(thread, NULL);
    }
}

static void wait_in_collectives(const char *how)
{
    MPI_Request request;

    if ((IS("barrier") || IS("ibarrier")) && rank == 2)
        be_busy();
    if (IS("barrier") || (IS("finalized") && rank != 1) || (IS("mismatch") && rank == 0))
        MPI_Barrier(WORLD); /* the barrier */
    else if (IS("mismatch"))
        MPI_Bcast(&value, 1, MPI_INT, 0, WORLD);
    if (IS("ibarrier")) {
        MPI_Ibarrier(WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
    }
}

/* In a line of ranks, the first two exchange messages, and all other blocks are empty. */
static void wait_for_neighbours(const char *how)
{
    int counts[2] = { rank == 1, rank == 0 }, places[2] = { 0 };
    MPI_Comm line;

    MPI_Cart_create(WORLD, 1, &size, (int[]){ 0 }, 0, &line);
    MPI_Comm_set_name(line, "line");
    if (IS("neighbours_busy") && rank == 2)
        be_busy();
    /* Over UCX, Open MPI 4 lets tag 0 and MPI_ANY_TAG match the messages of this collective. */
    if (IS("neighbours_stuck") && rank == 0)
        MPI_Recv(&value, 1, MPI_INT, 1, 77, line, MPI_STATUS_IGNORE);
    MPI_Neighbor_alltoallv(&size, counts, places, MPI_INT, &value, counts, places, MPI_INT, line);
    MPI_Barrier(line);
}

int main(int argc, char **argv)
{
    const char *how = argv[1];
    MPI_Comm reversed;
    char name[32];
    int provided;

    MPI_Init_thread(&argc, &argv,
                    IS("helped") || IS("joined") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE,
                    &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    MPI_Comm_set_name(reversed, "reversed");
    snprintf(name, sizeof name, "pid%d", rank);

    FILE *file = fopen(name, "w");

    CHECK(file && fprintf(file, "%d\n", getpid()) > 0 && fclose(file) == 0);
    unitrace_begin("solve");
    wait_in_messages(how, reversed);
    wait_in_collectives(how);
    if (strstr(how, "neighbours"))
        wait_for_neighbours(how);
    unitrace_end("solve");
    MPI_Finalize();
    return 0;
}
