/* What the viewer draws of a report's tracks. The server sends it on request, and the page has it
 * for one range. Times are in nanoseconds, and long lists are flat lists of numbers, which the
 * viewer's lanes.js and sums.js decode. Locations must exist. */
#ifndef UT_TRACE_DATA_H
#define UT_TRACE_DATA_H

#include "tool/report/report.h"
#include "tool/tracks/calls.h"

/* A row of the timeline. One with several locations has their mean, and no calls. */
struct ut_lane_request {
    struct ut_ids locations;
    uint32_t depth;
};

struct ut_lane_requests UT_VECTOR(struct ut_lane_request);

/* Adds how many numbers the lanes have to `size`. */
struct ut_field ut_lanes_field(const struct ut_report *report, struct ut_resolution resolution,
                               const struct ut_lane_requests *requests, size_t *size);

/* A random choice of about `most`, if the locations have more. */
struct ut_field ut_messages_field(const struct ut_report *report, struct ut_time_range range,
                                  const struct ut_ids *locations, uint64_t most);

/* Adds how many readings it has to `size`. */
struct ut_field ut_series_field(const struct ut_report *report, struct ut_resolution resolution,
                                uint32_t metric, uint32_t location, size_t *size);

/* The times by path and by location, and the traffic. Each location also gets its time in the
 * marked paths, if those are not NULL. */
struct ut_field ut_sums_field(const struct ut_report *report, struct ut_time_range range,
                              const struct ut_ids *locations, const bool *is_marked);

#endif
