/* Counters' totals as TAU's user events, one for each name. A zeroed struct has none. */
#ifndef UT_TAU_EVENTS_H
#define UT_TAU_EVENTS_H

#include "profile/reader.h"
#include "tool/export/names.h"

struct ut_tau_events {
    struct ut_catalog names;
    struct UT_VECTOR(struct sums) sums; /* by name */
    bool has_estimates;                 /* some sum of squares was not stored */
};

/* Adds a location's counters. False if memory has run out. */
bool ut_tau_events_add(struct ut_tau_events *events, const struct ut_profile *profile,
                       const struct ut_location_content *content);
void ut_tau_events_free(struct ut_tau_events *events);

/* Appends a file's last section, if there are events. */
void ut_tau_events_put(struct ut_bytes *target, const struct ut_tau_events *events);

#endif
