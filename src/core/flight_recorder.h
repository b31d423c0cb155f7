/* What a location remembers of its windows after the head, which may be overwritten: their recap,
 * and how many records each sequence has had in them. Events before that cost nothing here. */
#ifndef UT_FLIGHT_RECORDER_H
#define UT_FLIGHT_RECORDER_H

#include "base/map.h"
#include "spool/recap.h"

/* It starts zeroed. */
struct ut_flight_recorder {
    struct ut_recap recap;
    struct ut_map sequences; /* ut_sequence_hash -> struct ut_spool_sequence */
    struct ut_map readings;  /* metric -> its newest total */
    uint64_t latest_ticks;   /* of the records that tell their own time */
    struct ut_repeats repeats;
};

/* Takes in a window that has just been flushed, and starts at `position`. False if memory has run
 * out. */
bool ut_flight_recorder_add(struct ut_flight_recorder *recorder,
                            const struct ut_spool_window *window, uint64_t position);

/* Starts an empty window so that it can be read without those before it. `ticks` is the time of
 * the newest event. Gives the number of words. */
size_t ut_flight_recorder_recap(const struct ut_flight_recorder *recorder,
                                struct ut_spool_window *window, uint64_t ticks);

#endif
