/* One rank is outside MPI for much longer than the mean rank, and the trace does not show the
 * others waiting for it. They may do that in collective calls on files, or during a pause. */
#include "tool/report/findings/findings.h"

static uint64_t excess_of(const struct ut_profile *profile, uint32_t path, uint32_t rank)
{
    const struct ut_sums *sums = &profile->paths.items[path].sums;

    return sums->spread.slowest_rank == rank
               ? ut_minus(sums->spread.max_ns, sums->inclusive_ns / profile->selected_ranks)
               : 0;
}

/* The deepest path outside MPI on which the busiest rank has most of its excess over the mean. */
static uint32_t find_excess(const struct ut_report *report, uint32_t busiest, uint64_t excess_ns)
{
    const struct ut_profile *whole = report->analysis->profile;
    uint32_t deepest = UT_NONE;

    for (uint32_t i = 0; i < whole->paths.count; i++) {
        enum ut_activity activity = report->time.paths[i].activity;

        if ((activity == UT_IN_PROGRAM || activity == UT_IN_IO) &&
            whole->paths.items[i].depth > 0 && excess_of(whole, i, busiest) > excess_ns / 3 * 2 &&
            (deepest == UT_NONE || whole->paths.items[i].depth > whole->paths.items[deepest].depth))
            deepest = i;
    }
    return ut_cause_on(whole, report->owners, deepest);
}

static void add(const struct ut_report *report, struct ut_findings *findings, uint32_t busiest,
                uint64_t ns, double weight)
{
    const struct ut_analysis *analysis = report->analysis;
    uint64_t excess_ns = analysis->most_useful_ns - analysis->mean_useful_ns;
    uint32_t cause = find_excess(report, busiest, excess_ns);
    struct ut_finding *finding =
        ut_finding_add(findings, "imbalance", UT_MIN(ns, report->time.all_ns), weight, cause);
    struct ut_bytes *text = &finding->sentence;

    finding->culprit_rank = busiest;
    finding->cause = cause;
    finding->even_gain = (struct ut_gain){ true, .ns = excess_ns };
    finding->gain =
        (struct ut_gain){ true, .ns = excess_ns + excess_ns / (analysis->ranks.count - 1) };
    ut_finding_set_pattern(finding, UT_FIXED_IMBALANCE, &(struct ut_ids){ &busiest, .count = 1 });
    ut_bytes_printf(
        text, "Load imbalance: rank %" PRIu32 " is outside MPI for %s, and the mean rank for %s. ",
        busiest, UT_DURATION_TEXT(analysis->most_useful_ns),
        UT_DURATION_TEXT(analysis->mean_useful_ns));
    if (cause != UT_NONE) {
        ut_bytes_printf(text, "Most of the difference is in ");
        ut_put_path(text, report->profile, cause);
        ut_bytes_printf(text, ". ");
    }
    ut_bytes_printf(text, "That leaves ");
    ut_put_loss(text, report, finding->ns);
    ut_bytes_printf(text, " unused, in calls whose waiting the trace does not show.");
}

/* A hung job has ranks outside MPI and ranks that wait, and sharing out the work is no cure. */
static bool has_hung(const struct ut_report *report, const struct ut_findings *findings)
{
    UT_FOR_EACH(finding, *findings) {
        if (strcmp(finding->kind, "unexplained") == 0 && report->time.paths[finding->path].is_stuck)
            return true;
    }
    return false;
}

void ut_detect_unseen_imbalance(const struct ut_report *report, struct ut_findings *findings)
{
    const struct ut_analysis *analysis = report->analysis;
    uint64_t ns = 0, seen_ns = 0;
    uint32_t busiest = 0;

    UT_FOR_EACH(times, analysis->ranks) {
        if (ut_selects(analysis->selection, times->rank, 0, analysis->selection.thread)) {
            ns += analysis->most_useful_ns - times->useful_ns;
            seen_ns += times->waiting_ns + times->no_core_ns;
        }
        if (times->useful_ns == analysis->most_useful_ns)
            busiest = times->rank;
    }
    UT_FOR_EACH(cause, analysis->causes)
        seen_ns += cause->at_end_ns;

    uint64_t unseen_ns = ut_minus(ns, seen_ns);
    double weight = ut_analysis_weight(analysis, ns, false);

    /* A rank that communicates more than the others has less useful time too. */
    if (!has_hung(report, findings) && unseen_ns > ns / 2 && ns >= UT_LEAST_LOSS_NS &&
        weight >= UT_UNHEALTHY &&
        report->time.of[UT_MPI_UNSPLIT] + report->time.of[UT_MPI_WAITING] +
                report->time.of[UT_UNSEEN] >
            seen_ns + unseen_ns / 2)
        add(report, findings, busiest, ns, weight);
}
