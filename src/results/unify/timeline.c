#include "results/unify/timeline.h"

#include "results/unify/offsets.h"

/* Readings may come from a damaged spool, so sums are wide, or unsigned and free to wrap. */
__extension__ typedef __int128 wide;

/* Keeps times on the root's clock positive, whichever host was booted first. */
#define EPOCH_NS (INT64_C(1) << 61)

static wide magnitude(wide value)
{
    return value < 0 ? -value : value;
}

static wide change_of(const struct ut_host_clock *clock)
{
    return (wide)clock->last_offset.offset_ns - clock->first_offset.offset_ns;
}

/* How much faster the root's clock runs than this host's, in fixed point. Two measurements that
 * are close in time and agree within their errors show only noise. */
static int64_t measure_drift(const struct ut_host_clock *clock)
{
    int64_t interval =
        (int64_t)(clock->last_offset.monotonic_ns - clock->first_offset.monotonic_ns);
    wide change = change_of(clock);
    int64_t noise = (int64_t)(clock->first_offset.error_ns + clock->last_offset.error_ns);

    if (interval <= 2 * magnitude(change) ||
        (magnitude(change) <= noise && interval / 1000 < noise))
        return 0;
    return (int64_t)(change * ((wide)1 << UT_TIMELINE_SHIFT) / interval);
}

static uint64_t measure_rate(const struct ut_host_clock *clock)
{
    wide ns = clock->last.monotonic_ns - clock->first.monotonic_ns;
    uint64_t ticks = clock->last.counter - clock->first.counter;

    return (uint64_t)((ns << UT_TIMELINE_SHIFT) / UT_MAX(ticks, 1));
}

static uint64_t scaled(uint64_t value, int64_t factor)
{
    return (uint64_t)((wide)(int64_t)value * factor >> UT_TIMELINE_SHIFT);
}

static struct ut_clock_offset to_time_of_day(struct ut_clock_reading reading)
{
    enum { ASSUMED_ERROR_NS = 1000000 };

    return (struct ut_clock_offset){ reading.monotonic_ns,
                                     (int64_t)(reading.real_ns - reading.monotonic_ns),
                                     ASSUMED_ERROR_NS };
}

void ut_timeline_find_lacks(const struct ut_host_clock *clock, uint64_t lacks[UT_OFFSETS])
{
    lacks[UT_FIRST_OFFSET] = clock->first_offset.monotonic_ns == 0;
    lacks[UT_LAST_OFFSET] = clock->first_offset.monotonic_ns == clock->last_offset.monotonic_ns;
}

void ut_timeline_fill_offsets(struct ut_host_clock *clock, const uint64_t lacks[UT_OFFSETS])
{
    enum { FASTEST_DRIFT = 1000, ASSUMED_DRIFT_ERROR_NS = 100000 }; /* a part in that many */

    if (!lacks[UT_LAST_OFFSET])
        return;

    struct ut_clock_offset first = to_time_of_day(clock->first), last = to_time_of_day(clock->last);
    int64_t change = (int64_t)((uint64_t)last.offset_ns - (uint64_t)first.offset_ns);
    int64_t interval = (int64_t)(last.monotonic_ns - first.monotonic_ns);

    /* More than that is no drift: someone has set the clock. */
    if (change > interval / FASTEST_DRIFT || change < -(interval / FASTEST_DRIFT))
        change = 0;
    if (lacks[UT_FIRST_OFFSET])
        clock->first_offset = first;
    clock->last_offset =
        (struct ut_clock_offset){ clock->first_offset.monotonic_ns + (uint64_t)interval,
                                  clock->first_offset.offset_ns + change,
                                  clock->first_offset.error_ns + ASSUMED_DRIFT_ERROR_NS };
}

/* A killed process is taken to have lived until the job's last event. */
static void extend_to(struct ut_timeline *timeline, uint64_t end_ns)
{
    uint64_t left_ns = end_ns - ut_timeline_ns(timeline, timeline->end_ticks);

    if (left_ns > 1 && left_ns < (uint64_t)EPOCH_NS && timeline->ns_per_tick > 0)
        timeline->end_ticks +=
            (uint64_t)(((wide)(left_ns - 1) << UT_TIMELINE_SHIFT) / timeline->ns_per_tick);
}

