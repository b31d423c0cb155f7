/* The job's warnings, on the root: what its processes reported, and what they left out. */
#ifndef UT_WARNINGS_H
#define UT_WARNINGS_H

#include "results/archive/archive.h"
#include "results/finalize/job_totals.h"
#include "results/unify/causality.h"

/* These print the serious ones that are not yet printed, and add all to a profile's sections. */
void ut_warnings_of_job(struct ut_bytes *sections, const struct ut_job_totals *totals,
                        bool prints_reported);
void ut_warnings_of_clocks(struct ut_bytes *sections, const struct ut_causality *causality);
void ut_warnings_of_archive(struct ut_bytes *sections, const struct ut_archive_outcome *outcome,
                            const char *shown_directory);

#endif
