#include "core/journal.h"

#include "base/files.h"
#include "base/guest.h"
#include "base/memory.h"
#include "core/clock.h"
#include "core/flight_recorder.h"
#include "core/process.h"
#include "core/warn.h"
#include "spool/queue.h"
#include "spool/writer.h"

#include <errno.h>

uint64_t ut_stall_ticks = UINT64_MAX;

void ut_journal_use_window(struct ut_journal *journal, struct ut_spool_window *window)
{
    journal->window = window;
    journal->flushed = ut_journal_position(journal);
    journal->origin = (uintptr_t)window->words - journal->flushed * sizeof *window->words;
    journal->limit = journal->flushed + UT_JOURNAL_LIMIT;
    ut_repeats_forget(&journal->repeats);
}

bool ut_journal_init(struct ut_journal *journal, struct ut_spool_location *location)
{
    journal->location = location;
    if (ut_spool_header->mode != UT_MODE_TRACE)
        return true;

    struct ut_spool_window *window = ut_spool_reserve(UT_BLOCK_WINDOW, sizeof *window);

    if (!window)
        return false;
    window->location = location->index;
    ut_spool_commit();
    ut_journal_use_window(journal, window);
    journal->limit /= 2; /* see announce_flush */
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
    journal->location->position = journal->flushed + UT_WINDOW_WORDS;
    ut_journal_use_window(journal, journal->window);
    atomic_thread_fence(memory_order_seq_cst); /* readers see this before the reuse */
    if (journal->recorder)
        journal->location->position +=
            ut_flight_recorder_recap(journal->recorder, journal->window, journal->last);
}

static uint64_t put(struct ut_journal *journal, enum ut_event_type type, uint32_t id, uint64_t now,
                    const uint64_t *payload)
{
    uint64_t position = ut_journal_position(journal);
    size_t count =
        ut_journal_encode_compactly(ut_journal_word(journal, position), &journal->repeats, type, id,
                                    (uint32_t)(now - journal->last), payload);

    journal->last = now;
    journal->after_repeat = count == 1 && ut_can_repeat(type) ? position + 1 : 0;
    atomic_store_explicit(&journal->location->position, position + count, memory_order_release);
    return position + 1;
}

static void put_time(struct ut_journal *journal, uint64_t now)
{
    journal->last = now;
    put(journal, UT_EVENT_TIME, 0, now, &now);
}

/* Gives whether the stall is long enough for a record, and that record's payload. */
static bool count_stall(struct ut_journal *journal, uint64_t start, uint64_t end,
                        uint64_t payload[2])
{
    journal->location->writing_ticks += end - start;
    if (end - start < ut_stall_ticks)
        return false;
    payload[0] = end;
    payload[1] = ut_clock_ns_in(end - start) | UT_STALL_MARK;
    return true;
}

/* The record keeps the time of the one before it, like all that tell their own time. */
void ut_journal_note_stall(struct ut_journal *journal, uint64_t start, uint64_t end)
{
    uint64_t payload[2];

    if (count_stall(journal, start, end, payload))
        ut_journal_append(journal, UT_EVENT_NO_CORE, 0, journal->last, payload, 2);
}

static void flush(struct ut_journal *journal)
{
    struct ut_guest guest;
    uint64_t stall[UT_MAX_PAYLOAD] = { 0 };

    journal->flush_start = ut_clock_now();
    ut_guest_begin(&guest);
    ut_journal_encode(ut_journal_word(journal, ut_journal_position(journal)), UT_EVENT_WINDOW_END,
                      0, 0, NULL, 0);
    journal->window->flushed = ut_clock_read_all();
    if (ut_queue_add(journal->location, journal->window) && remember_window(journal))
        start_window(journal);
    else
        end_trace(journal, errno);
    journal->flush_end = journal->flush_start + ut_clock_ticks_since(journal->flush_start);
    ut_queue_wake();

    uint64_t waking = ut_clock_ticks_since(journal->flush_end);

    /* Waking the writer lets the scheduler run anybody. The sampler tells who that was. */
    journal->flush_end += waking < ut_stall_ticks ? waking : 0;
    if (count_stall(journal, journal->flush_start, journal->flush_end, stall) && journal->window)
        put(journal, UT_EVENT_NO_CORE, 0, journal->last, stall);
    ut_guest_end(&guest);
}

/* The first flush would have to wait if the writer started only then. */
static void announce_flush(struct ut_journal *journal)
{
    int saved_errno = errno;

    journal->limit = UT_JOURNAL_LIMIT;
    if (ut_queue_expect_location())
        ut_heartbeat_wake();
    errno = saved_errno;
}

static bool make_room(struct ut_journal *journal)
{
    if (ut_journal_position(journal) > journal->flushed + UT_JOURNAL_LIMIT)
        flush(journal);
    else if (ut_journal_position(journal) > journal->limit)
        announce_flush(journal);
    return journal->window;
}

uint64_t ut_journal_append_slowly(struct ut_journal *journal, enum ut_event_type type, uint32_t id,
                                  uint64_t now, const uint64_t *payload)
{
    if (!make_room(journal))
        return 0;
    if (now - journal->last > UINT32_MAX)
        put_time(journal, now);
    return put(journal, type, id, now, payload);
}

/* A TIME event makes the reader forget what the writer may have got wrong. */
void ut_journal_repair(struct ut_journal *journal)
{
    if (journal->window && make_room(journal))
        put_time(journal, journal->last);
}

void ut_journal_void(struct ut_journal *journal, uint64_t position)
{
    struct ut_spool_retraction retraction = { journal->location->index, .position = position };
    struct ut_guest guest;

    if (!journal->window)
        return;
    if (position >= journal->flushed) {
        *ut_journal_word(journal, position) |= UT_WORD_VOID;
        return;
    }
    ut_guest_begin(&guest);
    ut_spool_add(UT_BLOCK_RETRACTION, &retraction, sizeof retraction);
    ut_guest_end(&guest);
}
