/* Finds the files that a job has left, or that it is writing: in its run's directory, on its node,
 * and where they lay before the job had agreed on a directory. */
#ifndef UT_SPOOL_FILES_H
#define UT_SPOOL_FILES_H

#include "run/directory.h"
#include "spool/reader.h"

struct ut_spool_files {
    char directory[PATH_MAX]; /* for an unclaimed run, the one that was asked for; or empty */
    bool is_unclaimed;        /* no rank has claimed a directory */
    char parent[PATH_MAX];    /* of an unclaimed run: where its spools are */
    struct ut_marker marker;  /* it always has the number of ranks */
    struct UT_VECTOR(struct ut_unjoined_spool) unjoined; /* by rank */
};

/* A spool that has not joined its run. */
struct ut_unjoined_spool {
    uint32_t rank;
    char *state, *journal;
};

/* Where one rank's files are. A path is empty if there is no such file. */
struct ut_rank_files {
    char state[PATH_MAX], checkpoint[PATH_MAX], journal[PATH_MAX];
    char lost[PATH_MAX]; /* where a link leads that cannot be followed */
};

/* NULL, or why the directory has no spools to read. Free the files either way. */
const char *ut_spool_files_of_run(struct ut_spool_files *spool_files, const char *directory);

/* The newest job with spools in `parent` that has claimed no directory yet. With `wanted`, only one
 * that asked for that absolute path. False if there is none. Free the files either way. */
bool ut_spool_files_of_unclaimed_run(struct ut_spool_files *spool_files, const char *parent,
                                     const char *wanted);
void ut_spool_files_free(struct ut_spool_files *spool_files);

void ut_spool_files_locate(const struct ut_spool_files *spool_files, uint32_t rank,
                           struct ut_rank_files *files);

/* These two change the run through its handle. With `spares_nodes`, what lies outside the run's
 * directory behind a link stays. */
void ut_spool_files_remove(const struct ut_spool_files *spool_files, struct ut_run_handle *run,
                           uint32_t rank, bool spares_nodes);

/* Moves the files of a rank that has ended from this node into the run. */
void ut_spool_files_fetch(const struct ut_spool_files *spool_files, struct ut_run_handle *run,
                          uint32_t rank, bool spares_nodes);

#endif
