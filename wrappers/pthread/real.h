/* The C library's own pthread functions, and what all their wrappers begin with. */
#ifndef UT_PTHREAD_REAL_H
#define UT_PTHREAD_REAL_H

#include "core/calls.h"

#include <pthread.h>

/* The calls that take a clock came with glibc 2.30 and 2.31. Where the C library lacks one, so do
 * we, or a program that looks for it would find a wrapper with nothing behind it. */
#define UT_HAS_CLOCK_LOCKS __GLIBC_PREREQ(2, 30)
#define UT_HAS_CLOCK_JOIN __GLIBC_PREREQ(2, 31)

/* clang-format off */
#if UT_HAS_CLOCK_LOCKS
#define UT_CLOCK_LOCKS(X) \
    X(mutex_clocklock, NULL) X(rwlock_clockrdlock, NULL) X(rwlock_clockwrlock, NULL) \
    X(cond_clockwait, NULL)
#else
#define UT_CLOCK_LOCKS(X)
#endif

#if UT_HAS_CLOCK_JOIN
#define UT_CLOCK_JOIN(X) X(clockjoin_np, NULL)
#else
#define UT_CLOCK_JOIN(X)
#endif

/* glibc changed its condition variables in 2.3.2 and kept the old ones under the same names. We
 * wrap, and must call, the new ones; versions.map keeps callers of the old ones away from us. */
#define UT_PTHREAD_FUNCTIONS(X) \
    X(create, NULL) X(join, NULL) X(tryjoin_np, NULL) X(timedjoin_np, NULL) \
    X(detach, NULL) X(exit, NULL) X(cancel, NULL) \
    X(mutex_lock, NULL) X(mutex_trylock, NULL) X(mutex_timedlock, NULL) X(mutex_unlock, NULL) \
    X(spin_lock, NULL) X(spin_trylock, NULL) X(spin_unlock, NULL) \
    X(rwlock_rdlock, NULL) X(rwlock_tryrdlock, NULL) X(rwlock_timedrdlock, NULL) \
    X(rwlock_wrlock, NULL) X(rwlock_trywrlock, NULL) X(rwlock_timedwrlock, NULL) \
    X(rwlock_unlock, NULL) X(cond_wait, UT_COND_VERSION) X(cond_timedwait, UT_COND_VERSION) \
    X(cond_signal, UT_COND_VERSION) X(cond_broadcast, UT_COND_VERSION) X(barrier_wait, NULL) \
    UT_CLOCK_LOCKS(X) UT_CLOCK_JOIN(X)
/* clang-format on */

#define UT_REAL_MEMBER(name, version) __typeof__(pthread_##name) *(name);
struct ut_real_functions {
    UT_PTHREAD_FUNCTIONS(UT_REAL_MEMBER)
};

extern UT_HIDDEN struct ut_real_functions ut_real;
extern UT_HIDDEN atomic_bool ut_real_is_known;

/* False for a call that the look-up itself has caused, through the program's malloc. That is
 * before any thread is created, so such a call can be skipped. */
bool ut_real_look_up(void);

/* For a forked child. */
void ut_pthread_free_spare_lock(void);

/* If not, the wrapper returns UT_PASS_ON. */
UT_INLINE bool ut_pthread_is_wrapped(void)
{
    return (UT_LIKELY(atomic_load_explicit(&ut_real_is_known, memory_order_acquire)) ||
            ut_real_look_up()) &&
           ut_process_wraps(UT_WRAP_PTHREAD);
}

#define UT_PASS_ON(name, ...) (ut_real_is_known ? ut_real.name(__VA_ARGS__) : 0)

/* Declares `call`, and enters its region. */
#define UT_PTHREAD_CALL(call, name, role, throttling)                                              \
    static struct ut_wrapped function = { "pthread_" #name,                                        \
                                          UT_REGION_CLASS(UT_PARADIGM_PTHREAD, UT_ROLE_##role),    \
                                          0 };                                                     \
    UT_HOT_CALL(call, &function, throttling)

#endif
