/* One rank computes for much longer than the mean rank. */
#include "tool/report/findings/findings.h"

/* The longest wait in MPI, if its culprit works more like the busiest rank than like the mean. */
static const struct ut_wait *wait_from_imbalance(const struct ut_analysis *analysis)
{
    UT_FOR_EACH(wait, analysis->waits) {
        if (wait->is_of_threads)
            continue;
        UT_FOR_EACH(times, analysis->ranks) {
            if (times->rank == wait->culprit.rank &&
                ut_loss_reaches(analysis, wait->ns, UT_WORTH_NAMING) &&
                2 * times->useful_ns > analysis->most_useful_ns + analysis->mean_useful_ns)
                return wait;
        }
        break;
    }
    return NULL;
}

static uint32_t longest_critical_work(const struct ut_analysis *analysis)
{
    UT_FOR_EACH(part, analysis->critical) {
        if (UT_CLASS_PARADIGM(ut_profile_class_of(analysis->profile, part->path)) !=
            UT_PARADIGM_MPI)
            return part->path;
    }
    return UT_NONE;
}

static void describe(const struct ut_analysis *analysis, struct ut_finding *finding)
{
    struct ut_bytes *text = &finding->sentence;

    ut_bytes_printf(text,
                    "Load imbalance: rank %" PRIu32 " computes for %s, and the mean rank for %s. ",
                    finding->culprit_rank, UT_DURATION_TEXT(analysis->most_useful_ns),
                    UT_DURATION_TEXT(analysis->mean_useful_ns));
    if (finding->wait) {
        ut_put_wait(text, analysis, finding->wait, ut_wait_names[finding->wait->kind].title);
        return;
    }
    ut_bytes_printf(text, "That leaves ");
    ut_put_loss(text, analysis, finding->ns, false);
    ut_bytes_printf(text, " unused");
    if (finding->path != UT_NONE) {
        ut_bytes_printf(text, "; the critical path is longest in ");
        ut_put_cause(text, analysis->profile, finding->path, UT_NONE);
    }
    ut_bytes_printf(text, ".");
}

void ut_detect_imbalance(const struct ut_analysis *analysis, struct ut_findings *findings)
{
    const struct ut_wait *wait = wait_from_imbalance(analysis);
    uint32_t busiest = 0;
    uint64_t ns = 0;

    UT_FOR_EACH(times, analysis->ranks) {
        if (ut_selects(analysis->selection, times->rank, 0, analysis->selection.thread))
            ns += analysis->most_useful_ns - times->useful_ns;
        if (times->useful_ns == analysis->most_useful_ns)
            busiest = times->rank;
    }
    if (!ut_loss_reaches(analysis, ns, UT_UNHEALTHY))
        return;
    /* If the imbalance explains less than half of the wait, the wait is a finding of its own. */
    if (wait && ns < wait->ns / 2)
        wait = NULL;

    double weight = ut_analysis_share(analysis, UT_MAX(ns, wait ? wait->ns : 0), false);
    struct ut_finding *finding =
        ut_finding_add(findings, "imbalance", ns, weight, longest_critical_work(analysis));

    finding->culprit_rank = busiest;
    finding->wait = wait;
    describe(analysis, finding);
}
