/* A profile of one process that is still running. */
#ifndef UT_SNAPSHOT_H
#define UT_SNAPSHOT_H

#include "results/unify/processes.h"

/* Returns NULL, or why it could not be written. */
const char *ut_snapshot_write(const struct ut_spool_reader *spool, uint64_t ticks,
                              const char *run_directory, const char *label);

/* Writes a profile of one rank's processes into a directory that exists. `warning` may be NULL.
 * Returns NULL, or why it has failed. */
const char *ut_write_profile_alone(struct ut_process_spools spools, const char *directory,
                                   const char *warning);

#endif
