/* One thread's events, appended to its window in the spool. Only the owning thread calls in. */
#ifndef UT_JOURNAL_H
#define UT_JOURNAL_H

#include "spool/encode.h"

#include <stdbool.h>

struct ut_journal {
    struct ut_spool_window *window; /* NULL if the thread is not traced */
    uint64_t used;                  /* words of the window */
    uint64_t limit;                 /* past this many, an event takes the slow path */
    uint64_t flushed;               /* words of the windows before it */
    uint64_t last;                  /* ticks of the newest event */
    uint64_t after_repeat;          /* `used`, if the newest event is a repeat of one word */
    struct ut_spool_location *location;
    struct ut_flight_recorder *recorder; /* NULL until the location's head has ended */
    uint64_t flush_start, flush_end;     /* ticks of the newest flush */
    struct ut_repeats repeats;
};

/* UT_SHOWN_STALL_NS in ticks. */
extern UT_HIDDEN uint64_t ut_stall_ticks;

/* For a zeroed one. Call it inside a ut_guest bracket. */
bool ut_journal_init(struct ut_journal *journal, struct ut_spool_location *location);

/* Takes back the record at a position. */
void ut_journal_void(struct ut_journal *journal, uint64_t position);

/* After a jump out of an event, which the reader may or may not get. */
void ut_journal_repair(struct ut_journal *journal);

/* Adds time that the thread has lost to the writing of the spool, and has just ended, to its
 * overhead. The trace shows it if it is long. */
void ut_journal_note_stall(struct ut_journal *journal, uint64_t start, uint64_t end);

uint64_t ut_journal_append_slowly(struct ut_journal *journal, const struct ut_event *event);

UT_INLINE uint64_t ut_journal_advance(struct ut_journal *journal, uint64_t now, size_t words)
{
    uint64_t position = journal->flushed + journal->used;

    journal->last = now;
    journal->used += words;
    atomic_store_explicit(&journal->location->position, position + words, memory_order_release);
    return position + 1;
}

/* The word for an event that needs only one; or 0. */
UT_INLINE uint32_t ut_journal_single_word(struct ut_journal *journal, enum ut_event_type type,
                                          uint32_t id, uint64_t ticks, const uint64_t *payload,
                                          unsigned payload_words)
{
    struct ut_repeats *repeats = &journal->repeats;

    if (!ut_can_repeat(type)) {
        if (type == UT_EVENT_ENTER)
            repeats->entered = id;
        return UT_LIKELY(ticks < UT_SHORT_TICKS && id < UT_SHORT_IDS)
                   ? ut_short_word(type, id, (uint32_t)ticks)
                   : 0;
    }

    struct ut_record_step step = ut_repeats_step(repeats, type, id, payload, payload_words);
    uint32_t distance =
        ut_repeats_distance(repeats, ut_repeats_slot(&step, payload_words), &step, payload_words);

    if (UT_UNLIKELY(distance == 0 || ticks >= UT_REPEAT_TICKS_FOLLOW))
        return 0;
    ut_repeats_follow(repeats, type, payload, payload_words);
    journal->after_repeat = journal->used + 1;
    return ut_repeat_word(distance, (uint32_t)ticks);
}

/* `now` must not be before the previous event. Gives the event's position plus 1, or 0 if it is not
 * traced. */
UT_INLINE uint64_t ut_journal_append(struct ut_journal *journal, enum ut_event_type type,
                                     uint32_t id, uint64_t now, const uint64_t *payload,
                                     unsigned payload_words)
{
    if (!journal->window)
        return 0;

    uint32_t word = UT_LIKELY(journal->used <= journal->limit)
                        ? ut_journal_single_word(journal, type, id, now - journal->last, payload,
                                                 payload_words)
                        : 0;

    if (UT_LIKELY(word)) {
        journal->window->words[journal->used] = word;
        return ut_journal_advance(journal, now, 1);
    }

    struct ut_event event;

    event.type = type;
    event.id = id;
    event.ticks = now;
#pragma GCC unroll 4
    for (unsigned i = 0; i < payload_words; i++)
        event.payload[i] = payload[i];
    return ut_journal_append_slowly(journal, &event);
}

/* Appends the leave of a wrapped call, which often shares a word with the call's last record. */
UT_INLINE void ut_journal_append_return(struct ut_journal *journal, uint32_t region, uint64_t now)
{
    if (journal->window && journal->after_repeat == journal->used &&
        journal->repeats.entered == region &&
        ut_repeat_add_leave(&journal->window->words[journal->used - 1], now - journal->last)) {
        journal->last = now;
        journal->after_repeat = 0;
    } else {
        ut_journal_append(journal, UT_EVENT_LEAVE, region, now, NULL, 0);
    }
}

#endif
