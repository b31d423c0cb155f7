/* One rank computes for much longer than the mean rank. */
#include "tool/report/findings/findings.h"

static bool is_busy(const struct ut_analysis *analysis, uint32_t rank)
{
    UT_FOR_EACH(times, analysis->ranks) {
        if (times->rank == rank)
            return 2 * times->useful_ns > analysis->most_useful_ns + analysis->mean_useful_ns;
    }
    return false;
}

/* The longest wait in MPI, if its culprit works more like the busiest rank than like the mean, or
 * if the time that the imbalance leaves unused is nearly all the waiting. */
static const struct ut_wait *wait_from_imbalance(const struct ut_report *report, uint64_t unused_ns)
{
    bool explains_all = unused_ns >= report->time.of[UT_MPI_WAITING] / 5 * 4;

    UT_FOR_EACH(wait, report->analysis->waits) {
        if (wait->is_of_threads)
            continue;

        uint64_t ns = ut_wait_in_call_ns(report, wait);

        /* If the imbalance explains less than half of it, the wait is a finding of its own. */
        return ut_loss_reaches(report, ns, UT_WORTH_NAMING) && unused_ns >= ns / 2 &&
                       (explains_all || is_busy(report->analysis, wait->culprit.rank))
                   ? wait
                   : NULL;
    }
    return NULL;
}

static uint32_t longest_critical_work(const struct ut_report *report)
{
    UT_FOR_EACH(part, report->analysis->critical) {
        if (UT_CLASS_PARADIGM(ut_profile_class_of(report->profile, part->path)) != UT_PARADIGM_MPI)
            return ut_cause_on(report->profile, report->owners, part->path);
    }
    return UT_NONE;
}

static uint64_t excess_of(const struct ut_profile *profile, uint32_t path, uint32_t rank)
{
    const struct ut_sums *sums = &profile->paths.items[path].sums;

    return sums->spread.slowest_rank == rank
               ? ut_minus(sums->spread.max_ns, sums->inclusive_ns / profile->selected_ranks)
               : 0;
}

/* The deepest path outside MPI on which the busiest rank has most of its excess over the mean. */
static uint32_t find_excess(const struct ut_report *report, uint32_t busiest)
{
    const struct ut_profile *whole = report->analysis->profile;
    uint64_t least_ns =
        (report->analysis->most_useful_ns - report->analysis->mean_useful_ns) / 3 * 2;
    uint32_t deepest = UT_NONE;

    for (uint32_t i = 0; i < whole->paths.count; i++) {
        enum ut_activity activity = report->time.paths[i].activity;

        if ((activity == UT_IN_PROGRAM || activity == UT_IN_IO) &&
            whole->paths.items[i].depth > 0 && excess_of(whole, i, busiest) > least_ns &&
            (deepest == UT_NONE || whole->paths.items[i].depth > whole->paths.items[deepest].depth))
            deepest = i;
    }
    return ut_cause_on(whole, report->owners, deepest);
}

static void describe(const struct ut_report *report, struct ut_finding *finding, uint64_t unused_ns)
{
    const struct ut_analysis *analysis = report->analysis;
    const struct ut_wait *wait = finding->wait;
    struct ut_bytes *text = &finding->sentence;
    const uint64_t *of = report->time.of;
    bool computes = of[UT_SLEEPING] + of[UT_FILE_IO] <= (of[UT_COMPUTING] + of[UT_UNSEEN]) / 4;

    ut_bytes_printf(&finding->advice, "Share that work out more evenly, or make it faster.");
    ut_bytes_printf(text, "Load imbalance: rank %" PRIu32 " %s for %s, and the mean rank for %s. ",
                    finding->culprit_rank, computes ? "computes" : "is outside MPI",
                    UT_DURATION_TEXT(analysis->most_useful_ns),
                    UT_DURATION_TEXT(analysis->mean_useful_ns));
    if (finding->cause != UT_NONE) {
        ut_bytes_printf(text, "Most of the difference is in ");
        ut_put_path(text, report->profile, finding->cause);
        ut_bytes_printf(text, ". ");
    }
    if (wait) {
        (finding->cause == UT_NONE ? ut_put_wait : ut_put_waiting)(
            text, report, wait, ut_wait_in_call_ns(report, wait), ut_wait_names[wait->kind].title);
        ut_bytes_printf(text, "%s", finding->cause == UT_NONE ? "" : ".");
        return;
    }
    ut_bytes_printf(text, unused_ns == finding->ns ? "That leaves " : "The difference of ");
    ut_put_loss(text, report, finding->ns);
    if (unused_ns == finding->ns)
        ut_bytes_printf(text, " unused");
    else
        ut_bytes_printf(text, " leaves the other ranks' cores unused for %s",
                        UT_DURATION_TEXT(unused_ns));
    if (finding->cause == UT_NONE && finding->path != UT_NONE) {
        ut_bytes_printf(text, "; the critical path is longest in ");
        ut_put_cause(text, report->profile, finding->path, UT_NONE);
    }
    ut_bytes_printf(text, ".");
}

/* Useful time includes the work after MPI_Finalize, which the analysis's own base lacks. */
static double weight_of(const struct ut_analysis *analysis, uint64_t ns, uint64_t useful_ns)
{
    return (double)ns / (double)UT_MAX(analysis->capacity_ns, ns + useful_ns);
}

void ut_detect_imbalance(const struct ut_report *report, struct ut_findings *findings)
{
    const struct ut_analysis *analysis = report->analysis;
    uint64_t ns = 0, useful_ns = 0;
    uint32_t busiest = 0;

    UT_FOR_EACH(times, analysis->ranks) {
        if (ut_selects(analysis->selection, times->rank, 0, analysis->selection.thread)) {
            ns += analysis->most_useful_ns - times->useful_ns;
            useful_ns += times->useful_ns;
        }
        if (times->useful_ns == analysis->most_useful_ns)
            busiest = times->rank;
    }
    if (ns < UT_LEAST_LOSS_NS || weight_of(analysis, ns, useful_ns) < UT_UNHEALTHY)
        return;

    const struct ut_wait *wait = wait_from_imbalance(report, ns);
    uint64_t waiting_ns = wait ? ut_wait_in_call_ns(report, wait) : 0;
    /* The time after a rank's end is no part of all time. */
    bool ranks_end_early = ns + useful_ns > report->time.all_ns;
    struct ut_finding *finding = ut_finding_add(
        findings, "imbalance",
        ranks_end_early ? analysis->most_useful_ns - analysis->mean_useful_ns : ns,
        weight_of(analysis, UT_MAX(ns, waiting_ns), useful_ns), longest_critical_work(report));

    finding->culprit_rank = busiest;
    finding->cause = find_excess(report, busiest);
    finding->wait = wait;
    /* The wait's own sentence says the same. */
    if (wait && wait->cause == finding->cause && wait->culprits.count <= 1 &&
        wait->culprit.rank == busiest)
        finding->cause = UT_NONE;
    describe(report, finding, ns);
    if (!wait)
        finding->path = finding->cause = finding->cause == UT_NONE ? finding->path : finding->cause;
}
