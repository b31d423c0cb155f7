/* One rank computes for much longer than the mean rank. */
#include "tool/report/findings/findings.h"

/* The longest wait in MPI, if its culprit works more like the busiest rank than like the mean. */
static const struct ut_wait *wait_from_imbalance(const struct ut_report *report)
{
    const struct ut_analysis *analysis = report->analysis;

    UT_FOR_EACH(wait, analysis->waits) {
        if (wait->is_of_threads)
            continue;
        UT_FOR_EACH(times, analysis->ranks) {
            if (times->rank == wait->culprit.rank &&
                ut_loss_reaches(report, ut_wait_in_call_ns(report, wait), UT_WORTH_NAMING) &&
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

static void describe(const struct ut_report *report, struct ut_finding *finding, uint64_t unused_ns)
{
    const struct ut_analysis *analysis = report->analysis;
    const struct ut_wait *wait = finding->wait;
    struct ut_bytes *text = &finding->sentence;

    ut_bytes_printf(&finding->advice, "Share that work out more evenly, or make it faster.");
    ut_bytes_printf(text,
                    "Load imbalance: rank %" PRIu32 " computes for %s, and the mean rank for %s. ",
                    finding->culprit_rank, UT_DURATION_TEXT(analysis->most_useful_ns),
                    UT_DURATION_TEXT(analysis->mean_useful_ns));
    if (wait) {
        ut_put_wait(text, report, wait, ut_wait_in_call_ns(report, wait),
                    ut_wait_names[wait->kind].title);
        return;
    }
    ut_bytes_printf(text, unused_ns == finding->ns ? "That leaves " : "The difference of ");
    ut_put_loss(text, report, finding->ns);
    if (unused_ns == finding->ns)
        ut_bytes_printf(text, " unused");
    else
        ut_bytes_printf(text, " leaves the other ranks' cores unused for %s",
                        UT_DURATION_TEXT(unused_ns));
    if (finding->path != UT_NONE) {
        ut_bytes_printf(text, "; the critical path is longest in ");
        ut_put_cause(text, report->profile, finding->path, UT_NONE);
    }
    ut_bytes_printf(text, ".");
}

void ut_detect_imbalance(const struct ut_report *report, struct ut_findings *findings)
{
    const struct ut_analysis *analysis = report->analysis;
    const struct ut_wait *wait = wait_from_imbalance(report);
    uint64_t ns = 0, useful_ns = 0, waiting_ns = wait ? ut_wait_in_call_ns(report, wait) : 0;
    uint32_t busiest = 0;

    UT_FOR_EACH(times, analysis->ranks) {
        if (ut_selects(analysis->selection, times->rank, 0, analysis->selection.thread)) {
            ns += analysis->most_useful_ns - times->useful_ns;
            useful_ns += times->useful_ns;
        }
        if (times->useful_ns == analysis->most_useful_ns)
            busiest = times->rank;
    }
    if (ns < UT_LEAST_LOSS_NS || ut_analysis_weight(analysis, ns, false) < UT_UNHEALTHY)
        return;
    /* If the imbalance explains less than half of the wait, the wait is a finding of its own. */
    if (ns < waiting_ns / 2)
        wait = NULL;

    /* The time after a rank's end is no part of all time. */
    bool ranks_end_early = ns + useful_ns > report->time.all_ns;
    struct ut_finding *finding =
        ut_finding_add(findings, "imbalance",
                       ranks_end_early ? analysis->most_useful_ns - analysis->mean_useful_ns : ns,
                       ut_analysis_weight(analysis, UT_MAX(ns, wait ? waiting_ns : 0), false),
                       longest_critical_work(analysis));

    finding->culprit_rank = busiest;
    finding->cause = finding->path;
    finding->wait = wait;
    describe(report, finding, ns);
}
