#include "tool/report/findings/of_iterations.h"

#include "tool/report/report_limits.h"

#define LEAST_EXTRA_NS 60e6
#define MUCH_EXTRA_NS 60e9

bool ut_iterations_can_be_judged(const struct ut_report *report)
{
    const struct ut_profile_loop *loop = &report->iterations.loop;

    return report->iterations.location && loop->end - loop->first >= UT_FEWEST_JUDGED_ITERATIONS &&
           !loop->was_paused;
}

bool ut_extra_time_matters(const struct ut_report *report, double ns, double share)
{
    double loop_ns = 0;

    UT_FOR_EACH(stretch, report->iterations.stretches)
        loop_ns += stretch->net_ns;
    return ns >= LEAST_EXTRA_NS && ns >= UT_MIN(share * loop_ns, MUCH_EXTRA_NS);
}

/* Every thread that has the loop spends the extra time, by working or by waiting. */
struct ut_finding *ut_finding_of_growth(const struct ut_report *report,
                                        struct ut_findings *findings, const char *kind,
                                        const struct ut_growth *growth, double extra_ns)
{
    uint64_t ns =
        (uint64_t)UT_MIN(extra_ns * report->iterations.loop_count, (double)report->time.all_ns);
    struct ut_finding *finding = ut_finding_add(
        findings, kind, ns, ut_time_weight(&report->time, ns, false), report->iterations.loop.path);

    finding->is_of_iterations = true;
    finding->culprit_rank = growth->is_on_all_ranks ? UT_NONE : growth->location->rank;
    finding->cause = growth->path;
    finding->gain = (struct ut_gain){ .is_known = true, .ns = ut_whole_ns(extra_ns) };
    return finding;
}

void ut_put_iteration(struct ut_bytes *text, const struct ut_report *report, uint64_t number)
{
    ut_bytes_printf(text, "iteration %" PRIu64, number);
    if (!ut_coverage_of(report).is_range)
        ut_bytes_printf(text, " of %" PRIu64, report->iterations.loop.end);
}

void ut_put_grown_path(struct ut_bytes *text, const struct ut_report *report,
                       const struct ut_growth *growth)
{
    const struct ut_profile *profile = report->profile;

    if (growth->path == UT_NONE || profile->paths.items[growth->path].parent == UT_NO_PARENT)
        ut_bytes_printf(text, "the program's own code");
    else
        ut_put_cause(text, profile, growth->path, UT_NONE);
    if (growth->is_on_all_ranks) {
        ut_bytes_printf(text, " on all ranks");
        return;
    }

    bool is_main = growth->location->kind == UT_LOCATION_MAIN;

    if (!is_main)
        ut_bytes_printf(text, " on thread %" PRIu32, growth->location->thread);
    if (profile->job.ranks > 1)
        ut_bytes_printf(text, " %s rank %" PRIu32, is_main ? "on" : "of", growth->location->rank);
}
