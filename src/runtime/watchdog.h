/* What is done for a job that may hang or be killed: the heartbeat runs, and the monitor's thread
 * writes checkpoints and tells of calls that take too long. */
#ifndef UT_WATCHDOG_H
#define UT_WATCHDOG_H

/* Call it again once the process has joined a job. */
void ut_watchdog_start(void);

#endif
