#include "tool/report/findings/findings.h"

/* NAME.c defines ut_detect_NAME. The detectors run in this order. */
/* clang-format off */
#define DETECTORS(X) \
    X(small_writes) \
    X(one_rank_io) \
    X(io) \
    X(imbalance) \
    X(wait_states) \
    X(idle_threads) \
    X(transfer) \
    X(no_core) \
    X(hot_spot) \
    X(sleeping)
/* clang-format on */

#define DECLARE(name) ut_detector ut_detect_##name;
#define LIST(name) ut_detect_##name,

DETECTORS(DECLARE)
static ut_detector *const detectors[] = { DETECTORS(LIST) };

struct ut_finding *ut_finding_add(struct ut_findings *findings, const char *kind, uint64_t ns,
                                  double weight, uint32_t path)
{
    *UT_APPEND(findings) = (struct ut_finding){
        kind, ns, weight, path, UT_NONE, UT_NONE, .extra = UT_EMPTY(NULL, RECORD)
    };
    return &UT_LAST(*findings);
}

void ut_finding_blame_caller(const struct ut_report *report, struct ut_finding *finding)
{
    const struct ut_profile *profile = report->profile;
    const struct ut_path *call =
        &profile->paths.items[ut_program_caller_of(profile, finding->path)];

    finding->cause = call->parent == UT_NO_PARENT ? UT_NONE : report->owners[call->parent];
    finding->site = ut_profile_site(profile, call->site);
}

static int weightiest_first(const void *one, const void *other)
{
    const struct ut_finding *a = one, *b = other;
    int order = UT_COMPARE(a->is_withdrawn, b->is_withdrawn);

    order = order ? order : UT_COMPARE(b->weight, a->weight);
    return order ? order : UT_COMPARE(a->path, b->path);
}

static void free_finding(struct ut_finding *finding)
{
    ut_bytes_free(&finding->sentence);
    ut_bytes_free(&finding->advice);
    ut_field_free(&finding->extra);
}

struct ut_findings ut_findings_detect(const struct ut_report *report)
{
    struct ut_findings findings = { 0 };

    for (size_t i = 0; i < UT_COUNT_OF(detectors); i++)
        detectors[i](report, &findings);
    UT_VECTOR_SORT(&findings, weightiest_first);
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
