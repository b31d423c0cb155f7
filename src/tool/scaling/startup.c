#include "tool/scaling/startup.h"

#include "profile/timeseries.h"
#include "tool/report/wording.h"

static bool has_activity(const struct ut_report *report, struct ut_timeseries_bin bin,
                         enum ut_activity activity)
{
    struct ut_timeseries_row row;

    while (ut_timeseries_next_row(&bin, &row)) {
        if (report->time.paths[row.path].activity == activity)
            return true;
    }
    return false;
}

/* The bin in which MPI_Init begins counts only if the call goes on in the next. */
static size_t bins_before_init(const struct ut_report *report, struct ut_timeseries series)
{
    struct ut_timeseries_bin bin;

    for (size_t count = 0; ut_timeseries_next_bin(&series, &bin); count++) {
        if (has_activity(report, bin, UT_IN_MPI_INIT))
            return count + (ut_timeseries_next_bin(&series, &bin) &&
                            has_activity(report, bin, UT_IN_MPI_INIT));
    }
    return 0;
}

/* Loading is the root's time, apart from a sleep and from the program's computing. With samples,
 * that is in functions. Without them, it is at most the processor time. */
static void add_before_init(const struct ut_location *location, struct ut_timeseries_bin bin,
                            struct ut_startup_times *by_path)
{
    struct ut_startup_times *root = &by_path[location->root];
    uint64_t ns = ut_minus(bin.to_ns, bin.from_ns), no_core_ns = 0;
    uint64_t work_ns = location->flags & UT_LOCATION_IS_SAMPLED   ? 0
                       : location->flags & UT_LOCATION_IS_WATCHED ? bin.cpu_ns
                                                                  : ns;
    struct ut_timeseries_row row;

    while (ut_timeseries_next_row(&bin, &row)) {
        if (row.path == location->root) {
            work_ns += row.asleep_ns;
            no_core_ns += row.no_core_ns;
        } else {
            ns = ut_minus(ns, row.ns);
            by_path[row.path].work_before_init_ns += ut_minus(row.ns, row.no_core_ns);
        }
    }
    work_ns = UT_MIN(work_ns, ut_minus(ns, no_core_ns));
    root->work_before_init_ns += work_ns;
    root->ns += ns - work_ns;
    root->no_core_ns += UT_MIN(no_core_ns, ns);
}

/* A process that waits for a core in order to exit holds nobody up. */
static void add_exit(const struct ut_report *report, const struct ut_location *location,
                     struct ut_timeseries_bin bin, struct ut_startup_times *by_path)
{
    struct ut_timeseries_row row;

    while (ut_timeseries_next_row(&bin, &row)) {
        if (row.path == location->root ||
            (report->profile->paths.items[row.path].parent == location->root &&
             ut_region_is_frame(ut_region_on(report->profile, row.path)))) {
            by_path[row.path].ns += row.no_core_ns;
            by_path[row.path].no_core_ns += row.no_core_ns;
        }
    }
}

void ut_read_startup(const struct ut_report *report, const struct ut_location *location,
                     struct ut_startup_times *by_path)
{
    struct ut_timeseries series = location->timeseries;
    struct ut_timeseries_bin bin;
    size_t before_init = bins_before_init(report, series);
    bool is_ending = false;

    for (size_t i = 0; location->root != UT_NO_PARENT && ut_timeseries_next_bin(&series, &bin);
         i++) {
        is_ending = is_ending || has_activity(report, bin, UT_IN_MPI_FINALIZE);
        if (i < before_init)
            add_before_init(location, bin, by_path);
        else if (is_ending)
            add_exit(report, location, bin, by_path);
    }
}
