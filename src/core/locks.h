/* Lock records. Each lock has an id, and each outermost acquire the next order number of its lock.
 * An acquire is recorded if the call is shown, and its release if the acquire was. */
#ifndef UT_LOCKS_H
#define UT_LOCKS_H

#include "base/trie.h"
#include "core/calls.h"

struct ut_known_lock {
    struct ut_trie_entry entry;
    _Atomic uint32_t id, order;
    _Atomic(const struct ut_thread *) last_holder; /* if it has held the lock alone; else NULL */
};

extern UT_HIDDEN struct ut_trie ut_locks_by_address;

/* The payloads of those records; 0 without memory, or if it is not held. */
uint64_t ut_locks_take(struct ut_thread *thread, const void *lock, bool is_exclusive);
uint64_t ut_locks_give(struct ut_thread *thread, const void *lock);

static inline bool ut_locks_has(const struct ut_thread *thread, const void *lock)
{
    return thread->locks.newest == lock || ut_map_find(&thread->locks.others, (uintptr_t)lock);
}

/* Stands for ut_call_was_let_through too. */
void ut_call_acquired_slowly(struct ut_call *call, const void *lock, bool is_exclusive);

/* Likewise. A thread that was the last to hold a lock has waited for nobody, and now holds it
 * alone, so it needs neither a fence nor an atomic increment. */
UT_INLINE void ut_call_acquired(struct ut_call *call, const void *address, bool is_exclusive)
{
    struct ut_thread *thread = call->thread;

    if (!thread || !thread->journal.window) {
        if (call->state != UT_CALL_THROTTLED)
            ut_call_returned(call);
        return;
    }

    bool holds_none = UT_LIKELY(!thread->locks.newest && thread->locks.others.count == 0);

    if (call->state == UT_CALL_THROTTLED && holds_none && thread->locks.has_left_out)
        return;

    struct ut_known_lock *lock = is_exclusive && call->is_traced && holds_none
                                     ? ut_trie_find(&ut_locks_by_address, (uintptr_t)address)
                                     : NULL;

    if (!lock || atomic_load_explicit(&lock->last_holder, memory_order_relaxed) != thread) {
        ut_call_acquired_slowly(call, address, is_exclusive);
        return;
    }

    uint32_t order = atomic_load_explicit(&lock->order, memory_order_relaxed) + 1;
    uint64_t payload = UT_PAIR(atomic_load_explicit(&lock->id, memory_order_relaxed), order);

    atomic_store_explicit(&lock->order, order, memory_order_relaxed);
    thread->locks.newest = address;
    thread->locks.payload = payload;
    ut_call_returned(call);
    UT_RECORD(call, LOCK_ACQUIRE, 0, payload);
}

UT_INLINE bool ut_call_releasing(struct ut_call *call, const void *address)
{
    struct ut_thread *thread = call->thread;
    uint64_t payload = 0;

    if (thread && thread->locks.newest == address) {
        payload = thread->locks.payload;
        thread->locks.newest = NULL;
    } else if (thread && thread->locks.others.count > 0) {
        payload = ut_locks_give(thread, address);
    }
    if (!payload)
        return false;
    if (UT_UNLIKELY(call->state != UT_CALL_SHOWN))
        ut_call_insist(call);
    UT_RECORD(call, LOCK_RELEASE, 0, payload);
    return true;
}

#endif
