/* OpenMP's workers spend much of the run outside all parallel regions. */
#include "tool/report/findings/findings.h"

#define MUCH_IDLING 0.1 /* of all time */

void ut_detect_idle_threads(const struct ut_analysis *analysis, struct ut_findings *findings)
{
    double share = ut_analysis_share(analysis, analysis->idle_ns, true);

    if (analysis->idle_ns < UT_LEAST_LOSS_NS || share < MUCH_IDLING)
        return;

    struct ut_finding *finding =
        ut_finding_add(findings, "idle_threads", analysis->idle_ns, share, analysis->idle_path);

    ut_bytes_printf(&finding->sentence, "Idle threads: OpenMP's workers have nothing to do for ");
    ut_put_loss(&finding->sentence, analysis, finding->ns, true);
    if (finding->path != UT_NONE) {
        ut_bytes_printf(&finding->sentence, ", most often while the main thread is in ");
        ut_put_cause(&finding->sentence, analysis->profile, finding->path, UT_NONE);
    }
    ut_bytes_printf(&finding->sentence, ".");
}
