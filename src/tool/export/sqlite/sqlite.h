/* Writes a run's profile and its trace as the tables of an SQLite file. */
#ifndef UT_SQLITE_H
#define UT_SQLITE_H

#include "tool/analysis/extract.h"
#include "tool/runs/results.h"

/* Says what it has written; or why it has failed, and then leaves no file behind. */
bool ut_export_sqlite(struct ut_results *results, const struct ut_extract *extract,
                      const char *output);

#endif
