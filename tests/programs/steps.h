/* Work that leaves the same count whether the program is relinked or only started by unitrace. */
#ifndef STEPS_H
#define STEPS_H

#include "check.h"

#include <pthread.h>
#include <unitrace.h>

static long steps_taken;

/* Neither the allocators nor MPI take this kind of lock. */
static inline void take_steps(long count)
{
    pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;

    for (long i = 0; i < count; i++) {
        UNITRACE_SCOPE("step");
        CHECK(pthread_rwlock_wrlock(&lock) == 0 && pthread_rwlock_unlock(&lock) == 0);
    }
    __atomic_fetch_add(&steps_taken, count, __ATOMIC_RELAXED);
}

static inline void start_threads(pthread_t *threads, size_t count, void *(*work)(void *))
{
    for (size_t i = 0; i < count; i++)
        CHECK(pthread_create(&threads[i], NULL, work, NULL) == 0);
}

static inline void join_threads(const pthread_t *threads, size_t count)
{
    for (size_t i = 0; i < count; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
}

/* Gives the exit status. */
static inline int tell_steps(void)
{
    printf("%ld\n", steps_taken);
    return 42;
}

#endif
