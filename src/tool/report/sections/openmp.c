/* OpenMP's parallel regions, and the time for which its workers are idle. */
#include "tool/report/sections/sections.h"

static void build(const struct ut_report *report, struct ut_field *fields)
{
    const struct ut_analysis *analysis = report->analysis;
    struct ut_field regions = UT_EMPTY("regions", LIST);
    uint32_t threads = analysis->most_threads;

    UT_FOR_EACH(region, analysis->parallel_regions) {
        struct ut_bytes call = { 0 };

        ut_put_call(&call, report->profile, region->total.path);
        UT_ADD(&regions,
               UT_FIELDS(NULL, UT_ID("path", ut_report_row_of(report, region->total.path)),
                         UT_COUNT("forks", region->forks), UT_COUNT("members", region->members),
                         UT_DURATION("seconds", region->total.ns),
                         UT_DURATION("imbalance_s", region->imbalance_ns),
                         UT_NO_JSON(ut_field_take("call", &call)),
                         UT_PROSE("{>seconds}  {call}: {forks} fork{s}, imbalance {imbalance_s}")));
    }

    struct ut_field openmp = UT_FIELDS(
        "openmp", ut_known_if(threads > 0, UT_COUNT("most_threads", threads)),
        ut_known_if(threads > 0, UT_DURATION("idle_s", analysis->idle_ns)),
        ut_field_path("idle_during", report, analysis->idle_path), regions,
        UT_PROSE_IF(threads > 1, "{>idle_s}  idle, of up to {most_threads} threads at a time"));

    UT_ADD(fields, ut_known_if(regions.count > 0, openmp));
}

const struct ut_report_section ut_openmp_section = { build, "OpenMP, summed over threads",
                                                     .most_rows = 5 };
