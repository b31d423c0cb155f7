/* The trace lacks much of the run. This relates what it shows to what the profile has of the rest.
 */
#include "tool/report/findings/findings.h"

/* What all ranks leave unused because one is outside MPI for longer; 0 if another one is. */
static uint64_t unused_beside(const struct ut_analysis *analysis, uint32_t rank)
{
    uint64_t ns = 0;
    bool is_busiest = false;

    UT_FOR_EACH(times, analysis->ranks) {
        ns += analysis->most_useful_ns - times->useful_ns;
        is_busiest |= times->rank == rank && times->useful_ns == analysis->most_useful_ns;
    }
    return is_busiest ? ns : 0;
}

/* A loss has the culprit's and the partners' times in its cause from the profile. */
static void extend_to_run(const struct ut_report *report, struct ut_finding *finding)
{
    const struct ut_loss *loss = finding->loss;
    uint64_t others = ut_minus(report->analysis->ranks.count, 1);
    uint64_t ns = UT_MIN(unused_beside(report->analysis, loss->culprit.rank),
                         ut_minus(loss->culprit_ns, loss->partners_ns) * others);

    if (others == 0 || ns <= 2 * finding->ns || !ut_selects_everything(report->selection) ||
        !ut_loss_reaches(report, ns, UT_UNHEALTHY))
        return;
    finding->ns = UT_MIN(ns, report->time.all_ns);
    finding->gain.ns = ns / others;
    finding->even_gain.ns = ns / (others + 1);
    finding->gains_in_trace = false;
    ut_bytes_printf(&finding->sentence, " In the whole run, the difference leaves ");
    ut_put_loss(&finding->sentence, report, finding->ns);
    ut_bytes_printf(&finding->sentence, " unused.");
}

/* The call in which the ranks wait, and an imbalance without a known wait, are likely to be the
 * same loss. They are withdrawn if the profile bears that out, and else come after it. */
static void discount(const struct ut_report *report, struct ut_finding *other,
                     const struct ut_finding *finding)
{
    double ns = (double)finding->ns / ut_gain_scale(report, finding);
    bool is_same_call = strcmp(other->kind, "unexplained") == 0 && finding->wait &&
                        report->calls[other->path] == report->calls[finding->wait->path];
    bool is_same_rank = strcmp(other->kind, "imbalance") == 0 && !other->loss &&
                        other->culprit_rank == finding->culprit_rank;

    if (is_same_call)
        other->weight *= UT_MAX(1 - ns / (double)other->ns, 0.0);
    if (is_same_call || is_same_rank)
        other->is_withdrawn |= !finding->gains_in_trace && finding->ns > other->ns / 2;
}

void ut_detect_untraced_time(const struct ut_report *report, struct ut_findings *findings)
{
    UT_FOR_EACH(finding, *findings) {
        if (!finding->gains_in_trace)
            continue;
        if (finding->loss->pattern <= UT_SERIAL_PART && finding->loss->culprits.count == 1)
            extend_to_run(report, finding);
        UT_FOR_EACH(other, *findings)
            discount(report, other, finding);
    }
}
