/* One loss is one finding. Where two detectors have seen the same, the one that says more stays. */
#include "tool/report/findings/findings.h"

/* The time that a finding is about, as far as it lies within a path. */
static uint64_t time_within(const struct ut_report *report, const struct ut_finding *finding,
                            uint32_t top)
{
    uint64_t ns = 0;

    UT_FOR_EACH(path, finding->shortening.paths) {
        if (ut_path_is_within(report->profile, *path, top))
            ns += report->time.paths[*path].ns;
    }
    return ns;
}

static void compare_with_imbalance(const struct ut_report *report, struct ut_finding *finding,
                                   struct ut_finding *imbalance)
{
    const struct ut_loss *loss = imbalance->loss;
    uint64_t ns = time_within(report, finding, loss->cause);
    uint64_t excess_ns = ut_minus(loss->culprit_ns, loss->partners_ns) * loss->culprits.count;

    if (strcmp(finding->kind, "hot_spot") == 0) {
        finding->is_withdrawn |= UT_MIN(ns, excess_ns) > finding->ns - finding->ns / 3;
    } else if (report->time.paths[finding->path].activity == UT_IN_IO &&
               ns > report->profile->paths.items[loss->cause].sums.inclusive_ns / 2) {
        imbalance->is_withdrawn = true;
        finding->wait = imbalance->wait;
        finding->weight = UT_MAX(finding->weight, imbalance->weight);
        ut_put_consequences(&finding->sentence, report, loss);
    }
}

static void compare(const struct ut_report *report, struct ut_finding *finding,
                    struct ut_finding *of_loss)
{
    const struct ut_loss *loss = of_loss->loss;
    uint64_t ns = loss->ns + loss->unused_ns;

    if (strcmp(finding->kind, "idle_threads") == 0) {
        finding->is_withdrawn |= of_loss->wait && !of_loss->wait->is_of_threads &&
                                 finding->path != UT_NONE &&
                                 report->calls[finding->path] == report->calls[of_loss->wait->path];
    } else if (loss->pattern <= UT_WORK_IN_TURN) {
        if (finding->path != UT_NONE)
            compare_with_imbalance(report, finding, of_loss);
    } else if (loss->pattern == UT_PLAIN_WAITING) {
        bool is_in_mpi =
            strcmp(finding->kind, "transfer") == 0 || strcmp(finding->kind, "unexplained") == 0;
        uint64_t explained_ns = strcmp(finding->kind, "no_core") == 0 ? loss->no_core_ns
                                : is_in_mpi ? loss->in_calls_ns + loss->no_core_ns
                                            : 0;

        of_loss->is_withdrawn |= explained_ns > ns / 2;
    }
}

void ut_detect_duplicates(const struct ut_report *report, struct ut_findings *findings)
{
    UT_FOR_EACH(of_loss, *findings) {
        UT_FOR_EACH(finding, *findings) {
            if (of_loss->loss && !of_loss->is_withdrawn && !finding->loss)
                compare(report, finding, of_loss);
        }
    }
}
