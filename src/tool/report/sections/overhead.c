/* An estimate of the time that measuring has taken. */
#include "tool/report/sections/sections.h"

/* A visit has two events. */
static struct ut_field events_of(const char *key, uint64_t visits, uint64_t ns)
{
    double each_ns = (double)ns / (double)UT_MAX(visits, 1) / 2;

    return UT_FIELDS(key, UT_COUNT("events", 2 * UT_MIN(visits, INT64_MAX / 2)),
                     ut_known_if(visits > 0, UT_REAL("each_s", each_ns / 1e9)),
                     UT_NO_JSON(ut_field_printf("each", "%.1f ns each", each_ns)));
}

static void build(const struct ut_report *report, struct ut_field *fields)
{
    const struct ut_cost_sums *cost = &report->profile->cost;
    uint64_t stalled_ns = UT_MIN(report->time.of[UT_STALLED], cost->all.timed_ns);
    uint64_t wall_ns = UT_MAX(report->profile->job.wall_ns, 1);
    double share = (double)UT_MIN(cost->most_ns, wall_ns) / (double)wall_ns;
    struct ut_field largest = UT_FIELDS(
        "largest", UT_DURATION("total_s", cost->most_ns), UT_SHARE("share", share),
        UT_ID("rank", cost->rank), UT_ID("process", cost->process), UT_ID("thread", cost->thread),
        UT_NO_JSON(ut_field_printf("percent", "%.2f%%", 100 * share)),
        UT_PROSE("{total_s}, or {percent} of the run"),
        UT_PROSE_IF(report->profile->locations.count > 1,
                    cost->process > 0
                        ? ", on rank {rank}, process {process}, thread {thread}, which has the most"
                        : ", on rank {rank}, thread {thread}, which has the most"));
    struct ut_field overhead = UT_FIELDS(
        "overhead", UT_DURATION("total_s", ut_profile_cost_ns(&cost->all)),
        events_of("timed", cost->all.timed_visits, cost->all.timed_ns),
        events_of("counted", cost->all.counted_visits, cost->all.counted_ns),
        UT_DURATION("stacks_s", cost->all.unwinding_ns), largest, UT_PROSE("in all {total_s}"),
        UT_PROSE_IF(cost->all.timed_visits > 0, "; {timed.events} timed events at {timed.each}"),
        UT_NO_JSON(UT_DURATION("stalls", stalled_ns)),
        UT_PROSE_IF(stalled_ns > cost->all.timed_ns / 10, ", which includes {stalls} of stalls"),
        UT_PROSE_IF(cost->all.counted_visits > 0,
                    "; {counted.events} counted events at {counted.each}"),
        UT_PROSE_IF(cost->all.unwinding_ns > 0, "; {stacks_s} for stacks"));

    UT_ADD(fields, ut_known_if(cost->is_known, overhead));
}

const struct ut_report_section ut_overhead_section = { build, "Overhead, by estimate",
                                                       .page_data = build };
