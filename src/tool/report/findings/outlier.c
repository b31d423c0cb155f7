/* One iteration of the main loop takes far longer than those around it. */
#include "tool/report/findings/of_iterations.h"

#define LEAST_FACTOR 3
#define NOTABLE_SHARE 0.02 /* of the loop */
#define ALIKE 0.5          /* of the extra time */

enum { WARM_UP = 2, MOST_OUTLIERS = 2, SLACK = 2 };

/* As a step is that comes every so many iterations, whether the program counts from 0 or 1. */
static bool are_in_step(uint64_t one, uint64_t other, uint64_t end)
{
    uint64_t first = UT_MIN(one, other), second = UT_MAX(one, other), period = second - first;

    return (first < WARM_UP || (first + SLACK >= period && first <= period + SLACK)) &&
           second + period + SLACK >= end;
}

/* An iteration that has several like it is a step of the program, such as its output. */
static bool recurs(const struct ut_iterations *iterations,
                   const struct ut_long_iteration *iteration)
{
    size_t alike = 0;

    UT_FOR_EACH(other, iterations->longest) {
        if (other == iteration || ut_extra_ns(other) < ALIKE * ut_extra_ns(iteration) ||
            ALIKE * ut_extra_ns(other) > ut_extra_ns(iteration))
            continue;
        if (++alike == MOST_OUTLIERS ||
            are_in_step(other->stretch.first, iteration->stretch.first, iterations->loop.end))
            return true;
    }
    return false;
}

/* Whether the cause of a long iteration takes about as much extra time in some others together. */
static bool is_also_in(const struct ut_iterations *iterations,
                       const struct ut_long_iteration *iteration, const struct ut_growth *growth,
                       struct ut_loop_stretch others)
{
    double ns = (double)others.count *
                (ut_path_ns_in(iterations, growth->location, growth->path, &others) -
                 ut_path_ns_in(iterations, growth->location, growth->path, &iteration->nearby));

    return ns >= ALIKE * ut_extra_ns(iteration) && ALIKE * ns <= ut_extra_ns(iteration);
}

/* The lengths of the loop's first iterations and of its last are not known, so only the time series
 * tells whether a periodic step came there too. A path around the loop has the program's set-up. */
static bool recurs_at_an_end(const struct ut_iterations *iterations,
                             const struct ut_long_iteration *iteration,
                             const struct ut_growth *growth)
{
    const struct ut_loop_stretch *first = iterations->stretches.items,
                                 *last = &UT_LAST(iterations->stretches);
    uint64_t number = iteration->stretch.first, end = iterations->loop.end;

    if (growth->path == UT_NONE ||
        (growth->path != iterations->loop.path &&
         ut_path_is_within(iterations->profile, iterations->loop.path, growth->path)))
        return false;

    struct ut_loop_stretch head = { 0, first->to_ns,
                                    .count = first->first + first->count - iterations->loop.first };
    struct ut_loop_stretch tail = { last->from_ns, UT_LATEST_NS,
                                    .count = UT_MAX(end - last->first, 1) };

    return (iteration->stretch.from_ns >= head.to_ns && are_in_step(0, number, end) &&
            is_also_in(iterations, iteration, growth, head)) ||
           (iteration->stretch.to_ns <= tail.from_ns && are_in_step(number, end - 1, end) &&
            is_also_in(iterations, iteration, growth, tail));
}

static bool stands_out(const struct ut_report *report, const struct ut_long_iteration *iteration)
{
    double typical_ns = ut_stretch_pace(&iteration->nearby);

    return iteration->stretch.first >= WARM_UP && iteration->nearby.count > 0 &&
           iteration->least_net_ns >= LEAST_FACTOR * typical_ns &&
           ut_extra_time_matters(report, iteration->least_net_ns - typical_ns, NOTABLE_SHARE / 2) &&
           ut_extra_time_matters(report, ut_extra_ns(iteration), NOTABLE_SHARE) &&
           ut_growth_is_real(&iteration->nearby, &iteration->stretch, LEAST_FACTOR) &&
           !recurs(&report->iterations, iteration);
}

static void add(const struct ut_report *report, struct ut_findings *findings,
                const struct ut_long_iteration *iteration, struct ut_growth growth)
{
    const struct ut_loop_stretch *stretch = &iteration->stretch;
    struct ut_finding *finding =
        ut_finding_of_growth(report, findings, "outlier", &growth, ut_extra_ns(iteration));
    uint64_t ns = stretch->to_ns - stretch->from_ns, net_ns = ut_whole_ns(stretch->net_ns);
    uint64_t typical_ns = (uint64_t)UT_MAX(ut_stretch_pace(&iteration->nearby), 1);
    struct ut_bytes *text = &finding->sentence;

    finding->remedy = "If it took no longer than the others";
    finding->gain.from_ns = stretch->from_ns;
    finding->gain.to_ns = stretch->to_ns;
    UT_ADD(&finding->extra, UT_REAL("factor", stretch->net_ns / (double)typical_ns),
           UT_COUNT("iteration", stretch->first), UT_DURATION("iteration_s", net_ns),
           UT_DURATION("typical_s", typical_ns));
    ut_bytes_printf(text, "Outlier: ");
    ut_put_iteration(text, report, stretch->first);
    ut_bytes_printf(text, " (counted from 0, at %s) takes %s", UT_DURATION_TEXT(stretch->from_ns),
                    UT_DURATION_TEXT(net_ns));
    if (ns - net_ns > ns / 10)
        ut_bytes_printf(text, ", besides %s without a core", UT_DURATION_TEXT(ns - net_ns));
    ut_bytes_printf(text, ", and those around it take %s. The extra time is mostly in ",
                    UT_DURATION_TEXT(typical_ns));
    ut_put_grown_path(text, report, &growth);
    ut_bytes_printf(text, ".");
    ut_bytes_printf(&finding->advice,
                    "Look at what the program does only in that iteration: report --from %.3f --to "
                    "%.3f shows it alone.",
                    (double)stretch->from_ns / 1e9, (double)stretch->to_ns / 1e9);
}

void ut_detect_outlier(const struct ut_report *report, struct ut_findings *findings)
{
    size_t count = 0;

    if (!ut_iterations_can_be_judged(report))
        return;
    UT_FOR_EACH(iteration, report->iterations.longest) {
        if (!stands_out(report, iteration))
            continue;

        struct ut_growth growth = ut_growth_find(&report->iterations, report->owners,
                                                 &iteration->nearby, &iteration->stretch);

        if (!recurs_at_an_end(&report->iterations, iteration, &growth) && count++ < MOST_OUTLIERS)
            add(report, findings, iteration, growth);
    }
}
