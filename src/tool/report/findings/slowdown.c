/* The iterations of the main loop get slower over the run. */
#include "tool/analysis/ramp.h"
#include "tool/report/findings/of_iterations.h"

#include <math.h>

#define NOTABLE_SHARE 0.05 /* of the loop */
#define SCATTERS 4         /* by which the change must stand out */
#define MUCH_DOUBT 0.25    /* of the net time */
#define SHORTEST_LOOP_NS 0.5e9

/* A core's speed changes with its clock and with the load on its neighbours, mostly for seconds. */
static double least_factor(double loop_ns)
{
    return loop_ns < 30e9 ? 1.7 : loop_ns < 600e9 ? 1.4 : 1.2;
}

static void describe(struct ut_bytes *text, const struct ut_report *report,
                     const struct ut_ramp *ramp, const struct ut_growth *growth)
{
    ut_bytes_printf(text, "Slowdown: an iteration %s %.1f times slower, from %s to %s, ",
                    ramp->is_step ? "suddenly becomes" : "becomes",
                    ramp->after_ns / ramp->before_ns,
                    UT_DURATION_TEXT(ut_whole_ns(ramp->before_ns)),
                    UT_DURATION_TEXT(ut_whole_ns(ramp->after_ns)));
    if (ramp->iteration == report->iterations.loop.first) {
        ut_bytes_printf(text, "over all %" PRIu64 " iterations",
                        report->iterations.loop.end - ramp->iteration);
    } else {
        ut_bytes_printf(text, ramp->is_step ? "at about " : "starting at about ");
        ut_put_iteration(text, report, ramp->iteration);
        ut_bytes_printf(text, " (at %s)", UT_DURATION_TEXT(ramp->from_ns));
    }
    ut_bytes_printf(text, ". What grows most is ");
    ut_put_grown_path(text, report, growth);
    ut_bytes_printf(text, ".");
}

static const char *advice_for(const struct ut_report *report, const struct ut_ramp *ramp,
                              const struct ut_growth *growth)
{
    enum ut_activity activity =
        growth->path == UT_NONE ? UT_IN_PROGRAM : report->time.paths[growth->path].activity;

    if (activity == UT_IN_MPI)
        return "Look for messages that grow, for requests or messages that pile up, and for other "
               "jobs on the network.";
    if (activity == UT_IN_IO)
        return "Look for output that grows with each iteration, and for other jobs on the file "
               "system.";
    if (ramp->is_step)
        return "Look at what changes in that iteration, such as a refined mesh or another solver. "
               "If "
               "nothing does, check the host's clock rate and load.";
    return "Look there for data that grows with each iteration, for a solver that converges more "
           "slowly, and for work that drifts to some ranks.";
}

/* In doubt, the early iterations were slow too. If the net time leaves out much of them, its fit
 * says little, and they took at least as long as the quickest may have. */
static double doubt_about_start(const struct ut_iterations *iterations, const struct ut_ramp *ramp)
{
    const struct ut_loop_stretch *early = &ramp->early;
    double part = (early->most_work_ns - early->least_work_ns) / (early->net_ns + 1);
    double quickest_ns = early->most_work_ns / (double)early->count;

    UT_FOR_EACH(stretch, iterations->stretches) {
        if (stretch->from_ns >= early->from_ns && stretch->to_ns <= early->to_ns)
            quickest_ns = fmin(quickest_ns, stretch->most_work_ns / (double)stretch->count);
    }
    return fmax(part * ramp->before_ns, part > MUCH_DOUBT ? quickest_ns - ramp->before_ns : 0);
}

void ut_detect_slowdown(const struct ut_report *report, struct ut_findings *findings)
{
    const struct ut_iterations *iterations = &report->iterations;
    double loop_ns = (double)(iterations->to_ns - iterations->from_ns);
    struct ut_ramp ramp;

    if (!ut_iterations_can_be_judged(report) || loop_ns < SHORTEST_LOOP_NS ||
        !ut_ramp_fit(&ramp, iterations))
        return;

    double doubt_ns = doubt_about_start(iterations, &ramp);

    ramp.extra_ns -= doubt_ns * (double)(iterations->loop.end - ramp.iteration);
    ramp.before_ns += doubt_ns;

    double factor = ramp.after_ns / ramp.before_ns;

    if (factor < least_factor(loop_ns) || log(factor) < SCATTERS * ramp.scatter ||
        !ut_growth_is_real(&ramp.early, &ramp.late, sqrt(least_factor(loop_ns))) ||
        !ut_extra_time_matters(report, ramp.extra_ns, NOTABLE_SHARE))
        return;

    struct ut_growth growth = ut_growth_find(iterations, report->owners, &ramp.early, &ramp.late);
    struct ut_finding *finding =
        ut_finding_of_growth(report, findings, "slowdown", &growth, ramp.extra_ns);

    finding->remedy = "If the iterations kept their first speed";
    finding->gain.from_ns = ramp.from_ns;
    finding->gain.to_ns = iterations->to_ns;
    UT_ADD(&finding->extra, UT_REAL("factor", factor), UT_COUNT("iteration", ramp.iteration),
           UT_DURATION("before_s", ut_whole_ns(ramp.before_ns)),
           UT_DURATION("after_s", ut_whole_ns(ramp.after_ns)));
    describe(&finding->sentence, report, &ramp, &growth);
    ut_bytes_printf(&finding->advice, "%s", advice_for(report, &ramp, &growth));
}
