/* Waiting for the lock of a window. MPI may take the lock in MPI_Win_lock, or put that off until
 * MPI_Win_unlock, so either call has waited for a conflicting holder that unlocks during it. */
#include "tool/index/link/link.h"

struct release {
    struct ut_arrival arrival;
    uint64_t asked_ns; /* for the lock */
};

/* The newest, of one target. Those of the target UT_NONE are of the whole window: the exclusive one
 * of any target, and the shared one of MPI_Win_lock_all. */
struct releases {
    struct release exclusive, shared;
};

static struct releases *releases_of(struct ut_link *link, uint32_t window, uint32_t target)
{
    return ut_map_object(&link->releases, UT_PAIR(window + 1, target), sizeof(struct releases));
}

void ut_window_locks_take(struct ut_link *link, struct ut_link_location *location,
                          const struct ut_item *item)
{
    const struct ut_item_address *address = &item->address;
    struct ut_map_slot *locker = ut_map_slot(
        &link->lockers, ut_key_of(UT_PAIR(address->comm, address->peer), location->owner));

    ut_link_hold(location, UT_HOLD_WINDOW_LOCK, item, NULL);
    if (item->type == UT_ITEM_WINDOW_LOCK) {
        locker->number = location->step.entered << 1 | address->tag;
        UT_LAST(location->holds).since = UINT64_MAX;
        return;
    }

    struct release release = { ut_arrival_of(location), locker->number >> 1 };
    bool is_exclusive = locker->number & 1;

    ut_map_remove(&link->lockers, locker);
    UT_LAST(location->holds).address.tag = is_exclusive;
    UT_LAST(location->holds).since = release.asked_ns;
    if (is_exclusive) {
        releases_of(link, address->comm, address->peer)->exclusive = release;
        releases_of(link, address->comm, UT_NONE)->exclusive = release;
    } else {
        releases_of(link, address->comm, address->peer)->shared = release;
    }
}

static void offer(struct ut_link *link, const struct ut_link_location *location,
                  const struct ut_hold *hold, struct release release)
{
    if (release.asked_ns < hold->since &&
        ut_link_offer(link, location, UT_AT_LOCK, release.arrival, UT_MAY_HAVE_NEEDED))
        link->needs.since = release.asked_ns;
}

void ut_window_locks_depart(struct ut_link *link, const struct ut_link_location *location,
                            const struct ut_hold *hold)
{
    const struct releases *of_target = releases_of(link, hold->address.comm, hold->address.peer);

    offer(link, location, hold, of_target->exclusive);
    if (hold->address.tag) {
        offer(link, location, hold, of_target->shared);
        offer(link, location, hold, releases_of(link, hold->address.comm, UT_NONE)->shared);
    }
}
