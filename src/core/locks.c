#include "core/locks.h"

/* We do not see a lock's end, so only the first ones get an entry. A further one has an id that
 * follows from its address, and shares a counter with others: its order numbers rise with gaps. */
enum { MOST_ENTRIES = 1 << 14, SHARED_ORDERS = 1 << 12, ADDRESS_BITS = 30 };

/* In the depth of a held lock. */
#define HAS_NO_ENTRY (UINT32_C(1) << 31)

struct ut_trie ut_locks_by_address;
static _Atomic uint32_t shared_orders[SHARED_ORDERS];
static _Atomic uint32_t lock_count;

/* NULL if it has no entry. */
static struct ut_known_lock *lock_at(const void *address)
{
    struct ut_known_lock *lock = ut_trie_find(&ut_locks_by_address, (uintptr_t)address);
    uint32_t unnumbered = 0;

    if (UT_UNLIKELY(!lock) && lock_count < MOST_ENTRIES)
        lock = ut_trie_obtain(&ut_locks_by_address, (uintptr_t)address, sizeof *lock);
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

static uint32_t id_of_held(const void *address, const struct ut_known_lock *lock, uint64_t held)
{
    return UT_LIKELY(lock && !(held & HAS_NO_ENTRY)) ? lock->id : id_from_address(address);
}

/* False if memory has run out. */
static bool move_newest_to_map(struct ut_held_locks *locks)
{
    struct ut_map_slot *held =
        locks->newest ? ut_map_obtain(&locks->others, (uintptr_t)locks->newest) : NULL;

    if (held) {
        held->number = UT_PAIR(UT_LOW(locks->payload), 1);
        locks->newest = NULL;
    }
    return !locks->newest;
}

uint64_t ut_locks_take(struct ut_thread *thread, const void *address, bool is_exclusive)
{
    struct ut_known_lock *lock = lock_at(address);
    struct ut_map_slot *held = move_newest_to_map(&thread->locks)
                                   ? ut_map_obtain(&thread->locks.others, (uintptr_t)address)
                                   : NULL;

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
    if (lock)
        atomic_store_explicit(&lock->last_holder, is_exclusive ? thread : NULL,
                              memory_order_relaxed);
    return UT_PAIR(id_of_held(address, lock, held->number), UT_HIGH(held->number));
}

uint64_t ut_locks_give(struct ut_thread *thread, const void *address)
{
    struct ut_held_locks *locks = &thread->locks;
    struct ut_map_slot *held = ut_map_find(&locks->others, (uintptr_t)address);

    if (locks->newest == address) {
        locks->newest = NULL;
        return locks->payload;
    }
    if (!held)
        return 0;

    const struct ut_known_lock *lock = ut_trie_find(&ut_locks_by_address, (uintptr_t)address);
    uint64_t payload = UT_PAIR(id_of_held(address, lock, held->number), UT_HIGH(held->number));

    if (--held->number % HAS_NO_ENTRY == 0)
        ut_map_remove(&locks->others, held);
    return payload;
}

void ut_call_acquired_slowly(struct ut_call *call, const void *address, bool is_exclusive)
{
    if (call->state != UT_CALL_THROTTLED)
        ut_call_was_let_through(call);
    if (!call->thread || !call->thread->journal.window)
        return;
    /* Inside a recorded acquire, or the first unlock would be taken for the outer release. */
    if (call->state != UT_CALL_SHOWN &&
        !(ut_locks_has(call->thread, address) && ut_call_insist(call))) {
        ut_note_gap(UT_GAP_LOCKS);
        call->thread->locks.has_left_out = true;
        return;
    }

    uint64_t lock = ut_locks_take(call->thread, address, is_exclusive);

    if (lock)
        UT_RECORD(call, LOCK_ACQUIRE, 0, lock);
}
