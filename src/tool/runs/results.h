/* A run's profile, and its trace if it has one. Every function that fails has said why. */
#ifndef UT_RESULTS_H
#define UT_RESULTS_H

#include "tool/analysis/analysis.h"

struct ut_results {
    char profile_path[PATH_MAX];
    char anchor[PATH_MAX]; /* empty without a trace */
    struct ut_profile profile;
};

/* The arguments are those of ut_locate_run, or a profile, or any OTF2 archive. Close the results in
 * either case. */
bool ut_results_open(struct ut_results *results, const char *given, const char *job,
                     struct ut_selection selection);
void ut_results_close(struct ut_results *results);

/* Gives NULL, or why the trace cannot be analysed, without saying it. Free the analysis and close
 * the trace in either case. */
const char *ut_results_analyse(const struct ut_results *results, struct ut_selection selection,
                               struct ut_listener *listener, struct ut_trace *trace,
                               struct ut_analysis *analysis);

#define UT_EVERYTHING ((struct ut_selection){ UT_SELECT_ALL, UT_SELECT_ALL })

#endif
