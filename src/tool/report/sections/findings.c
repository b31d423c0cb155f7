/* The findings, or the verdict if there are none. */
#include "tool/report/sections/sections.h"

#include "tool/report/findings/findings.h"

static uint32_t path_of(const struct ut_finding *finding)
{
    return finding->wait ? finding->wait->path : finding->path;
}

static struct ut_field verdict_of(const struct ut_report *report)
{
    struct ut_bytes text = { 0 };

    ut_put_verdict(&text, report->analysis);
    return ut_known_if(report->is_analysed, ut_field_take("verdict", &text));
}

static void build(const struct ut_report *report, struct ut_field *fields)
{
    struct ut_findings findings = ut_findings_detect(report->analysis);
    struct ut_field table = UT_EMPTY("findings", TABLE);

    UT_FOR_EACH(finding, findings) {
        const struct ut_wait *wait = finding->wait;
        struct ut_field row = UT_FIELDS(
            NULL, UT_PROSE(" {number}. {text}"), UT_NO_JSON(UT_COUNT("number", table.count + 1)),
            ut_field_text("kind", finding->kind), UT_DURATION("seconds", finding->ns),
            UT_ID("path", ut_report_row_of(report, path_of(finding))),
            UT_ID("culprit_rank", wait ? wait->culprit.rank : finding->culprit_rank),
            UT_ID("wait", wait ? wait - report->analysis->waits.items : UT_NONE));

        for (size_t i = 0; i < finding->extra.count; i++)
            UT_ADD(&row, finding->extra.items[i]);
        finding->extra.count = 0;
        UT_ADD(&table, *UT_ADD(&row, ut_field_take("text", &finding->sentence)));
    }
    UT_ADD(fields, UT_FLAG("analysed", report->is_analysed), table, UT_NO_JSON(verdict_of(report)),
           UT_NO_JSON(ut_field_text("why", report->why_no_analysis)),
           UT_PROSE_IF(report->is_analysed && findings.count == 0, "{verdict}"),
           UT_PROSE_IF(report->why_no_analysis, "No findings: {why}."));
    ut_findings_free(&findings);
}

static void page_data(const struct ut_report *report, struct ut_field *data)
{
    struct ut_findings findings = ut_findings_detect(report->analysis);
    struct ut_field list = UT_EMPTY("findings", LIST);
    const char *why = report->why_no_analysis;

    UT_FOR_EACH(finding, findings)
        UT_ADD(&list, UT_FIELDS(NULL, ut_field_take("text", &finding->sentence),
                                UT_ID("row", ut_report_page_row_of(report, path_of(finding)))));
    UT_ADD(data, list, verdict_of(report),
           ut_field_text("whyNoAnalysis", why ? why : "the trace was not read"));
    ut_findings_free(&findings);
}

const struct ut_report_section ut_findings_section = { build, .page_data = page_data };
