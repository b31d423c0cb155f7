/* Waits are reported when together they take an unhealthy share of the run. The findings are then
 * the longest wait, and any other that is worth naming. A join is no loss in itself, and counts
 * only with the time that uneven threads leave unused. */
#include "tool/report/findings/findings.h"

static bool is_reported(const struct ut_findings *findings, const struct ut_wait *wait)
{
    UT_FOR_EACH(finding, *findings) {
        if (finding->wait == wait)
            return true;
    }
    return false;
}

static void detect_uneven_join(const struct ut_analysis *analysis, struct ut_findings *findings,
                               const struct ut_wait *wait)
{
    double share = ut_analysis_share(analysis, wait->unused_ns, true);

    if (wait->unused_ns < UT_LEAST_LOSS_NS || share < UT_UNHEALTHY)
        return;

    struct ut_finding *finding =
        ut_finding_add(findings, "thread_imbalance", wait->unused_ns, share, wait->path);

    finding->wait = wait;
    ut_bytes_printf(&finding->sentence, "Thread imbalance: threads that end early leave ");
    ut_put_loss(&finding->sentence, analysis, wait->unused_ns, true);
    ut_bytes_printf(&finding->sentence, " unused. ");
    ut_put_wait(&finding->sentence, analysis, wait, ut_wait_names[wait->kind].title);
}

void ut_detect_wait_states(const struct ut_analysis *analysis, struct ut_findings *findings)
{
    const struct ut_wait *largest = NULL;
    double all = 0, most = 0;

    UT_FOR_EACH(wait, analysis->waits) {
        double share = ut_analysis_share(analysis, wait->ns, wait->is_of_threads);

        if (wait->kind == UT_AT_JOIN) {
            detect_uneven_join(analysis, findings, wait);
            continue;
        }
        largest = share > most ? wait : largest;
        most = UT_MAX(most, share);
        all += share;
    }
    if (analysis->waiting_ns < UT_LEAST_LOSS_NS || all < UT_UNHEALTHY)
        return;
    UT_FOR_EACH(wait, analysis->waits) {
        double share = ut_analysis_share(analysis, wait->ns, wait->is_of_threads);
        bool is_notable = wait->ns >= UT_LEAST_LOSS_NS && share >= UT_WORTH_NAMING;
        struct ut_wait_name name =
            ut_wait_is_at_openmp_barrier(analysis->profile, wait)
                ? (struct ut_wait_name){ "thread_imbalance", "Thread imbalance" }
                : ut_wait_names[wait->kind];

        if (wait->kind != UT_AT_JOIN && (wait == largest || is_notable) &&
            !is_reported(findings, wait)) {
            ut_finding_add(findings, name.key, wait->ns, share, wait->path)->wait = wait;
            ut_put_wait(&UT_LAST(*findings).sentence, analysis, wait, name.title);
        }
    }
}
