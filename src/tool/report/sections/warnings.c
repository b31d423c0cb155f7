/* The warnings of the profile, followed by those of the analysis. */
#include "tool/report/sections/sections.h"

enum { MOST_ON_PAGE = 100 };

/* Another tool's archive is read twice, so the profile may have the analysis's warnings already. */
static struct ut_field warnings_of(const struct ut_report *report)
{
    struct ut_field table = UT_EMPTY("warnings", TABLE);

    UT_FOR_EACH(warning, report->profile->warnings)
        UT_ADD(&table, ut_field_text(NULL, *warning));
    for (struct ut_cursor rest = ut_cursor_over(&report->analysis->warnings); rest.left > 0;) {
        const char *warning = ut_cursor_text(&rest);
        bool is_new = true;

        UT_FOR_EACH(earlier, report->profile->warnings)
            is_new &= strcmp(*earlier, warning) != 0;
        if (is_new)
            UT_ADD(&table, ut_field_text(NULL, warning));
    }
    if (report->has_trace && report->why_no_analysis)
        UT_ADD(&table,
               ut_field_printf(NULL, "the trace was not analysed: %s", report->why_no_analysis));
    return table;
}

static void build(const struct ut_report *report, struct ut_field *fields)
{
    struct ut_field warnings = warnings_of(report), bullets = UT_EMPTY(NULL, LIST);

    for (size_t i = 0; i < warnings.count; i++)
        UT_ADD(&bullets, UT_FIELDS(NULL, ut_field_text("text", warnings.items[i].text),
                                   UT_PROSE("- {text}")));
    UT_ADD(fields, warnings, UT_NO_JSON(bullets));
}

static void page_data(const struct ut_report *report, struct ut_field *data)
{
    struct ut_field warnings = warnings_of(report), first = UT_EMPTY("warnings", LIST);

    for (size_t i = 0; i < UT_MIN(warnings.count, MOST_ON_PAGE); i++)
        UT_ADD(&first, ut_field_cut(NULL, warnings.items[i].text, UT_LONGEST_PAGE_TEXT));
    UT_ADD(data, first, UT_COUNT("warningCount", warnings.count));
    ut_field_free(&warnings);
}

const struct ut_report_section ut_warnings_section = { build, "Warnings", .most_rows = 20,
                                                       .page_data = page_data };
