/* Takes 32 MiB more on each rank than on the one before, and gives it back.
 * If the monitor runs, the memory is held for several of its periods, which must be 20 ms. */
#include "check.h"

#include <mpi.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>
#include <unitrace_tools.h>

enum { PERIOD_NS = 20000000, PERIODS = 8 };

/* A thread that did not block the signal would get it, and the process would end. */
static void take_signal(void)
{
    sigset_t wanted;
    int number;

    sigemptyset(&wanted);
    sigaddset(&wanted, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &wanted, NULL);
    kill(getpid(), SIGUSR1);
    usleep(20000);
    CHECK(sigwait(&wanted, &number) == 0);
}

static void count_period(const unitrace_usage *usage, void *periods)
{
    (void)usage;
    sem_post(periods);
}

/* The thread that calls the listener also takes the samples. */
static void await_samples(void)
{
    sem_t periods;

    if (!getenv("UNITRACE_MONITOR"))
        return;
    sem_init(&periods, 0, 0);
    CHECK(unitrace_monitor_listen(PERIOD_NS, count_period, &periods));
    for (int i = 0; i < PERIODS; i++)
        CHECK(sem_wait(&periods) == 0);
    unitrace_monitor_listen(0, NULL, NULL);
}

int main(int argc, char **argv)
{
    int rank;

    take_signal();
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    size_t size = (size_t)(rank + 1) << 25;
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    memset(memory, 1, size);
    await_samples();
    munmap(memory, size);
    MPI_Finalize();
    return 0;
}
