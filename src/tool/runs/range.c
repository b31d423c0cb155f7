#include "tool/runs/range.h"

#include "base/files.h"
#include "base/text.h"
#include "tool/import/range_profile.h"
#include "tool/index/progress.h"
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

static bool is_traced(const struct ut_index *index, struct ut_time_range range)
{
    const struct ut_index_facts *facts = &index->contents.facts;

    return index->is_loaded && range.to_ns <= facts->cut_ns &&
           ut_range_overlap(facts->gap, range.from_ns, range.to_ns) == 0;
}

/* Writes the profile of a range of which the trace lacks some or all. Nothing else tells how the
 * run's time is spread, so there is none. */
static bool write_untraced_profile(const struct ut_results *results)
{
    const struct ut_index_facts *facts = &results->index.contents.facts;
    struct ut_time_range range = results->coverage.range;
    uint64_t run_ns = results->coverage.run_ns;

    if (!results->index.is_loaded)
        ut_say("--from and --to need a trace, and this run has only a profile");
    else if (range.to_ns > facts->cut_ns)
        ut_say("the trace does not cover %s to %s, since it ends early; --from and --to must lie "
               "in its first %s",
               DURATION(range.from_ns), DURATION(range.to_ns), DURATION(facts->cut_ns));
    else
        ut_say("the trace does not cover %s to %s, since it has a gap; --from and "
               "--to must lie in its first %s, or in its last %s, from %.9f on",
               DURATION(range.from_ns), DURATION(range.to_ns), DURATION(facts->gap.from_ns),
               DURATION(ut_minus(run_ns, facts->gap.to_ns)), (double)facts->gap.to_ns / 1e9);
    return false;
}

static bool write_profile(struct ut_results *results)
{
    char directory[PATH_MAX];

    return ut_scratch_directory(directory) &&
           (is_traced(&results->index, results->coverage.range)
                ? ut_range_to_profile(&results->index, &results->whole_run, results->coverage.range,
                                      directory)
                : write_untraced_profile(results)) &&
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
    return write_profile(results);
}
