/* Records on two threads of each rank until a timer kills it. After each step a thread writes the
 * time of day to a shared file, so that file says what must not be lost.
 * Arguments: the phase in which the timer starts, its microseconds, and the rank or -1 for all. */
#include "check.h"

#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
#include <unitrace.h>

enum { THREADS = 2, MOST_STEPS = 8000, CALM_STEPS = 3000, STEPS_PER_MESSAGE = 100 };

static atomic_long (*confirmed)[MOST_STEPS];
static const char *phase;
static long delay_us;
static int rank, size, victim;

static int is(const char *name)
{
    return strcmp(phase, name) == 0;
}

static void arm_in(const char *name)
{
    struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL };
    struct itimerspec when = { .it_value = { delay_us / 1000000, delay_us % 1000000 * 1000 + 1 } };
    timer_t timer;

    if (is(name) && (victim < 0 || victim == rank))
        CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0 &&
              timer_settime(timer, 0, &when, NULL) == 0);
}

static void step(int thread, int number, int sends)
{
    struct timespec now;
    int value = 0;

    unitrace_begin("step");
    unitrace_counter_record(unitrace_counter_define("number", NULL), number);
    if (sends)
        MPI_Sendrecv_replace(&value, 1, MPI_INT, (rank + 1) % size, 0, (rank + size - 1) % size, 0,
                             MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    unitrace_end("step");
    clock_gettime(CLOCK_REALTIME, &now);
    confirmed[thread][number] = now.tv_sec * 1000000000 + now.tv_nsec;
}

/* The last steps come without a pause, so that a kill finds the library in the middle of an event.
 */
static void work(int thread)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

    for (int number = thread == 0; number < (is("finalize") ? CALM_STEPS : MOST_STEPS); number++) {
        int rests = number < CALM_STEPS && number % STEPS_PER_MESSAGE == 0;

        if (number == CALM_STEPS && thread == 0)
            arm_in("burst");
        step(thread, number, rests && thread == 0);
        if (rests) {
            pthread_mutex_lock(&lock);
            usleep(1000);
            pthread_mutex_unlock(&lock);
        }
    }
}

static void *help(void *unused)
{
    work(1);
    return unused;
}

int main(int argc, char **argv)
{
    const char *launched =
        getenv("OMPI_COMM_WORLD_RANK") ? getenv("OMPI_COMM_WORLD_RANK") : getenv("PMI_RANK");
    char name[32];
    pthread_t thread;
    int provided;

    CHECK(argc == 4 && launched);
    phase = argv[1];
    delay_us = strtol(argv[2], NULL, 10);
    victim = (int)strtol(argv[3], NULL, 10);
    rank = (int)strtol(launched, NULL, 10);
    snprintf(name, sizeof name, "confirmed%d", rank);
    confirmed =
        mmap(NULL, THREADS * sizeof *confirmed, PROT_WRITE, MAP_SHARED, open(name, O_RDWR), 0);
    CHECK(confirmed != MAP_FAILED);
    step(0, 0, 0);
    arm_in("start");
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    arm_in("work");
    pthread_create(&thread, NULL, help, NULL);
    work(0);
    pthread_join(thread, NULL);
    if (is("finalize")) {
        MPI_Barrier(MPI_COMM_WORLD);
        arm_in("finalize");
        MPI_Finalize();
    }
    for (;;)
        pause();
}
