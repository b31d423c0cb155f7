/* Ranks with three more threads each. Every rank and thread meets the regions in another order,
 * and exchanges messages of its own sizes with the same thread of its neighbours. */
#include "tally.h"

#include <pthread.h>
#include <unitrace.h>

enum { THREADS = 4, PHASES = 5, MOST_VALUES = 4096 };

static const char *const phase_names[PHASES] = { "read", "mesh", "solve", "halo", "write" };
static int rank, size;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static long total;

static int values_from(int sender, int thread, int phase)
{
    return 1 + sender + 10 * thread + 100 * phase;
}

static void visit_phase(int thread, int phase, MPI_Request *requests, double *buffers)
{
    int right = (rank + 1) % size, left = (rank + size - 1) % size;
    int tag = thread * PHASES + phase;

    for (int visit = 0; visit <= rank + thread + phase; visit++) {
        unitrace_begin(phase_names[phase]);
        tally(phase_names[phase], 1, 0, 0);
        if (visit == 0) {
            COUNTED(0, 0, MPI_Irecv, buffers, MOST_VALUES, MPI_DOUBLE, left, tag, MPI_COMM_WORLD,
                    &requests[0]);
            COUNTED(8L * values_from(rank, thread, phase), 0, MPI_Isend, buffers + MOST_VALUES,
                    values_from(rank, thread, phase), MPI_DOUBLE, right, tag, MPI_COMM_WORLD,
                    &requests[1]);
            tally("MPI_Waitall", 0, 0, 8L * values_from(left, thread, phase));
        }
        COUNTED(0, 0, pthread_mutex_lock, &mutex);
        total++;
        COUNTED(0, 0, pthread_mutex_unlock, &mutex);
        unitrace_end(phase_names[phase]);
    }
}

static void *work(void *argument)
{
    static double buffers[THREADS][PHASES][2 * MOST_VALUES];
    int thread = *(int *)argument;
    MPI_Request requests[PHASES][2];

    for (int step = 0; step < PHASES; step++) {
        int phase = (step * (rank + 1) + thread + rank) % PHASES;

        visit_phase(thread, phase, requests[phase], buffers[thread][phase]);
    }
    COUNTED(0, 0, MPI_Waitall, 2 * PHASES, requests[0], MPI_STATUSES_IGNORE);
    if (thread > 0)
        save_tallies(rank, thread);
    return NULL;
}

int main(int argc, char **argv)
{
    static int numbers[THREADS] = { 0, 1, 2, 3 };
    pthread_t threads[THREADS];
    int provided;

    COUNTED(0, 0, MPI_Init_thread, &argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    COUNTED(0, 0, MPI_Comm_rank, MPI_COMM_WORLD, &rank);
    COUNTED(0, 0, MPI_Comm_size, MPI_COMM_WORLD, &size);
    CHECK(provided == MPI_THREAD_MULTIPLE && size < PHASES);
    for (int i = 1; i < THREADS; i++)
        COUNTED(0, 0, pthread_create, &threads[i], NULL, work, &numbers[i]);
    work(&numbers[0]);
    for (int i = 1; i < THREADS; i++)
        COUNTED(0, 0, pthread_join, threads[i], NULL);
    COUNTED(8L * (size - 1), 8L * (size - 1), MPI_Allreduce, MPI_IN_PLACE, &total, 1, MPI_LONG,
            MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%ld\n", total);
    MPI_Finalize();
    tally("MPI_Finalize", 1, 0, 0);
    save_tallies(rank, 0);
    return 0;
}
