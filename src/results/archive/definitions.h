/* Writes the archive's global definitions and its properties, on the root. */
#ifndef UT_ARCHIVE_DEFINITIONS_H
#define UT_ARCHIVE_DEFINITIONS_H

#include "results/archive/process_table.h"

void ut_archive_write_definitions(struct ut_output *output, struct ut_unified *unified,
                                  const struct ut_process_table *table);

#endif
