/* A run's directory: its entries, and how a job makes one its own. Nothing here calls malloc. */
#ifndef UT_DIRECTORY_H
#define UT_DIRECTORY_H

#include "run/launcher.h"

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

#define UT_MARKER_NAME "unitrace.run"
#define UT_PROFILE_NAME "profile.unitrace"
#define UT_PROFILE_DRAFT_NAME UT_PROFILE_NAME ".draft"
#define UT_ARCHIVE_NAME "traces"
#define UT_ANCHOR_NAME UT_ARCHIVE_NAME ".otf2"
#define UT_SPOOL_NAME "spool"
#define UT_SNAPSHOTS_NAME "snapshots"

/* In the spool directory: the results are complete; a rank has told of an early end. */
#define UT_DONE_NAME "done"
#define UT_ENDED_EARLY_NAME "ended-early"

#define UT_NODE_MEMORY "/dev/shm"

/* Starts the name of a spool that has not joined a run yet. */
#define UT_EARLY_SPOOL_PREFIX ".unitrace-spool-"

/* What a run's marker says. Texts are empty, and numbers 0, where it says nothing. */
struct ut_marker {
    char id[48]; /* ids sort by start time */
    uint32_t ranks;
    uint64_t launch_key;
    char job[72], step[72], array[144]; /* of the batch system; the last is like "120_3" */
};

void ut_marker_set_batch_ids(struct ut_marker *marker, struct ut_batch_ids ids);

struct ut_claim {
    char path[PATH_MAX];    /* the directory that the run got */
    char earlier[PATH_MAX]; /* where the run that was there went; or empty */
    bool met_live_run;      /* the wanted directory is in use */
    void *hold;             /* keeps the marker locked */
};

/* The name that a run has unless the user gives one. `job_id` may be NULL. */
void ut_directory_name(char *name, size_t size, const char *program, uint64_t start_real_ns,
                       const char *job_id);

/* Claims `wanted`, or a directory near it, so that nothing is overwritten. With `wanted` empty,
 * claims a new directory called `fresh_name` in `parent`. Returns false with errno. */
bool ut_directory_claim(struct ut_claim *claim, const char *wanted, const char *parent,
                        const char *fresh_name, const char *run_id);
bool ut_directory_claim_as(struct ut_claim *claim, const char *wanted, const char *parent,
                           const char *fresh_name, const struct ut_marker *marker);

/* Claims a run that is there, to finish it. False, with errno EWOULDBLOCK, if another holds it. */
bool ut_directory_claim_again(struct ut_claim *claim, const char *path);

/* Ends the claim; the spool directory goes if it is empty. */
void ut_directory_release(struct ut_claim *claim);

/* Ends the claim on a directory that got no results, and removes it. */
void ut_directory_abandon(struct ut_claim *claim);

/* False if there is no marker. */
bool ut_directory_read_marker(const char *path, struct ut_marker *marker);

/* Whether its results are complete, while some spools are still to be deleted. */
bool ut_directory_is_done(const char *path);

/* Removes an archive, whole or not, so that another can be written. */
void ut_directory_remove_archive(const char *path);

/* Whether a job holds the directory now. */
bool ut_directory_is_live(const char *path);

#endif
