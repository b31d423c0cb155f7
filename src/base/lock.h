/* A lock for short sections. It is not a pthread mutex because we wrap those. */
#ifndef UT_LOCK_H
#define UT_LOCK_H

#include "base/fork_mark.h"
#include "base/syscalls.h"

#include <stdatomic.h>
#include <stdbool.h>

struct ut_lock {
    atomic_bool taken; /* zeroed memory is an open lock */
};

static inline bool ut_lock_try(struct ut_lock *lock)
{
    return !atomic_exchange_explicit(&lock->taken, true, memory_order_acquire);
}

/* A child of the bare system call runs no fork handler. It may return into an event, and there find
 * a lock that another thread of its parent held. */
static inline void ut_lock_take(struct ut_lock *lock)
{
    while (!ut_lock_try(lock) && !ut_is_forked_child())
        ut_sys_sched_yield();
}

/* For code that goes on working in a forked child, whose threads must still exclude each other. */
static inline void ut_lock_take_even_in_child(struct ut_lock *lock)
{
    while (!ut_lock_try(lock))
        ut_sys_sched_yield();
}

static inline void ut_lock_drop(struct ut_lock *lock)
{
    atomic_store_explicit(&lock->taken, false, memory_order_release);
}

#endif
