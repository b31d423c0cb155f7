#include "tool/report/findings/findings.h"

/* NAME.c defines ut_detect_NAME. The detectors run in this order. */
/* clang-format off */
#define DETECTORS(X) \
    X(small_writes) \
    X(one_rank_io) \
    X(imbalance) \
    X(wait_states) \
    X(idle_threads) \
    X(transfer)
/* clang-format on */

#define DECLARE(name) ut_detector ut_detect_##name;
#define LIST(name) ut_detect_##name,

DETECTORS(DECLARE)
static ut_detector *const detectors[] = { DETECTORS(LIST) };

#define MUCH_MPI 0.2 /* of all time */

struct ut_finding *ut_finding_add(struct ut_findings *findings, const char *kind, uint64_t ns,
                                  double weight, uint32_t path)
{
    *UT_APPEND(findings) =
        (struct ut_finding){ kind, ns, weight, path, UT_NONE, .extra = UT_EMPTY(NULL, RECORD) };
    return &UT_LAST(*findings);
}

static int weightiest_first(const void *one, const void *other)
{
    const struct ut_finding *a = one, *b = other;
    int order = UT_COMPARE(b->weight, a->weight);

    return order ? order : UT_COMPARE(a->path, b->path);
}

struct ut_findings ut_findings_detect(const struct ut_analysis *analysis)
{
    struct ut_findings findings = { 0 };

    for (size_t i = 0; analysis->profile && i < UT_COUNT_OF(detectors); i++)
        detectors[i](analysis, &findings);
    UT_VECTOR_SORT(&findings, weightiest_first);
    return findings;
}

void ut_findings_free(struct ut_findings *findings)
{
    UT_FOR_EACH(finding, *findings) {
        ut_bytes_free(&finding->sentence);
        ut_field_free(&finding->extra);
    }
    UT_VECTOR_FREE(findings);
}

uint64_t ut_much_mpi_ns(const struct ut_analysis *analysis)
{
    uint64_t ns = 0;

    UT_FOR_EACH(times, analysis->ranks) {
        if (ut_selects(analysis->selection, times->rank, 0, 0))
            ns += times->mpi_ns - times->waiting_ns;
    }
    return ut_loss_reaches(analysis, ns, MUCH_MPI) ? ns : 0;
}

void ut_put_verdict(struct ut_bytes *text, const struct ut_analysis *analysis)
{
    if (ut_much_mpi_ns(analysis) > 0) {
        ut_bytes_printf(text, "No finding, but MPI takes ");
        ut_put_loss(text, analysis, ut_much_mpi_ns(analysis), false);
        ut_bytes_printf(text, " apart from the waiting that was found.");
        return;
    }
    ut_bytes_printf(text, "%s: waiting takes ",
                    analysis->is_paired && analysis->profile->children.count == 0
                        ? "Healthy"
                        : "Healthy as far as the trace shows");
    ut_put_loss(text, analysis, analysis->waiting_ns, true);
    ut_bytes_printf(text, analysis->profile->children.count > 0
                              ? ", but waiting between a process and its children is not seen."
                              : ".");
}

void ut_io_sum_add(struct ut_io_sum *sum, const struct ut_transfers *transfers)
{
    ut_file_counts_add(&sum->counts, &transfers->of.counts);
    sum->ns += transfers->of.ns;
    if (!sum->longest || transfers->of.ns > sum->longest->of.ns)
        sum->longest = transfers;
}
