/* One thread's events, appended to its window in the spool. Only the owning thread calls in. */
#ifndef UT_JOURNAL_H
#define UT_JOURNAL_H

#include "spool/encode.h"

#include <stdbool.h>

struct ut_journal {
    struct ut_spool_window *window; /* NULL if the thread is not traced */
    uintptr_t origin;               /* the address that the word at position 0 would have */
    uint64_t limit;                 /* past this position, an event takes the slow path */
    uint64_t flushed;               /* the position of the window's first word */
    uint64_t last;                  /* ticks of the newest event */
    uint64_t after_repeat;          /* the position, if the newest event is a repeat of one word */
    struct ut_spool_location *location;
    struct ut_flight_recorder *recorder; /* NULL until the location's head has ended */
    uint64_t flush_start, flush_end;     /* ticks of the newest flush */
    struct ut_repeats repeats;
};

/* UT_SHOWN_STALL_NS in ticks. */
extern UT_HIDDEN uint64_t ut_stall_ticks;

/* For a zeroed one. Call it inside a ut_guest bracket. */
bool ut_journal_init(struct ut_journal *journal, struct ut_spool_location *location);

/* Gives a journal whose location is set a window that is empty, and whose first word has the
 * location's position. */
void ut_journal_use_window(struct ut_journal *journal, struct ut_spool_window *window);

/* Takes back the record at a position. */
void ut_journal_void(struct ut_journal *journal, uint64_t position);

/* After a jump out of an event, which the reader may or may not get. */
void ut_journal_repair(struct ut_journal *journal);

/* Adds time that the thread has lost to the writing of the spool, and has just ended, to its
 * overhead. The trace shows it if it is long. */
void ut_journal_note_stall(struct ut_journal *journal, uint64_t start, uint64_t end);

uint64_t ut_journal_append_slowly(struct ut_journal *journal, enum ut_event_type type, uint32_t id,
                                  uint64_t now, const uint64_t *payload);

UT_INLINE uint64_t ut_journal_position(const struct ut_journal *journal)
{
    return atomic_load_explicit(&journal->location->position, memory_order_relaxed);
}

UT_INLINE uint32_t *ut_journal_word(const struct ut_journal *journal, uint64_t position)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return (uint32_t *)(journal->origin + position * sizeof(uint32_t));
}

/* For a slow path. If that got the caller's payload, the fast path would store it in memory too. */
UT_INLINE const uint64_t *ut_copy_payload(uint64_t *copy, const uint64_t *payload, unsigned words)
{
#pragma GCC unroll 4
    for (unsigned i = 0; i < words; i++)
        copy[i] = payload[i];
    return words > 0 ? copy : NULL;
}

/* Finds the word for an event that needs only one. False if it needs more. */
UT_INLINE bool ut_journal_single_word(struct ut_repeats *repeats, enum ut_event_type type,
                                      uint32_t id, uint64_t ticks, const uint64_t *payload,
                                      unsigned payload_words, uint32_t *word)
{
    if (!ut_can_repeat(type)) {
        if (type == UT_EVENT_ENTER)
            repeats->entered = id;
        *word = ut_short_word(type, id, (uint32_t)ticks);
        return UT_LIKELY(ticks < UT_SHORT_TICKS) && UT_LIKELY(id < UT_SHORT_IDS);
    }

    struct ut_record_step step = ut_repeats_step(repeats, type, id, payload, payload_words);
    uint32_t distance;

    if (UT_UNLIKELY(ticks >= UT_REPEAT_TICKS_FOLLOW) ||
        !ut_repeats_find(repeats, ut_repeats_slot(&step, payload_words), &step, payload_words,
                         &distance))
        return false;
    ut_repeats_follow(repeats, type, payload, payload_words);
    *word = ut_repeat_word(distance, (uint32_t)ticks);
    return true;
}

/* `now` must not be before the previous event. Gives the event's position plus 1, or 0 if it is not
 * traced. */
UT_INLINE uint64_t ut_journal_append(struct ut_journal *journal, enum ut_event_type type,
                                     uint32_t id, uint64_t now, const uint64_t *payload,
                                     unsigned payload_words)
{
    if (!journal->window)
        return 0;

    struct ut_spool_location *location = journal->location;
    uint64_t position = atomic_load_explicit(&location->position, memory_order_relaxed);
    uint32_t word;

    if (UT_LIKELY(position <= journal->limit) &&
        ut_journal_single_word(&journal->repeats, type, id, now - journal->last, payload,
                               payload_words, &word)) {
        *ut_journal_word(journal, position++) = word;
        journal->last = now;
        if (ut_can_repeat(type))
            journal->after_repeat = position;
        atomic_store_explicit(&location->position, position, memory_order_release);
        return position;
    }

    uint64_t copy[UT_MAX_PAYLOAD];

    return ut_journal_append_slowly(journal, type, id, now,
                                    ut_copy_payload(copy, payload, payload_words));
}

/* Appends the leave of a wrapped call, which often shares a word with the call's last record. */
UT_INLINE void ut_journal_append_return(struct ut_journal *journal, uint32_t region, uint64_t now)
{
    if (!journal->window)
        return;
    if (UT_LIKELY(journal->after_repeat == ut_journal_position(journal) &&
                  journal->repeats.entered == region) &&
        ut_repeat_add_leave(ut_journal_word(journal, journal->after_repeat - 1),
                            now - journal->last)) {
        journal->last = now;
        journal->after_repeat = 0;
    } else {
        ut_journal_append(journal, UT_EVENT_LEAVE, region, now, NULL, 0);
    }
}

#endif
