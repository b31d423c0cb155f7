/* Usage: delays FAULT. Plants delays of a known length, four times over. Each rank prints for how
 * long it has really been late, since a sleep may last longer than asked. On stderr it says if it
 * had to wait for another at the start, which is a delay that nobody planted. */
#include "check.h"

#include <mpi.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>
#include <unitrace.h>

enum { ROUNDS = 4, DELAY_US = 150000, STALL_US = 15000, LARGE = 1 << 18, BUSY_CALLS = 20000 };

#define WORLD MPI_COMM_WORLD
#define IS(name) (strcmp(fault, name) == 0)

static const char *fault;
static int rank, size, value, large[LARGE];
static double late_s;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t barrier;

static void assemble(void)
{
    UNITRACE_FUNCTION();
    double start = PMPI_Wtime();

    usleep(DELAY_US);
    late_s += PMPI_Wtime() - start;
}

static void send_to(int peer)
{
    MPI_Send(&value, 1, MPI_INT, peer, 0, WORLD);
}

static void receive_from(int peer)
{
    MPI_Recv(&value, 1, MPI_INT, peer, 0, WORLD, MPI_STATUS_IGNORE); /* the receive */
}

/* The later request is completed first, though the earlier one has the first message. */
static void receive_out_of_order(void)
{
    MPI_Request requests[2];

    MPI_Irecv(&large[0], 1, MPI_INT, 1, 0, WORLD, &requests[0]);
    MPI_Irecv(&large[1], 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &requests[1]);
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE); /* the wait */
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
}

static void await_message(void)
{
    MPI_Request request;
    int is_there = 0;

    if (IS("test")) {
        MPI_Irecv(&value, 1, MPI_INT, 1, 0, WORLD, &request);
        while (!is_there)
            MPI_Test(&request, &is_there, MPI_STATUS_IGNORE); /* the test */
        return;
    }
    while (IS("iprobe") && !is_there)
        MPI_Iprobe(1, 0, WORLD, &is_there, MPI_STATUS_IGNORE); /* the iprobe */
    if (IS("probe"))
        MPI_Probe(1, 0, WORLD, MPI_STATUS_IGNORE); /* the probe */
    if (IS("wait"))
        receive_out_of_order();
    else
        receive_from(1);
}

static void late_sender(void)
{
    if (rank == 0)
        await_message();
    if (rank == 1 && IS("wait"))
        send_to(0);
    if (rank == 1) {
        assemble();
        send_to(0);
    }
}

