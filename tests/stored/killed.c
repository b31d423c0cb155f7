/* The job whose runs are stored here, each as the release of its spool's version left it. It ran on
 * two ranks, relinked, with UNITRACE_OUTPUT=run. */
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>
#include <unitrace.h>

static void *lock_ten_times(void *unused)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

    for (int i = 0; i < 10; i++) {
        pthread_mutex_lock(&mutex);
        pthread_mutex_unlock(&mutex);
    }
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    int rank, received;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    pthread_create(&thread, NULL, lock_ten_times, NULL);
    pthread_join(thread, NULL);
    for (int i = 0; i < 10000; i++) {
        unitrace_begin("step");
        if (i % 500 == 0) {
            MPI_Sendrecv(&i, 1, MPI_INT, 1 - rank, 7, &received, 1, MPI_INT, 1 - rank, 7,
                         MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            unitrace_counter_record(unitrace_counter_define("progress", "steps"), i);
        }
        unitrace_end("step");
    }
    unitrace_begin("last");
    MPI_Barrier(MPI_COMM_WORLD);
    usleep(500000);
    raise(SIGKILL);
}
