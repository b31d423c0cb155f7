/* Locks, condition variables and barriers. */
#include "core/locks.h"
#include "real.h"

#include <errno.h>

/* The owner of a robust mutex has died, and the caller has it now. */
static bool has_lock(int result)
{
    return result == 0 || result == EOWNERDEAD;
}

UT_INLINE int after_lock(struct ut_call *call, const volatile void *lock, bool is_exclusive,
                         int result)
{
    if (UT_LIKELY(has_lock(result)))
        ut_call_acquired(call, (const void *)lock, is_exclusive);
    else if (call->state != UT_CALL_THROTTLED)
        ut_call_was_let_through(call);
    return result;
}

static int after_try(struct ut_call *call, const volatile void *lock, bool is_exclusive, int result)
{
    if (has_lock(result))
        call->throttling = UT_AS_LOCK;
    return after_lock(call, lock, is_exclusive, result);
}

/* A writer may follow readers, which release in any order. */
#define IS_EXCLUSIVE(lock) _Generic(lock, pthread_rwlock_t * : false, default : true)

/* A throttled call tries first, so that it is still traced whenever it has to wait. */
#define LOCK(name, attempt, type)                                                                  \
    UT_EXPORT int pthread_##name(type(*lock))                                                      \
    {                                                                                              \
        if (!ut_pthread_is_wrapped())                                                              \
            return UT_PASS_ON(name, lock);                                                         \
        UT_PTHREAD_CALL(call, name, WRAPPER, UT_AS_LOCK);                                          \
        int result = call.state == UT_CALL_THROTTLED ? ut_real.attempt(lock) : EBUSY;              \
                                                                                                   \
        if (result == EBUSY) {                                                                     \
            if (call.state == UT_CALL_THROTTLED)                                                   \
                ut_call_keep(&call);                                                               \
            result = ut_real.name(lock);                                                           \
        }                                                                                          \
        return after_lock(&call, lock, IS_EXCLUSIVE(lock), result);                                \
    }                                                                                              \
                                                                                                   \
    UT_EXPORT int pthread_##attempt(type(*lock))                                                   \
    {                                                                                              \
        if (!ut_pthread_is_wrapped())                                                              \
            return UT_PASS_ON(attempt, lock);                                                      \
        UT_PTHREAD_CALL(call, attempt, WRAPPER, UT_AS_POLL);                                       \
        return after_try(&call, lock, IS_EXCLUSIVE(lock), ut_real.attempt(lock));                  \
    }

#define TIMED_LOCK(timed, type)                                                                    \
    UT_EXPORT int pthread_##timed(type(*lock), const struct timespec *limit)                       \
    {                                                                                              \
        if (!ut_pthread_is_wrapped())                                                              \
            return UT_PASS_ON(timed, lock, limit);                                                 \
        UT_PTHREAD_CALL(call, timed, WRAPPER, UT_ALWAYS);                                          \
        return after_lock(&call, lock, IS_EXCLUSIVE(lock), ut_real.timed(lock, limit));            \
    }

#define CLOCK_LOCK(clocked, type)                                                                  \
    UT_EXPORT int pthread_##clocked(type(*lock), clockid_t clock, const struct timespec *limit)    \
    {                                                                                              \
        if (!ut_pthread_is_wrapped())                                                              \
            return UT_PASS_ON(clocked, lock, clock, limit);                                        \
        UT_PTHREAD_CALL(call, clocked, WRAPPER, UT_ALWAYS);                                        \
        return after_lock(&call, lock, IS_EXCLUSIVE(lock), ut_real.clocked(lock, clock, limit));   \
    }

#define UNLOCK(name, type)                                                                         \
    UT_EXPORT int pthread_##name(type(*lock))                                                      \
    {                                                                                              \
        if (!ut_pthread_is_wrapped())                                                              \
            return UT_PASS_ON(name, lock);                                                         \
        UT_PTHREAD_CALL(call, name, WRAPPER, UT_AS_LOCK);                                          \
        ut_call_releasing(&call, (const void *)lock);                                              \
        int result = ut_real.name(lock);                                                           \
                                                                                                   \
        if (call.state == UT_CALL_SHOWN)                                                           \
            ut_call_returned(&call);                                                               \
        return result;                                                                             \
    }

