/* What the monitor's thread does for a job that may hang or be killed: it writes checkpoints, and
 * tells of calls that take too long. */
#ifndef UT_WATCHDOG_H
#define UT_WATCHDOG_H

/* Starts no thread unless there is such work. Call it again once the process has joined a job. */
void ut_watchdog_start(void);

#endif
