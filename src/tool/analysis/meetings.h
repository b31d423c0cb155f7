/* When two locations have last met: in a group, or because one has waited for the other. */
#ifndef UT_MEETINGS_H
#define UT_MEETINGS_H

#include "tool/analysis/delays.h"

/* Others may still have to leave the newest meeting, so the one before it counts. */
UT_INLINE void ut_delays_meet(struct ut_delays *delays, uint32_t location, uint32_t group,
                              uint64_t ns)
{
    struct ut_delay_location *own = &delays->locations[location];
    size_t place = 0;

    while (place < UT_REMEMBERED_GROUPS - 1 && own->meetings[place].group != group + 1)
        place++;
    if (own->meetings[place].group == group + 1 && group < delays->pass->index->trace.comms.count &&
        delays->is_of_all[group])
        ut_history_forget(&own->history, own->meetings[place].ns);
    for (; place > 0; place--)
        own->meetings[place] = own->meetings[place - 1];
    own->meetings[0].group = group + 1;
    own->meetings[0].ns = ns;
}

/* A rank that starts earlier is only longer in MPI_Init, so the ranks have met when one leaves it.
 */
UT_INLINE uint64_t ut_last_meeting(const struct ut_delay_location *early,
                                   const struct ut_delay_location *late, uint64_t until)
{
    uint64_t ns = early->owner == late->owner ? UT_MAX(early->started_ns, late->started_ns)
                                              : UT_MIN(early->began_ns, late->began_ns);

    ns = ns < until ? ns : 0;
    for (size_t i = 0; i < UT_REMEMBERED_GROUPS && early->meetings[i].group; i++) {
        for (size_t j = 0; j < UT_REMEMBERED_GROUPS && early->meetings[i].ns < until; j++) {
            if (late->meetings[j].group == early->meetings[i].group)
                return UT_MAX(ns, early->meetings[i].ns);
        }
    }
    return ns;
}

UT_INLINE struct ut_map_slot *ut_slot_of_pair(const struct ut_delays *delays, uint64_t pair)
{
    return &delays->pairs[ut_hash_word(pair) & delays->pair_mask];
}

/* Each location has its newest partners at hand, and the table has the earlier ones. */
UT_INLINE void ut_note_partner(const struct ut_delays *delays, uint32_t location, uint32_t partner,
                               uint64_t ns)
{
    struct ut_delay_location *own = &delays->locations[location];
    struct ut_arrival newer = own->partners[0], older = own->partners[1];
    uint64_t pair = UT_PAIR(location + 1, older.location);

    if (UT_UNLIKELY((newer.location != partner) & (older.location != partner) &
                    (older.ns > own->history.needed_since))) {
        *ut_slot_of_pair(delays, pair) = (struct ut_map_slot){ pair, { older.ns } };
        own->earlier_partner_ns = UT_MAX(own->earlier_partner_ns, older.ns);
    }
    own->partners[newer.location != partner] = newer;
    own->partners[0] = (struct ut_arrival){ ns, partner };
}

/* A pair that has lost its place in the table is compared over a longer time. */
UT_INLINE uint64_t ut_start_of_comparison(struct ut_delays *delays,
                                          const struct ut_waiting *waiting)
{
    uint32_t location = waiting->location, partner = waiting->awaited.location;
    struct ut_delay_location *early = &delays->locations[location],
                             *late = &delays->locations[partner];
    uint64_t gap_end_ns = delays->pass->index->contents.facts.gap.to_ns;
    uint64_t since = ut_last_meeting(early, late, waiting->awaited.ns), pair_ns = 0;

    for (size_t i = UT_PARTNERS_AT_HAND; i-- > 0;)
        pair_ns = early->partners[i].location == partner ? early->partners[i].ns : pair_ns;
    if (early->earlier_partner_ns > since && pair_ns == 0) {
        const struct ut_map_slot *slot = ut_slot_of_pair(delays, UT_PAIR(location + 1, partner));

        pair_ns = slot->key == UT_PAIR(location + 1, partner) ? slot->number : 0;
    }
    since = pair_ns < waiting->awaited.ns ? UT_MAX(since, pair_ns) : since;
    /* They may have met in the gap, so what came before that explains nothing after it. */
    since = gap_end_ns <= waiting->from ? UT_MAX(since, gap_end_ns) : since;
    if (delays->pass->location_count == 2) {
        ut_history_forget(&early->history, since);
        ut_history_forget(&late->history, since);
    }
    if (!waiting->is_in_group) {
        ut_note_partner(delays, location, partner, waiting->awaited.ns);
        ut_note_partner(delays, partner, location, waiting->awaited.ns);
    }
    return since;
}

#endif
