/* The main thread and another one wait for each other's lock, on the same line. */
#include <pthread.h>
#include <time.h>

enum { ROUNDS = 4, HOLD_NS = 100000000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t is_held, is_done;

static void *take_turns(void *is_worker)
{
    for (int round = 0; round < ROUNDS; round++) {
        int holds = round % 2 == (is_worker != NULL);

        if (!holds)
            pthread_barrier_wait(&is_held);
        pthread_mutex_lock(&lock);
        if (holds) {
            pthread_barrier_wait(&is_held);
            nanosleep(&(struct timespec){ .tv_nsec = HOLD_NS }, NULL);
        }
        pthread_mutex_unlock(&lock);
        pthread_barrier_wait(&is_done);
    }
    return NULL;
}

int main(void)
{
    pthread_t worker;

    pthread_barrier_init(&is_held, NULL, 2);
    pthread_barrier_init(&is_done, NULL, 2);
    if (pthread_create(&worker, NULL, take_turns, &lock) != 0)
        return 1;
    take_turns(NULL);
    return pthread_join(worker, NULL);
}
