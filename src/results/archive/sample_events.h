/* Turns one location's samples into enters and leaves, which every viewer can draw, and which may
 * stand beside those of instrumented regions. A sample's frames last from half its time before it
 * to half its time after, or on to the next sample, but never across another record. */
#ifndef UT_ARCHIVE_SAMPLE_EVENTS_H
#define UT_ARCHIVE_SAMPLE_EVENTS_H

#include "results/archive/ids.h"
#include "spool/replay.h"

struct ut_sample_writer {
    const struct ut_unified *unified;
    const struct ut_location_view *location;
    const uint32_t *paths;                    /* of its nodes */
    const struct ut_unified_samples *samples; /* of its blocks */
    struct ut_ids open;                       /* paths of the entered frames, outermost first */
    struct ut_ids wanted; /* paths of the new sample's frames, innermost first */
    uint64_t until_ns;    /* to which the open ones are known to last */

    /* These write a frame's record; the path is an ordinal. */
    OTF2_ErrorCode (*enter)(void *context, uint64_t ns, uint32_t region, uint32_t path);
    OTF2_ErrorCode (*leave)(void *context, uint64_t ns, uint32_t region);
    void *context;
};

/* Fills in all but the last three members. */
void ut_sample_writer_start(struct ut_sample_writer *writer, const struct ut_unified *unified,
                            uint32_t thread);

/* `last_ns` is the time of the location's newest record. */
OTF2_ErrorCode ut_sample_writer_write(struct ut_sample_writer *writer, uint64_t last_ns,
                                      uint64_t ns, const struct ut_event *sample);

/* Before any other record, which comes at `ns`. */
OTF2_ErrorCode ut_sample_writer_end(struct ut_sample_writer *writer, uint64_t last_ns, uint64_t ns);
void ut_sample_writer_free(struct ut_sample_writer *writer);

#endif
