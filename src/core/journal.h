/* One thread's events, appended to its window in the spool. Only the owning thread calls in. */
#ifndef UT_JOURNAL_H
#define UT_JOURNAL_H

#include "spool/encode.h"

#include <stdbool.h>

struct ut_journal {
    struct ut_spool_window *window; /* NULL if the thread is not traced */
    uint64_t used;                  /* words of the window */
    uint64_t flushed;               /* words of the windows before it */
    uint64_t last;                  /* ticks of the newest event */
    struct ut_spool_location *location;
    struct ut_flight_recorder *recorder; /* NULL until the location's head has ended */
};

/* Call it inside a ut_guest bracket. */
bool ut_journal_init(struct ut_journal *journal, struct ut_spool_location *location);

/* Flushes a full window, and bridges a time step that an event cannot hold. Returns false if
 * the trace has had to end. */
bool ut_journal_make_room(struct ut_journal *journal, uint64_t now);

/* Takes back the long event at a position. */
void ut_journal_void(struct ut_journal *journal, uint64_t position);

/* `now` must not be before the previous event. */
UT_INLINE void ut_journal_append(struct ut_journal *journal, enum ut_event_type type, uint32_t id,
                                 uint64_t now, const uint64_t *payload, unsigned payload_words)
{
    if (!journal->window)
        return;
    if (UT_UNLIKELY(now - journal->last > UINT32_MAX || journal->used > UT_JOURNAL_LIMIT) &&
        !ut_journal_make_room(journal, now))
        return;

    uint64_t used = journal->used;

    used += ut_journal_encode(journal->window->words + used, type, id,
                              (uint32_t)(now - journal->last), payload, payload_words);
    journal->last = now;
    journal->used = used;
    atomic_store_explicit(&journal->location->position, journal->flushed + used,
                          memory_order_release);
}

#endif
