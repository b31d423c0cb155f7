/* Turns the spools in a run's directory into its results, without the job that made them. */
#ifndef UT_OFFLINE_FINISH_H
#define UT_OFFLINE_FINISH_H

#include "tool/recover/spool_files.h"
#include "tool/recover/worker_link.h"

/* Collective over the link, which may be NULL. True if the results are written; then the spools are
 * deleted, unless some may hold more than was read. Says what went wrong. */
bool ut_finish_remains(const struct ut_remains *remains, struct ut_draft *draft,
                       const struct ut_link *link);

/* Writes only a profile, into another directory, and changes nothing of the run. */
bool ut_preview_remains(const struct ut_remains *remains, const char *directory);

/* A run whose spools an import has just built. */
struct ut_offline_job {
    const char *directory;
    struct ut_draft *draft;
    uint32_t ranks;
};

bool ut_offline_finish(const struct ut_offline_job *job);
void ut_offline_remove_spools(const struct ut_offline_job *job);

#endif
