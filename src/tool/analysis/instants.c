/* The pass keeps no history but what each location was doing at some thousands of instants. That is
 * enough to tell what a culprit did meanwhile, and to walk the critical path backwards. */
#include "tool/analysis/pass.h"

enum { MOST_OBSERVATIONS = 1 << 21, FEWEST_INSTANTS = 256, MOST_INSTANTS = 1 << 14 };

/* Each period has one instant, at a random place, so that they do not keep step with a loop. */
static uint64_t instant(const struct ut_pass *pass, uint32_t index)
{
    return index < pass->instants ? index * pass->period_ns + ut_key_of(index, 0) % pass->period_ns
                                  : UINT64_MAX;
}

static uint32_t instants_before(const struct ut_pass *pass, uint64_t ns)
{
    uint32_t index = (uint32_t)UT_MIN(ns / pass->period_ns, pass->instants);

    return index + (instant(pass, index) < ns);
}

void ut_instants_plan(struct ut_pass *pass, uint64_t length_ns)
{
    pass->instants =
        UT_MIN(UT_MAX(MOST_OBSERVATIONS / pass->location_count, FEWEST_INSTANTS), MOST_INSTANTS);
    pass->period_ns = length_ns / pass->instants + 1;
}

void ut_instants_observe(struct ut_pass *pass, struct ut_pass_location *location, uint64_t ns,
                         uint32_t path, bool is_sample)
{
    if (!location->observations)
        location->observations = UT_NEW(struct ut_observation, pass->instants);
    while ((location->next_instant = instant(pass, location->observed)) < ns) {
        location->observations[location->observed++] = (struct ut_observation){
            path, UT_NONE, location->critical_from, 0, is_sample, UT_NONE
        };
        location->critical_from = ut_index_of(pass, location);
        location->last_instant = location->next_instant;
    }
}

void ut_instants_name_next_call(struct ut_pass_location *location, uint32_t path)
{
    while (location->before_event < location->observed)
        location->observations[location->before_event++].next_call = path;
}

void ut_instants_mark_wait(struct ut_pass *pass, struct ut_pass_location *location, uint64_t from,
                           uint64_t to, uint32_t wait, uint32_t awaited)
{
    /* Most waits are short and have just ended. They hold no instant, and need no division. */
    if (from > location->last_instant)
        return;
    for (uint32_t i = instants_before(pass, from); i < location->observed && instant(pass, i) < to;
         i++) {
        location->observations[i].wait = wait + 1;
        location->observations[i].awaited = awaited;
    }
}

void ut_critical_path_follow(struct ut_pass *pass, struct ut_pass_location *location,
                             struct ut_arrival arrival)
{
    if (arrival.ns < location->followed_ns)
        return;
    location->followed_ns = arrival.ns;

    uint32_t next = arrival.ns > location->last_instant ? location->observed
                                                        : instants_before(pass, arrival.ns);

    *(next < location->observed ? &location->observations[next].critical_from
                                : &location->critical_from) = arrival.critical_from;
}

void ut_find_critical_path(struct ut_pass *pass)
{
    struct ut_analysis *analysis = pass->analysis;
    struct ut_map by_path = { 0 };
    uint32_t at = pass->last.critical_from;

    for (uint32_t i = instants_before(pass, pass->last.ns); i-- > 0;) {
        struct ut_pass_location *location = &pass->locations[at];

        if (i >= location->observed)
            continue;
        if (location->observations[i].path != UT_NONE) {
            ut_map_slot(&by_path, location->observations[i].path + UINT64_C(1))->number +=
                pass->period_ns;
            ut_process_of(pass, location)->critical_ns += pass->period_ns;
        }
        at = location->observations[i].critical_from;
    }
    UT_EACH_SLOT(slot, by_path)
        *UT_APPEND(&analysis->critical) =
            (struct ut_path_time){ (uint32_t)slot->key - 1, slot->number };
    UT_VECTOR_SORT(&analysis->critical, ut_longest_first);
    ut_map_free(&by_path);
}
