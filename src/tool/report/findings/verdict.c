#include "tool/report/findings/verdict.h"

#include "tool/report/findings/findings.h"
#include "tool/report/report_limits.h"

enum { SHORTEST_JUDGED_NS = 2 * UT_LEAST_HOT_NS };

#define MOST_LOSSES 0.2 /* together, each too small for a finding */

bool ut_put_verdict(struct ut_bytes *text, const struct ut_report *report)
{
    const struct ut_time_split *time = &report->time;
    struct ut_field limits = ut_limits_of(report, NULL);
    bool has_limits = limits.count > 0;
    uint64_t unknown_ns = time->of[UT_MPI_UNSPLIT] + time->of[UT_UNSEEN];
    uint64_t working_ns = time->all_ns - time->of[UT_MPI_STARTUP];
    uint64_t lost_ns = ut_minus(working_ns, time->of[UT_COMPUTING] + time->joining_ns);

    ut_field_free(&limits);
    if (has_limits) {
        ut_bytes_printf(text, "No finding within these limits, so it is not known whether the run "
                              "is healthy.");
    } else if (working_ns < SHORTEST_JUDGED_NS) {
        ut_bytes_printf(text, "No finding: the run is too short to judge.");
    } else if (ut_time_weight(time, unknown_ns, true) >= UT_UNHEALTHY) {
        ut_bytes_printf(text, "No finding, but ");
        ut_put_loss(text, report, unknown_ns);
        ut_bytes_printf(text, " is not explained.");
    } else if ((double)lost_ns >= MOST_LOSSES * (double)(working_ns - time->joining_ns)) {
        ut_bytes_printf(text, "No finding, but small losses add up to ");
        ut_put_loss(text, report, lost_ns);
        ut_bytes_printf(text, ".");
    } else {
        ut_bytes_printf(text, "Healthy: the threads compute, and no function stands out.");
        return true;
    }
    return false;
}
