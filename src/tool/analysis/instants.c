/* The pass keeps no history but what each location was doing at some thousands of instants. That is
 * enough to tell what a culprit did meanwhile, and to walk the critical path backwards. */
#include "tool/analysis/pass.h"

enum { MOST_SAMPLES = 1 << 21, FEWEST_INSTANTS = 256, MOST_INSTANTS = 1 << 14 };

/* One in each period, and scattered, so that they do not keep step with a loop. */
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

void ut_samples_plan(struct ut_pass *pass, uint64_t length_ns)
{
    pass->instants =
        UT_MIN(UT_MAX(MOST_SAMPLES / pass->lane_count, FEWEST_INSTANTS), MOST_INSTANTS);
    pass->period_ns = length_ns / pass->instants + 1;
}

void ut_samples_catch_up(struct ut_pass *pass, struct ut_lane *lane, uint64_t ns, uint32_t path,
                         uint32_t next_call)
{
    if (!lane->samples)
        lane->samples = UT_NEW(struct ut_sample, pass->instants);
    while ((lane->next_instant = instant(pass, lane->sampled)) < ns) {
        lane->samples[lane->sampled++] =
            (struct ut_sample){ path, next_call, lane->origin, 0, UT_NONE };
        lane->origin = ut_lane_index(pass, lane);
        lane->last_instant = lane->next_instant;
    }
}

/* Most waits are short and have just ended, and need no division. */
static bool is_after_last_instant(const struct ut_lane *lane, uint64_t ns)
{
    return ns > lane->last_instant;
}

void ut_samples_mark(struct ut_pass *pass, struct ut_lane *lane, uint64_t from, uint64_t to,
                     uint32_t wait, uint32_t awaited)
{
    if (is_after_last_instant(lane, from))
        return;
    for (uint32_t i = instants_before(pass, from); i < lane->sampled && instant(pass, i) < to;
         i++) {
        lane->samples[i].wait = wait + 1;
        lane->samples[i].awaited = awaited;
    }
}

void ut_samples_follow(struct ut_pass *pass, struct ut_lane *lane, struct ut_arrival arrival)
{
    if (arrival.ns < lane->adopted_ns)
        return;
    lane->adopted_ns = arrival.ns;

    uint32_t next =
        is_after_last_instant(lane, arrival.ns) ? lane->sampled : instants_before(pass, arrival.ns);

    *(next < lane->sampled ? &lane->samples[next].origin : &lane->origin) = arrival.origin;
}

static int longest_first(const void *one, const void *other)
{
    const struct ut_path_time *a = one, *b = other;

    return a->ns != b->ns ? UT_COMPARE(b->ns, a->ns) : UT_COMPARE(a->path, b->path);
}

void ut_samples_find_critical_path(struct ut_pass *pass)
{
    struct ut_analysis *analysis = pass->analysis;
    struct ut_map by_path = { 0 };
    uint32_t at = pass->last.origin;

    for (uint32_t i = instants_before(pass, pass->last.ns); i-- > 0;) {
        struct ut_lane *lane = &pass->lanes[at];

        if (i >= lane->sampled)
            continue;
        if (lane->samples[i].path != UT_NONE) {
            ut_map_slot(&by_path, lane->samples[i].path + UINT64_C(1))->number += pass->period_ns;
            ut_rank_of(pass, lane)->critical_ns += pass->period_ns;
            analysis->critical_ns += pass->period_ns;
        }
        at = lane->samples[i].origin;
    }
    UT_EACH_SLOT(slot, by_path)
        *UT_APPEND(&analysis->critical) =
            (struct ut_path_time){ (uint32_t)slot->key - 1, slot->number };
    UT_VECTOR_SORT(&analysis->critical, longest_first);
    ut_map_free(&by_path);
}
