/* What limits the report. It stands at the top. */
#include "tool/report/report_limits.h"
#include "tool/report/sections/sections.h"

static void build(const struct ut_report *report, struct ut_field *fields)
{
    struct ut_field limits = ut_limits_of(report, "limits"), lines = UT_EMPTY(NULL, LIST);

    for (size_t i = 0; i < limits.count; i++)
        UT_ADD(&lines, UT_FIELDS(NULL, ut_field_text("text", limits.items[i].text),
                                 UT_PROSE("Limit: {text}")));
    UT_ADD(fields, limits, UT_NO_JSON(lines));
}

const struct ut_report_section ut_limits_section = { build, .page_data = build };
