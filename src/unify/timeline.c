#include "unify/timeline.h"

#include <stdlib.h>

__extension__ typedef __int128 wide;

/* Keeps times on the root's clock positive, whichever host was booted first. */
#define EPOCH_NS (INT64_C(1) << 61)

/* How much faster the root's clock runs than this host's, in fixed point. Two measurements that
 * are close in time and agree within their errors show only noise. */
static int64_t measure_drift(const struct ut_host_clock *clock)
{
    int64_t interval =
        (int64_t)(clock->last_offset.monotonic_ns - clock->first_offset.monotonic_ns);
    int64_t change = clock->last_offset.offset_ns - clock->first_offset.offset_ns;
    int64_t noise = (int64_t)(clock->first_offset.error_ns + clock->last_offset.error_ns);

    if (interval <= 2 * llabs(change) || (llabs(change) <= noise && interval / 1000 < noise))
        return 0;
    return (int64_t)((wide)change * ((wide)1 << UT_TIMELINE_SHIFT) / interval);
}

static uint64_t measure_rate(const struct ut_host_clock *clock)
{
    wide ns = clock->last.monotonic_ns - clock->first.monotonic_ns;
    uint64_t ticks = clock->last.counter - clock->first.counter;

    return (uint64_t)((ns << UT_TIMELINE_SHIFT) / UT_MAX(ticks, 1));
}

static int64_t scaled(int64_t value, int64_t factor)
{
    return (int64_t)((wide)value * factor >> UT_TIMELINE_SHIFT);
}

struct ut_timeline ut_timeline_agree(const struct ut_transport *transport,
                                     const struct ut_spool_header *header,
                                     const struct ut_host_clock *clock, uint64_t end_ticks)
{
    bool counts = header->ticks_are_counter;
    int64_t rate = (int64_t)(counts ? measure_rate(clock) : UINT64_C(1) << UT_TIMELINE_SHIFT);
    int64_t drift = measure_drift(clock);
    const struct ut_clock_offset *best = clock->last_offset.error_ns < clock->first_offset.error_ns
                                             ? &clock->last_offset
                                             : &clock->first_offset;
    int64_t anchor = (int64_t)clock->first.monotonic_ns;
    struct ut_timeline timeline = {
        .start_ticks = header->start_ticks,
        .end_ticks = UT_MAX(end_ticks, header->start_ticks),
        .ns_per_tick = (uint64_t)(rate + scaled(rate, drift)),
        .anchor_ticks = counts ? clock->first.counter : clock->first.monotonic_ns,
        .anchor_ns = EPOCH_NS + anchor + best->offset_ns +
                     scaled(anchor - (int64_t)best->monotonic_ns, drift),
    };
    /* The maximum of the complements gives the minimum. */
    uint64_t bounds[] = { ~ut_timeline_ns(&timeline, timeline.start_ticks),
                          ut_timeline_ns(&timeline, timeline.end_ticks),
                          drift ? UT_MAX(clock->first_offset.error_ns, clock->last_offset.error_ns)
                                : best->error_ns + (uint64_t)llabs(clock->last_offset.offset_ns -
                                                                   clock->first_offset.offset_ns) };

    ut_tree_maximum(transport, bounds, UT_COUNT_OF(bounds));
    timeline.job_length_ns = bounds[1] - ~bounds[0];
    timeline.clock_error_ns = bounds[2];
    timeline.anchor_ns -= (int64_t)~bounds[0];
    timeline.job_start_real_ns = clock->first.real_ns - (uint64_t)timeline.anchor_ns;
    return timeline;
}

uint64_t ut_timeline_move_at(uint64_t at_start, uint64_t at_end, uint64_t length_ns, int64_t ns)
{
    return at_start + (uint64_t)((wide)(int64_t)(at_end - at_start) * ns / UT_MAX(length_ns, 1));
}

void ut_timeline_move(struct ut_timeline *timeline, uint64_t at_start, uint64_t at_end,
                      uint64_t largest)
{
    uint64_t length = timeline->job_length_ns;

    if (largest == 0)
        return;
    /* The few extra nanoseconds keep rounding from taking an event out of the job. */
    timeline->anchor_ns +=
        4 + (int64_t)ut_timeline_move_at(at_start, at_end, length, timeline->anchor_ns);
    timeline->ns_per_tick +=
        ut_timeline_move_at(0, at_end - at_start, length, (int64_t)timeline->ns_per_tick);
    timeline->job_length_ns += largest + 8;
    timeline->clock_error_ns += largest;
}
