/* Waits are reported when together they take an unhealthy share of the run. The findings are then
 * the longest wait, and any other that is worth naming. */
#include "tool/report/findings/findings.h"

static bool is_reported(const struct ut_findings *findings, const struct ut_wait *wait)
{
    UT_FOR_EACH(finding, *findings) {
        if (finding->wait == wait)
            return true;
    }
    return false;
}

void ut_detect_wait_states(const struct ut_analysis *analysis, struct ut_findings *findings)
{
    const struct ut_wait *largest = NULL;
    double all = 0, most = 0;

    UT_FOR_EACH(wait, analysis->waits) {
        double share = ut_analysis_share(analysis, wait->ns, wait->is_of_threads);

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

        if ((wait == largest || is_notable) && !is_reported(findings, wait)) {
            ut_finding_add(findings, name.key, wait->ns, share, wait->path)->wait = wait;
            ut_put_wait(&UT_LAST(*findings).sentence, analysis, wait, name.title);
        }
    }
}
