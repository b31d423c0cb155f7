/* How a job or a command makes a run's directory its own. Nothing here calls malloc. */
#ifndef UT_DIRECTORY_H
#define UT_DIRECTORY_H

#include "model/run_files.h"
#include "run/draft.h"
#include "run/marker.h"

#include <stddef.h>

struct ut_claim {
    struct ut_draft draft;  /* its handle knows the directory that the run got */
    char earlier[PATH_MAX]; /* where the run that was there went; or empty */
    bool met_live_run;      /* the wanted directory is in use */
    void *hold;             /* on the marker */
};

/* The places that a new run may get, so that nothing is overwritten: `wanted` or a directory near
 * it; or, if that is empty, a new directory called `fresh_name` in `parent`. */
struct ut_claim_request {
    const char *wanted, *parent, *fresh_name;
    const struct ut_marker *marker;
    enum ut_writer_kind kind;
    bool may_exist; /* others may be claiming a place for the same run, and only one should */
};

/* The name that a run has unless the user gives one. `job_id` may be NULL. */
void ut_directory_name(char *name, size_t size, const char *program, uint64_t start_real_ns,
                       const char *job_id);

/* False with errno, which is EWOULDBLOCK if another process has made the same run. */
bool ut_directory_claim(struct ut_claim *claim, const struct ut_claim_request *request);

/* Claims a run that is there, for a command to finish it. False with errno, which is EWOULDBLOCK if
 * another writer is at work, and ENOENT if the run has no spools any more. */
bool ut_directory_claim_again(struct ut_claim *claim, const char *path,
                              bool (*is_at_work)(const struct ut_writer *writer));

/* For a job that may have been taken for dead: it has the best data, so it takes the run back.
 * False if the run has been removed or finished. */
bool ut_directory_claim_back(struct ut_claim *claim);

/* Changes what the claimed run's marker says. */
void ut_directory_rewrite_marker(struct ut_claim *claim, const struct ut_marker *marker);

/* Ends the claim; the spool directory goes if no rank has files there. */
void ut_directory_release(struct ut_claim *claim);

/* Ends the claim on a directory that got no results, and removes it. */
void ut_directory_abandon(struct ut_claim *claim);

/* Whether its results are complete, while some spools are still to be deleted. */
bool ut_directory_is_done(const char *path);

/* Whether a job or a command is seen to hold the directory. One on another host may be unseen. */
bool ut_directory_is_live(const char *path);

#endif
