/* Turns the spools in a run's directory into its results, without the job that made them. */
#ifndef UT_OFFLINE_FINISH_H
#define UT_OFFLINE_FINISH_H

#include "base/bytes.h"
#include "results/recover/spool_files.h"
#include "results/recover/workers.h"

/* Collective over the link, which may be NULL. True if the results are written; then the spools are
 * deleted, unless some may hold more than was read. Says what went wrong. */
bool ut_finish_run(const struct ut_spool_files *spool_files, struct ut_draft *draft,
                   const struct ut_worker_link *link);

/* The same for the last process of a job that has no MPI to finish it with. */
struct ut_finish_options {
    const char *shown_directory;
    bool quiet, defers_archive;
};

void ut_finish_own_run(const char *directory, struct ut_finish_options options);

/* These write the results into another directory, and change nothing of the run. The second takes
 * the ranks on this machine up to one instant, and ends a sentence with why it returns false. */
bool ut_preview_run(const struct ut_spool_files *spool_files, const char *directory,
                    bool has_archive);
bool ut_preview_running_job(const struct ut_spool_files *spool_files, const char *directory,
                            struct ut_bytes *problem);

/* A run whose spools an import has just built. */
struct ut_imported_run {
    const char *directory;
    struct ut_draft *draft;
    uint32_t ranks;
};

bool ut_finish_imported_run(const struct ut_imported_run *job);
void ut_remove_imported_spools(const struct ut_imported_run *job);

#endif
