/* Pausing. The switch is the process's; each thread follows it at its next event. */
#ifndef UT_PAUSE_H
#define UT_PAUSE_H

#include "core/thread.h"

void ut_pause_switch(bool paused);

/* Makes an open thread follow the switch. The regions that it entered during a pause and has not
 * left begin when the pause ends. */
void ut_pause_catch_up(struct ut_thread *thread);

/* Remembers a region that is entered during the pause. */
void ut_pause_skip(struct ut_thread *thread, uint32_t region);

/* What was begun before a pause must be seen to end. These two surround such events, so that each
 * pause in the trace starts and ends at one depth. They do nothing unless the thread is paused. */
UT_INLINE void ut_pause_lift(struct ut_thread *thread, uint64_t ticks)
{
    if (UT_UNLIKELY(thread->detour & UT_DETOUR_PAUSED))
        ut_thread_log(thread, UT_EVENT_RESUME, 0, ticks, NULL, 0);
}

UT_INLINE void ut_pause_restore(struct ut_thread *thread)
{
    if (UT_UNLIKELY(thread->detour & UT_DETOUR_PAUSED))
        ut_thread_log(thread, UT_EVENT_PAUSE, 0, thread->last, NULL, 0);
}

#endif
