/* The calls that take the most time in MPI apart from waiting. If no trace names a call's partners,
 * its time may still be waiting, and is reported as unexplained. */
#include "tool/report/findings/findings.h"

#define MUCH_MPI 0.2

enum { SMALL_MESSAGE_BYTES = 16384 };

/* Of the paths of one call. */
struct call {
    struct ut_path_group time;
    uint64_t unsplit_ns, no_core_ns, visits, bytes;
};

static const char *advice_for(const struct call *call, bool is_transfer, bool is_stuck)
{
    if (is_stuck)
        return "See whether the job has hung there. The section after the call tree says what each "
               "rank waits for.";
    if (!is_transfer)
        return "Compare the ranks' times in that call: the one with the least is likely to be "
               "late.";
    if (call->bytes / UT_MAX(call->visits, 1) < SMALL_MESSAGE_BYTES)
        return "Make fewer calls, by joining small messages or reductions into larger ones.";
    return "Send less data or overlap it with work, and check that MPI uses the fast network.";
}

static void add(const struct ut_report *report, struct ut_findings *findings,
                const struct call *call)
{
    uint64_t ns = call->time.ns;
    bool is_transfer = call->unsplit_ns <= ns / 2;
    bool is_stuck = !is_transfer && report->time.paths[call->time.longest.path].is_stuck;
    struct ut_finding *finding =
        ut_finding_add(findings, is_transfer ? "transfer" : "unexplained", ns,
                       ut_time_weight(&report->time, ns, false), call->time.longest.path);
    struct ut_bytes *text = &finding->sentence;

    ut_finding_blame_caller(report, finding);
    if (!is_stuck)
        ut_finding_shorten(finding, "If those calls took no time", 1);
    ut_finding_add_call(report, finding);
    ut_bytes_printf(text, is_transfer ? "Slow communication: " : "Time in MPI: ");
    ut_put_longest_path(text, report->profile, finding->path, call->time.longest.ns, ns);
    ut_bytes_printf(text, " takes ");
    ut_put_loss(text, report, ns);
    if (call->visits > 0)
        ut_bytes_printf(text, "%s in %" PRIu64 " call%s",
                        is_transfer ? " apart from waiting for late ranks," : "", call->visits,
                        call->visits == 1 ? "" : "s");
    if (call->bytes > 0)
        ut_bytes_printf(text, " of %s on average",
                        UT_SIZE_TEXT(call->bytes / UT_MAX(call->visits, 1)));
    ut_bytes_printf(text, "%s",
                    is_transfer ? "."
                    : is_stuck  ? ". Much of that is in a call that has not returned."
                    : ut_analysis_is_partial(report->analysis)
                        ? ". The trace lacks that time, so it is not known whether the call waits."
                    : report->is_analysed
                        ? ". The trace does not show whether it waits, or for whom."
                        : ". Only a trace shows whether it waits, and for whom.");
    if (!is_transfer && call->no_core_ns > ns / 4)
        ut_bytes_printf(text, " For up to %s of that time, the threads had no core.",
                        UT_DURATION_TEXT(call->no_core_ns));
    ut_bytes_printf(&finding->advice, "%s", advice_for(call, is_transfer, is_stuck));
}

void ut_detect_transfer(const struct ut_report *report, struct ut_findings *findings)
{
    const struct ut_profile *profile = report->profile;

    if (!ut_loss_reaches(report, report->time.of[UT_MPI_TRANSFER] + report->time.of[UT_MPI_UNSPLIT],
                         MUCH_MPI))
        return;

    struct call *calls = UT_NEW(struct call, profile->paths.count), *longest = calls;

    for (uint32_t i = 0; i < profile->paths.count; i++) {
        const struct ut_path_split *path = &report->time.paths[i];
        const struct ut_sums *sums = &profile->paths.items[i].sums;
        struct call *call = &calls[report->calls[i]];

        ut_path_group_add(&call->time, i, path->transfer_ns + path->unsplit_ns);
        call->unsplit_ns += path->unsplit_ns;
        call->no_core_ns += UT_MIN(path->states.no_core_ns, path->unsplit_ns);
        call->visits += sums->visits;
        call->bytes += ut_statistics_moved_bytes(&sums->statistics);
        longest = call->time.ns > longest->time.ns ? call : longest;
    }
    for (const struct call *call = calls; call < calls + profile->paths.count; call++) {
        if (ut_loss_reaches(report, call->time.ns, UT_UNHEALTHY) ||
            (call == longest && ut_loss_reaches(report, call->time.ns, UT_WORTH_NAMING / 4)))
            add(report, findings, call);
    }
    free(calls);
}
