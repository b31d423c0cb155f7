/* This process's part in a run: where its spool lies, which directory the job agrees on, and the
 * handing over of the spool at the end. Call all of these inside a ut_guest bracket. */
#ifndef UT_JOB_H
#define UT_JOB_H

#include <stdbool.h>

struct ut_transport;

/* Remembers the working directory and the time, which name the run. */
void ut_job_prepare(void);

/* Creates the spool's files, as near to the run's future directory as it can. */
bool ut_job_place_spool(void);

/* Agrees on a leader and a directory with all ranks of `transport`, or alone if that is NULL.
 * Returns false on all of them if none records, or if one has no spool to take part with. */
bool ut_job_join(const struct ut_transport *transport, bool has_spool);
bool ut_job_has_joined(void);

/* Writes the results together with the other ranks. */
void ut_job_finish(void);

/* Removes all that this process has written. */
void ut_job_discard(void);

void ut_job_warn_of_early_end(const char *how);

#endif
