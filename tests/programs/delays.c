/* Usage: delays FAULT. Plants a delay in each of four rounds, and measures it from both sides.
 * A delay begins once all who wait for it are inside their call, so none of them waits for less
 * than the delay, or for longer than its call takes. The file times.RANK gets a line for each delay
 * and each such call, with a label and the seconds. */
#include <mpi.h>

#include "clocks.h"
#include "handshakes.h"

#include <pthread.h>
#include <unitrace.h>

enum { ROUNDS = 4, DELAY_US = 100000, LARGE = 1 << 18, BUSY_CALLS = 20000, QUEUE = 3 };

#define WORLD MPI_COMM_WORLD
#define IS(name) (strcmp(fault, name) == 0)

static const char *fault;
static int rank, size, value, large[LARGE];
static FILE *times;
static _Thread_local double wait_began;
static struct waiter waiters[QUEUE];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t barrier;

static void note(const char *label, double since)
{
    fprintf(times, "%s %.9f\n", label, now() - since);
}

static void delay(const char *label, int microseconds)
{
    double start = now();

    usleep(microseconds);
    note(label, start);
}

/* All other ranks wait for this one, or else some threads of its own. */
static void assemble(int threads)
{
    UNITRACE_FUNCTION();
    for (int other = 0; other < size; other++) {
        if (other != rank)
            await_rank(other);
    }
    for (int i = 0; i < threads; i++)
        await_thread(&waiters[i]);
    delay("late", DELAY_US);
}

static void begin_wait_for(int late_rank)
{
    announce_rank(late_rank);
    wait_began = now();
}

static void begin_wait_as(struct waiter *waiter)
{
    announce_thread(waiter);
    wait_began = now();
}

static void end_wait(void)
{
    note("call", wait_began);
}

static void send_to(int peer)
{
    MPI_Send(&value, 1, MPI_INT, peer, 0, WORLD);
}

static void receive_from(int peer, int late_rank)
{
    begin_wait_for(late_rank);
    MPI_Recv(&value, 1, MPI_INT, peer, 0, WORLD, MPI_STATUS_IGNORE); /* the receive */
    end_wait();
}

/* The later request is completed first, though the earlier one has the first message. */
static void receive_out_of_order(void)
{
    MPI_Request requests[2];

    MPI_Irecv(&large[0], 1, MPI_INT, 1, 0, WORLD, &requests[0]);
    MPI_Irecv(&large[1], 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &requests[1]);
    begin_wait_for(1);
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE); /* the wait */
    end_wait();
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
}

/* A loop that loses its core for long, or twice in quick succession, looks as if it worked between
 * its polls. So the time up to the last such stall is noted, and need not count as waiting. */
static void poll_for_message(void)
{
    MPI_Request request;
    int is_there = 0, tests = IS("test");

    if (tests)
        MPI_Irecv(&value, 1, MPI_INT, 1, 0, WORLD, &request);
    begin_wait_for(1);

    double last = wait_began, stalled = last, steady = last;

    while (!is_there) {
        if (tests)
            MPI_Test(&request, &is_there, MPI_STATUS_IGNORE); /* the test */
        else
            MPI_Iprobe(1, 0, WORLD, &is_there, MPI_STATUS_IGNORE); /* the iprobe */

        double time = now();

        if (time - last > 50e-6) {
            steady = time - last > 0.05 || last - stalled < 300e-6 ? time : steady;
            stalled = time;
        }
        last = time;
    }
    fprintf(times, "unsteady %.9f\n", steady - wait_began);
}

