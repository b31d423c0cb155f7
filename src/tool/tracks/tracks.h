/* The part of a trace's index from which the viewer draws and adds up any range of time. It is
 * built when it is first wanted. Paths are those of the run's profile. */
#ifndef UT_TRACKS_H
#define UT_TRACKS_H

#include "tool/analysis/analysis.h"
#include "tool/tracks/tree.h"

struct ut_location_tracks {
    struct ut_extent calls, messages;
    uint64_t pieces; /* of its calls */
    uint32_t depth;  /* of its deepest call */
    bool is_idle;    /* a helper that has hardly ever run */
};

struct ut_metric_track {
    uint32_t metric, location;
    struct ut_extent readings;
};

struct ut_tracks {
    const struct ut_trace *trace;
    int fd;
    uint64_t length_ns;
    struct UT_VECTOR(struct ut_location_tracks) locations; /* as in the trace */
    struct UT_VECTOR(uint64_t) own_ns; /* by path: its exclusive time in all the tracks */
    struct ut_metric_tracks UT_VECTOR(struct ut_metric_track) metrics; /* by metric and location */
};

/* Of the whole trace, for an analysis of any range that has succeeded. Returns NULL, or why there
 * are no tracks. Close them only in the first case. */
const char *ut_tracks_open(struct ut_tracks *tracks, const struct ut_analysis *analysis);
void ut_tracks_close(struct ut_tracks *tracks);

static inline struct ut_track ut_calls_of(const struct ut_tracks *tracks, uint32_t location)
{
    return (struct ut_track){ tracks->fd, tracks->locations.items[location].calls };
}

static inline struct ut_track ut_messages_of(const struct ut_tracks *tracks, uint32_t location)
{
    return (struct ut_track){ tracks->fd, tracks->locations.items[location].messages };
}

/* It is empty if the location lacks the metric. */
struct ut_track ut_readings_of(const struct ut_tracks *tracks, uint32_t metric, uint32_t location);

#endif
