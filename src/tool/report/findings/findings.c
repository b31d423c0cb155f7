#include "tool/report/findings/findings.h"

/* NAME.c defines ut_detect_NAME. The detectors run in this order. The first ones say which gains
 * the replay is to find, and the others need its results. */
/* clang-format off */
#define BEFORE_REPLAY(X) \
    X(small_writes) \
    X(one_rank_io) \
    X(io) \
    X(idle_threads) \
    X(transfer) \
    X(oversleeping) \
    X(no_core) \
    X(hot_spot) \
    X(sleeping)

#define AFTER_REPLAY(X) \
    X(imbalance) \
    X(unseen_imbalance) \
    X(wait_states) \
    X(stall) \
    X(untraced_time) \
    X(duplicates) \
    X(slowdown) \
    X(outlier)
/* clang-format on */

#define DECLARE(name) ut_detector ut_detect_##name;
#define RUN(name) ut_detect_##name(report, &findings);

BEFORE_REPLAY(DECLARE)
AFTER_REPLAY(DECLARE)

struct ut_finding *ut_finding_add(struct ut_findings *findings, const char *kind, uint64_t ns,
                                  double weight, uint32_t path)
{
    *UT_APPEND(findings) = (struct ut_finding){
        kind, ns, weight, path, UT_NONE, UT_NONE, .extra = UT_EMPTY(NULL, RECORD)
    };
    return &UT_LAST(*findings);
}

const struct ut_wait *ut_wait_of_loss(const struct ut_report *report, const struct ut_loss *loss)
{
    return loss->wait != UT_NONE && loss->wait_ns >= (loss->ns + loss->unused_ns) / 10
               ? &report->analysis->waits.items[loss->wait]
               : NULL;
}

struct ut_finding *ut_finding_of_loss(const struct ut_report *report, struct ut_findings *findings,
                                      const char *kind, const struct ut_loss *loss)
{
    const struct ut_wait *wait = ut_wait_of_loss(report, loss);
    struct ut_finding *finding =
        ut_finding_add(findings, kind, loss->ns, loss->weight, wait ? wait->path : loss->cause);

    finding->culprit_rank = loss->culprit.rank;
    finding->cause = loss->cause;
    finding->site = ut_profile_site(report->profile, loss->line);
    finding->loss = loss;
    finding->wait = wait;
    finding->gain = loss->gain;
    finding->even_gain = loss->even_gain;
    finding->gains_in_trace = ut_analysis_is_partial(report->analysis);
    return finding;
}

void ut_finding_add_call(const struct ut_report *report, struct ut_finding *finding)
{
    for (uint32_t i = 0; i < report->profile->paths.count; i++) {
        if (report->calls[i] == report->calls[finding->path])
            ut_finding_add_path(finding, i);
    }
}

void ut_finding_blame_caller(const struct ut_report *report, struct ut_finding *finding)
{
    const struct ut_profile *profile = report->profile;
    const struct ut_path *call =
        &profile->paths.items[ut_program_caller_of(profile, finding->path)];

    finding->cause = call->parent == UT_NO_PARENT ? UT_NONE : report->owners[call->parent];
    finding->site = ut_profile_site(profile, call->site);
}

static void find_gains(struct ut_analysis *analysis, struct ut_findings *findings)
{
    struct UT_VECTOR(struct ut_shortening *) wanted = { 0 };

    UT_FOR_EACH(finding, *findings) {
        if (finding->remedy)
            *UT_APPEND(&wanted) = &finding->shortening;
    }
    ut_analysis_finish(analysis, wanted.items, wanted.count);
    /* These findings are of the whole run, and a replay is only of the trace. */
    UT_FOR_EACH(finding, *findings) {
        finding->gain = finding->shortening.gain;
        finding->gain.is_known &= !ut_analysis_is_partial(analysis);
    }
    UT_VECTOR_FREE(&wanted);
}

/* The weight of a loss is about the share of the run that it costs. What the trace shows counts as
 * if it went on all the time, so that trouble at the end of a long job comes first. */
static double gain_of(const struct ut_report *report, const struct ut_finding *finding)
{
    const struct ut_analysis *analysis = report->analysis;
    uint64_t run_ns = analysis->runtime_ns && !ut_analysis_is_partial(analysis)
                          ? analysis->runtime_ns
                          : report->profile->job.wall_ns;

    if (!finding->gain.is_known)
        return finding->weight * (double)run_ns;
    return (double)finding->gain.ns / ut_gain_scale(report, finding);
}

static int largest_gain_first(const void *one, const void *other, void *report)
{
    const struct ut_finding *a = one, *b = other;
    int order = UT_COMPARE(a->is_withdrawn, b->is_withdrawn);

    order = order ? order : UT_COMPARE(gain_of(report, b), gain_of(report, a));
    order = order ? order : UT_COMPARE(b->weight, a->weight);
    return order ? order : UT_COMPARE(a->path, b->path);
}

static void free_finding(struct ut_finding *finding)
{
    ut_bytes_free(&finding->sentence);
    ut_bytes_free(&finding->advice);
    ut_field_free(&finding->extra);
    UT_VECTOR_FREE(&finding->shortening.paths);
}

struct ut_findings ut_findings_detect(const struct ut_report *report)
{
    struct ut_findings findings = { 0 };

    BEFORE_REPLAY(RUN)
    find_gains(report->analysis, &findings);
    AFTER_REPLAY(RUN)
    if (findings.count > 0)
        qsort_r(findings.items, findings.count, sizeof *findings.items, largest_gain_first,
                (void *)report);
    while (findings.count > 0 && UT_LAST(findings).is_withdrawn)
        free_finding(&findings.items[--findings.count]);
    return findings;
}

void ut_findings_free(struct ut_findings *findings)
{
    UT_FOR_EACH(finding, *findings)
        free_finding(finding);
    UT_VECTOR_FREE(findings);
}

void ut_io_sum_add(struct ut_io_sum *sum, const struct ut_transfers *transfers)
{
    ut_file_counts_add(&sum->counts, &transfers->of.counts);
    sum->ns += transfers->of.ns;
    if (!sum->longest || transfers->of.ns > sum->longest->of.ns)
        sum->longest = transfers;
}
