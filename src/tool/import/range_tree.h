/* Adds up a range of one location's timeline into what a profile holds for that location. */
#ifndef UT_IMPORT_RANGE_TREE_H
#define UT_IMPORT_RANGE_TREE_H

#include "tool/index/index.h"

/* What all locations share. Paths, metrics, counters and files are the profile's. */
struct ut_range_source {
    const struct ut_index *index;
    const struct ut_profile *profile; /* of the whole run and all locations */
    struct ut_time_range range;
    uint32_t *paths;  /* by the index's path; see ut_index_find_paths */
    uint32_t *traced; /* see ut_profile_find_traced */
    /* By the trace's metric, or UT_NONE: what has its readings, and what has its growth. The latter
     * is a metric for a thread's total, and else a counter. */
    uint32_t *counters, *growths;
    uint32_t *metric_numbers; /* by metric: in the range's profile; UT_NONE if the trace lacks it */
    struct ut_map files;      /* the hash of a name -> file + 1 */
    bool *writes_directly;    /* by path: each of its writes has gone to the kernel or MPI */
};

void ut_range_source_start(struct ut_range_source *source, const struct ut_index *index,
                           const struct ut_profile *profile, struct ut_time_range range);
void ut_range_source_free(struct ut_range_source *source);
/* Appends the section of the trace's location, and those that belong to it. */
void ut_range_tree_encode(struct ut_bytes *sections, const struct ut_range_source *source,
                          uint32_t location, const struct ut_location *stored);

#endif
