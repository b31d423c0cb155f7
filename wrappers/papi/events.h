/* Which of the PAPI events that the user has named can be counted. */
#ifndef UT_PAPI_EVENTS_H
#define UT_PAPI_EVENTS_H

#include "base/say.h"
#include "metrics/papi.h"

struct ut_wanted_events {
    struct ut_papi_event events[UT_MAX_EVENTS]; /* those that each thread counts */
    uint32_t metrics[UT_MAX_EVENTS];            /* their definitions */
    size_t count;
    struct ut_papi_event shared[UT_MAX_EVENTS]; /* of a host or a process; not tried yet */
    size_t shared_count;
};

/* Tries each name of the list beside those before it. One that fails gets a warning. */
void ut_papi_events_choose(struct ut_wanted_events *wanted, const char *names);

/* Returns NULL, or why events[last] does not count beside those before it. */
const char *ut_papi_event_try(const struct ut_papi_event *events, size_t last);

/* Returns the id of the event's metric, or 0. */
uint32_t ut_papi_event_define(const struct ut_papi_event *event);

/* Events in a row that fail alike, as all do without hardware counters, share a warning. */
struct ut_refusals {
    char names[UT_MESSAGE_SIZE / 2], cause[UT_MESSAGE_SIZE / 2];
};

/* A cause of NULL says that the event counts. */
void ut_refusals_add(struct ut_refusals *earlier, const char *name, const char *cause);
void ut_refusals_flush(struct ut_refusals *earlier);

#endif
