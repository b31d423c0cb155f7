/* The column of a location's changes of path, and of the values of its metrics. */
#ifndef UT_INDEX_TIMELINE_H
#define UT_INDEX_TIMELINE_H

#include "tool/index/index.h"

enum ut_timeline_type {
    UT_TIMELINE_LEAVE,
    UT_TIMELINE_MARK,  /* the first event, and the last */
    UT_TIMELINE_ENTER, /* with a path */
    UT_TIMELINE_VALUE, /* with a metric; a double follows */
};

UT_INLINE void ut_timeline_put(struct ut_column_writer *column, enum ut_timeline_type type,
                               uint64_t after_ns, uint32_t id)
{
    char *at =
        ut_put_number(ut_column_room(column, (size_t)2 * UT_NUMBER_BYTES), after_ns << 2 | type);

    column->at = type >= UT_TIMELINE_ENTER ? ut_put_number(at, id) : at;
}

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
