/* Narrows a run's results to the range of time that the user wants. */
#ifndef UT_RUNS_RANGE_H
#define UT_RUNS_RANGE_H

#include "tool/runs/results.h"

/* The results have their paths and `whole_run`. Sets their coverage, and unless that is the whole
 * run, makes the path of their profile lead to the range's. Says why if it returns false. */
bool ut_results_narrow(struct ut_results *results, struct ut_wanted_range wanted);

#endif
