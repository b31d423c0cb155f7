/* Which of the PAPI events that the user has named this process counts. */
#ifndef UT_METER_EVENTS_H
#define UT_METER_EVENTS_H

#include "metrics/papi.h"

struct ut_wanted_events {
    struct ut_papi_event events[UT_MAX_EVENTS];
    uint32_t metrics[UT_MAX_EVENTS]; /* their definitions */
    size_t count;
};

/* Tries each name of the list beside those before it. One that fails gets a warning. */
void ut_events_choose(struct ut_wanted_events *wanted, const char *names);

#endif
