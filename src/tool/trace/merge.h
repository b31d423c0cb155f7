/* The events of one process's locations, in the order of their times. */
#ifndef UT_TRACE_MERGE_H
#define UT_TRACE_MERGE_H

#include "tool/trace/stream.h"

struct ut_merge_head {
    uint64_t ticks;
    uint32_t stream;
    uint32_t order; /* among the events of one tick */
};

struct ut_merge {
    struct ut_stream *streams;
    struct ut_merge_head *heap;
    uint32_t count, live;
    uint32_t at_once;     /* events of each stream */
    uint64_t first_ticks; /* UINT64_MAX without events */
    bool has_given;       /* events of the stream on top of the heap */
};

/* Events of one stream that follow each other. */
struct ut_event_run {
    const struct ut_trace_event *events;
    uint32_t count, stream;
    bool is_last; /* of that stream */
};

/* `flaws` is by location of the trace, or NULL if none is known. */
void ut_merge_open(struct ut_merge *merge, struct ut_trace *view, uint32_t first, uint32_t count,
                   const uint32_t *flaws, bool keeps_files_open);

/* False at the end. The events last until the next call. */
bool ut_merge_next(struct ut_merge *merge, struct ut_event_run *run);
void ut_merge_close(struct ut_merge *merge);

#endif
