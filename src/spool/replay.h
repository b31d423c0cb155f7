/* Reads one location's events in order, a window at a time. In place of windows that were
 * overwritten, it hands out their recap. */
#ifndef UT_REPLAY_H
#define UT_REPLAY_H

#include "spool/decode.h"
#include "spool/reader.h"

/* Large: keep it off the stack. */
struct ut_replay {
    const struct ut_spool_reader *spool;
    const struct ut_location_view *location;
    const char *problem; /* why the events ended early, or NULL */
    uint64_t sequence, ticks;
    uint64_t tail;  /* see ut_journal_tail */
    uint64_t limit; /* the position at which it ends */
    size_t next, end;
    size_t recap_end;                /* in the window after overwritten ones; else 0 */
    struct ut_clock_reading flushed; /* of the last window from the journal file; or zero */
    uint32_t left, ticks_to_leave;   /* of a leave that the last repeat has stood for too */
    struct ut_repeats repeats;
    struct ut_spool_window window;
};

void ut_replay_start(struct ut_replay *replay, const struct ut_spool_reader *spool,
                     uint32_t location);

/* Starts at the window of the location's position, and reads on through the later windows that the
 * journal file may have if the state is a copy. It ends with a problem. */
void ut_replay_start_beyond(struct ut_replay *replay, const struct ut_spool_reader *spool,
                            uint32_t location);

UT_INLINE void ut_replay_take_short(struct ut_replay *replay, struct ut_event *event, uint32_t word)
{
    event->type = ut_short_event_type(word);
    event->id = ut_short_event_id(word);
    event->ticks = replay->ticks += word >> 16;
    replay->next++;
    if (event->type == UT_EVENT_ENTER)
        replay->repeats.entered = event->id;
}

UT_INLINE void ut_replay_take_leave(struct ut_replay *replay, struct ut_event *event)
{
    event->type = UT_EVENT_LEAVE;
    event->id = replay->left;
    event->ticks = replay->ticks += replay->ticks_to_leave;
    replay->left = 0;
}

bool ut_replay_next_slowly(struct ut_replay *replay, struct ut_event *event);

/* Returns false at the end. TIME, WINDOW_END and void events are not handed out. */
UT_INLINE bool ut_replay_next(struct ut_replay *replay, struct ut_event *event)
{
    uint32_t word = replay->next < replay->end ? replay->window.words[replay->next] : 0;

    if (UT_UNLIKELY(replay->left || !(word & UT_WORD_SHORT) ||
                    !ut_spool_defines(replay->spool, ut_short_event_id(word), UT_KIND_REGION)))
        return ut_replay_next_slowly(replay, event);
    ut_replay_take_short(replay, event, word);
    return true;
}

/* The rest of the window, for a reader that takes short events from it without a call for each.
 * That reader must check their ids itself. */
struct ut_replay_cursor {
    const uint32_t *next, *end;
    uint64_t ticks;   /* of the event before `next` */
    uint32_t entered; /* by the last short enter */
};

UT_INLINE struct ut_replay_cursor ut_replay_get_cursor(const struct ut_replay *replay)
{
    const uint32_t *words = replay->window.words;
    size_t end = replay->left || replay->problem ? replay->next : replay->end;

    return (struct ut_replay_cursor){ words + replay->next, words + end, replay->ticks,
                                      replay->repeats.entered };
}

UT_INLINE void ut_replay_set_cursor(struct ut_replay *replay, struct ut_replay_cursor cursor)
{
    replay->next = (size_t)(cursor.next - replay->window.words);
    replay->ticks = cursor.ticks;
    replay->repeats.entered = cursor.entered;
}

/* The position just after the last event that was handed out. */
static inline uint64_t ut_replay_position(const struct ut_replay *replay)
{
    return replay->sequence ? (replay->sequence - 1) * UT_WINDOW_WORDS + replay->next : 0;
}

/* Whether that event comes after overwritten windows, or is of their recap. */
static inline bool ut_replay_is_in_tail(const struct ut_replay *replay)
{
    return replay->tail > 0 && replay->sequence > replay->tail;
}

static inline bool ut_replay_is_in_recap(const struct ut_replay *replay)
{
    return replay->next <= replay->recap_end;
}

#endif
