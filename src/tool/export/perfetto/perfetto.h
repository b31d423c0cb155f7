/* Writes what a pass over a trace shows as Perfetto's track events. */
#ifndef UT_PERFETTO_H
#define UT_PERFETTO_H

#include "tool/analysis/analysis.h"
#include "tool/analysis/extract.h"
#include "tool/export/new_file.h"

struct ut_perfetto {
    struct ut_listener listener;
    const struct ut_extract *extract;
    const struct ut_trace *trace;
    struct ut_new_file file;
    struct ut_bytes packets;
    struct ut_perfetto_track *tracks;
    uint32_t track_count;
    struct ut_map counters; /* those that have a track */
    uint64_t flows;
    bool has_events;
};

/* Says why if it fails, and then there is nothing to end. */
bool ut_perfetto_begin(struct ut_perfetto *perfetto, const char *path,
                       const struct ut_extract *extract);

/* With a problem, it says that and leaves no file. */
bool ut_perfetto_end(struct ut_perfetto *perfetto, const char *problem);

#endif
