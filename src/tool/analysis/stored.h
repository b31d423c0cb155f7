/* Keeps an analysis in its trace's index, for the next report with the same selection. */
#ifndef UT_ANALYSIS_STORED_H
#define UT_ANALYSIS_STORED_H

#include "tool/analysis/analysis.h"

/* The analysis has its profile, index and selection. */
void ut_analysis_store(const struct ut_analysis *analysis);
bool ut_analysis_load(struct ut_analysis *analysis);

#endif
