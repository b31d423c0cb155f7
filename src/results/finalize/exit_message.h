/* The lines with which a job ends: where the time went, and what to type next. */
#ifndef UT_EXIT_MESSAGE_H
#define UT_EXIT_MESSAGE_H

#include "results/finalize/job_totals.h"

void ut_exit_message_times(const struct ut_job_totals *totals, uint64_t wall_ns);
void ut_exit_message_next(const char *shown_directory, bool has_profile, bool has_archive,
                          const struct ut_unified *root);
void ut_exit_message_recover(const char *shown_directory);

#endif
