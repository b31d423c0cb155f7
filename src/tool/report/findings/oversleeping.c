/* A loop of polls sleeps for so long that it notices its messages late. */
#include "tool/report/findings/findings.h"

static void add(const struct ut_report *report, struct ut_findings *findings,
                const struct ut_path_group *call)
{
    struct ut_finding *finding =
        ut_finding_add(findings, "oversleeping", call->ns,
                       ut_time_weight(&report->time, call->ns, false), call->longest.path);

    ut_finding_blame_caller(report, finding);
    ut_finding_shorten(finding, "If the polls noticed at once", 1);
    finding->shortening.has_polls = true;
    ut_finding_add_call(report, finding);
    ut_bytes_printf(&finding->sentence, "Oversleeping: the polls that end in ");
    ut_put_path(&finding->sentence, report->profile, finding->path);
    ut_bytes_printf(&finding->sentence, " sleep on for ");
    ut_put_traced_loss(&finding->sentence, report, call->ns);
    ut_bytes_printf(&finding->sentence, " after the other side has come.");
    ut_bytes_printf(&finding->advice, "Sleep less between those polls, or use a call that blocks.");
}

void ut_detect_oversleeping(const struct ut_report *report, struct ut_findings *findings)
{
    const uint64_t *overslept_ns = report->analysis->overslept_ns;
    size_t count = report->profile->paths.count;
    struct ut_path_group *calls = UT_NEW(struct ut_path_group, count);

    for (uint32_t i = 0; overslept_ns && i < count; i++)
        ut_path_group_add(&calls[report->calls[i]], i, overslept_ns[i]);
    for (size_t i = 0; i < count; i++) {
        if (ut_loss_reaches(report, calls[i].ns, UT_UNHEALTHY))
            add(report, findings, &calls[i]);
    }
    free(calls);
}
