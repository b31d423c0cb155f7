/* A thread of ours that samples what the process uses. It gets no signals. */
#ifndef UT_MONITOR_H
#define UT_MONITOR_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

bool ut_monitor_has_thread(void);

/* Ends the thread and returns its id, or 0 if there is none; and starts it again once it is gone.
 */
pid_t ut_monitor_pause(void);
bool ut_monitor_resume(void);

/* The thread calls `task` now and then, which returns the nanoseconds that it can wait at most.
 * Returns an errno. */
int ut_monitor_set_task(uint64_t (*task)(void));

/* Writes the peak memory and the CPU affinity so far to the spool. */
void ut_monitor_note_resources(void);

#endif
