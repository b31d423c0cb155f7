#include "tool/report/rank_sums.h"

#include "profile/sums.h"

void ut_rank_sums_open(struct ut_rank_sums *sums, const struct ut_report *whole)
{
    *sums = (struct ut_rank_sums){ .whole = whole,
                                   .own_paths = UT_NEW(uint32_t, whole->profile->paths.count),
                                   .own_regions = UT_NEW(uint32_t, whole->profile->regions.count) };
}

static void forget(struct ut_rank_sums *sums)
{
    UT_FOR_EACH(path, sums->paths)
        sums->own_paths[*path] = 0;
    UT_FOR_EACH(region, sums->regions)
        sums->own_regions[*region] = 0;
    sums->paths.count = sums->regions.count = 0;
    ut_report_free(&sums->report);
    /* The sites are borrowed, and there is no mapping. */
    memset(&sums->profile.sites, 0, sizeof sums->profile.sites);
    ut_profile_close(&sums->profile);
}

void ut_rank_sums_close(struct ut_rank_sums *sums)
{
    forget(sums);
    UT_VECTOR_FREE(&sums->paths);
    UT_VECTOR_FREE(&sums->regions);
    free(sums->own_paths);
    free(sums->own_regions);
}

static void read_location(const struct ut_location *location, struct ut_location_content *content)
{
    ut_must(ut_location_read(location, content) ? content : NULL);
}

static void note_with_callers(struct ut_rank_sums *sums, uint32_t path)
{
    for (; path != UT_NO_PARENT && sums->own_paths[path] == 0;
         path = sums->whole->profile->paths.items[path].parent) {
        sums->own_paths[path] = 1;
        *UT_APPEND(&sums->paths) = path;
    }
}

static void find_paths(struct ut_rank_sums *sums, const struct ut_ids *locations)
{
    UT_FOR_EACH(index, *locations) {
        struct ut_location_content content;

        read_location(&sums->whole->profile->locations.items[*index], &content);
        UT_FOR_EACH(row, content.rows)
            note_with_callers(sums, row->path);
        UT_FOR_EACH(cell, content.cells)
            note_with_callers(sums, cell->path);
        ut_location_content_free(&content);
    }
    UT_VECTOR_SORT(&sums->paths, ut_ascending);
}

static uint32_t define_region(struct ut_rank_sums *sums, uint32_t region)
{
    if (sums->own_regions[region] == 0) {
        *UT_APPEND(&sums->regions) = region;
        *UT_APPEND(&sums->profile.regions) = sums->whole->profile->regions.items[region];
        sums->own_regions[region] = (uint32_t)sums->regions.count;
    }
    return sums->own_regions[region] - 1;
}

static void define(struct ut_rank_sums *sums)
{
    const struct ut_profile *whole = sums->whole->profile;

    /* The size of the file says how many metrics the adder accepts. */
    sums->profile = (struct ut_profile){ .sites = whole->sites,
                                         .cost = whole->cost,
                                         .mapping_size = whole->mapping_size };
    UT_FOR_EACH(metric, whole->metrics)
        *UT_APPEND(&sums->profile.metrics) =
            (struct ut_metric){ metric->name, metric->unit, metric->type,
                                .quantity = metric->quantity };
    UT_FOR_EACH(number, sums->paths) {
        const struct ut_path *path = &whole->paths.items[*number];
        struct ut_path own = { .parent = path->parent == UT_NO_PARENT
                                             ? UT_NO_PARENT
                                             : sums->own_paths[path->parent] - 1,
                               .region = define_region(sums, path->region),
                               .site = path->site };

        *UT_APPEND(&sums->profile.paths) = own;
        sums->own_paths[*number] = (uint32_t)sums->profile.paths.count;
    }
}

/* A location that has any cell of an event has counted it on all of its paths. */
static void add_cells(struct ut_rank_sums *sums, const struct ut_location *location,
                      const struct ut_location_content *content)
{
    UT_FOR_EACH(cell, content->cells) {
        struct ut_metric *metric = &sums->profile.metrics.items[cell->metric];

        if (metric->type == UT_METRIC_EVENT && metric->last_location != location) {
            UT_FOR_EACH(row, content->rows)
                metric->of_paths[row->path].counted_visits += row->visits;
        }
        metric->last_location = location;
        metric->of_paths[sums->own_paths[cell->path] - 1].exclusive += ut_cell_value(metric, cell);
    }
}

