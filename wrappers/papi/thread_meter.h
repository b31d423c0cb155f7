/* A thread's PAPI counts. The meter stops while we work, so that the program is not charged for it,
 * and what it has counted goes to the path that was current. */
#ifndef UT_METER_H
#define UT_METER_H

#include "core/thread.h"

/* At the start: finds out which of the wanted events count, and warns of the others. */
void ut_meter_configure(void);

/* Whether the main thread has anything to count. */
bool ut_meter_is_needed(void);

/* The events that each thread counts, and the ticks that metering adds to a visit. */
size_t ut_meter_event_count(void);
const char *ut_meter_event_name(size_t index);
extern UT_HIDDEN uint64_t ut_meter_cost_ticks;

/* On the thread itself, inside a ut_guest bracket. */
void ut_meter_attach(struct ut_thread *thread);
void ut_meter_detach(struct ut_thread *thread);

/* Once the gate is closed: gives each thread what it has counted since its last event. */
void ut_meter_settle_all(void);

/* From any thread: the counts of all threads so far, ours included. False if there are none. */
bool ut_meter_read_process(uint64_t totals[UT_MAX_EVENTS]);

/* What a path of the thread has had, without its children; or NULL. */
struct ut_spool_cell *ut_meter_cells(const struct ut_thread *thread,
                                     const struct ut_spool_node *node);

/* After a signal handler has jumped out of one of the thread's events. */
void ut_meter_repair(struct ut_thread *thread);

/* For work outside an event. Hand the result of the first to the second. */
struct ut_thread *ut_meter_exempt(void);
void ut_meter_end_exemption(struct ut_thread *thread);

#endif
