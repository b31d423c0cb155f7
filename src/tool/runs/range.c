#include "tool/runs/range.h"

#include "base/files.h"
#include "base/text.h"
#include "tool/import/range_profile.h"
#include "tool/index/progress.h"
#include "tool/runs/profile_range.h"
#include "tool/runs/scratch.h"

#define DURATION(ns) ut_text_duration((char[UT_NUMBER_SIZE]){ 0 }, ns)

static uint64_t resolve(int64_t ns, uint64_t end_ns)
{
    return ns < 0 ? ut_minus(end_ns, (uint64_t)-ns) : UT_MIN((uint64_t)ns, end_ns);
}

static bool has_checkpoints(const struct ut_profile *profile)
{
    UT_FOR_EACH(ending, profile->endings) {
        if (ending->gaps & UT_GAP_CHECKPOINT)
            return true;
    }
    return false;
}

/* A running rank on another node is known up to its newest checkpoint. */
static uint64_t common_end_ns(const struct ut_results *results)
{
    uint64_t end_ns = ut_index_length_ns(&results->index);

    UT_FOR_EACH(location, results->index.contents.locations) {
        const struct ut_location_times *times = &location->times;
        const struct ut_ending *ending = ut_profile_ending(&results->whole_run, times->thread.rank);

        if (results->coverage.is_running && ending && ending->gaps & UT_GAP_CHECKPOINT &&
            times->has_events && !times->has_finalized && times->thread.process == 0 &&
            times->thread.thread == 0)
            end_ns = UT_MIN(end_ns, times->ended_ns);
    }
    return end_ns;
}

static struct ut_time_range clipped(struct ut_time_range range, uint64_t from_ns, uint64_t to_ns)
{
    return (struct ut_time_range){ ut_range_clamp(range, from_ns),
                                   ut_range_clamp(range, UT_MAX(from_ns, to_ns)) };
}

/* The longer of a range's parts in the trace's head and in its tail. */
static struct ut_time_range traced_part(const struct ut_index *index, struct ut_time_range range)
{
    const struct ut_index_facts *facts = &index->contents.facts;
    struct ut_time_range head = clipped(range, 0, UT_MIN(facts->gap.from_ns, facts->cut_ns));
    struct ut_time_range tail = clipped(range, facts->gap.to_ns, facts->cut_ns);

    if (!index->is_loaded)
        return (struct ut_time_range){ 0 };
    return ut_range_length(head) > ut_range_length(tail) ? head : tail;
}

static bool is_traced(const struct ut_index *index, struct ut_time_range range)
{
    return ut_range_length(traced_part(index, range)) == ut_range_length(range);
}

static bool write_estimated_profile(const struct ut_results *results, const char *directory)
{
    struct ut_time_range range = results->coverage.range;
    const char *problem =
        ut_profile_write_range(&results->whole_run, range.from_ns, range.to_ns, directory);

    if (problem)
        ut_say(
            "there is no trace of all the time from %s to %s, and the run's profile cannot stand "
            "in for it: %s",
            DURATION(range.from_ns), DURATION(range.to_ns), problem);
    return !problem;
}

static bool write_profile(struct ut_results *results)
{
    struct ut_coverage *coverage = &results->coverage;
    char directory[PATH_MAX];

    coverage->analysed = traced_part(&results->index, coverage->range);
    coverage->is_estimated = !is_traced(&results->index, coverage->range);
    return ut_scratch_directory(directory) &&
           (coverage->is_estimated ? write_estimated_profile(results, directory)
                                   : ut_range_to_profile(&results->index, &results->whole_run,
                                                         coverage->range, directory)) &&
           ut_path_format(results->paths.profile, "%s/%s", directory, UT_PROFILE_NAME);
}

static bool load_index(struct ut_results *results)
{
    if (!results->index.is_open)
        ut_index_open(&results->index, results->paths.anchor,
                      *results->whole_run.run_id ? &results->whole_run : NULL);

    const char *problem = ut_index_load(&results->index);

    ut_progress_end();
    if (problem)
        ut_say("cannot read %s: %s", results->paths.anchor, problem);
    return !problem;
}

static bool is_sound(struct ut_wanted_range wanted, struct ut_time_range range, const char *subject,
                     uint64_t end_ns)
{
    if (range.from_ns < range.to_ns)
        return true;
    if (wanted.from_ns >= 0 && range.from_ns == end_ns)
        ut_say("--from is %s, but the %s ends at %s",
               wanted.from_ns == INT64_MAX ? "the end" : DURATION((uint64_t)wanted.from_ns),
               subject, DURATION(end_ns));
    else
        ut_say("--from must be before --to, but they are %s and %s in this run of %s",
               DURATION(range.from_ns), DURATION(range.to_ns), DURATION(end_ns));
    return false;
}

bool ut_results_narrow(struct ut_results *results, struct ut_wanted_range wanted)
{
    struct ut_coverage *coverage = &results->coverage;
    bool has_trace = results->paths.anchor[0];
    bool wants_all = wanted.from_ns == 0 && wanted.to_ns == INT64_MAX;
    bool is_uneven = coverage->is_running && has_checkpoints(&results->whole_run);

    if (wants_all && !is_uneven)
        return true;
    if (has_trace && !load_index(results))
        return false;
    coverage->run_ns =
        has_trace ? ut_index_length_ns(&results->index) : results->whole_run.job.wall_ns;

    uint64_t end_ns = has_trace ? common_end_ns(results) : coverage->run_ns;
    struct ut_time_range range = { resolve(wanted.from_ns, end_ns), resolve(wanted.to_ns, end_ns) };

    if (!wants_all && !is_sound(wanted, range, has_trace ? "trace" : "run", end_ns))
        return false;
    wants_all = range.from_ns == 0 && range.to_ns == end_ns;
    if (wants_all &&
        (end_ns == coverage->run_ns || end_ns == 0 || !is_traced(&results->index, range))) {
        coverage->has_uneven_ends = is_uneven && (!has_trace || end_ns < coverage->run_ns);
        return true;
    }
    coverage->is_range = true;
    coverage->range = range;
    UT_FOR_EACH(path, results->whole_run.paths)
        coverage->has_throttled |= path->sums.throttled;
    UT_FOR_EACH(metric, results->whole_run.metrics)
        coverage->has_own_metrics |= metric->type == UT_METRIC_USER;
    return write_profile(results);
}
