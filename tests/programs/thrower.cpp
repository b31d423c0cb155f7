// A library that loader.cpp loads under several names. NAME is its function's.
#include <pthread.h>
#include <stdexcept>

extern "C" __attribute__((noinline)) void NAME(pthread_rwlock_t *lock)
{
    pthread_rwlock_wrlock(lock);
    pthread_rwlock_unlock(lock);
    throw std::runtime_error("thrown");
}

extern "C" void enter(pthread_rwlock_t *lock)
{
    NAME(lock);
}
