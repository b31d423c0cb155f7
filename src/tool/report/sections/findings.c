/* The weightiest findings, or the verdict if there are none. */
#include "tool/report/findings/findings.h"
#include "tool/report/sections/sections.h"

enum { MOST_FINDINGS = 5 };

/* Takes the finding's sentence and its further values. */
static struct ut_field row_of(const struct ut_report *report, struct ut_finding *finding,
                              size_t number)
{
    const struct ut_wait *wait = finding->wait;
    uint32_t path = wait ? wait->path : finding->path;
    struct ut_field text = ut_field_take("text", &finding->sentence);

    if (report->is_for_page)
        return UT_FIELDS(NULL, text, UT_ID("row", ut_report_page_row_of(report, path)));

    struct ut_field row =
        UT_FIELDS(NULL, UT_PROSE(" {number}. {text}"), UT_NO_JSON(UT_COUNT("number", number)),
                  ut_field_text("kind", finding->kind), UT_DURATION("seconds", finding->ns),
                  UT_ID("path", ut_report_row_of(report, path)),
                  UT_ID("culprit_rank", wait ? wait->culprit.rank : finding->culprit_rank),
                  UT_ID("wait", wait ? wait - report->analysis->waits.items : UT_NONE));

    for (size_t i = 0; i < finding->extra.count; i++)
        UT_ADD(&row, finding->extra.items[i]);
    finding->extra.count = 0;
    return *UT_ADD(&row, text);
}

static void build(const struct ut_report *report, struct ut_field *fields)
{
    struct ut_findings findings = ut_findings_detect(report->analysis);
    struct ut_field table = UT_EMPTY("findings", TABLE);
    struct ut_bytes verdict = { 0 };

    for (size_t i = 0; i < UT_MIN(findings.count, MOST_FINDINGS); i++)
        UT_ADD(&table, row_of(report, &findings.items[i], i + 1));
    if (!report->is_analysed)
        ut_bytes_printf(&verdict, "No findings: %s.",
                        report->why_no_analysis ? report->why_no_analysis
                                                : "the trace was not read");
    else if (findings.count == 0)
        ut_put_verdict(&verdict, report->analysis);
    UT_ADD(fields, UT_FLAG("analysed", report->is_analysed), table,
           ut_in_json_if(report->is_for_page, ut_field_take("verdict", &verdict)),
           UT_PROSE_IF(findings.count == 0 && (report->is_analysed || report->why_no_analysis),
                       "{verdict}"));
    ut_findings_free(&findings);
}

const struct ut_report_section ut_findings_section = { build, .page_data = build };
