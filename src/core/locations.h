/* Gives each thread a location, and takes it back when the thread ends. */
#ifndef UT_LOCATIONS_H
#define UT_LOCATIONS_H

#include "core/thread.h"

/* Makes location 0, whose root is named after the program. */
bool ut_locations_start(const char *program, uint64_t start_ticks);

/* Begins a location for a thread that has just been created. Any thread may call it. */
struct ut_thread *ut_locations_begin(uint64_t sequence);

/* Makes the location the calling thread's. */
void ut_locations_attach(struct ut_thread *thread);

/* Attaches a location to a thread that we meet for the first time. Never NULL: a thread that
 * cannot have one gets one that has ended. */
struct ut_thread *ut_locations_adopt(void);

/* Once the gate is closed: waits a little for other threads to finish the event they are in. */
void ut_locations_wait_until_idle(void);

#endif
