/* Threads that wait for each other, on ranks that never wait for another rank.
 * "team": the main thread waits at OpenMP's barrier, and then sends itself a message.
 * "pairs": two pairs of threads each keep a pthread barrier of their own busy. */
#include "handshakes.h"

#include <mpi.h>
#include <omp.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

enum { ROUNDS = 300, THREADS = 4, MESSAGE_BYTES = 1 << 20 };

static pthread_barrier_t barriers[THREADS / 2];

static void team(void)
{
    static char sent[MESSAGE_BYTES], received[MESSAGE_BYTES];
    static struct waiter main_thread;

#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0) {
        announce_thread(&main_thread);
    } else {
        await_thread(&main_thread);
        usleep(50000);
    }
    MPI_Sendrecv(sent, MESSAGE_BYTES, MPI_CHAR, 0, 0, received, MESSAGE_BYTES, MPI_CHAR, 0, 0,
                 MPI_COMM_SELF, MPI_STATUS_IGNORE);
}

static void *meet(void *barrier)
{
    for (int round = 0; round < ROUNDS; round++) {
        usleep(round % 3 * 20);
        pthread_barrier_wait(barrier);
    }
    return NULL;
}

static void pairs(void)
{
    pthread_t threads[THREADS];

    for (int i = 0; i < THREADS / 2; i++)
        pthread_barrier_init(&barriers[i], NULL, 2);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, meet, &barriers[i / 2]);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &(int){ 0 });
    (strcmp(argv[1], "team") == 0 ? team : pairs)();
    MPI_Finalize();
    return 0;
}
