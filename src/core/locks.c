/* Lock records. Each lock has an id, and each outermost acquire the next order number of its lock.
 */
#include "core/event.h"

#include "base/trie.h"
#include "core/thread.h"

struct lock {
    struct ut_trie_entry entry;
    _Atomic uint32_t id, order;
};

static struct ut_trie locks_by_address;
static _Atomic uint32_t lock_count;

static struct lock *lock_at(const void *address)
{
    struct lock *lock = ut_trie_obtain(&locks_by_address, (uintptr_t)address, sizeof *lock);
    uint32_t unnumbered = 0;

    if (lock && UT_UNLIKELY(lock->id == 0))
        atomic_compare_exchange_strong(&lock->id, &unnumbered, ++lock_count);
    return lock;
}

bool ut_call_holds(const struct ut_call *call, const void *lock)
{
    return call->thread && ut_map_find(&call->thread->held_locks, (uintptr_t)lock);
}

uint64_t ut_locks_take(struct ut_thread *thread, const void *address)
{
    struct lock *lock = lock_at(address);
    struct ut_map_slot *held = lock ? ut_map_obtain(&thread->held_locks, (uintptr_t)address) : NULL;

    if (!held) {
        ut_event_lost(UT_GAP_LOCKS | UT_GAP_NO_MEMORY);
        return 0;
    }
    held->number = held->number ? held->number + 1 : UT_PAIR(++lock->order, 1);
    return UT_PAIR(lock->id, UT_HIGH(held->number));
}

UT_INLINE uint64_t give(struct ut_thread *thread, const void *address)
{
    struct ut_map_slot *held = ut_map_find(&thread->held_locks, (uintptr_t)address);

    if (!held)
        return 0;

    const struct lock *lock = ut_trie_find(&locks_by_address, (uintptr_t)address);
    uint32_t order = UT_HIGH(held->number);

    if (UT_LOW(--held->number) == 0)
        ut_map_remove(&thread->held_locks, held);
    return UT_PAIR(lock->id, order);
}

uint64_t ut_locks_give(struct ut_thread *thread, const void *address)
{
    return give(thread, address);
}

void ut_call_acquired(struct ut_call *call, const void *address)
{
    if (!call->thread || !call->thread->journal.window)
        return;
    /* Inside a recorded acquire, or the first unlock would be taken for the outer release. */
    if (call->state != UT_CALL_SHOWN && !(ut_call_holds(call, address) && ut_call_insist(call))) {
        ut_event_lost(UT_GAP_LOCKS);
        return;
    }

    uint64_t lock = ut_locks_take(call->thread, address);

    if (lock)
        UT_RECORD(call, LOCK_ACQUIRE, 0, lock);
}

bool ut_call_releasing(struct ut_call *call, const void *address)
{
    uint64_t lock = call->thread ? give(call->thread, address) : 0;

    if (!lock)
        return false;
    ut_call_insist(call);
    UT_RECORD(call, LOCK_RELEASE, 0, lock);
    return true;
}
