/* unitrace has held threads up while it wrote their events, so the fault is not the program's. */
#include "tool/report/findings/findings.h"

static uint64_t waiting_for_stalls(const struct ut_analysis *analysis, uint32_t *culprit_rank)
{
    UT_FOR_EACH(cause, analysis->causes) {
        if (cause->kind == UT_CAUSED_BY_STALL) {
            *culprit_rank = cause->culprit_rank;
            return cause->waiting_ns + cause->at_end_ns;
        }
    }
    return 0;
}

void ut_detect_stall(const struct ut_report *report, struct ut_findings *findings)
{
    uint32_t culprit_rank = UT_NONE;
    uint64_t ns = report->time.of[UT_STALLED];
    uint64_t waiting_ns = waiting_for_stalls(report->analysis, &culprit_rank);

    if (!ut_loss_reaches(report, ns + waiting_ns, UT_UNHEALTHY))
        return;

    struct ut_finding *finding = ut_finding_add(
        findings, "stall", ns, ut_time_weight(&report->time, ns + waiting_ns, false), UT_NONE);

    finding->culprit_rank = culprit_rank;
    ut_bytes_printf(&finding->sentence, "Slow recording: unitrace itself holds threads up for ");
    ut_put_traced_loss(&finding->sentence, report, ns);
    ut_bytes_printf(&finding->sentence, " while it writes their events.");
    if (waiting_ns >= ns / 10)
        ut_bytes_printf(&finding->sentence, " Others wait %s for that.",
                        UT_DURATION_TEXT(waiting_ns));
    ut_bytes_printf(&finding->advice,
                    "The program is not at fault. Set UNITRACE_SPOOL to a faster disk of the node, "
                    "filter out frequent calls, or use UNITRACE_MODE=profile.");
}
