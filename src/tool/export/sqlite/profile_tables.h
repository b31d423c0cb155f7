/* The tables that come from the profile. docs/reference/sqlite.md describes them. */
#ifndef UT_SQLITE_PROFILE_TABLES_H
#define UT_SQLITE_PROFILE_TABLES_H

#include "tool/export/sqlite/database.h"
#include "tool/report/report.h"

/* They hold the extract's ranks. Gives the number of rows in `paths`. */
uint64_t ut_sqlite_write_profile(struct ut_database *database, const struct ut_report *report,
                                 const struct ut_extract *extract);

#endif
