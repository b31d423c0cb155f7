/* The lines with which a job ends: where the time went, and what to type next. */
#ifndef UT_CLOSING_H
#define UT_CLOSING_H

#include "results/finalize/job_totals.h"

void ut_closing_say_times(const struct ut_job_totals *totals, uint64_t wall_ns);
void ut_closing_say_next(const char *shown_directory, bool has_profile, bool has_archive);
void ut_closing_say_recover(const char *shown_directory);

#endif
