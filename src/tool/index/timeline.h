/* Shows the index's changes of path and values of metrics to a listener. */
#ifndef UT_INDEX_TIMELINE_H
#define UT_INDEX_TIMELINE_H

#include "tool/index/index.h"

struct ut_message_seen {
    uint32_t from, to; /* locations; UT_NONE for an end that the trace lacks */
    uint64_t sent_ns, received_ns, bytes;
    uint32_t tag;
};

/* Is shown the events of one location after the other, and then the messages. */
struct ut_listener {
    void (*start)(struct ut_listener *self, const struct ut_trace *trace);
    /* The path is the location's after the event, or UT_NONE once it has ended. A total's value has
     * become its rate per second, from `since` up to the event. */
    void (*event)(struct ut_listener *self, uint32_t location, const struct ut_trace_event *event,
                  uint32_t path);
    void (*message)(struct ut_listener *self, const struct ut_message_seen *message);
};

/* Starts the listener, and shows it the events. `paths` has the profile's for the index's. */
void ut_timeline_show(const struct ut_index *index, const uint32_t *paths,
                      struct ut_listener *listener);

#endif
