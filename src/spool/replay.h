/* Reads one location's events in order, a window at a time. */
#ifndef UT_REPLAY_H
#define UT_REPLAY_H

#include "spool/reader.h"

struct ut_event {
    enum ut_event_type type;
    uint32_t id; /* a definition of the kind that the type asks for */
    uint64_t ticks;
    uint64_t payload[UT_MAX_PAYLOAD];
};

/* Large: keep it off the stack. */
struct ut_replay {
    const struct ut_spool_reader *spool;
    const struct ut_location_view *location;
    const char *problem; /* why the events ended early, or NULL */
    uint64_t sequence, slot, ticks;
    size_t next, end;
    struct ut_clock_reading flushed; /* of the last window from the journal file; or zero */
    struct ut_spool_window window;
};

void ut_replay_start(struct ut_replay *replay, const struct ut_spool_reader *spool,
                     uint32_t location);

/* Returns false at the end. TIME, WINDOW_END and void events are not handed out. */
bool ut_replay_next(struct ut_replay *replay, struct ut_event *event);

/* The position just after the last event that was handed out. */
static inline uint64_t ut_replay_position(const struct ut_replay *replay)
{
    return replay->sequence ? (replay->sequence - 1) * UT_WINDOW_WORDS + replay->next : 0;
}

#endif
