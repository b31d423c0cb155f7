/* Adds up a profile's rows and cells, one process after another. Serves the reader. */
#ifndef UT_PROFILE_SUMS_H
#define UT_PROFILE_SUMS_H

#include "profile/reader.h"

/* The current process's time on a path or region. */
struct ut_share {
    int64_t ns;
    bool seen;
};

struct ut_adder {
    struct ut_profile *profile;
    struct ut_share *path_shares, *region_shares;
    struct ut_ids seen_paths, seen_regions;
    bool has_started;
};

/* Whether the metrics' sums would take memory out of all proportion to the file. */
bool ut_profile_has_too_many_metrics(const struct ut_profile *profile);

/* `rows` is the section of the location that the cells belong to. False if they are damaged. */
bool ut_profile_add_cells(struct ut_profile *profile, struct ut_cursor *cells,
                          struct ut_cursor rows);

/* Call it once all paths are defined. False if memory has run out, or the metrics are too many. */
bool ut_adder_start(struct ut_adder *adder, struct ut_profile *profile);
void ut_adder_add_row(struct ut_adder *adder, const struct ut_profile_row *row,
                      const struct ut_location *location);
void ut_adder_add_cost(struct ut_adder *adder, const struct ut_profile_cost *cost,
                       const struct ut_location *location);
void ut_adder_end_process(struct ut_adder *adder, uint32_t rank);

/* Derives exclusive times and the regions' sums, and frees the adder. */
bool ut_adder_finish(struct ut_adder *adder);

#endif
