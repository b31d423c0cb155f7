/* Reads all events that a location still has, and tells in which part of a cut trace each lies.
 * GAP_BEGIN ends all that is open but the thread. After GAP_END, what is open then begins again.
 * The id of GAP_END is 1 if the location lives through the gap, and 0 if no one thread does. */
#ifndef UT_PARTED_EVENTS_H
#define UT_PARTED_EVENTS_H

#include "results/unify/cut.h"
#include "spool/recap.h"
#include "spool/replay.h"

struct ut_parted_event {
    struct ut_event event;
    enum ut_trace_part part;
    uint64_t position;  /* just after it in the journal; 0 if it is not there */
    uint64_t beginning; /* at the end of a collective or team: the position of its beginning */
};

/* Large: keep it off the stack. */
struct ut_parted_events {
    const struct ut_cut *cut;
    enum ut_trace_part part;
    struct ut_recap open;
    struct ut_bracket head_thread; /* that was open at the end of the head; or zero */
    size_t reopened;               /* the next of `open` to begin again; SIZE_MAX if none is due */
    struct ut_event ahead;
    bool has_ahead, has_ended, is_in_task;
    struct ut_replay replay;
};

void ut_parted_events_start(struct ut_parted_events *events, const struct ut_spool_reader *spool,
                            const struct ut_cut *cut, uint32_t location);

/* False at the end. The replay then tells of any problem. */
bool ut_parted_events_next(struct ut_parted_events *events, struct ut_parted_event *next);

void ut_parted_events_free(struct ut_parted_events *events);

#endif
