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

static struct ut_map_slot *find_held(const struct ut_call *call, const void *address)
{
    return call->thread ? ut_map_find(&call->thread->held_locks, (uintptr_t)address) : NULL;
}

bool ut_call_holds(const struct ut_call *call, const void *lock)
{
    return find_held(call, lock) != NULL;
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

    struct lock *lock = lock_at(address);
    struct ut_map_slot *held = ut_map_obtain(&call->thread->held_locks, (uintptr_t)address);

    if (!lock || !held) {
        if (held && held->number == 0)
            ut_map_remove(&call->thread->held_locks, held);
        ut_event_lost(UT_GAP_LOCKS | UT_GAP_NO_MEMORY);
        return;
    }
    held->number = held->number ? held->number + 1 : UT_PAIR(++lock->order, 1);
    UT_RECORD(call, LOCK_ACQUIRE, 0, UT_PAIR(lock->id, UT_HIGH(held->number)));
}

bool ut_call_releasing(struct ut_call *call, const void *address)
{
    struct ut_map_slot *held = find_held(call, address);

    if (!held)
        return false;

    const struct lock *lock = ut_trie_find(&locks_by_address, (uintptr_t)address);
    uint32_t order = UT_HIGH(held->number);

    if (UT_LOW(--held->number) == 0)
        ut_map_remove(&call->thread->held_locks, held);
    ut_call_insist(call);
    UT_RECORD(call, LOCK_RELEASE, 0, UT_PAIR(lock->id, order));
    return true;
}
