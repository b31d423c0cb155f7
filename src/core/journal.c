#include "core/journal.h"

#include "base/files.h"
#include "base/guest.h"
#include "base/memory.h"
#include "core/clock.h"
#include "core/flight_recorder.h"
#include "core/warn.h"
#include "spool/writer.h"

#include <errno.h>

bool ut_journal_init(struct ut_journal *journal, struct ut_spool_location *location)
{
    *journal = (struct ut_journal){ .location = location };
    if (ut_spool_header->mode != UT_MODE_TRACE)
        return true;
    journal->window = ut_spool_reserve(UT_BLOCK_WINDOW, sizeof *journal->window);
    if (!journal->window)
        return false;
    journal->window->location = location->index;
    ut_spool_commit();
    return true;
}

/* The events in the window stay readable in the state file. */
static void end_trace(struct ut_journal *journal, int cause)
{
    journal->window = NULL;
    atomic_store(&journal->location->trace_cut, 1);
    if (cause == ECANCELED)
        return;
    ut_spool_note_gap(UT_GAP_TRACE_CUT | UT_GAP_MESSAGES | UT_GAP_THREADS | UT_GAP_LOCKS);
    if (ut_spool_has_files())
        ut_warn("the trace ends early, since its spool cannot be written (%s); the profile goes on",
                ut_error_text(cause));
}

/* False with errno. */
static bool remember_window(struct ut_journal *journal)
{
    errno = ENOMEM;
    if (journal->recorder)
        return ut_flight_recorder_add(journal->recorder, journal->window, journal->flushed);
    return journal->location->head_windows == 0 ||
           (journal->recorder = ut_arena_alloc(sizeof *journal->recorder));
}

static void start_window(struct ut_journal *journal)
{
    journal->flushed += UT_WINDOW_WORDS;
    journal->used = 0;
    atomic_store(&journal->location->position, journal->flushed);
    atomic_thread_fence(memory_order_seq_cst); /* readers see this before the reuse */
    if (journal->recorder)
        journal->used = ut_flight_recorder_recap(journal->recorder, journal->window, journal->last);
}

static void flush(struct ut_journal *journal)
{
    uint64_t start = ut_clock_now();
    struct ut_guest guest;

    ut_guest_begin(&guest);
    ut_journal_encode(journal->window->words + journal->used, UT_EVENT_WINDOW_END, 0, 0, NULL, 0);
    journal->window->flushed = ut_clock_read_all();
    if (ut_spool_flush(journal->location, journal->window) && remember_window(journal))
        start_window(journal);
    else
        end_trace(journal, errno);
    journal->location->writing_ticks += ut_clock_ticks_since(start);
    ut_guest_end(&guest);
}

bool ut_journal_make_room(struct ut_journal *journal, uint64_t now)
{
    if (journal->used > UT_JOURNAL_LIMIT)
        flush(journal);
    if (!journal->window)
        return false;
    if (now - journal->last > UINT32_MAX) {
        journal->used +=
            ut_journal_encode(journal->window->words + journal->used, UT_EVENT_TIME, 0, 0, &now, 1);
        journal->last = now;
    }
    return true;
}

void ut_journal_void(struct ut_journal *journal, uint64_t position)
{
    struct ut_spool_retraction retraction = { journal->location->index, .position = position };
    struct ut_guest guest;

    if (!journal->window)
        return;
    if (position >= journal->flushed) {
        journal->window->words[position - journal->flushed] |= UT_WORD_VOID;
        return;
    }
    ut_guest_begin(&guest);
    ut_spool_add(UT_BLOCK_RETRACTION, &retraction, sizeof retraction);
    ut_guest_end(&guest);
}
