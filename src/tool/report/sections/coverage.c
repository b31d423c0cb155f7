/* Which part of the run the report is of, and which times its trace lacks. */
#include "tool/report/report_limits.h"
#include "tool/report/sections/sections.h"

static struct ut_field gaps_of(const struct ut_report *report)
{
    static const char *const reasons[] = {
        [UT_TRACE_PAUSED] = "the program paused recording, on some ranks or on all",
        [UT_TRACE_OVERWRITTEN] =
            "the trace keeps only what came before and after, as it does at its size limit",
        [UT_TRACE_ENDS_EARLY] = "the trace ends early, on some ranks or on all",
    };
    struct ut_field gaps = UT_EMPTY("gaps", LIST);

    UT_FOR_EACH(gap, report->analysis->gaps)
        UT_ADD(&gaps, UT_FIELDS(NULL, UT_DURATION("from_s", gap->time.from_ns),
                                UT_DURATION("to_s", gap->time.to_ns),
                                ut_field_text("kind", ut_gap_kind(gap->reason)),
                                ut_field_text("why", reasons[gap->reason])));
    return ut_known_if(report->is_analysed, gaps);
}

static void build(const struct ut_report *report, struct ut_field *fields)
{
    struct ut_coverage coverage = ut_coverage_of(report);

    UT_ADD(fields, UT_FLAG("running", coverage.is_running),
           ut_known_if(coverage.is_range,
                       UT_FIELDS("range", UT_DURATION("from_s", coverage.range.from_ns),
                                 UT_DURATION("to_s", coverage.range.to_ns),
                                 UT_DURATION("run_s", coverage.run_ns),
                                 UT_FLAG("estimated", coverage.is_estimated))),
           gaps_of(report));
}

const struct ut_report_section ut_coverage_section = { build, .page_data = build };