static void await_message(void)
{
    if (IS("probe")) {
        begin_wait_for(1);
        MPI_Probe(1, 0, WORLD, MPI_STATUS_IGNORE); /* the probe */
    } else {
        poll_for_message();
    }
    if (!IS("test"))
        MPI_Recv(&value, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
    end_wait();
}

static void late_sender(void)
{
    if (rank == 1) {
        if (IS("wait"))
            send_to(0);
        assemble(0);
        send_to(0);
    } else if (IS("receive")) {
        receive_from(1, 1);
    } else if (IS("wait")) {
        receive_out_of_order();
    } else {
        await_message();
    }
}

static void late_receiver(void)
{
    MPI_Request request;

    if (rank == 1) {
        assemble(0);
        MPI_Recv(large, LARGE, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
        return;
    }
    if (IS("waitall"))
        MPI_Issend(large, 1, MPI_INT, 1, 0, WORLD, &request);
    begin_wait_for(1);
    if (IS("waitall"))
        MPI_Waitall(1, &request, MPI_STATUSES_IGNORE); /* the waitall */
    else
        MPI_Send(large, LARGE, MPI_INT, 1, 0, WORLD); /* the send */
    end_wait();
}

static void imbalance(MPI_Comm reversed)
{
    MPI_Request request;
    int is_late = rank == size - 1, is_nonblocking = IS("iallreduce");

    if (is_late)
        assemble(0);
    if (is_nonblocking)
        MPI_Iallreduce(&rank, &value, 1, MPI_INT, MPI_SUM, WORLD, &request);
    if (!is_late)
        announce_rank(size - 1);
    wait_began = now();
    if (is_nonblocking)
        MPI_Wait(&request, MPI_STATUS_IGNORE); /* the iallreduce */
    else if (IS("allreduce"))
        MPI_Allreduce(&rank, &value, 1, MPI_INT, MPI_SUM, WORLD); /* the allreduce */
    else if (IS("bcast"))
        MPI_Bcast(&value, 1, MPI_INT, 0, reversed); /* the bcast */
    else
        MPI_Barrier(reversed); /* the barrier */
    end_wait();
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
        assemble(0);
    if (rank == 1) {
        begin_wait_for(2);
        MPI_Recv(&value, 1, MPI_INT, 2, 0, WORLD, MPI_STATUS_IGNORE); /* the middle */
        end_wait();
    }
    if (rank == 0)
        receive_from(1, 2);
    else
        send_to(rank - 1);
}

/* The ranks take turns, so that all of the work is critical. */
static void relay(int round)
{
    if (rank == round % 2) {
        assemble(0);
        send_to(1 - rank);
    } else {
        receive_from(1 - rank, 1 - rank);
    }
}

static void *hold_lock(void *unused)
{
    for (int i = 0; i < ROUNDS; i++) {
        pthread_mutex_lock(&mutex);
        pthread_barrier_wait(&barrier);
        assemble(1);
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
        begin_wait_as(&waiters[0]);
        if (IS("lock")) {
            pthread_mutex_lock(&mutex); /* the lock */
            pthread_mutex_unlock(&mutex);
        }
        pthread_barrier_wait(&barrier); /* the threads */
        end_wait();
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
            assemble(QUEUE);
        }
        pthread_mutex_unlock(&mutex);
    }
    return unused;
}

static void *queue_up(void *waiter)
{
    pthread_barrier_wait(&barrier);
    begin_wait_as(waiter);
    pthread_mutex_lock(&mutex); /* the queue */
    pthread_mutex_unlock(&mutex);
    end_wait();
    return NULL;
}

static void convoy(void)
{
    pthread_t threads[QUEUE];

    pthread_barrier_init(&barrier, NULL, QUEUE + 1);
    for (int i = 0; i < QUEUE; i++)
        CHECK(pthread_create(&threads[i], NULL, i == 0 ? hold_unseen : queue_up, &waiters[i]) == 0);
    queue_up(&waiters[0]);
    for (int i = 0; i < QUEUE; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
}

/* The trace fills up in the second round. */
static void overflow(int round, MPI_Comm reversed)
{
    for (int i = 0; round == 1 && i < 10 * BUSY_CALLS; i++) {
        UNITRACE_SCOPE("filler");
    }
    imbalance(reversed);
}

static void hold_up_if(int is_late)
{
    if (is_late && rank == 1)
        assemble(0);
    else if (is_late)
        announce_rank(1);
    wait_began = now();
}

/* Rank 1 may pause for the second round, and may then be late twice in the last. */
static void balanced(int round)
{
    int is_late = IS("late_after_pause") && round == ROUNDS - 1;

    if (!IS("balanced") && rank == 1 && round == 1)
        unitrace_pause();
    usleep(DELAY_US);
    hold_up_if(is_late);
    MPI_Sendrecv(&rank, 1, MPI_INT, 1 - rank, 0, &value, 1, MPI_INT, 1 - rank, 0, /* the exchange */
                 WORLD, MPI_STATUS_IGNORE);
    end_wait();
    hold_up_if(is_late);
    MPI_Allreduce(&rank, &value, 1, MPI_INT, MPI_SUM, WORLD); /* the sum */
    end_wait();
    unitrace_resume();
}

__attribute__((noinline)) static void first_caller(void)
{
    rank == 0 ? receive_from(1, 1) : send_to(0);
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
        assemble(0);
    first_caller();
    if (rank == 1) {
        await_rank(0);
        delay("late", 2 * DELAY_US);
    }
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
        overflow(round, reversed);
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
    char name[32];
    int level;

    CHECK(argc == 2);
    fault = argv[1];
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    snprintf(name, sizeof name, "times.%d", rank);
    times = fopen(name, "w");
    CHECK(times);
    PMPI_Barrier(WORLD); /* so that an uneven start is no wait state */
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    if (IS("lock") || IS("threads"))
        contend();
    else if (IS("convoy"))
        convoy();
    else
        for (int round = 0; round < ROUNDS; round++)
            take_step(round, reversed);
    CHECK(fclose(times) == 0);
    MPI_Comm_free(&reversed);
    MPI_Finalize();
    return 0;
}
