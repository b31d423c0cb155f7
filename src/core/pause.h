/* Pausing. The switch is the process's; each thread follows it at its next event. steps.c lifts a
 * pause for the records that the trace must have nevertheless. */
#ifndef UT_PAUSE_H
#define UT_PAUSE_H

#include "core/steps.h"

/* False if it changes nothing. */
bool ut_pause_switch(bool paused);

/* Makes a thread follow the switch. The regions that it entered during a pause and has not left
 * begin when the pause ends. */
void ut_pause_catch_up(struct ut_thread *thread);

/* Ends the thread's pause, if it is paused. */
void ut_pause_end(struct ut_thread *thread, uint64_t ticks);

/* Shows in the trace that the thread is paused from its last time stamp on. */
void ut_pause_log(struct ut_thread *thread);

/* Remembers a region that is entered during the pause. */
void ut_pause_skip(struct ut_thread *thread, uint32_t region);

#endif
