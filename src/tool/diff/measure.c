#include "tool/diff/measure.h"

#include "run/settings.h"
#include "tool/analysis/time_split.h"

#include <math.h>

enum { MOST_NAMES = 12 };

static const char *const time_names[] = { "time", "elapsed", "cpu" };

static const struct ut_metric *metric_named(const struct ut_profile *profile, const char *name,
                                            int (*compare)(const char *, const char *))
{
    UT_FOR_EACH(metric, profile->metrics) {
        if (metric->last_location && compare(metric->name, name) == 0)
            return metric;
    }
    return NULL;
}

static const struct ut_counter *counter_named(const struct ut_profile *profile, const char *name,
                                              int (*compare)(const char *, const char *))
{
    UT_FOR_EACH(counter, profile->counters) {
        if (ut_totals_finite_count(&counter->totals) > 0 && compare(counter->name, name) == 0)
            return counter;
    }
    return NULL;
}

static bool find_in(struct ut_measure *measure, const struct ut_profile *profile, const char *name,
                    int (*compare)(const char *, const char *))
{
    const struct ut_metric *metric = metric_named(profile, name, compare);
    const struct ut_counter *counter = counter_named(profile, name, compare);

    if (metric) {
        measure->kind = metric->type == UT_METRIC_EVENT ? UT_MEASURE_EVENT : UT_MEASURE_METRIC;
        measure->name = metric->name;
        measure->unit = metric->unit;
    } else if (counter) {
        measure->kind = UT_MEASURE_COUNTER;
        measure->name = counter->name;
        measure->unit = counter->unit;
    }
    return metric || counter;
}

static void say_missing(const struct ut_compared_run *run, const char *name)
{
    struct ut_bytes known = { 0 };
    size_t count = 0;

    UT_FOR_EACH(metric, run->profile->metrics) {
        if (metric->last_location && count++ < MOST_NAMES)
            ut_bytes_printf(&known, ", %s", metric->name);
    }
    UT_FOR_EACH(counter, run->profile->counters) {
        if (ut_totals_finite_count(&counter->totals) > 0 && count++ < MOST_NAMES)
            ut_bytes_printf(&known, ", %s", counter->name);
    }
    ut_say("%s has no metric or counter '%s' (--measure can be time, elapsed, cpu%s%s)", run->name,
           name, ut_bytes_text(&known), count > MOST_NAMES ? ", ..." : "");
    ut_bytes_free(&known);
}

static bool is_in(const struct ut_measure *measure, const struct ut_compared_run *run)
{
    if (measure->kind == UT_MEASURE_CPU &&
        !ut_profile_has_flag(run->profile, UT_LOCATION_IS_WATCHED))
        ut_say("%s has no processor time, since it was recorded with UNITRACE_SAMPLE=off or by "
               "another tool",
               run->name);
    else if (measure->kind == UT_MEASURE_COUNTER
                 ? !counter_named(run->profile, measure->name, strcmp)
                 : !ut_measure_is_time(measure) && !ut_measure_metric(measure, run->profile))
        say_missing(run, measure->name);
    else
        return true;
    return false;
}

bool ut_measure_choose(struct ut_measure *measure, const char *name,
                       const struct ut_compared_runs *runs)
{
    int place = ut_setting_find_choice("time, elapsed, cpu", name);

    measure->knows_states = ut_runs_with_flag(runs, UT_LOCATION_IS_WATCHED) == runs->count;
    if (place >= 0) {
        measure->kind = (enum ut_measure_kind)place;
        measure->name = time_names[place];
        measure->unit = "s";
    } else if (!find_in(measure, runs->items->profile, name, strcmp) &&
               !find_in(measure, runs->items->profile, name, strcasecmp)) {
        say_missing(runs->items, name);
        return false;
    }
    UT_FOR_EACH(run, *runs) {
        if (!is_in(measure, run))
            return false;
    }
    return true;
}

/* MPI's calls on files wait for other ranks, except for independent reads and writes. */
static enum ut_path_use use_of_file_call(const struct ut_region *region)
{
    return UT_CLASS_PARADIGM(region->region_class) != UT_PARADIGM_MPI ||
                   (UT_CLASS_ROLE(region->region_class) == UT_ROLE_FILE_IO &&
                    !strstr(region->name, "_all") && !strstr(region->name, "_ordered"))
               ? UT_USE_FILES
               : UT_USE_WAITING;
}

uint8_t *ut_path_uses_find(const struct ut_profile *profile)
{
    uint8_t *uses = UT_NEW(uint8_t, profile->paths.count);
    uint8_t *activities = UT_NEW(uint8_t, profile->paths.count);

    for (uint32_t i = 0; i < profile->paths.count; i++) {
        const struct ut_path *path = &profile->paths.items[i];
        const struct ut_region *region = &profile->regions.items[path->region];
        bool is_root = path->parent == UT_NO_PARENT;
        enum ut_activity activity =
            ut_activity_of(region, is_root ? UT_IN_PROGRAM : activities[path->parent]);

        activities[i] = (uint8_t)activity;
        if (activity == UT_IN_MPI_INIT || (!is_root && uses[path->parent] == UT_USE_START))
            uses[i] = UT_USE_START;
        else if (activity == UT_IN_MPI_FINALIZE)
            uses[i] = UT_USE_FINALIZE;
        else if (activity == UT_IN_IO)
            uses[i] = (uint8_t)use_of_file_call(region);
        else
            uses[i] = activity == UT_IN_PROGRAM ? UT_USE_CODE : UT_USE_WAITING;
    }
    free(activities);
    return uses;
}

double ut_measure_value(const struct ut_measure *measure, const struct ut_profile *profile,
                        uint32_t path, enum ut_path_use use, const struct ut_own_values *own)
{
    double ns = (double)own->ns, no_core_ns = (double)own->states.no_core_ns;

    if (measure->kind == UT_MEASURE_METRIC)
        return own->metric;
    if (use == UT_USE_START || measure->kind == UT_MEASURE_COUNTER)
        return 0;
    /* A thread that waits mostly spins, and so burns time and instructions. */
    if (measure->kind == UT_MEASURE_EVENT)
        return use >= UT_USE_WAITING ? 0 : own->metric;
    if (measure->kind == UT_MEASURE_CPU)
        return use >= UT_USE_WAITING ? 0 : fmax(ns - no_core_ns - (double)own->states.asleep_ns, 0);
    /* In MPI_Finalize, what a rank takes longer than the quickest is waiting for the others. */
    if (use == UT_USE_FINALIZE)
        ns -= (double)profile->region_sums.items[profile->paths.items[path].region].min_ns *
              (double)own->visits;
    return fmax(ut_measure_omits_load(measure) ? ns - no_core_ns : ns, 0);
}

const struct ut_metric *ut_measure_metric(const struct ut_measure *measure,
                                          const struct ut_profile *profile)
{
    return measure->kind == UT_MEASURE_EVENT || measure->kind == UT_MEASURE_METRIC
               ? metric_named(profile, measure->name, strcmp)
               : NULL;
}

double ut_measure_counter(const struct ut_measure *measure, const struct ut_profile *profile)
{
    const struct ut_counter *counter = counter_named(profile, measure->name, strcmp);

    return counter->is_monitor_s ? counter->totals.max
                                 : counter->totals.sum / UT_MAX(profile->selected_ranks, 1);
}
