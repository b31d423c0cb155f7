/* A call path loses time in many small writes. */
#include "tool/report/findings/findings.h"

enum { MANY_WRITES = 1000, SMALL_BYTES = 4096, LEAST_NS = 2000000 };

static void add(const struct ut_report *report, struct ut_findings *findings,
                const struct ut_io_sum *sum)
{
    const struct ut_profile *profile = report->profile;
    struct ut_finding *finding =
        ut_finding_add(findings, "small_writes", sum->ns,
                       ut_time_weight(&report->time, sum->ns, false), sum->longest->of.path);
    struct ut_bytes *text = &finding->sentence;

    ut_finding_blame_caller(report, finding);
    ut_finding_shorten(finding, "Without those writes", 1);
    ut_finding_add_call(report, finding);
    finding->culprit_rank = sum->longest->rank;
    UT_ADD(&finding->extra,
           ut_field_text("file", profile->files.items[sum->longest->of.file].name));
    ut_bytes_printf(text, "Many small writes: ");
    ut_put_path(text, profile, finding->path);
    ut_bytes_printf(text, " takes ");
    ut_put_loss(text, report, sum->ns);
    ut_bytes_printf(text, " in %" PRIu64 " writes of %s on average, chiefly to ",
                    sum->counts.passes,
                    UT_SIZE_TEXT(sum->counts.bytes_passed / sum->counts.passes));
    ut_put_file(text, profile, sum->longest->of.file);
    ut_bytes_printf(text, ".");
    ut_bytes_printf(&finding->advice,
                    "Collect the data in a buffer, and write or flush it in large pieces.");
}

void ut_detect_small_writes(const struct ut_report *report, struct ut_findings *findings)
{
    const struct ut_profile *profile = report->profile;

    if (profile->transfers.count == 0)
        return;

    struct ut_io_sum *by_path = UT_NEW(struct ut_io_sum, profile->paths.count);

    UT_FOR_EACH(transfers, profile->transfers)
        ut_io_sum_add(&by_path[report->calls[transfers->of.path]], transfers);
    for (const struct ut_io_sum *sum = by_path; sum < by_path + profile->paths.count; sum++) {
        if (sum->counts.passes >= MANY_WRITES &&
            sum->counts.bytes_passed / sum->counts.passes < SMALL_BYTES && sum->ns >= LEAST_NS &&
            ut_time_weight(&report->time, sum->ns, false) >= UT_WORTH_NAMING)
            add(report, findings, sum);
    }
    free(by_path);
}
