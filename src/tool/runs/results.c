#include "tool/runs/results.h"

#include "tool/index/link/linking.h"
#include "tool/index/range/range.h"
#include "tool/runs/range.h"

#include <inttypes.h>

static bool read_profile(struct ut_profile *profile, const char *path,
                         struct ut_selection selection)
{
    const char *problem = ut_profile_read(profile, path, selection);

    if (problem)
        ut_say("cannot read %s: %s", path, problem);
    return !problem;
}

static bool open_results(struct ut_results *results, const char *given, const char *job,
                         struct ut_selection selection, bool will_analyse,
                         struct ut_wanted_range wanted, bool takes_running)
{
    struct ut_run_wishes wishes = { takes_running,
                                    wanted.from_ns != 0 || wanted.to_ns != INT64_MAX };
    struct ut_coverage *coverage = &results->coverage;

    memset(results, 0, sizeof *results);
    results->analysis = (struct ut_analysis){ &results->profile, .selection = selection };
    results->index.wants_graph = will_analyse;
    if (!ut_locate_results(given, job, wishes, &results->paths, &results->index))
        return false;
    results->index.is_of_running_job = coverage->is_running = results->paths.is_running;
    if ((wishes.needs_trace || coverage->is_running) &&
        !(read_profile(&results->whole_run, results->paths.profile, UT_EVERYTHING) &&
          ut_results_narrow(results, wanted)))
        return false;
    if (!read_profile(&results->profile, results->paths.profile, selection))
        return false;
    if (!coverage->is_range)
        coverage->range.to_ns = coverage->run_ns = results->profile.job.wall_ns;
    return true;
}

bool ut_results_open(struct ut_results *results, const char *given, const char *job,
                     struct ut_selection selection, bool will_analyse)
{
    return open_results(results, given, job, selection, will_analyse, UT_WHOLE_RUN, false);
}

bool ut_results_open_range(struct ut_results *results, const char *given, const char *job,
                           struct ut_selection selection, bool will_analyse,
                           struct ut_wanted_range wanted)
{
    return open_results(results, given, job, selection, will_analyse, wanted, true);
}

static void explain_empty(const struct ut_profile *profile, struct ut_selection selection)
{
    if (selection.rank != UT_SELECT_ALL && selection.rank >= profile->job.ranks)
        ut_say("there is no rank %" PRIu32 "; the last is %" PRIu32, selection.rank,
               profile->job.ranks - 1);
    else if (selection.thread != UT_SELECT_ALL)
        ut_say("no selected rank has recorded a thread %" PRIu32, selection.thread);
    else if (selection.process != UT_SELECT_ALL && selection.process > 0)
        ut_say("no selected rank has a process %" PRIu32, selection.process);
    else
        ut_say(
            "rank %" PRIu32
            " recorded nothing, since the library was missing or off there, or its files were lost",
            selection.rank);
}

bool ut_results_have_selection(const struct ut_results *results)
{
    if (results->profile.selected_ranks == 0)
        explain_empty(&results->profile, results->analysis.selection);
    return results->profile.selected_ranks > 0;
}

void ut_results_close(struct ut_results *results)
{
    ut_analysis_free(&results->analysis);
    ut_linking_free(&results->range_index);
    ut_index_close(&results->range_index);
    ut_linking_free(&results->index);
    ut_index_close(&results->index);
    ut_profile_close(&results->whole_run);
    ut_profile_close(&results->whole);
    ut_profile_close(&results->profile);
}

static void add_gap(struct ut_results *results, struct ut_time_range time,
                    enum ut_gap_reason reason)
{
    struct ut_time_range range = results->coverage.range;

    time = (struct ut_time_range){ ut_range_clamp(range, time.from_ns),
                                   ut_range_clamp(range, time.to_ns) };
    if (ut_range_length(time) > 0)
        ut_analysis_add_gap(&results->analysis, (struct ut_trace_gap){ time, reason });
}

static const char *analyse_range(struct ut_results *results, struct ut_listener *listener)
{
    const struct ut_index_facts *facts = &results->index.contents.facts;

    if (ut_range_length(results->coverage.analysed) == 0)
        return "the trace has nothing of this part of the run";

    const char *problem = ut_index_of_range(&results->range_index, &results->index,
                                            &results->whole_run, results->coverage.analysed);

    problem = problem ? problem : ut_analyse(&results->analysis, &results->range_index, listener);
    results->analysis.covered_ns = ut_range_length(results->coverage.analysed);
    results->analysis.missing_ns =
        ut_range_length(results->coverage.range) - results->analysis.covered_ns;
    results->analysis.is_paired &= results->analysis.missing_ns == 0;
    add_gap(results, facts->gap, UT_TRACE_OVERWRITTEN);
    add_gap(results, (struct ut_time_range){ facts->cut_ns, UINT64_MAX }, UT_TRACE_ENDS_EARLY);
    return problem;
}

const char *ut_results_analyse(struct ut_results *results, struct ut_listener *listener)
{
    const char *problem = results->paths.anchor[0] ? NULL : "the run has no trace";

    /* A selected rank may wait for one that is not selected. */
    if (!problem && !ut_selects_everything(results->analysis.selection)) {
        problem = ut_profile_read(&results->whole, results->paths.profile, UT_EVERYTHING);
        results->analysis.profile = &results->whole;
    }
    if (problem)
        return problem;
    if (!results->index.is_open)
        ut_index_open(&results->index, results->paths.anchor,
                      *results->profile.run_id ? results->analysis.profile : NULL);
    if (!results->coverage.is_range)
        return ut_analyse(&results->analysis, &results->index, listener);
    return analyse_range(results, listener);
}
