/* Lock records. Each lock has an id, and each outermost acquire the next order number of its lock.
 */
#ifndef UT_LOCKS_H
#define UT_LOCKS_H

#include "core/calls.h"

/* An acquire is recorded if the call is shown, and its release if the acquire was. */

void ut_call_acquired(struct ut_call *call, const void *lock);
bool ut_call_releasing(struct ut_call *call, const void *lock);

/* The payloads of those records, during an event; 0 without memory, or if it is not held. */
uint64_t ut_locks_take(struct ut_thread *thread, const void *lock);
uint64_t ut_locks_give(struct ut_thread *thread, const void *lock);

#endif
