#include "spool/slots.h"

#include "base/compiler.h"

enum { HEADS_IN_LIMIT = 4 };

/* However many threads keep a window, and however the limit has shrunk, half of the file is ring.
 */
static bool is_full(const struct ut_slots *slots)
{
    uint64_t kept = slots->head + slots->kept.count;

    return slots->count >= UT_MAX(slots->most, 2 * kept);
}

static uint64_t oldest(struct ut_slots *slots)
{
    do {
        slots->next =
            slots->next < slots->head || slots->next >= slots->count ? slots->head : slots->next;
    } while (ut_map_find(&slots->kept, ++slots->next));
    return slots->next - 1;
}

struct ut_slot ut_slots_take(struct ut_slots *slots, bool location_is_in_head)
{
    if (!slots->has_ring && slots->count + 1 < slots->most / HEADS_IN_LIMIT)
        return (struct ut_slot){ .number = slots->count++ };
    if (!slots->has_ring)
        slots->head = slots->count;
    slots->has_ring = true;
    if (location_is_in_head) {
        ut_map_obtain(&slots->kept, slots->count + 1);
        return (struct ut_slot){ slots->count++, .ends_head = true };
    }
    return is_full(slots) ? (struct ut_slot){ oldest(slots), .overwrites = true }
                          : (struct ut_slot){ .number = slots->count++ };
}
