/* Records until it is killed. After each step a thread confirms it in a shared file, which holds
 * the process id and then one count for each thread. */
#include "check.h"

#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>
#include <unitrace.h>

enum { THREADS = 3 };

static atomic_long *shared;

static void *work(void *count)
{
    unitrace_counter number = unitrace_counter_define("number", NULL);
    int value = 0;

    for (long step = 1; step < 100000000; step++) {
        unitrace_begin("step");
        unitrace_counter_record(number, (double)step);
        if (count == &shared[1])
            MPI_Sendrecv_replace(&value, 1, MPI_INT, 0, 0, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
        unitrace_end("step");
        atomic_store((atomic_long *)count, step);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    size_t size = (1 + THREADS) * sizeof *shared;
    pthread_t thread;
    int provided, rank;

    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    shared = mmap(NULL, size, PROT_WRITE, MAP_SHARED, open(argv[1 + rank], O_RDWR), 0);
    CHECK(shared != MAP_FAILED);
    shared[0] = getpid();
    for (int i = 1; i < THREADS; i++)
        pthread_create(&thread, NULL, work, &shared[1 + i]);
    work(&shared[1]);
    MPI_Finalize();
    return 0;
}
