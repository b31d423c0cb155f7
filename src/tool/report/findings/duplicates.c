/* One loss is one finding. Where two detectors have seen the same, the one that says more stays. */
#include "tool/report/findings/findings.h"

/* A gain is nothing beside one that is so many times as large. */
enum { SMALL_PART = 20 };

/* As in a loss, the time without a core is left out. */
static uint64_t time_within(const struct ut_report *report, uint32_t path, uint32_t top)
{
    const struct ut_path_split *split = &report->time.paths[path];

    return ut_path_is_within(report->profile, path, top)
               ? ut_minus(split->ns, split->states.no_core_ns)
               : 0;
}

static uint64_t time_of_subtree(const struct ut_report *report, uint32_t top)
{
    uint64_t ns = 0;

    for (uint32_t i = 0; i < report->profile->paths.count; i++)
        ns += time_within(report, i, top);
    return ns;
}

/* The first loss names the wait. */
static void add_loss(struct ut_loss *sum, const struct ut_loss *loss)
{
    sum->wait = sum->ns + sum->unused_ns > 0 ? sum->wait : loss->wait;
    sum->wait_ns += loss->wait == sum->wait ? loss->wait_ns : 0;
    sum->ns += loss->ns;
    sum->unused_ns += loss->unused_ns;
}

static void compare_with_imbalance(const struct ut_report *report, struct ut_finding *finding,
                                   struct ut_finding *imbalance, struct ut_loss *consequences)
{
    const struct ut_loss *loss = imbalance->loss;
    uint64_t ns = 0;
    uint64_t excess_ns = ut_minus(loss->culprit_ns, loss->partners_ns) * loss->culprits.count;

    UT_FOR_EACH(path, finding->shortening.paths)
        ns += time_within(report, *path, loss->cause);
    if (strcmp(finding->kind, "hot_spot") == 0) {
        finding->is_withdrawn |= UT_MIN(ns, excess_ns) > finding->ns - finding->ns / 3;
    } else if (report->time.paths[finding->path].activity == UT_IN_IO &&
               ns > time_of_subtree(report, loss->cause) / 2) {
        imbalance->is_withdrawn = true;
        finding->weight = UT_MAX(finding->weight, imbalance->weight);
        add_loss(consequences, loss);
    }
}

/* Waiting among one rank's threads makes the other ranks wait too. */
static bool waits_in(const struct ut_report *report, const struct ut_finding *of_loss,
                     uint32_t path)
{
    const struct ut_path_split *split = &report->time.paths[path];

    if (of_loss->wait && !of_loss->wait->is_of_threads)
        return report->calls[path] == report->calls[of_loss->wait->path];
    return split->waiting_ns > split->ns / 2 &&
           of_loss->loss->ns - of_loss->loss->wait_ns > split->waiting_ns / 2;
}

static void compare(const struct ut_report *report, struct ut_finding *finding,
                    struct ut_finding *of_loss, struct ut_loss *consequences)
{
    const struct ut_loss *loss = of_loss->loss;
    uint64_t ns = loss->ns + loss->unused_ns;

    if (strcmp(finding->kind, "idle_threads") == 0) {
        finding->is_withdrawn |=
            finding->path != UT_NONE && waits_in(report, of_loss, finding->path);
    } else if (ut_is_imbalance(loss)) {
        if (finding->path != UT_NONE)
            compare_with_imbalance(report, finding, of_loss, consequences);
    } else if (loss->pattern == UT_PLAIN_WAITING) {
        bool is_in_mpi = strcmp(finding->kind, "transfer") == 0 ||
                         strcmp(finding->kind, "unexplained") == 0 || finding->shortening.has_polls;
        uint64_t explained_ns = strcmp(finding->kind, "no_core") == 0 ? loss->no_core_ns
                                : strcmp(finding->kind, "stall") == 0 ? loss->stalled_ns
                                : is_in_mpi ? loss->in_calls_ns + loss->no_core_ns
                                            : 0;

        of_loss->is_withdrawn |= explained_ns > ns / 2;
    }
}

/* Ranks that queue for something seem to have uneven work, but nothing is gained by changing that.
 */
static bool is_side_effect(const struct ut_report *report, const struct ut_findings *findings,
                           const struct ut_finding *finding)
{
    const struct ut_loss *loss = finding->loss;

    if (!loss || !ut_is_imbalance(loss))
        return false;

    double gain =
        (double)UT_MAX(finding->gain.ns, finding->even_gain.ns) / ut_gain_scale(report, finding);

    UT_FOR_EACH(other, *findings) {
        if ((other->loss || other->shortening.has_polls) && !other->is_withdrawn &&
            (double)other->gain.ns / ut_gain_scale(report, other) > SMALL_PART * gain)
            return true;
    }
    return false;
}

void ut_detect_duplicates(const struct ut_report *report, struct ut_findings *findings)
{
    UT_FOR_EACH(finding, *findings) {
        struct ut_loss consequences = { .wait = UT_NONE };

        UT_FOR_EACH(of_loss, *findings) {
            if (of_loss->loss && !of_loss->is_withdrawn && !finding->loss)
                compare(report, finding, of_loss, &consequences);
        }
        if (consequences.ns + consequences.unused_ns > 0) {
            finding->wait = ut_wait_of_loss(report, &consequences);
            ut_put_consequences(&finding->sentence, report, &consequences);
        }
        finding->is_withdrawn |= is_side_effect(report, findings, finding);
    }
}
