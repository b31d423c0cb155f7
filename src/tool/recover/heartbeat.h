/* How a command that writes a run's results shows other hosts that it is still at work. */
#ifndef UT_OFFLINE_HEARTBEAT_H
#define UT_OFFLINE_HEARTBEAT_H

#include "run/draft.h"

/* Starts a thread that lasts as long as the command. */
void ut_writer_start_heartbeat(struct ut_draft *draft);

/* Watches a command on another host for a few seconds. A job there is never at work by this test,
 * since its spools tell more. */
bool ut_writer_is_at_work(const struct ut_writer *writer);

#endif
