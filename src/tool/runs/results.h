/* The profile of a stored run, and the analysis of its trace. */
#ifndef UT_RESULTS_H
#define UT_RESULTS_H

#include "tool/analysis/analysis.h"
#include "tool/runs/locate.h"

struct ut_results {
    struct ut_run_paths paths;
    struct ut_profile profile; /* of the selected locations */
    struct ut_profile
        whole; /* of all locations, if the analysis needs it and the selection has fewer */
    struct ut_index index;
    struct ut_analysis analysis;
};

/* `given` and `job` are as for ut_locate_profile. Says why if it returns false. Close the results
 * in either case. */
bool ut_results_open(struct ut_results *results, const char *given, const char *job,
                     struct ut_selection selection, bool will_analyse);
void ut_results_close(struct ut_results *results);

/* Says why if none of the selected locations has recorded anything. */
bool ut_results_have_selection(const struct ut_results *results);

/* Fills the analysis. Returns NULL, or why the trace cannot be analysed. */
const char *ut_results_analyse(struct ut_results *results, struct ut_listener *listener);

#endif
