/* A call path loses time in many small writes. */
#include "tool/report/findings/findings.h"

enum { MANY_WRITES = 1000, SMALL_BYTES = 4096, LEAST_NS = 2000000 };

static void add(const struct ut_analysis *analysis, struct ut_findings *findings,
                const struct ut_io_sum *sum)
{
    const struct ut_profile *profile = analysis->profile;
    struct ut_finding *finding =
        ut_finding_add(findings, "small_writes", sum->ns,
                       ut_analysis_share(analysis, sum->ns, false), sum->longest->of.path);
    struct ut_bytes *text = &finding->sentence;

    finding->culprit_rank = sum->longest->rank;
    UT_ADD(&finding->extra,
           ut_field_text("file", profile->files.items[sum->longest->of.file].name));
    ut_bytes_printf(text, "Many small writes: ");
    ut_put_path(text, profile, finding->path);
    ut_bytes_printf(text, " takes ");
    ut_put_loss(text, analysis, sum->ns, false);
    ut_bytes_printf(text, " in %" PRIu64 " writes of %s on average, chiefly to ",
                    sum->counts.passes,
                    UT_SIZE_TEXT(sum->counts.bytes_passed / sum->counts.passes));
    ut_put_file(text, profile, sum->longest->of.file);
    ut_bytes_printf(text, ".");
}

void ut_detect_small_writes(const struct ut_analysis *analysis, struct ut_findings *findings)
{
    const struct ut_profile *profile = analysis->profile;

    if (profile->transfers.count == 0 || analysis->selection.thread != UT_SELECT_ALL)
        return;

    struct ut_io_sum *by_path = UT_NEW(struct ut_io_sum, profile->paths.count);

    UT_FOR_EACH(transfers, profile->transfers) {
        if (ut_selects(analysis->selection, transfers->rank, transfers->process, 0))
            ut_io_sum_add(&by_path[transfers->of.path], transfers);
    }
    for (const struct ut_io_sum *sum = by_path; sum < by_path + profile->paths.count; sum++) {
        if (sum->counts.passes >= MANY_WRITES &&
            sum->counts.bytes_passed / sum->counts.passes < SMALL_BYTES && sum->ns >= LEAST_NS &&
            ut_analysis_share(analysis, sum->ns, false) >= UT_WORTH_NAMING)
            add(analysis, findings, sum);
    }
    free(by_path);
}
