#include "tool/import/range_profile.h"

#include "base/files.h"
#include "profile/file.h"
#include "profile/sections.h"
#include "profile/timeseries.h"
#include "tool/cores/cores.h"
#include "tool/import/range_tree.h"
#include "tool/index/path_finder.h"
#include "tool/index/store/intervals.h"

enum { BUFFER_BYTES = 1 << 14 };

struct work {
    struct ut_range_source source;
    struct ut_bytes *trees;  /* by location of the trace */
    struct ut_map locations; /* the address of a location's section -> that of the trace + 1 */
    bool *has_paused;        /* by rank, in the range */
    uint32_t metrics;        /* whose definitions have been passed */
};

static bool pauses_within(const struct ut_index *index, uint32_t location,
                          struct ut_time_range range)
{
    struct ut_column_reader column;
    struct ut_interval absence = { 0 };
    bool pauses = false;

    ut_index_read_column(index, location, UT_ABSENCES_COLUMN, BUFFER_BYTES, &column);
    while (!pauses && (ut_interval_take(&column, &absence), absence.from_ns < range.to_ns))
        pauses = absence.about == UT_ABSENT_UNRECORDED && absence.to_ns > range.from_ns;
    ut_column_reader_close(&column);
    return pauses;
}

/* NULL if the profile has nothing of it. */
static const struct ut_location *stored_as(const struct ut_range_source *source, size_t location)
{
    const struct ut_location *stored =
        ut_profile_location_of(source->profile, &source->index->trace.locations.items[location]);

    return stored && stored->root != UT_NO_PARENT ? stored : NULL;
}

static void encode_tree(void *context, UT_UNUSED uint32_t worker, size_t location)
{
    const struct work *work = context;
    const struct ut_location *stored = stored_as(&work->source, location);

    if (!stored)
        return;
    ut_range_tree_encode(&work->trees[location], &work->source, (uint32_t)location, stored);
    ut_timeseries_put_range(&work->trees[location], &stored->timeseries, work->source.range.from_ns,
                            work->source.range.to_ns);
}

static void find_locations(struct work *work)
{
    const struct ut_index *index = work->source.index;

    for (uint32_t i = 0; i < index->trace.locations.count; i++) {
        const struct ut_location *stored = stored_as(&work->source, i);

        if (!stored)
            continue;
        ut_map_slot(&work->locations, (uintptr_t)stored->sections.at)->number = i + 1;
        if (index->contents.facts.has_pauses && pauses_within(index, i, work->source.range))
            work->has_paused[stored->rank] = true;
    }
}

/* A location that the trace lacks has no rows. */
static void put_location(const struct work *work, struct ut_bytes *sections, const char *address,
                         struct ut_cursor body)
{
    const struct ut_map_slot *slot = ut_map_find(&work->locations, (uintptr_t)address);
    struct ut_profile_location stored;

    if (slot) {
        ut_bytes_put(sections, work->trees[slot->number - 1].data,
                     work->trees[slot->number - 1].size);
        sections->failed |= work->trees[slot->number - 1].failed;
        return;
    }
    ut_cursor_copy(&body, &stored, sizeof stored);
    ut_section_put_location(sections, stored.thread, stored.kind, &(struct ut_profile_rows){ 0 },
                            true);
}

/* The head, which has been taken from the section's body, replaces the stored one. */
static void put_with_head(struct ut_bytes *sections, const struct ut_section *section,
                          const void *head, size_t size)
{
    size_t body = ut_section_begin(sections, section->tag);

    ut_bytes_put(sections, head, size);
    ut_bytes_put(sections, section->body.at, section->body.left);
    ut_section_end(sections, body);
}

/* Leaves out what the trace cannot tell for a range, such as hot lines and the overhead. */
static void put_section(struct work *work, struct ut_bytes *sections, const char *address,
                        struct ut_section section)
{
    struct ut_time_range range = work->source.range;
    struct ut_profile_job job;
    struct ut_profile_process process;
    struct ut_profile_resources resources;

    switch (section.tag) {
    case UT_SECTION_JOB:
        ut_cursor_copy(&section.body, &job, sizeof job);
        job.wall_ns = ut_range_length(range);
        put_with_head(sections, &section, &job, sizeof job);
        break;
    case UT_SECTION_PROCESS:
        ut_cursor_copy(&section.body, &process, sizeof process);
        process.gaps &= ~(uint32_t)(UT_GAP_TRACE_CUT | UT_GAP_OVERWRITTEN | UT_GAP_LATE_WORK |
                                    (work->has_paused[process.rank] ? 0 : UT_GAP_PAUSED));
        put_with_head(sections, &section, &process, sizeof process);
        break;
    case UT_SECTION_RESOURCES:
        ut_cursor_copy(&section.body, &resources, sizeof resources);
        resources.peak_bytes = 0;
        put_with_head(sections, &section, &resources, sizeof resources);
        break;
    case UT_SECTION_LOCATION:
        put_location(work, sections, address, section.body);
        break;
    case UT_SECTION_LAST_PLACE:
        if (range.to_ns == ut_index_length_ns(work->source.index))
            put_with_head(sections, &section, NULL, 0);
        break;
    case UT_SECTION_METRIC:
        if (work->source.metric_numbers[work->metrics++] != UT_NONE)
            put_with_head(sections, &section, NULL, 0);
        break;
    case UT_SECTION_REGION:
    case UT_SECTION_PATH:
    case UT_SECTION_COUNTER:
    case UT_SECTION_SITE:
    case UT_SECTION_FILE:
    case UT_SECTION_METADATA:
    case UT_SECTION_DESCENDANT:
    case UT_SECTION_THREAD:
    case UT_SECTION_WARNING:
    case UT_SECTION_END:
        put_with_head(sections, &section, NULL, 0);
        break;
    default:
        break;
    }
}

bool ut_range_to_profile(const struct ut_index *index, const struct ut_profile *whole,
                         struct ut_time_range range, const char *directory)
{
    size_t count = index->trace.locations.count;
    struct work work = { .trees = UT_NEW(struct ut_bytes, count),
                         .has_paused = UT_NEW(bool, whole->job.ranks) };
    struct ut_cursor cursor = whole->sections;
    struct ut_bytes sections = { 0 };
    struct ut_section section;
    struct ut_profile_file file;

    ut_range_source_start(&work.source, index, whole, range);
    find_locations(&work);
    ut_share_out(count, encode_tree, &work);
    for (const char *address = cursor.at; ut_section_next(&cursor, &section); address = cursor.at)
        put_section(&work, &sections, address, section);
    ut_profile_file_open(&file, directory);
    ut_profile_file_write(&file, &sections);
    ut_bytes_free(&sections);
    for (size_t i = 0; i < count; i++)
        ut_bytes_free(&work.trees[i]);
    free(work.trees);
    free(work.has_paused);
    ut_map_free(&work.locations);
    ut_range_source_free(&work.source);
    if (ut_profile_file_publish(&file))
        return true;
    ut_say("cannot write to %s: %s", directory, ut_error_text(file.error));
    return false;
}
