#include "tool/runs/results.h"

#include "tool/runs/locate.h"

bool ut_results_open(struct ut_results *results, const char *given, const char *job,
                     struct ut_selection selection)
{
    memset(results, 0, sizeof *results);
    results->analysis = (struct ut_analysis){ &results->profile, .selection = selection };
    if (!ut_locate_profile(given, job, results->profile_path, results->stored_path,
                           results->anchor))
        return false;

    const char *problem = ut_profile_read(&results->profile, results->profile_path, selection);

    if (problem)
        ut_say("cannot read %s: %s", results->profile_path, problem);
    return !problem;
}

void ut_results_close(struct ut_results *results)
{
    ut_analysis_free(&results->analysis);
    ut_index_close(&results->index);
    ut_profile_close(&results->whole);
    ut_profile_close(&results->profile);
}

const char *ut_results_analyse(struct ut_results *results, struct ut_listener *listener)
{
    const char *problem = results->anchor[0] ? NULL : "the run has no trace";

    /* A selected rank may wait for one that is not selected. */
    if (!problem && !ut_selects_everything(results->analysis.selection)) {
        problem = ut_profile_read(&results->whole, results->profile_path, UT_EVERYTHING);
        results->analysis.profile = &results->whole;
    }
    if (problem)
        return problem;
    ut_index_open(&results->index, results->anchor,
                  *results->profile.run_id ? results->analysis.profile : NULL);
    return ut_analyse(&results->analysis, &results->index, listener);
}
