/* A profile of one process that is still running. */
#ifndef UT_SNAPSHOT_H
#define UT_SNAPSHOT_H

#include "spool/reader.h"

/* Returns NULL, or why it could not be written. */
const char *ut_snapshot_write(const struct ut_spool_reader *spool, uint64_t ticks,
                              const char *run_directory, const char *label);

#endif
