#include "core/locks.h"

#include "base/trie.h"

struct lock {
    struct ut_trie_entry entry;
    _Atomic uint32_t id, order;
};

/* We do not see a lock's end, so only the first ones get an entry. A further one has an id that
 * follows from its address, and shares a counter with others: its order numbers rise with gaps. */
enum { MOST_ENTRIES = 1 << 14, SHARED_ORDERS = 1 << 12, ADDRESS_BITS = 30 };

/* In the depth of a held lock. */
#define HAS_NO_ENTRY (UINT32_C(1) << 31)

static struct ut_trie locks_by_address;
static _Atomic uint32_t shared_orders[SHARED_ORDERS];
static _Atomic uint32_t lock_count;

/* NULL if it has no entry. */
static struct lock *lock_at(const void *address)
{
    struct lock *lock = ut_trie_find(&locks_by_address, (uintptr_t)address);
    uint32_t unnumbered = 0;

    if (UT_UNLIKELY(!lock) && lock_count < MOST_ENTRIES)
        lock = ut_trie_obtain(&locks_by_address, (uintptr_t)address, sizeof *lock);
    if (lock && UT_UNLIKELY(lock->id == 0))
        atomic_compare_exchange_strong(&lock->id, &unnumbered, ++lock_count);
    return lock;
}

/* Locks within the same 4 GiB never get the same one. */
static uint32_t id_from_address(const void *address)
{
    uint64_t place = (uintptr_t)address / sizeof(int);

    return 1u << ADDRESS_BITS |
           (place + ut_hash_word(place >> ADDRESS_BITS)) % (1u << ADDRESS_BITS);
}

static uint32_t id_of_held(const void *address, const struct lock *lock, uint64_t held)
{
    return UT_LIKELY(lock && !(held & HAS_NO_ENTRY)) ? lock->id : id_from_address(address);
}

uint64_t ut_locks_take(struct ut_thread *thread, const void *address)
{
    struct lock *lock = lock_at(address);
    struct ut_map_slot *held = ut_map_obtain(&thread->held_locks, (uintptr_t)address);

    if (!held) {
        ut_note_gap(UT_GAP_LOCKS | UT_GAP_NO_MEMORY);
        return 0;
    }
    if (held->number)
        held->number++;
    else if (UT_LIKELY(lock))
        held->number = UT_PAIR(++lock->order, 1);
    else
        held->number =
            UT_PAIR(++shared_orders[ut_hash_word(id_from_address(address)) % SHARED_ORDERS],
                    HAS_NO_ENTRY | 1);
    return UT_PAIR(id_of_held(address, lock, held->number), UT_HIGH(held->number));
}

UT_INLINE uint64_t give(struct ut_thread *thread, const void *address)
{
    struct ut_map_slot *held = ut_map_find(&thread->held_locks, (uintptr_t)address);

    if (!held)
        return 0;

    const struct lock *lock = ut_trie_find(&locks_by_address, (uintptr_t)address);
    uint64_t payload = UT_PAIR(id_of_held(address, lock, held->number), UT_HIGH(held->number));

    if (--held->number % HAS_NO_ENTRY == 0)
        ut_map_remove(&thread->held_locks, held);
    return payload;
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
    if (call->state != UT_CALL_SHOWN &&
        !(ut_map_find(&call->thread->held_locks, (uintptr_t)address) && ut_call_insist(call))) {
        ut_note_gap(UT_GAP_LOCKS);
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
