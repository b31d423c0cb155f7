#include "tool/runs/results.h"

#include "tool/runs/locate.h"

bool ut_results_open(struct ut_results *results, const char *given, const char *job,
                     struct ut_selection selection)
{
    memset(results, 0, sizeof *results);
    if (!ut_locate_profile(given, job, results->profile_path, results->anchor))
        return false;

    const char *problem = ut_profile_read(&results->profile, results->profile_path, selection);

    if (problem)
        ut_say("cannot read %s: %s", results->profile_path, problem);
    return !problem;
}

void ut_results_close(struct ut_results *results)
{
    ut_profile_close(&results->profile);
}

const char *ut_results_analyse(const struct ut_results *results, struct ut_selection selection,
                               struct ut_listener *listener, struct ut_trace *trace,
                               struct ut_analysis *analysis)
{
    /* Those who are waited for need not be selected. */
    bool is_whole = selection.rank == UT_SELECT_ALL && selection.thread == UT_SELECT_ALL;
    struct ut_profile whole = { 0 };
    struct ut_analysis_request request = { trace, is_whole ? &results->profile : &whole, selection,
                                           listener };

    *analysis = (struct ut_analysis){ 0 };
    memset(trace, 0, sizeof *trace);
    if (!results->anchor[0])
        return "the run has no trace";

    const char *problem = ut_trace_open(trace, results->anchor);

    if (!problem && !is_whole)
        problem = ut_profile_read(&whole, results->profile_path, UT_EVERYTHING);
    if (!problem)
        problem = ut_analyse(analysis, &request);
    ut_profile_close(&whole);
    return problem;
}
