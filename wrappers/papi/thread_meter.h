/* PAPI's events that each thread counts. They are the core's meter; see core/meter.h. */
#ifndef UT_PAPI_THREAD_METER_H
#define UT_PAPI_THREAD_METER_H

#include "core/thread.h"

size_t ut_thread_meter_event_count(void);
const char *ut_thread_meter_event_name(size_t index);

/* From any thread: the counts of all threads so far, ours included. False if there are none. */
bool ut_thread_meter_read_process(uint64_t totals[UT_MAX_EVENTS]);

/* What a path of the thread has had, without its children; or NULL. */
struct ut_spool_cell *ut_thread_meter_cells(const struct ut_thread *thread,
                                            const struct ut_spool_node *node);

#endif
