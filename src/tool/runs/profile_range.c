#include "tool/runs/profile_range.h"

#include "base/files.h"
#include "base/must.h"
#include "profile/file.h"
#include "profile/sections.h"
#include "tool/analysis/iterations.h"

#include <math.h>

/* Of one path on the current location. */
struct sums {
    double visits, ns, running_ns, asleep_ns, no_core_ns;
    bool is_listed;
};

struct work {
    const struct ut_profile *whole;
    uint64_t from_ns, to_ns;
    struct ut_bytes sections;
    struct ut_map locations; /* by the address of their sections */
    struct sums *sums;       /* by path */
};

static void list_with_callers(struct work *work, struct ut_ids *paths, uint32_t path)
{
    for (; path != UT_NO_PARENT && !work->sums[path].is_listed;
         path = work->whole->paths.items[path].parent) {
        work->sums[path].is_listed = true;
        *UT_APPEND(paths) = path;
    }
}

/* Adds up exclusive times, and lists their paths. */
static void add_bins(struct work *work, struct ut_timeseries timeseries, struct ut_ids *paths)
{
    for (struct ut_timeseries_bin bin; ut_timeseries_next_bin(&timeseries, &bin);) {
        double part = ut_bin_part(&bin, work->from_ns, work->to_ns);

        for (struct ut_timeseries_row row; part > 0 && ut_timeseries_next_row(&bin, &row);) {
            struct sums *sums = &work->sums[row.path];

            list_with_callers(work, paths, row.path);
            sums->visits += part * (double)row.visits;
            sums->ns += part * (double)row.ns;
            sums->running_ns += part * (double)(row.ns - row.asleep_ns - row.no_core_ns);
            sums->asleep_ns += part * (double)row.asleep_ns;
            sums->no_core_ns += part * (double)row.no_core_ns;
        }
    }
}

static uint64_t rounded(double value)
{
    return (uint64_t)llround(fmin(value, 0x1p62));
}

/* Children have higher numbers than their parents. Samples are taken to have found all time on a
 * core. */
static void put_location(struct work *work, const struct ut_location *location)
{
    struct ut_profile_rows rows = { 0 };
    struct ut_ids paths = { 0 };

    add_bins(work, location->timeseries, &paths);
    UT_VECTOR_SORT(&paths, ut_ascending);
    for (size_t i = paths.count; i-- > 0;) {
        uint32_t path = paths.items[i], parent = work->whole->paths.items[path].parent;
        struct sums *sums = &work->sums[path];

        *UT_APPEND(&rows) = (struct ut_profile_row){
            path,
            .visits = rounded(sums->visits),
            .inclusive_ns = rounded(sums->ns),
            .min_ns = UINT64_MAX,
            .sampled_ns = location->flags & UT_LOCATION_IS_SAMPLED ? rounded(sums->running_ns) : 0,
            .states = { 0, rounded(sums->asleep_ns), rounded(sums->no_core_ns) },
        };
        if (parent != UT_NO_PARENT) {
            work->sums[parent].ns += sums->ns;
            work->sums[parent].running_ns += sums->running_ns;
        }
        *sums = (struct sums){ 0 };
    }
    ut_section_put_location(&work->sections, location->thread, location->kind, &rows, true);
    ut_timeseries_put_range(&work->sections, &location->timeseries, work->from_ns, work->to_ns);
    UT_VECTOR_FREE(&rows);
    UT_VECTOR_FREE(&paths);
}

static bool holds_for_range(const struct work *work, uint32_t tag)
{
    static const uint32_t kept[] = {
        UT_SECTION_JOB,     UT_SECTION_REGION,   UT_SECTION_PATH,       UT_SECTION_SITE,
        UT_SECTION_PROCESS, UT_SECTION_METADATA, UT_SECTION_DESCENDANT, UT_SECTION_RESOURCES,
        UT_SECTION_THREAD,  UT_SECTION_WARNING,  UT_SECTION_END
    };

    for (size_t i = 0; i < UT_COUNT_OF(kept); i++) {
        if (tag == kept[i])
            return true;
    }
    return tag == UT_SECTION_LAST_PLACE && work->to_ns >= work->whole->job.wall_ns;
}

/* The job's length becomes that of the range, and the peak memory is not known. */
static void put_copy(struct work *work, struct ut_section section)
{
    size_t body = ut_section_begin(&work->sections, section.tag);
    struct ut_profile_resources resources;
    struct ut_profile_job job;

    if (section.tag == UT_SECTION_JOB) {
        ut_cursor_copy(&section.body, &job, sizeof job);
        job.wall_ns = ut_minus(work->to_ns, work->from_ns);
        ut_bytes_put(&work->sections, &job, sizeof job);
    } else if (section.tag == UT_SECTION_RESOURCES) {
        ut_cursor_copy(&section.body, &resources, sizeof resources);
        resources.peak_bytes = 0;
        ut_bytes_put(&work->sections, &resources, sizeof resources);
    }
    ut_bytes_put(&work->sections, section.body.at, section.body.left);
    ut_section_end(&work->sections, body);
}

static void put_sections(struct work *work)
{
    struct ut_cursor rest = work->whole->sections;
    struct ut_section section;

    UT_FOR_EACH(location, work->whole->locations)
        ut_map_slot(&work->locations, (uintptr_t)location->sections.at)->pointer = location;
    for (const char *address = rest.at; ut_section_next(&rest, &section); address = rest.at) {
        const struct ut_map_slot *slot = ut_map_find(&work->locations, (uintptr_t)address);

        if (slot)
            put_location(work, slot->pointer);
        else if (holds_for_range(work, section.tag))
            put_copy(work, section);
    }
}

static bool has_timeseries(const struct ut_profile *profile)
{
    UT_FOR_EACH(location, profile->locations) {
        if (location->timeseries.rows.left > 0)
            return true;
    }
    return false;
}

const char *ut_profile_write_range(const struct ut_profile *whole, uint64_t from_ns, uint64_t to_ns,
                                   const char *directory)
{
    if (!has_timeseries(whole))
        return "it has no time series, as it was imported or written by an earlier "
               "release";

    struct work work = { whole, from_ns, to_ns, .sums = UT_NEW(struct sums, whole->paths.count) };
    struct ut_profile_file file;

    put_sections(&work);
    ut_profile_file_open(&file, directory);
    ut_profile_file_write(&file, &work.sections);
    ut_bytes_free(&work.sections);
    ut_map_free(&work.locations);
    free(work.sums);
    return ut_profile_file_publish(&file) ? NULL : ut_error_text(file.error);
}