static void add_locations(struct ut_rank_sums *sums, const struct ut_ids *indices)
{
    const struct ut_location *locations = sums->whole->profile->locations.items;
    struct ut_adder adder = { 0 };

    ut_must(ut_adder_start(&adder, &sums->profile) ? sums : NULL);
    for (size_t i = 0; i < indices->count; i++) {
        const struct ut_location *location = &locations[indices->items[i]];
        struct ut_location_content content;

        read_location(location, &content);
        UT_FOR_EACH(row, content.rows) {
            row->path = sums->own_paths[row->path] - 1;
            ut_adder_add_row(&adder, row, location);
        }
        add_cells(sums, location, &content);
        ut_location_content_free(&content);
        if (i + 1 == indices->count || locations[indices->items[i + 1]].rank != location->rank) {
            ut_adder_end_process(&adder, location->rank);
            sums->profile.selected_ranks++;
        }
    }
    ut_must(ut_adder_finish(&adder) ? sums : NULL);
}

static void sum_frames(struct ut_report *report)
{
    const struct ut_profile *profile = report->profile;
    uint64_t *below_ns = UT_NEW(uint64_t, profile->paths.count);

    report->frames_ns = UT_NEW(uint64_t, profile->paths.count);
    for (uint32_t i = profile->paths.count; i-- > 0;) {
        const struct ut_path *path = &profile->paths.items[i];

        if (path->parent != UT_NO_PARENT &&
            ut_region_is_frame(&profile->regions.items[path->region]))
            below_ns[path->parent] += below_ns[i] + path->sums.exclusive_ns;
        report->frames_ns[report->flat ? path->region : i] += below_ns[i];
    }
    free(below_ns);
}

/* A path without visits or time may still have a part of the job's bytes or metrics. */
static bool has_values(const struct ut_report *report, const struct ut_row *row)
{
    bool has_any = !ut_sums_are_empty(row->sums);

    for (unsigned i = 0; !has_any && i < UT_STATISTICS; i++)
        has_any = row->sums->statistics.of[i] > 0;
    for (size_t i = 0; !has_any && i < report->profile->metrics.count; i++) {
        const struct ut_metric *metric = &report->profile->metrics.items[i];

        has_any = (report->flat ? metric->of_regions : metric->of_paths)[row->index].inclusive != 0;
    }
    return has_any;
}

static int by_number(const void *one, const void *other, void *row_numbers)
{
    const uint32_t *numbers = row_numbers;

    return UT_COMPARE(numbers[((const struct ut_row *)one)->index],
                      numbers[((const struct ut_row *)other)->index]);
}

static void make_rows(struct ut_rank_sums *sums)
{
    struct ut_report *report = &sums->report;
    const struct ut_ids *indices = report->flat ? &sums->regions : &sums->paths;

    report->rows = UT_NEW(struct ut_row, indices->count);
    report->row_numbers = UT_NEW(uint32_t, indices->count);
    for (uint32_t i = 0; i < indices->count; i++) {
        if (!(report->row_numbers[i] = sums->whole->row_numbers[indices->items[i]]))
            continue;

        struct ut_row row = sums->whole->rows[report->row_numbers[i] - 1];

        row.index = i;
        row.sums =
            report->flat ? &sums->profile.region_sums.items[i] : &sums->profile.paths.items[i].sums;
        if (has_values(report, &row))
            report->rows[report->count++] = row;
    }
    qsort_r(report->rows, report->count, sizeof *report->rows, by_number, report->row_numbers);
}

void ut_rank_sums_add_up(struct ut_rank_sums *sums, const struct ut_ids *locations)
{
    forget(sums);
    find_paths(sums, locations);
    define(sums);
    add_locations(sums, locations);
    sums->report = (struct ut_report){ .profile = &sums->profile, .flat = sums->whole->flat };
    sums->report.selection.rank = sums->whole->profile->locations.items[locations->items[0]].rank;
    sum_frames(&sums->report);
    make_rows(sums);
    ut_metric_columns_of(&sums->profile, &sums->report.columns);
}
