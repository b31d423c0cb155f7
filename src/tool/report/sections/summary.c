/* What ran, for how long, and on how many ranks and threads. */
#include "tool/report/sections/sections.h"

#include "tool/report/report_limits.h"

enum { JSON_FORMAT = 1 };

static void build(const struct ut_report *report, struct ut_field *fields)
{
    const struct ut_profile *profile = report->profile;
    struct ut_coverage coverage = ut_coverage_of(report);
    uint32_t selected = profile->selected_ranks, ranks = profile->job.ranks;

    UT_ADD(
        fields, UT_COUNT("format", JSON_FORMAT), ut_field_text("program", profile->program),
        UT_FLAG("complete", profile->job.complete), UT_DURATION("wall_s", profile->job.wall_ns),
        UT_DURATION("clock_error_s", profile->job.clock_error_ns),
        UT_NO_JSON(UT_COUNT("selected", selected == 1 ? profile->locations.items->rank : selected)),
        UT_NO_JSON(UT_COUNT("all", ranks)),
        UT_NO_JSON(ut_field_time("from", coverage.range.from_ns, coverage.range)),
        UT_NO_JSON(ut_field_time("to", coverage.range.to_ns, coverage.range)),
        UT_NO_JSON(UT_DURATION("run", coverage.run_ns)),
        UT_NO_JSON(UT_COUNT("threads", profile->selected_threads)),
        UT_NO_JSON(UT_COUNT("children", profile->children.count)));
    UT_ADD(
        fields,
        UT_PROSE(coverage.is_range     ? "{program} from {from} to {to} of {run}: "
                 : coverage.is_running ? "{program} has run for {wall_s}: "
                                       : "{program} ran for {wall_s}: "),
        UT_PROSE_IF(ranks > 1, selected == 1      ? "rank {selected} of {all}, "
                               : selected < ranks ? "{selected} of {all} ranks, "
                                                  : "{all} ranks, "),
        UT_PROSE_IF(profile->children.count > 0, profile->children.count > 1
                                                     ? "{children} child processes, "
                                                     : "1 child process, "),
        UT_PROSE("{threads} thread{s}"),
        UT_PROSE_IF(!profile->job.complete || coverage.is_running,
                    coverage.is_running ? "; still running" : "; incomplete"),
        UT_PROSE_IF(profile->job.clock_error_ns > 0, "; hosts' clocks aligned to {clock_error_s}"));
}

static void page_data(const struct ut_report *report, struct ut_field *data)
{
    const struct ut_profile *profile = report->profile;

    UT_ADD(data, ut_field_cut("program", profile->program, UT_LONGEST_PAGE_NAME),
           UT_DURATION("wall", profile->job.wall_ns), UT_COUNT("ranks", profile->job.ranks),
           UT_COUNT("selectedRanks", profile->selected_ranks),
           UT_COUNT("childProcesses", profile->children.count),
           UT_FLAG("complete", profile->job.complete));
}

const struct ut_report_section ut_summary_section = { build, .page_data = page_data };
