/* Chooses the slot in the journal file for each full window. The first quarter of the file's limit
 * is the head, which is kept. The rest is a ring, in which the newest window replaces the oldest.
 * Callers serialise access. */
#ifndef UT_SLOTS_H
#define UT_SLOTS_H

#include "base/map.h"

#include <stdbool.h>

/* It starts zeroed, but for the limit. */
struct ut_slots {
    uint64_t most;      /* it may change at any time */
    uint64_t count;     /* in the file */
    uint64_t head;      /* the slots before the ring; final once `has_ring` is set */
    uint64_t next;      /* to be overwritten */
    struct ut_map kept; /* slots after the head that are not of the ring, each plus 1 */
    bool has_ring;
};

struct ut_slot {
    uint64_t number;
    bool ends_head;  /* it is the last of its location that is kept */
    bool overwrites; /* another window */
};

/* A location's first window after the head is kept too, however late it comes, because it has
 * events from the time of the head. */
struct ut_slot ut_slots_take(struct ut_slots *slots, bool location_is_in_head);

#endif
