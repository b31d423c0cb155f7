/* Takes 32 MiB more on each rank than on the one before, holds it a while, and gives it back. */
#include "check.h"

#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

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

int main(int argc, char **argv)
{
    int rank;

    take_signal();
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    size_t size = (size_t)(rank + 1) << 25;
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    memset(memory, 1, size);
    CHECK(usleep(300000) == 0);
    munmap(memory, size);
    MPI_Finalize();
    return 0;
}
