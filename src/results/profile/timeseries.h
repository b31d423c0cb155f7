/* Turns one location's time series into sections of the profile, on the job's time axis. */
#ifndef UT_RESULTS_TIMESERIES_H
#define UT_RESULTS_TIMESERIES_H

#include "results/unify/unify.h"

/* `paths` and `samples` are those of the location's nodes and blocks. */
void ut_profile_encode_timeseries(struct ut_bytes *target, const struct ut_unified *unified,
                                  const struct ut_location_view *view, const uint32_t *paths,
                                  const struct ut_unified_samples *samples);

#endif