LOCK(mutex_lock, mutex_trylock, pthread_mutex_t)
LOCK(rwlock_rdlock, rwlock_tryrdlock, pthread_rwlock_t)
LOCK(rwlock_wrlock, rwlock_trywrlock, pthread_rwlock_t)
LOCK(spin_lock, spin_trylock, pthread_spinlock_t)
TIMED_LOCK(mutex_timedlock, pthread_mutex_t)
TIMED_LOCK(rwlock_timedrdlock, pthread_rwlock_t)
TIMED_LOCK(rwlock_timedwrlock, pthread_rwlock_t)
UNLOCK(mutex_unlock, pthread_mutex_t)
UNLOCK(rwlock_unlock, pthread_rwlock_t)
UNLOCK(spin_unlock, pthread_spinlock_t)

/* After a bad argument the mutex was never released, but the trace says so already. */
static int after_wait(struct ut_call *call, pthread_mutex_t *mutex, bool released, int result)
{
    if (has_lock(result) || result == ETIMEDOUT || (released && result == EINVAL))
        ut_call_acquired_slowly(call, mutex, true);
    else
        ut_call_was_let_through(call);
    return result;
}

UT_EXPORT int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex)
{
    if (!ut_pthread_is_wrapped())
        return UT_PASS_ON(cond_wait, condition, mutex);
    UT_PTHREAD_CALL(call, cond_wait, WRAPPER, UT_ALWAYS);

    bool released = ut_call_releasing(&call, mutex);

    return after_wait(&call, mutex, released, ut_real.cond_wait(condition, mutex));
}

UT_EXPORT int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                     const struct timespec *limit)
{
    if (!ut_pthread_is_wrapped())
        return UT_PASS_ON(cond_timedwait, condition, mutex, limit);
    UT_PTHREAD_CALL(call, cond_timedwait, WRAPPER, UT_ALWAYS);

    bool released = ut_call_releasing(&call, mutex);

    return after_wait(&call, mutex, released, ut_real.cond_timedwait(condition, mutex, limit));
}

#if UT_HAS_CLOCK_LOCKS
CLOCK_LOCK(mutex_clocklock, pthread_mutex_t)
CLOCK_LOCK(rwlock_clockrdlock, pthread_rwlock_t)
CLOCK_LOCK(rwlock_clockwrlock, pthread_rwlock_t)

UT_EXPORT int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                     clockid_t clock, const struct timespec *limit)
{
    if (!ut_pthread_is_wrapped())
        return UT_PASS_ON(cond_clockwait, condition, mutex, clock, limit);
    UT_PTHREAD_CALL(call, cond_clockwait, WRAPPER, UT_ALWAYS);

    bool released = ut_call_releasing(&call, mutex);

    return after_wait(&call, mutex, released,
                      ut_real.cond_clockwait(condition, mutex, clock, limit));
}
#endif

UT_EXPORT int pthread_cond_signal(pthread_cond_t *condition)
{
    if (!ut_pthread_is_wrapped())
        return UT_PASS_ON(cond_signal, condition);
    UT_PTHREAD_CALL(call, cond_signal, WRAPPER, UT_AS_POLL);
    return ut_real.cond_signal(condition);
}

UT_EXPORT int pthread_cond_broadcast(pthread_cond_t *condition)
{
    if (!ut_pthread_is_wrapped())
        return UT_PASS_ON(cond_broadcast, condition);
    UT_PTHREAD_CALL(call, cond_broadcast, WRAPPER, UT_AS_POLL);
    return ut_real.cond_broadcast(condition);
}

UT_EXPORT int pthread_barrier_wait(pthread_barrier_t *barrier)
{
    if (!ut_pthread_is_wrapped())
        return UT_PASS_ON(barrier_wait, barrier);
    UT_PTHREAD_CALL(call, barrier_wait, WRAPPER, UT_ALWAYS);
    UT_RECORD(&call, BARRIER, 0, (uintptr_t)barrier);
    int result = ut_real.barrier_wait(barrier);

    ut_call_was_let_through(&call);
    return result;
}
