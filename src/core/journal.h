/* One thread's events, appended to its window in the spool. Only the owning thread calls in. */
#ifndef UT_JOURNAL_H
#define UT_JOURNAL_H

#include "base/compiler.h"
#include "spool/format.h"

#include <stdbool.h>

/* Leaves room for a TIME event, the largest event and the end mark. */
enum { UT_JOURNAL_LIMIT = UT_WINDOW_WORDS - (2 + 1 + UT_MAX_PAYLOAD + 1) };

struct ut_journal {
    struct ut_spool_window *window; /* NULL if the thread is not traced */
    uint64_t used;                  /* words of the window */
    uint64_t flushed;               /* words of the windows before it */
    uint64_t last;                  /* ticks of the newest event */
    struct ut_spool_location *location;
};

/* Call it inside a ut_guest bracket. */
bool ut_journal_init(struct ut_journal *journal, struct ut_spool_location *location);

/* Flushes a full window, and bridges a time step that a head word cannot hold. Returns false if
 * the trace has had to end. */
bool ut_journal_make_room(struct ut_journal *journal, uint64_t now);

/* Marks the event at a position as void, unless its window has gone to disk. */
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

    uint64_t *words = journal->window->words + journal->used;
    uint64_t used = journal->used + 1 + payload_words;

    words[0] = (now - journal->last) << 32 | id << 8 | type;
    for (unsigned i = 0; i < payload_words; i++)
        words[1 + i] = payload[i];
    journal->last = now;
    journal->used = used;
    atomic_store_explicit(&journal->location->position, journal->flushed + used,
                          memory_order_release);
}

#endif
