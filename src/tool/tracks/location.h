/* Makes the tracks of one location from its columns and drafts. */
#ifndef UT_TRACKS_LOCATION_H
#define UT_TRACKS_LOCATION_H

#include "tool/tracks/calls.h"
#include "tool/tracks/drafts.h"
#include "tool/tracks/tracks.h"

/* One thread's state, for one location after the other. */
struct ut_track_maker {
    const struct ut_pass *pass;
    const struct ut_drafts *drafts;
    const uint8_t *kinds;  /* by path; see ut_time_kinds_find */
    uint32_t threads_root; /* has the idle time of workers, whose calls are in the program's tree */
    struct ut_block_writer blocks;

    struct ut_metric_tracks metrics; /* that it has made */
    struct ut_track_writer calls, messages;
};

/* By path: the kind of its own time, unless it waits or is off its core. The caller frees it. */
uint8_t *ut_time_kinds_find(const struct ut_profile *profile);

struct ut_location_tracks ut_make_tracks(struct ut_track_maker *maker, uint32_t location);
void ut_track_maker_close(struct ut_track_maker *maker);

#endif
