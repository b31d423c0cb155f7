/* The files that the selected ranks have used. */
#include "tool/report/sections/sections.h"

static struct ut_field make_row(const struct ut_report *report, size_t index)
{
    const struct ut_file *file = &report->profile->files.items[index];
    const struct ut_file_counts *counts = &file->counts;

    return UT_FIELDS(
        NULL, ut_field_text("name", file->name), UT_COUNT("reads", counts->reads),
        UT_COUNT("writes", counts->writes), UT_SIZE("bytes_read", counts->bytes_read),
        UT_SIZE("bytes_written", counts->bytes_written), UT_DURATION("seconds", file->ns),
        UT_COUNT("ranks", file->ranks),
        UT_NO_JSON(ut_field_cut("cut_name", file->name, UT_LONGEST_PAGE_TEXT)),
        UT_PROSE("{>seconds}  {name}"),
        UT_PROSE_IF(counts->reads > 0, ", {bytes_read} read in {reads} call{s}"),
        UT_PROSE_IF(counts->writes > 0, ", {bytes_written} written in {writes} call{s}"),
        UT_PROSE_IF(report->profile->selected_ranks > 1, ", by {ranks} rank{s}"));
}

/* A file that was used has a row even if it took no time. */
static uint64_t weight_of(const struct ut_report *report, uint32_t index)
{
    const struct ut_file *file = &report->profile->files.items[index];

    return file->ranks > 0 ? file->ns + 1 : 0;
}

static void build(const struct ut_report *report, struct ut_field *fields)
{
    UT_ADD(fields,
           ut_sorted_table("files", report, report->profile->files.count, weight_of, make_row));
}

static const struct ut_column columns[] = {
    { "File", "cut_name" },         { "Time", "seconds" },
    { "Read", "bytes_read" },       { "Reads", "reads" },
    { "Written", "bytes_written" }, { "Writes", "writes" },
    { "Ranks", "ranks" },           { 0 },
};

const struct ut_report_section ut_files_section = { build, "Files, by time", .most_rows = 5,
                                                    .page_table = { "files", "Files",
                                                                    "Files by time", columns } };
