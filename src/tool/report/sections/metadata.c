/* The program's metadata. Ranks mostly say the same, so the text shows only the first. */
#include "tool/report/sections/sections.h"

static struct ut_field make_row(const struct ut_report *report, size_t index)
{
    const struct ut_metadata *first = report->profile->metadata.items, *item = first + index;

    return UT_FIELDS(NULL, UT_ID("rank", item->rank), UT_ID("process", item->process),
                     ut_field_text("key", item->key), ut_field_text("value", item->value),
                     UT_PROSE_IF(item->rank == first->rank && item->process == first->process,
                                 "{key}: {value}"));
}

static void build(const struct ut_report *report, struct ut_field *fields)
{
    const struct ut_profile *profile = report->profile;

    UT_ADD(fields, UT_TABLE("metadata", profile->metadata.count, make_row));
    if (profile->metadata.count > 0 && profile->job.ranks > 1)
        UT_ADD(fields, UT_NO_JSON(ut_field_printf("whose", " of rank %" PRIu32,
                                                  profile->metadata.items->rank)));
}

const struct ut_report_section ut_metadata_section = { build, "Metadata{whose}", .most_rows = 20 };
