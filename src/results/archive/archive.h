/* Writes a job's OTF2 archive: each rank its own events, and the root the definitions. */
#ifndef UT_ARCHIVE_H
#define UT_ARCHIVE_H

#include "results/archive/output.h"
#include "results/unify/unify.h"

/* Valid on the root only. */
struct ut_archive_outcome {
    bool exists;
    struct ut_ids failed_ranks;    /* those whose time lines are empty */
    char problem[UT_PROBLEM_SIZE]; /* empty if all went well */
};

/* Collective. An archive that cannot be finished is removed. The caller frees the list. */
void ut_archive_write(struct ut_archive_outcome *outcome, struct ut_unified_rank *rank,
                      const struct ut_transport *transport, const char *directory);

#endif
