/* A job with far more events than its limit, in which something is under way at almost any instant.
 * The size of a message or collective follows from its number, so records that are paired wrongly
 * differ. After each step a rank writes the step's number to the file "confirmedRANK".
 * Arguments: "mpi", "threads" or "teams"; the steps, or 0 for no end; a seed; and optionally the
 * microseconds after which a timer kills the job, once it has overwritten its ring. */
#include "check.h"

#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <unitrace.h>

enum { LONGEST = 61, AHEAD = 5, BUFFERS = 3, STEPS_BEFORE_TIMER = 4000, STEPS_PER_BARRIER = 100 };
enum { STREAM_TAG, BUFFERED_TAG, LASTING_TAG, FIRST_STEP_TAG };

static int rank, size, left, right, seed;
static char outgoing[LONGEST];

static int length_of(long number)
{
    return (int)(number % LONGEST);
}

static unsigned dice(long step)
{
    return (unsigned)(((uint64_t)step * 977 + (unsigned)seed) * UINT64_C(0x9e3779b97f4a7c15) >> 40);
}

/* The sender stays ahead, so the channel is never empty. Its tags never repeat either. */
static void stream(long step, long steps)
{
    char incoming[LONGEST];

    for (int kind = 0; kind < 2; kind++) {
        if (steps == 0 || step < steps - AHEAD)
            MPI_Bsend(outgoing, length_of(step), MPI_CHAR, right,
                      kind ? FIRST_STEP_TAG + (int)(step % 30000) : STREAM_TAG, MPI_COMM_WORLD);
        if (step >= AHEAD)
            MPI_Recv(incoming, LONGEST, MPI_CHAR, left,
                     kind ? FIRST_STEP_TAG + (int)((step - AHEAD) % 30000) : STREAM_TAG,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): requests outlast these functions

/* Each receive is posted some steps before it is needed. */
static void exchange(long step, long steps)
{
    static char incoming[BUFFERS][LONGEST];
    static MPI_Request receives[BUFFERS], send = MPI_REQUEST_NULL;

    for (long next = step ? step + BUFFERS - 1 : 0; next < step + BUFFERS; next++) {
        if (steps == 0 || next < steps)
            MPI_Irecv(incoming[next % BUFFERS], LONGEST, MPI_CHAR, right, BUFFERED_TAG,
                      MPI_COMM_WORLD, &receives[next % BUFFERS]);
    }
    MPI_Wait(&send, MPI_STATUS_IGNORE);
    MPI_Isend(outgoing, length_of(step), MPI_CHAR, left, BUFFERED_TAG, MPI_COMM_WORLD, &send);
    MPI_Wait(&receives[step % BUFFERS], MPI_STATUS_IGNORE);
    if (step == steps - 1)
        MPI_Wait(&send, MPI_STATUS_IGNORE);
}

static void reduce_across_steps(long step, long steps)
{
    static MPI_Request request = MPI_REQUEST_NULL;
    static char sum[LONGEST];

    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (step != steps - 1)
        MPI_Iallreduce(outgoing, sum, length_of(step), MPI_BYTE, MPI_BOR, MPI_COMM_WORLD, &request);
}

/* These requests last from the first step to the last. */
static void enclose_job(long step, long steps)
{
    static MPI_Request requests[2];
    static char incoming[LONGEST];
    int is_done;

    if (step == 0) {
        MPI_Irecv(incoming, LONGEST, MPI_CHAR, left, LASTING_TAG, MPI_COMM_WORLD, &requests[0]);
        MPI_Issend(outgoing, 1, MPI_CHAR, left, LASTING_TAG, MPI_COMM_WORLD, &requests[1]);
    } else if (step == steps - 1) {
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Sendrecv_replace(outgoing, 1, MPI_CHAR, right, LASTING_TAG, right, LASTING_TAG,
                             MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    } else if (step % 16 == 0) {
        MPI_Test(&requests[0], &is_done, MPI_STATUS_IGNORE);
    }
}

// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

static void use_collective(long step, MPI_Win window)
{
    char bytes[LONGEST] = { 0 };
    MPI_Comm half;

    switch (dice(step) % 8) {
    case 0:
        MPI_Comm_split(MPI_COMM_WORLD, rank % 2, 0, &half);
        MPI_Bcast(bytes, length_of(step), MPI_CHAR, 0, half);
        MPI_Comm_free(&half);
        break;
    case 1:
        MPI_Win_fence(0, window);
        MPI_Put(bytes, 1, MPI_CHAR, right, 0, 1, MPI_CHAR, window);
        MPI_Win_fence(0, window);
        break;
    case 2:
        MPI_Reduce(outgoing, bytes, length_of(step), MPI_BYTE, MPI_BOR, 0, MPI_COMM_WORLD);
        break;
    case 3:
        for (int i = 0; i <= rank; i++)
            MPI_Barrier(MPI_COMM_SELF);
        break;
    default:
        MPI_Bcast(bytes, length_of(step), MPI_CHAR, (int)(step % size), MPI_COMM_WORLD);
    }
}

static void work_under_lock(int steps)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

    for (int i = 0; i < steps; i++) {
        pthread_mutex_lock(&lock);
        unitrace_begin("locked");
        unitrace_end("locked");
        pthread_mutex_unlock(&lock);
    }
}

static void *help(void *unused)
{
    work_under_lock(300);
    return unused;
}

static void *wait_for_end(void *lock)
{
    UNITRACE_SCOPE("lasting");
    pthread_mutex_lock(lock);
    pthread_mutex_unlock(lock);
    return NULL;
}

/* One thread lasts as long as the job, and each of the others for many steps. */
static void use_threads(long step, long steps, int file)
{
    enum { THREADS = 4, STEPS_PER_THREAD = 250 };
    static pthread_mutex_t until_end = PTHREAD_MUTEX_INITIALIZER;
    static pthread_t lasting, threads[THREADS];
    long turn = step / STEPS_PER_THREAD;

    if (step == 0) {
        pthread_mutex_lock(&until_end);
        pthread_create(&lasting, NULL, wait_for_end, &until_end);
    }
    if (step % STEPS_PER_THREAD == 0 && turn >= THREADS)
        pthread_join(threads[turn % THREADS], NULL);
    if (step % STEPS_PER_THREAD == 0)
        pthread_create(&threads[turn % THREADS], NULL, help, NULL);
    work_under_lock(5);
    CHECK(pwrite(file, outgoing, 1, 0) == 1);
    if (step == steps - 1) {
        pthread_mutex_unlock(&until_end);
        pthread_join(lasting, NULL);
        for (int i = 0; i < THREADS && i <= turn; i++)
            pthread_join(threads[i], NULL);
    }
}

static void use_teams(long step)
{
#pragma omp parallel num_threads(2 + dice(step / STEPS_PER_BARRIER) % 2)
    {
#pragma omp task
        work_under_lock(1);
#pragma omp barrier
        unitrace_begin("share");
        unitrace_end("share");
    }
}

static void arm(long delay_us)
{
    struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL };
    struct itimerspec when = { .it_value = { delay_us / 1000000, delay_us % 1000000 * 1000 + 1 } };
    timer_t timer;

    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0 &&
          timer_settime(timer, 0, &when, NULL) == 0);
}

