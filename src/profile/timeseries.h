/* Reads the sections that hold a location's time series and its main loop. */
#ifndef UT_PROFILE_TIMESERIES_H
#define UT_PROFILE_TIMESERIES_H

#include "profile/reader.h"

/* No time in these sections is later, so sums of them do not overflow. */
#define UT_LATEST_NS (UINT64_C(1) << 56)

/* Serves the reader. False if the section is damaged. */
bool ut_timeseries_add_section(struct ut_timeseries *timeseries, const struct ut_section *section,
                               size_t path_count);

/* Adds to all times in the body of such a section, and leaves any other as it is. */
void ut_timeseries_shift_section(uint32_t tag, struct ut_bytes *body, uint64_t ns);

struct ut_timeseries_bin {
    uint64_t from_ns, to_ns, cpu_ns, recording_ns;
    struct ut_cursor rows;
};

/* What a path has gained, without its children. */
struct ut_timeseries_row {
    uint32_t path;
    uint64_t visits, ns;
    uint64_t asleep_ns, no_core_ns; /* parts of that time */
};

/* These take the first bin off a copy of a time series, and the first row off a bin. */
bool ut_timeseries_next_bin(struct ut_timeseries *timeseries, struct ut_timeseries_bin *bin);
bool ut_timeseries_next_row(struct ut_timeseries_bin *bin, struct ut_timeseries_row *row);

/* From the start of the first bin to the end of the last; both are 0 if there is none. */
struct ut_timeseries_extent {
    uint64_t from_ns, to_ns;
};

struct ut_timeseries_extent ut_timeseries_extent_of(struct ut_timeseries timeseries);

enum { UT_MOST_LOOP_POINTS = 128, UT_MOST_LOOP_STALLS = 16 };

enum { UT_FEWEST_JUDGED_ITERATIONS = 10 }; /* a shorter loop gets no finding */

/* It has two points or more, and both their numbers grow. */
struct ut_loop {
    struct ut_profile_loop about;
    struct ut_profile_loop_point points[UT_MOST_LOOP_POINTS];
    struct ut_profile_stall stalls[UT_MOST_LOOP_STALLS];
};

/* The visits that have begun by a time, if those between two points take equally long. */
uint64_t ut_loop_visits_by(const struct ut_loop *loop, uint64_t ns);

/* False if the location has none. */
bool ut_timeseries_read_loop(const struct ut_timeseries *timeseries, struct ut_loop *loop);
void ut_timeseries_put_loop(struct ut_bytes *target, const struct ut_loop *loop);

/* Writes the sections of the part between two times. A bin that one cuts keeps its share of each
 * row. The times stay the job's. */
void ut_timeseries_put_range(struct ut_bytes *target, const struct ut_timeseries *timeseries,
                             uint64_t from_ns, uint64_t to_ns);

#endif
