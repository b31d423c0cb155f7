/* This process's part in a run: which directory the job agrees on, and the
 * handing over of the spool at the end. Call all of these inside a ut_guest bracket. */
#ifndef UT_JOB_H
#define UT_JOB_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

struct ut_transport;

/* Finds the run's directory without a message. False if this process does not record. */
bool ut_job_join_apart(uint32_t rank, uint32_t size, bool has_spool);

/* Agrees on a leader and a directory with all ranks of `transport`, or alone if that is NULL.
 * Returns false on all of them if none records, or if one has no spool to take part with. */
bool ut_job_join(const struct ut_transport *transport, bool has_spool);
bool ut_job_has_joined(void);

/* Collective, before either way of joining. True on all ranks if they stay processes in the run of
 * the job that has started them. Otherwise each leaves its family as it joins. */
bool ut_job_stays_with_family(const struct ut_transport *transport);

/* For a process that ends without having called MPI_Init. Those of one launch get one run. */
void ut_job_join_at_exit(void);

/* In a forked child, which has no part in the job. It is async-signal-safe. */
void ut_job_fork_child(void);

/* Writes the results together with the other ranks. */
void ut_job_finish(void);

/* Ranks that cannot exchange messages leave that to the last of them to call this. It comes after
 * MPI_Finalize, by when every rank that has the library has joined. */
void ut_job_finish_if_last(void);

/* Gives a path, for use at once, to the run's directory wherever that has been moved. Returns NULL,
 * or why there is none. One thread at a time may call it. */
const char *ut_job_find_directory(char path[PATH_MAX]);

/* Removes all that this process has written. */
void ut_job_discard(void);

/* Leaves the spool to be recovered, and says so. */
void ut_job_end_early(const char *how, bool may_allocate);

#endif
