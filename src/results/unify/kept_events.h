/* Reads the events of a location that go into the archive. If the trace is cut, those are its head
 * and its tail, without the records whose partners lie in the gap. */
#ifndef UT_KEPT_EVENTS_H
#define UT_KEPT_EVENTS_H

#include "results/unify/parted_events.h"

/* Large: keep it off the stack. */
struct ut_kept_events {
    const struct ut_map *edits; /* by position; or NULL */
    struct ut_event added;      /* comes next, unless its type is 0 */
    uint64_t drops_tasks;       /* a bit for each open team; the lowest is the innermost's */
    struct ut_parted_events parted;
};

void ut_kept_events_start(struct ut_kept_events *events, const struct ut_spool_reader *spool,
                          const struct ut_cut *cut, uint32_t location);

bool ut_kept_events_next_of_cut(struct ut_kept_events *events, struct ut_event *event);

/* False at the end. The replay then tells of any problem. */
static inline bool ut_kept_events_next(struct ut_kept_events *events, struct ut_event *event)
{
    return UT_LIKELY(!events->parted.cut->exists) ? ut_replay_next(&events->parted.replay, event)
                                                  : ut_kept_events_next_of_cut(events, event);
}

static inline void ut_kept_events_free(struct ut_kept_events *events)
{
    ut_parted_events_free(&events->parted);
}

/* The MPI request that a record is about, or 0. */
uint64_t ut_request_of(const struct ut_event *event);

#endif
