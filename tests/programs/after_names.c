/* Makes the C library go through all its threads, after the libraries that find names were loaded.
 */
#include "check.h"

#include <pthread.h>
#include <unistd.h>

static pthread_barrier_t barrier;

static void *wait_twice(void *unused)
{
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return unused;
}

int main(void)
{
    pthread_t thread;

    CHECK(pthread_barrier_init(&barrier, NULL, 2) == 0);
    CHECK(pthread_create(&thread, NULL, wait_twice, NULL) == 0);
    pthread_barrier_wait(&barrier);
    CHECK(setuid(getuid()) == 0);
    pthread_barrier_wait(&barrier);
    CHECK(pthread_join(thread, NULL) == 0);
    return 0;
}
