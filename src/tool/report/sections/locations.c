/* The selected locations, and where each was if its process ended early. */
#include "tool/report/report_limits.h"
#include "tool/report/sections/sections.h"

static struct ut_field last_place_of(const struct ut_profile *profile,
                                     const struct ut_location *location)
{
    const struct ut_path *last = &profile->paths.items[location->last_path];
    const struct ut_site *site = ut_profile_site(profile, last->site);
    struct ut_field names = UT_EMPTY("path", LIST);
    struct ut_ids upwards = { 0 };

    for (uint32_t path = location->last_path; path != UT_NO_PARENT;
         path = profile->paths.items[path].parent)
        *UT_APPEND(&upwards) = path;
    for (size_t i = upwards.count; i-- > 0;)
        UT_ADD(&names, ut_field_text(NULL, ut_region_on(profile, upwards.items[i])->name));
    UT_VECTOR_FREE(&upwards);
    return UT_FIELDS(
        "ended_in", names, ut_field_site(profile, site),
        ut_known_if(*location->last_waits, ut_field_text("waiting_for", location->last_waits)),
        UT_NO_JSON(ut_field_text("name", profile->regions.items[last->region].name)),
        UT_NO_JSON(ut_field_text("file", site && site->line ? basename(site->place) : NULL)));
}

static struct ut_field make_row(const struct ut_report *report, size_t index)
{
    const struct ut_location *location = &report->profile->locations.items[index];
    struct ut_field row =
        UT_FIELDS(NULL, UT_ID("rank", location->rank), UT_ID("process", location->process),
                  UT_ID("thread", location->thread), ut_field_text("host", location->host),
                  ut_field_text("kind", ut_location_kind(location->kind)->noun));

    if (location->last_waits) {
        struct ut_field place = last_place_of(report->profile, location);

        UT_ADD(&row, place, UT_PROSE("rank {rank}, "),
               UT_PROSE_IF(location->process > 0, "process {process}, "),
               UT_PROSE("thread {thread}: in {ended_in.name}"),
               UT_PROSE_IF(ut_field_find(&place, "file").text,
                           " at {ended_in.file}:{ended_in.site.line}"),
               UT_PROSE_IF(*location->last_waits, ": {ended_in.waiting_for}"));
    }
    return row;
}

static void build(const struct ut_report *report, struct ut_field *fields)
{
    UT_ADD(fields,
           UT_NO_JSON(ut_field_text(
               "when", ut_coverage_of(report).is_running ? "Now" : "At the early end")),
           UT_TABLE("locations", report->profile->locations.count, make_row));
}

const struct ut_report_section ut_locations_section = { build, "{when}", .most_rows = 8 };
