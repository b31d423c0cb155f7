/* The events of some of an archive's locations, in the order of their times. */
#ifndef UT_TRACE_MERGE_H
#define UT_TRACE_MERGE_H

#include "tool/trace/stream.h"

struct ut_merge_head {
    uint64_t ticks;
    uint32_t stream;
    uint32_t team; /* plus 1, if the event is the beginning of that team; else 0 */
};

struct ut_merge {
    struct ut_trace *trace;
    struct ut_stream *streams;
    struct ut_merge_head *heap;
    uint32_t first, count, live;
    uint32_t lookahead;
    uint64_t zero_ticks;
    uint64_t length_ns; /* as the archive states it */
    double ns_per_tick;
    uint64_t events;
    struct ut_trace_event event;
};

/* Each location needs a descriptor. This raises the limit on them, and returns false if that is too
 * low all the same. */
bool ut_merge_has_descriptors(uint32_t locations);

void ut_merge_open(struct ut_merge *merge, struct ut_trace *trace, uint32_t first, uint32_t count);

/* NULL at the end. The event lasts until the next call. */
const struct ut_trace_event *ut_merge_next(struct ut_merge *merge, uint32_t *location);
void ut_merge_close(struct ut_merge *merge);

#endif
