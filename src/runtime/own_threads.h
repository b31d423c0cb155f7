/* The kernel grants some calls only to a process with one thread. For those, the library's own
 * threads end and start again. Both functions keep errno. */
#ifndef UT_OWN_THREADS_H
#define UT_OWN_THREADS_H

#include <stdbool.h>

struct ut_own_threads {
    bool had_heartbeat, had_monitor;
};

/* Returns once they are gone. False, with nothing changed, if there are none or the program has
 * other threads of its own. */
bool ut_own_threads_pause(struct ut_own_threads *paused);
void ut_own_threads_resume(const struct ut_own_threads *paused);

#endif
