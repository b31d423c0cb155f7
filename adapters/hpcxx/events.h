/* The table of event names. */
#ifndef UT_HPCXX_EVENTS_H
#define UT_HPCXX_EVENTS_H

#include <stdbool.h>

/* Warns, in the name of `macro`, of an id that is out of range. */
bool ut_hpcxx_accepts_event(long event, const char *macro);

/* Returns whether the event's name has changed. */
bool ut_hpcxx_name_event(int event, const char *name);

/* The registered name, or else the built-in one, or else NULL. It stays valid. */
const char *ut_hpcxx_event_name(int event);

#endif