static void late_receiver(void)
{
    MPI_Request request;

    if (rank == 1) {
        assemble();
        MPI_Recv(large, LARGE, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    } else if (IS("send")) {
        MPI_Send(large, LARGE, MPI_INT, 1, 0, WORLD); /* the send */
    } else {
        MPI_Issend(large, 1, MPI_INT, 1, 0, WORLD, &request);
        MPI_Waitall(1, &request, MPI_STATUSES_IGNORE); /* the waitall */
    }
}

static void imbalance(MPI_Comm reversed)
{
    MPI_Request request;

    if (rank == size - 1)
        assemble();
    if (IS("barrier"))
        MPI_Barrier(reversed); /* the barrier */
    if (IS("allreduce"))
        MPI_Allreduce(&rank, &value, 1, MPI_INT, MPI_SUM, WORLD); /* the allreduce */
    if (IS("bcast"))
        MPI_Bcast(&value, 1, MPI_INT, 0, reversed); /* the bcast */
    if (IS("iallreduce")) {
        MPI_Iallreduce(&rank, &value, 1, MPI_INT, MPI_SUM, WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE); /* the iallreduce */
    }
}

static void copy_much(void)
{
    static int received[LARGE];

    for (int i = 0; i < 2000; i++)
        MPI_Sendrecv(large, LARGE, MPI_INT, 0, 0, received, LARGE, MPI_INT, 0, 0, /* the copy */
                     MPI_COMM_SELF, MPI_STATUS_IGNORE);
}

static void chain(void)
{
    if (rank == 2)
        assemble();
    if (rank == 1)
        MPI_Recv(&value, 1, MPI_INT, 2, 0, WORLD, MPI_STATUS_IGNORE); /* the middle */
    if (rank == 0)
        receive_from(1);
    else
        send_to(rank - 1);
}

/* The ranks take turns, so that their sums are equal, and all of the work is critical. */
static void relay(int round)
{
    if (rank == round % 2) {
        assemble();
        send_to(1 - rank);
    } else {
        receive_from(1 - rank);
    }
}

static void *hold_lock(void *unused)
{
    for (int i = 0; i < ROUNDS; i++) {
        pthread_mutex_lock(&mutex);
        pthread_barrier_wait(&barrier);
        assemble();
        pthread_mutex_unlock(&mutex);
        pthread_barrier_wait(&barrier);
    }
    return unused;
}

static void contend(void)
{
    pthread_t holder;

    pthread_barrier_init(&barrier, NULL, 2);
    CHECK(pthread_create(&holder, NULL, hold_lock, NULL) == 0);
    for (int i = 0; i < ROUNDS; i++) {
        pthread_barrier_wait(&barrier);
        if (IS("lock")) {
            pthread_mutex_lock(&mutex); /* the lock */
            pthread_mutex_unlock(&mutex);
        }
        pthread_barrier_wait(&barrier); /* the threads */
    }
    CHECK(pthread_join(holder, NULL) == 0);
}

/* The holder has taken the lock so often that its calls are throttled. */
static void *hold_unseen(void *unused)
{
    for (int i = 0; i <= BUSY_CALLS; i++) {
        pthread_mutex_lock(&mutex);
        if (i == BUSY_CALLS) {
            pthread_barrier_wait(&barrier);
            assemble();
        }
        pthread_mutex_unlock(&mutex);
    }
    return unused;
}

static void *queue_up(void *unused)
{
    pthread_barrier_wait(&barrier);
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
    return unused;
}

static void convoy(void)
{
    pthread_t threads[3];

    pthread_barrier_init(&barrier, NULL, 4);
    for (int i = 0; i < 3; i++)
        CHECK(pthread_create(&threads[i], NULL, i == 0 ? hold_unseen : queue_up, NULL) == 0);
    queue_up(NULL);
    for (int i = 0; i < 3; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
}

/* The trace fills up in the second round. */
static void overflow(int round)
{
    for (int i = 0; round == 1 && i < 10 * BUSY_CALLS; i++) {
        UNITRACE_SCOPE("filler");
    }
    if (rank == 1)
        assemble();
    MPI_Barrier(WORLD);
}

/* Rank 1 may pause for the second round, and may then be late in the last. */
static void balanced(int round)
{
    if (!IS("balanced") && rank == 1 && round == 1)
        unitrace_pause();
    usleep(2 * DELAY_US);
    if (IS("late_after_pause") && rank == 1 && round == ROUNDS - 1)
        assemble();
    MPI_Sendrecv(&rank, 1, MPI_INT, 1 - rank, 0, &value, 1, MPI_INT, 1 - rank, 0, /* the exchange */
                 WORLD, MPI_STATUS_IGNORE);
    if (IS("late_after_pause") && rank == 1 && round == ROUNDS - 1)
        assemble();
    MPI_Allreduce(&rank, &value, 1, MPI_INT, MPI_SUM, WORLD);
    unitrace_resume();
}

__attribute__((noinline)) static void first_caller(void)
{
    rank == 0 ? receive_from(1) : send_to(0);
    value++;
}

/* Its receive is on the same line, and waits twice as long. */
__attribute__((noinline)) static void second_caller(void)
{
    first_caller();
    value++;
}

static void two_stacks(void)
{
    if (rank == 1)
        assemble();
    first_caller();
    if (rank == 1)
        usleep(2 * DELAY_US);
    second_caller();
}

static void take_step(int round, MPI_Comm reversed)
{
    UNITRACE_SCOPE("step");
    if (IS("receive") || IS("wait") || IS("test") || IS("iprobe") || IS("probe"))
        late_sender();
    else if (IS("send") || IS("waitall"))
        late_receiver();
    else if (IS("copies"))
        copy_much();
    else if (IS("overflow"))
        overflow(round);
    else if (IS("chain"))
        chain();
    else if (IS("relay"))
        relay(round);
    else if (IS("stacks"))
        two_stacks();
    else if (IS("balanced") || IS("pause") || IS("late_after_pause"))
        balanced(round);
    else
        imbalance(reversed);
}

int main(int argc, char **argv)
{
    MPI_Comm reversed;
    int level;

    CHECK(argc == 2);
    fault = argv[1];
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);

    double start = PMPI_Wtime();

    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    if (PMPI_Wtime() - start > STALL_US / 1e6)
        fputs("stalled at the start\n", stderr);
    if (IS("lock") || IS("threads"))
        contend();
    else if (IS("convoy"))
        convoy();
    else
        for (int round = 0; round < ROUNDS; round++)
            take_step(round, reversed);
    printf("%f\n", late_s);
    MPI_Comm_free(&reversed);
    MPI_Finalize();
    return 0;
}
