/* Waiting for threads to end, and the time that those which end early leave unused. */
#include "tool/analysis/pass.h"

/* A thread is early if it lacks one part in this many of the last one's lifetime. */
enum { NOTABLE_PART = 4 };

/* What the last thread has lost itself is a wait or a finding of its own, and is no imbalance. */
static uint64_t unused_by(const struct ut_pass_location *early, const struct ut_pass_location *last)
{
    uint64_t explained_ns = ut_minus(ut_lost_ns(last), ut_lost_ns(early));
    uint64_t ns = ut_minus(last->ended_ns - early->ended_ns, explained_ns);

    return ns >= ut_minus(last->ended_ns, last->began_ns) / NOTABLE_PART ? ns : 0;
}

/* While the joining thread works, it may well use the cores that the others have left. */
static uint64_t unused_in(const struct ut_pass *pass, const struct ut_join_group *group)
{
    const struct ut_pass_location *last = &pass->locations[group->threads.items[0]];
    uint64_t ns = 0;

    UT_FOR_EACH(thread, group->threads) {
        if (pass->locations[*thread].ended_ns > last->ended_ns)
            last = &pass->locations[*thread];
    }
    UT_FOR_EACH(thread, group->threads)
        ns += UT_MIN(unused_by(&pass->locations[*thread], last), group->waited_ns);
    return ns;
}

static void close_group(struct ut_pass *pass, struct ut_pass_location *location)
{
    struct ut_join_group *group = &location->joined;

    if (group->waited_ns > 0 && location->is_selected && !location->is_idle) {
        uint32_t wait = ut_wait_index(pass, UT_AT_JOIN, true, group->longest.path);

        pass->analysis->waits.items[wait].unused_ns += unused_in(pass, group);
    }
    UT_VECTOR_FREE(&group->threads);
    *group = (struct ut_join_group){ 0 };
}

void ut_joins_take(struct ut_pass *pass, struct ut_pass_location *location, struct ut_arrival end)
{
    struct ut_join_group *group = &location->joined;
    uint64_t waited_ns = ut_minus(end.ns, location->top->entered);

    /* If the trace lacks the thread's own events, its creation is all that was handed over. */
    if (end.location == ut_index_of(pass, location))
        return;
    ut_blocking_offer(pass, ut_blocking_call_of(pass, location), UT_AT_JOIN, end, 0);
    if (pass->locations[end.location].began_ns >= group->since)
        close_group(pass, location);
    if (group->threads.count == 0)
        group->since = pass->now;
    *UT_APPEND(&group->threads) = end.location;
    group->waited_ns += waited_ns;
    if (waited_ns > group->longest.ns)
        group->longest = (struct ut_path_time){ location->top->path, waited_ns };
}

void ut_joins_end(struct ut_pass *pass)
{
    for (uint32_t i = 0; i < pass->location_count; i++)
        close_group(pass, &pass->locations[i]);
}
