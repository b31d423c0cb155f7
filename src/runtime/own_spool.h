/* Reads this process's spool while it is being written. Call these inside a ut_guest bracket. */
#ifndef UT_OWN_SPOOL_H
#define UT_OWN_SPOOL_H

#include "spool/reader.h"

/* NULL, or why it cannot be read. Close it in either case. */
const char *ut_own_spool_read(struct ut_spool_reader *spool);

/* Writes this process's profile so far into the run's directory, or warns. */
bool ut_own_spool_snapshot(const char *label);

/* In a forked child. It needs no bracket. */
void ut_own_spool_fork_child(void);

#endif
