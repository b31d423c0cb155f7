#include "tool/cli/prepared_report.h"

void ut_prepared_report_make(struct ut_prepared_report *prepared, struct ut_results *results,
                             bool wants_analysis)
{
    struct ut_report *report = &prepared->report;

    prepared->extract = ut_results_extract(results);
    report->extract = &prepared->extract;
    report->profile = &results->profile;
    report->why_no_tracks = "the trace was not read";
    if (wants_analysis) {
        report->why_no_tracks = report->why_no_analysis = ut_results_analyse(results, NULL);
        report->analysis = report->why_no_analysis ? NULL : &results->analysis;
        report->has_trace = results->paths.anchor[0];
    }
    ut_report_prepare(report);
    prepared->findings = ut_findings_detect(report);
    report->findings = &prepared->findings;
    if (report->is_for_page && report->is_analysed &&
        !(report->why_no_tracks = ut_tracks_open(&prepared->tracks, report->analysis)))
        report->tracks = &prepared->tracks;
}

void ut_prepared_report_free(struct ut_prepared_report *prepared)
{
    if (prepared->report.tracks)
        ut_tracks_close(&prepared->tracks);
    ut_findings_free(&prepared->findings);
    ut_report_free(&prepared->report);
}
