/* Waiting for threads to end, and the time that those which end early leave unused. */
#include "tool/index/scan/scan.h"

/* A thread is early if it lacks one part in this many of the last one's lifetime. */
enum { NOTABLE_PART = 4 };

/* What the last thread has lost itself is a wait or a finding of its own, and is no imbalance. */
static uint64_t unused_by(const struct ut_scan_location *early, const struct ut_scan_location *last)
{
    uint64_t explained_ns = ut_minus(ut_lost_ns(last), ut_lost_ns(early));
    uint64_t ns = ut_minus(last->times.ended_ns - early->times.ended_ns, explained_ns);

    return ns >= ut_minus(last->times.ended_ns, last->times.began_ns) / NOTABLE_PART ? ns : 0;
}

/* While the joining thread works, it may well use the cores that the others have left. */
static uint64_t unused_in(const struct ut_scan *scan, const struct ut_join_group *group)
{
    const struct ut_scan_location *last = ut_scanned(scan, group->threads.items[0]);
    uint64_t ns = 0;

    UT_FOR_EACH(thread, group->threads) {
        if (ut_scanned(scan, *thread)->times.ended_ns > last->times.ended_ns)
            last = ut_scanned(scan, *thread);
    }
    UT_FOR_EACH(thread, group->threads)
        ns += UT_MIN(unused_by(ut_scanned(scan, *thread), last), group->waited_ns);
    return ns;
}

void ut_joins_end(struct ut_scan *scan, struct ut_scan_location *location)
{
    struct ut_join_group *group = &location->joined;

    if (group->waited_ns > 0)
        ut_scan_count(scan, location, UT_UNUSED_AT_JOIN, group->longest_path,
                      unused_in(scan, group));
    UT_VECTOR_FREE(&group->threads);
    *group = (struct ut_join_group){ 0 };
}

void ut_joins_take(struct ut_scan *scan, struct ut_scan_location *location, struct ut_arrival end)
{
    struct ut_join_group *group = &location->joined;
    uint64_t waited_ns = ut_minus(end.ns, location->top->entered);

    /* If the trace lacks the thread's own events, its creation is all that was handed over. */
    if (end.location == location->index)
        return;
    ut_step_thread_wait(scan, location, (struct ut_thread_wait){ UT_AT_JOIN, .awaited = end });
    if (ut_scanned(scan, end.location)->times.began_ns >= group->since)
        ut_joins_end(scan, location);
    if (group->threads.count == 0)
        group->since = scan->now;
    *UT_APPEND(&group->threads) = end.location;
    group->waited_ns += waited_ns;
    if (waited_ns > group->longest_ns) {
        group->longest_ns = waited_ns;
        group->longest_path = location->top->path;
    }
}
