/* Built twice, with two names of one length for WORK, so that both have the same layout. */
#include <pthread.h>

#ifndef WORK
#define WORK work
#endif

__attribute__((noinline)) static void WORK(void)
{
    static pthread_spinlock_t lock;

    pthread_spin_init(&lock, 0);
    pthread_spin_lock(&lock);
    pthread_spin_unlock(&lock);
    pthread_spin_destroy(&lock);
}

void start(int rounds)
{
    while (rounds-- > 0)
        WORK();
}
