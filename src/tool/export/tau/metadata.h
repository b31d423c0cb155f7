/* The XML on the second line of a TAU profile. */
#ifndef UT_TAU_METADATA_H
#define UT_TAU_METADATA_H

#include "tool/export/tau/ranks.h"

struct ut_tau_source {
    const struct ut_profile *profile;
    const struct ut_tau_rank *rank;
    const struct ut_location *location; /* NULL if the rank has recorded nothing */
    bool has_estimates;                 /* among its sums of squares */
};

/* Appends all attributes but the metric's name. Those that do not fit on the line are counted in a
 * last one. */
void ut_tau_put_attributes(struct ut_bytes *target, const struct ut_tau_source *source);

/* Appends the whole element, round what ut_tau_put_attributes has made. The unit may be empty. */
void ut_tau_put_metadata(struct ut_bytes *target, const char *metric, const char *unit,
                         const struct ut_bytes *attributes);

#endif
