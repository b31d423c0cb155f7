/* Follows the main thread's nodes that are entered again and again. The results choose the main
 * loop among them. All of this needs the time series' lock. */
#ifndef UT_MONITOR_LOOPS_H
#define UT_MONITOR_LOOPS_H

#include "spool/bins.h"
#include "timeseries.h"

/* During a reading, for a node that has new visits and is not followed. */
void ut_loops_offer(struct ut_thread_timeseries *timeseries, struct ut_read_node *read,
                    uint64_t now);

/* At the end of a reading. */
void ut_loops_follow(struct ut_thread_timeseries *timeseries, uint64_t now);

void ut_loops_keep_stretches(struct ut_kept_stretches *kept);

/* The first takes them out of the spool. The second leaves them there as they are. */
void ut_loops_drop_all(void);
void ut_loops_end_all(void);

void ut_loops_fork_child(void);

#endif
