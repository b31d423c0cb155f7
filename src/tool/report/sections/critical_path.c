/* The call paths on the critical path. The text shows them only if somebody waits. */
#include "tool/report/sections/sections.h"

static void build(const struct ut_report *report, struct ut_field *fields)
{
    struct ut_field parts = UT_EMPTY("critical_path", LIST);

    UT_FOR_EACH(part, report->analysis->critical) {
        struct ut_field row = ut_field_path(NULL, report, part->path);
        struct ut_bytes words = { 0 };

        ut_put_path(&words, report->profile, part->path);
        UT_ADD(&row, UT_DURATION("seconds", part->ns), UT_NO_JSON(ut_field_take("words", &words)),
               UT_PROSE_IF(report->analysis->waits.count > 0 &&
                               ut_report_shows(report, report->analysis->waits.items->ns) &&
                               ut_report_shows(report, part->ns * report->profile->selected_ranks),
                           "{>seconds}  {words}"));
        UT_ADD(&parts, row);
    }
    UT_ADD(fields, ut_known_if(report->is_analysed, parts));
}

const struct ut_report_section ut_critical_path_section = { build,
                                                            "Critical path, by exclusive time",
                                                            .most_rows = 5 };
