/* The track of one metric's values on one location. */
#ifndef UT_TRACKS_READINGS_H
#define UT_TRACKS_READINGS_H

#include "tool/tracks/calls.h"

struct ut_timed_value {
    uint64_t ns;
    double value;
};

struct ut_timed_values UT_VECTOR(struct ut_timed_value);

extern const struct ut_track_type ut_readings_track;

void ut_reading_put(struct ut_track_writer *writer, struct ut_timed_value reading);

/* Appends the first, least, greatest and last reading of each cell, and the nearest on either side
 * of the range. They draw the same line as all would. Returns whether any were left out. */
bool ut_readings_read(struct ut_track track, struct ut_resolution resolution,
                      struct ut_timed_values *readings);

#endif
