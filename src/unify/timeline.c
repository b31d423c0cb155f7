#include "unify/timeline.h"

static uint64_t measure_rate(const struct ut_host_clock *clock)
{
    __extension__ unsigned __int128 ns = clock->last.monotonic_ns - clock->first.monotonic_ns;
    uint64_t ticks = clock->last.counter - clock->first.counter;

    return (uint64_t)((ns << UT_TIMELINE_SHIFT) / UT_MAX(ticks, 1));
}

struct ut_timeline ut_timeline_agree(const struct ut_transport *transport,
                                     const struct ut_spool_header *header,
                                     const struct ut_host_clock *clock, uint64_t end_ticks)
{
    bool counts = header->ticks_are_counter;
    struct ut_timeline timeline = {
        .start_ticks = header->start_ticks,
        .end_ticks = UT_MAX(end_ticks, header->start_ticks),
        .ns_per_tick = counts ? measure_rate(clock) : UINT64_C(1) << UT_TIMELINE_SHIFT,
        .anchor_ticks = counts ? clock->first.counter : clock->first.monotonic_ns,
        .anchor_ns = (int64_t)clock->first.real_ns,
    };
    /* The maximum of the complements gives the minimum. */
    uint64_t bounds[] = { ~ut_timeline_ns(&timeline, timeline.start_ticks),
                          ut_timeline_ns(&timeline, timeline.end_ticks) };

    ut_tree_maximum(transport, bounds, UT_COUNT_OF(bounds));
    timeline.job_start_real_ns = ~bounds[0];
    timeline.job_length_ns = bounds[1] - timeline.job_start_real_ns;
    timeline.anchor_ns -= (int64_t)timeline.job_start_real_ns;
    return timeline;
}
