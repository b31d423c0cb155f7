#include "profile/metrics.h"

#include <stdlib.h>
#include <string.h>

/* Every metric has sums for every path and region, of which the file need hold none. */
enum { SUMS_ALWAYS_ALLOWED = 1 << 23, SUMS_PER_BYTE = 2 };

bool ut_metrics_are_too_many(const struct ut_profile *profile)
{
    uint64_t each = (uint64_t)profile->paths.count + profile->regions.count;
    uint64_t most = SUMS_ALWAYS_ALLOWED + SUMS_PER_BYTE * profile->mapping_size;

    return each > 0 && profile->metrics.count > most / each;
}

bool ut_metrics_start(struct ut_profile *profile)
{
    if (ut_metrics_are_too_many(profile))
        return false;
    UT_FOR_EACH(metric, profile->metrics) {
        metric->of_paths = calloc(profile->paths.count + 1, sizeof *metric->of_paths);
        metric->of_regions = calloc(profile->regions.count + 1, sizeof *metric->of_regions);
        if (!metric->of_paths || !metric->of_regions)
            return false;
    }
    return true;
}

/* The reader has checked these rows. */
static void count_visits(struct ut_metric *metric, struct ut_cursor rows)
{
    struct ut_profile_location location;
    struct ut_profile_row row;

    ut_cursor_copy(&rows, &location, sizeof location);
    while (ut_section_row(&rows, &location, &row))
        metric->of_paths[row.path].counted_visits += row.visits;
}

bool ut_metrics_add_cells(struct ut_profile *profile, struct ut_cursor *cells,
                          struct ut_cursor rows)
{
    struct ut_cursor head = rows;
    struct ut_profile_location location;

    /* The rows are gone through for each metric, so no path may have several. */
    ut_cursor_copy(&head, &location, sizeof location);
    if (location.row_count > profile->paths.count)
        return false;
    while (cells->left > 0 && !cells->failed) {
        struct ut_profile_cell cell;

        ut_cursor_copy(cells, &cell, sizeof cell);
        if (cell.metric >= profile->metrics.count || cell.path >= profile->paths.count)
            return false;

        struct ut_metric *metric = &profile->metrics.items[cell.metric];
        bool is_event = metric->type == UT_METRIC_EVENT;

        if (is_event && metric->last_location != rows.at)
            count_visits(metric, rows);
        metric->last_location = rows.at;
        metric->of_paths[cell.path].exclusive += ut_cell_value(metric, &cell);
    }
    return true;
}

void ut_metrics_derive_inclusive(struct ut_profile *profile)
{
    UT_FOR_EACH(metric, profile->metrics) {
        for (uint32_t i = profile->paths.count; i-- > 0;) {
            uint32_t parent = profile->paths.items[i].parent;

            metric->of_paths[i].inclusive += metric->of_paths[i].exclusive;
            if (parent != UT_NO_PARENT)
                metric->of_paths[parent].inclusive += metric->of_paths[i].inclusive;
        }
    }
}

void ut_metrics_add_to_region(struct ut_profile *profile, uint32_t path, bool is_outermost)
{
    UT_FOR_EACH(metric, profile->metrics) {
        struct ut_metric_sums *sums = &metric->of_regions[profile->paths.items[path].region];

        sums->exclusive += metric->of_paths[path].exclusive;
        sums->inclusive += is_outermost ? metric->of_paths[path].inclusive : 0;
        sums->counted_visits += metric->of_paths[path].counted_visits;
    }
}
