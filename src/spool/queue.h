/* Full windows on their way to the journal file.
 *
 * A thread copies its window to a spare one in the state file, where a kill cannot lose it, and
 * goes on. The writer's thread takes it from there. Without a free spare, the thread waits until
 * its own window is written, and does the writing itself if no other thread is at it. So all works
 * without a writer too, which is the only one to add spares.
 *
 * Call these inside a ut_guest bracket, or on a thread of our own. */
#ifndef UT_SPOOL_QUEUE_H
#define UT_SPOOL_QUEUE_H

#include "base/compiler.h"
#include "spool/format.h"

#include <stdbool.h>

/* For a new spool, and in a forked child. A size of 0 asks for the default limit. */
void ut_queue_start(uint64_t most_journal_bytes);

/* A location will soon have its first full window. Gives whether it is the first such. It needs no
 * bracket, but may change errno. */
bool ut_queue_expect_location(void);
bool ut_queue_is_expecting(void);

/* Takes a location's full window, and sets `head_windows` if the later ones may be overwritten.
 * Returns false with errno once a write has failed. That is ECANCELED if the trace is no longer
 * wanted. Call ut_queue_wake after it. */
bool ut_queue_add(struct ut_spool_location *location, struct ut_spool_window *window);

/* Returns when the windows that were queued are written, or will stay in their spares for good. */
void ut_queue_write_all(void);

/* What the writer's thread does, until another sets `stops` and calls ut_queue_wake. */
void ut_queue_serve(const atomic_bool *stops);
void ut_queue_wake(void);

/* How far a rank has come with its descendants' spools. A descendant's trace ends when it would
 * overwrite what is being read, and at its next flush once the results are written. */
struct ut_results_progress {
    atomic_bool is_being_read, is_written;
    atomic_uint writes; /* of descendants over old windows, that are under way */
};

/* For the rank. Returns once no write that is under way can overwrite a window. */
void ut_results_begin_reading(struct ut_results_progress *results);

/* For a descendant, which also gets only a share of a rank's default limit; NULL undoes it. */
void ut_queue_set_descendant(struct ut_results_progress *results);

#endif
