/* A thread that writes the time to the spool every second, so that a killed process's time does not
 * end with its last event. It also runs the sources' ticks, and starts and ends the
 * journal's writer. Call these inside a ut_guest bracket.
 */
#ifndef UT_HEARTBEAT_H
#define UT_HEARTBEAT_H

#include <stdbool.h>
#include <sys/types.h>

/* Does nothing if the thread runs. False if it cannot start; another may then call the next. */
bool ut_heartbeat_start(void);
void ut_heartbeat_beat(void);

/* In a forked child, which has no such thread. */
void ut_heartbeat_fork_child(void);

/* Asks the thread to end. Returns its id, or 0 if there is none. */
pid_t ut_heartbeat_stop(void);

#endif
