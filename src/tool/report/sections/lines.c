/* The source lines in which samples were taken. */
#include "tool/report/sections/sections.h"

#include "base/short_names.h"

static struct ut_field make_row(const struct ut_report *report, size_t index)
{
    const struct ut_site *site = &report->profile->sites.items[index];
    struct ut_span name = ut_short_name(site->function);
    struct ut_bytes place = { 0 };

    ut_bytes_printf(&place, "%s:%" PRIu32 " in ", basename(site->place), site->line);
    ut_text_put_cut(&place, (struct ut_span){ site->function, strlen(site->function) },
                    UT_LONGEST_PAGE_TEXT);
    return UT_FIELDS(NULL, ut_field_text("function", site->function),
                     ut_field_text("file", site->place), UT_COUNT("line", site->line),
                     UT_DURATION("sampled_s", site->sampled_ns),
                     UT_NO_JSON(ut_field_take("place", &place)),
                     UT_NO_JSON(ut_field_printf("name", "%.*s", (int)name.length, name.text)),
                     UT_NO_JSON(ut_field_text("base", basename(site->place))),
                     UT_PROSE_IF(ut_report_shows(report, site->sampled_ns),
                                 "{>sampled_s}  {base}:{line} in {name}"));
}

static uint64_t sampled_ns(const struct ut_report *report, uint32_t site)
{
    return report->profile->sites.items[site].sampled_ns;
}

static void build(const struct ut_report *report, struct ut_field *fields)
{
    UT_ADD(fields,
           ut_sorted_table("lines", report, report->profile->sites.count, sampled_ns, make_row));
}

static const struct ut_column columns[] = { { "Line", "place" },
                                            { "Sampled", "sampled_s" },
                                            { 0 } };

const struct ut_report_section ut_lines_section = {
    build, "Hot lines, by sampled time", .most_rows = 5,
    .page_table = { "lines", "Hot lines", "Source lines by sampled time", columns }
};