struct ut_timeline ut_timeline_agree(const struct ut_transport *transport,
                                     const struct ut_spool_header *header,
                                     const struct ut_host_clock *clock, uint64_t end_ticks)
{
    bool counts = header->ticks_are_counter;
    uint64_t rate = counts ? measure_rate(clock) : UINT64_C(1) << UT_TIMELINE_SHIFT;
    int64_t drift = measure_drift(clock);
    const struct ut_clock_offset *best = clock->last_offset.error_ns < clock->first_offset.error_ns
                                             ? &clock->last_offset
                                             : &clock->first_offset;
    uint64_t anchor = clock->first.monotonic_ns;
    struct ut_timeline timeline = {
        .start_ticks = header->start_ticks,
        .end_ticks = UT_MAX(end_ticks, header->start_ticks),
        .ns_per_tick = rate + scaled(rate, drift),
        .anchor_ticks = counts ? clock->first.counter : clock->first.monotonic_ns,
        .anchor_ns = (int64_t)(EPOCH_NS + anchor + (uint64_t)best->offset_ns +
                               scaled(anchor - best->monotonic_ns, drift)),
    };
    /* The maximum of the complements gives the minimum. */
    enum { START_COMPLEMENT, END, ERROR };
    uint64_t bounds[] = {
        [START_COMPLEMENT] = ~ut_timeline_ns(&timeline, timeline.start_ticks),
        [END] = ut_timeline_ns(&timeline, timeline.end_ticks),
        [ERROR] = drift ? UT_MAX(clock->first_offset.error_ns, clock->last_offset.error_ns)
                        : best->error_ns + (uint64_t)magnitude(change_of(clock)),
    };

    if (header->gaps & UT_GAPS_OF_PLACEHOLDER)
        bounds[START_COMPLEMENT] = bounds[END] = 0;
    ut_tree_maximum(transport, bounds, UT_COUNT_OF(bounds));
    if (header->gaps & UT_GAP_KILLED)
        extend_to(&timeline, bounds[END]);
    timeline.job_length_ns = bounds[END] - ~bounds[START_COMPLEMENT];
    timeline.clock_error_ns = bounds[ERROR];
    timeline.anchor_ns = (int64_t)((uint64_t)timeline.anchor_ns - ~bounds[START_COMPLEMENT]);
    timeline.job_start_real_ns = clock->first.real_ns - (uint64_t)timeline.anchor_ns;
    return timeline;
}

static bool share_ticks(const struct ut_spool_header *one, const struct ut_spool_header *other)
{
    struct ut_clock_domain a = ut_clock_domain_of(&one->identity);
    struct ut_clock_domain b = ut_clock_domain_of(&other->identity);

    return one->ticks_are_counter == other->ticks_are_counter && memcmp(&a, &b, sizeof a) == 0;
}

struct ut_timeline ut_timeline_follow(const struct ut_timeline *leading,
                                      const struct ut_spool_header *leader,
                                      const struct ut_spool_reader *spool, uint64_t end_ticks)
{
    const struct ut_spool_header *header = spool->header;
    struct ut_host_clock clock = { .first = spool->first_reading, .last = spool->last_reading };
    struct ut_timeline timeline = *leading;

    timeline.start_ticks = header->start_ticks;
    timeline.end_ticks = UT_MAX(end_ticks, header->start_ticks);
    if (!share_ticks(leader, header)) {
        bool counts = header->ticks_are_counter;

        timeline.ns_per_tick = counts ? measure_rate(&clock) : UINT64_C(1) << UT_TIMELINE_SHIFT;
        timeline.anchor_ticks = counts ? clock.first.counter : clock.first.monotonic_ns;
        timeline.anchor_ns = (int64_t)(clock.first.real_ns - leading->job_start_real_ns);
    }

    /* A host's time of day may be so far behind that its process seems older than the job. */
    uint64_t start_ns = ut_timeline_ns(&timeline, timeline.start_ticks);

    if ((int64_t)start_ns < 0)
        timeline.anchor_ns = (int64_t)((uint64_t)timeline.anchor_ns - start_ns);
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
    timeline->anchor_ns =
        (int64_t)((uint64_t)timeline->anchor_ns + 4 +
                  ut_timeline_move_at(at_start, at_end, length, timeline->anchor_ns));
    timeline->ns_per_tick +=
        ut_timeline_move_at(0, at_end - at_start, length, (int64_t)timeline->ns_per_tick);
    timeline->job_length_ns += largest + 8;
}