static atomic_long *open_confirmed(void)
{
    char name[32];

    snprintf(name, sizeof name, "confirmed%d", rank);

    int file = open(name, O_RDWR | O_CREAT | O_TRUNC, 0600);

    CHECK(file >= 0 && ftruncate(file, sizeof(long)) == 0);

    void *confirmed = mmap(NULL, sizeof(long), PROT_WRITE, MAP_SHARED, file, 0);

    CHECK(confirmed != MAP_FAILED);
    return confirmed;
}

int main(int argc, char **argv)
{
    static char attached[1 << 20];
    int provided, file = open("written", O_WRONLY | O_CREAT, 0600);
    MPI_Win window;
    char *exposed;

    CHECK(argc >= 4);
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Buffer_attach(attached, sizeof attached);
    MPI_Win_allocate(1, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &exposed, &window);
    left = (rank + size - 1) % size;
    right = (rank + 1) % size;
    seed = (int)strtol(argv[3], NULL, 10);

    long steps = strtol(argv[2], NULL, 10);
    atomic_long *confirmed = open_confirmed();

    unitrace_begin("solve");
    for (long step = 0; steps == 0 || step < steps; step++) {
        if (argc > 4 && step == STEPS_BEFORE_TIMER && rank == seed % size)
            arm(strtol(argv[4], NULL, 10));
        unitrace_begin("step");
        unitrace_counter_record(unitrace_counter_define("number", NULL), (double)step);
        /* The ranks' windows then end at different places in a step. */
        work_under_lock(dice(step + rank) % 4 == 0);
        if (strcmp(argv[1], "threads") == 0) {
            use_threads(step, steps, file);
        } else if (strcmp(argv[1], "teams") == 0) {
            use_teams(step);
        } else {
            enclose_job(step, steps);
            stream(step, steps);
            exchange(step, steps);
            reduce_across_steps(step, steps);
            use_collective(step, window);
        }
        if (step % STEPS_PER_BARRIER == 0)
            MPI_Barrier(MPI_COMM_WORLD);
        unitrace_end("step");
        *confirmed = step + 1;
    }
    unitrace_end("solve");
    MPI_Win_free(&window);
    MPI_Finalize();
}
