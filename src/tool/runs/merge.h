/* Puts later profiles of some processes in place of their parts of a job's profile. The job's
 * definitions keep their numbers, since its archive refers to them. */
#ifndef UT_PROFILE_MERGE_H
#define UT_PROFILE_MERGE_H

#include "base/map.h"
#include "profile/format.h"

struct ut_merged_process {
    struct ut_profile_descendant about; /* of a rank, only `rank` and `gaps` are set */
    uint64_t job_start_real_ns;         /* of a rank, by the time of day on its host */
    const char *host, *command;         /* of a descendant */
    struct ut_bytes sections; /* all of a rank's, and all but the first of a descendant's */
};

/* A zeroed struct is empty. The texts point into what was added, which must outlive it. */
struct ut_profile_merge {
    struct ut_profile_job job;
    struct ut_cursor job_texts;
    struct ut_bytes definitions;
    struct ut_map ids;                          /* the hash of a definition -> its number plus 1 */
    uint32_t counts[UT_SECTION_DESCENDANT + 1]; /* of the definitions, by tag */
    struct UT_VECTOR(struct ut_merged_process) processes;
    struct ut_map places;       /* rank + 1, or a descendant's key -> its index plus 1 */
    struct ut_map last_numbers; /* rank + 1 -> the highest number of a descendant */
    struct ut_strings warnings;
    bool has_job;
    struct ut_ids late_ranks; /* those that worked after MPI_Finalize */
    uint64_t late_descendants;
};

/* The first call gives the sections of the job's profile. False if they are damaged. */
bool ut_profile_merge_add(struct ut_profile_merge *merge, struct ut_cursor sections);

/* Adds a warning unless it is there already. */
void ut_profile_merge_warn(struct ut_profile_merge *merge, const char *text);
void ut_profile_merge_encode(struct ut_profile_merge *merge, struct ut_bytes *target);
void ut_profile_merge_free(struct ut_profile_merge *merge);

#endif
