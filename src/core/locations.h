/* Gives each thread a location, and takes it back when the thread ends. */
#ifndef UT_LOCATIONS_H
#define UT_LOCATIONS_H

#include "core/thread.h"

/* Call it as early as possible, to get a key for thread-specific data that needs no malloc. */
void ut_locations_prepare(void);

/* Makes location 0, whose root is named after the program. */
bool ut_locations_start(const char *program, uint64_t start_ticks);

/* In a forked child, at once: forgets the parent's locations. It is async-signal-safe. */
void ut_locations_fork_child(void);

/* In that child, the parent's location of the thread that has forked; or NULL. */
const struct ut_thread *ut_locations_forker(void);

/* False while an event that the fork has interrupted is under way. */
bool ut_locations_can_start_in_child(void);

/* Makes the child's location 0, which goes on from where the forking thread was. */
bool ut_locations_start_in_child(uint64_t start_ticks);

/* Begins a location for a thread that has just been created. Its creator is in an event. */
struct ut_thread *ut_locations_begin(uint64_t sequence);

/* Adds a track, which is a location that belongs to no thread; NULL without memory. The caller
 * serialises its use. */
struct ut_thread *ut_locations_add_track(enum ut_location_kind kind);

/* NULL without memory, after the end, and for a number that no thread or task has. */
struct ut_thread *ut_locations_add_task(void);
struct ut_thread *ut_locations_numbered(uint32_t number);

/* Puts the calling thread on a task, or with NULL back on its own location. */
bool ut_locations_switch(struct ut_thread *task);

/* Makes the location the calling thread's. */
void ut_locations_attach(struct ut_thread *thread);

/* Attaches a location to a thread that we meet for the first time. Never NULL: a thread that
 * cannot have one gets one that has ended. */
struct ut_thread *ut_locations_adopt(void);

/* The same for a thread whose location has UT_THREAD_REPLACED. */
struct ut_thread *ut_locations_replace(void);

/* False if ut_locations_adopt calls malloc: for a key that came too late, or for the meter. */
bool ut_locations_can_adopt_under_lock(void);

/* Once the gate is closed: waits a little for other threads to finish the event they are in. */
void ut_locations_wait_until_idle(void);

/* The start of the list of all locations, which any thread may follow. */
struct ut_thread *ut_locations_newest(void);

#endif
