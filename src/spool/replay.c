#include "spool/replay.h"

#include "spool/journal_index.h"

#include <string.h>

#define KIND(type, words, kind) kind,
static const uint8_t kinds[] = { UT_EVENT_LIST(KIND) };

void ut_replay_start(struct ut_replay *replay, const struct ut_spool_reader *spool,
                     uint32_t location)
{
    memset(replay, 0, offsetof(struct ut_replay, window));
    replay->spool = spool;
    replay->location = &spool->locations.items[location];
    replay->tail = ut_journal_tail(spool, replay->location);
    replay->limit = replay->location->position;
}

void ut_replay_start_beyond(struct ut_replay *replay, const struct ut_spool_reader *spool,
                            uint32_t location)
{
    ut_replay_start(replay, spool, location);
    replay->sequence = replay->limit / UT_WINDOW_WORDS;
    replay->tail = 0;
    replay->limit = UINT64_MAX;
}

static bool fail(struct ut_replay *replay, const char *problem)
{
    replay->problem = problem;
    replay->end = replay->left = 0;
    return false;
}

/* False if the window has been flushed and reused, perhaps while we were copying it. */
static bool copy_newest_window(struct ut_replay *replay)
{
    const struct ut_location_view *location = replay->location;

    memcpy(&replay->window, location->window,
           offsetof(struct ut_spool_window, words) + replay->end * sizeof(uint32_t));
    atomic_thread_fence(memory_order_acquire);
    return atomic_load(&location->live->position) / UT_WINDOW_WORDS == replay->sequence;
}

static bool read_flushed_window(struct ut_replay *replay)
{
    replay->problem = ut_journal_read_window(replay->spool, replay->location, replay->sequence,
                                             replay->end, &replay->window);
    if (!replay->problem)
        replay->flushed = replay->window.flushed;
    return !replay->problem;
}

static bool load_window(struct ut_replay *replay)
{
    bool skips = replay->tail > 0 && replay->sequence == replay->location->live->head_windows;
    uint64_t start = (skips ? replay->tail : replay->sequence) * UT_WINDOW_WORDS;

    if (start >= replay->limit)
        return false;
    replay->sequence = start / UT_WINDOW_WORDS;
    replay->next = 0;
    replay->end = UT_MIN(replay->limit - start, UT_WINDOW_WORDS);

    bool loaded =
        (replay->end < UT_WINDOW_WORDS && replay->location->window && copy_newest_window(replay)) ||
        read_flushed_window(replay);

    replay->recap_end = loaded && skips ? replay->window.recap_words : 0;
    replay->end = loaded ? replay->end : 0;
    ut_repeats_forget(&replay->repeats);
    replay->sequence++;
    return loaded;
}

/* False if the event is not one to hand out. */
static bool decode_long(struct ut_replay *replay, struct ut_event *event)
{
    uint64_t position = (replay->sequence - 1) * UT_WINDOW_WORDS + replay->next;
    struct ut_decoded decoded =
        ut_decode(&replay->repeats, &replay->window.words[replay->next], replay->end - replay->next,
                  replay->next < replay->window.recap_words, event);

    if (decoded.words == 0)
        return fail(replay, "the journal is damaged");
    replay->next += decoded.words;
    replay->ticks += decoded.ticks;
    replay->left = decoded.left;
    replay->ticks_to_leave = decoded.ticks_to_leave;

    if (event->type == UT_EVENT_WINDOW_END)
        replay->next = replay->end;
    else if (event->type == UT_EVENT_TIME)
        replay->ticks = UT_MAX(replay->ticks, event->payload[0]);
    return event->type != UT_EVENT_WINDOW_END && event->type != UT_EVENT_TIME &&
           (!decoded.is_void || ut_replay_is_in_recap(replay)) &&
           !ut_map_find(&replay->location->retracted, position + 1);
}

bool ut_replay_next_slowly(struct ut_replay *replay, struct ut_event *event)
{
    while (!replay->problem &&
           (replay->left || replay->next < replay->end || load_window(replay))) {
        if (replay->left)
            ut_replay_take_leave(replay, event);
        else if (replay->window.words[replay->next] & UT_WORD_SHORT)
            ut_replay_take_short(replay, event, replay->window.words[replay->next]);
        else if (!decode_long(replay, event))
            continue;
        event->ticks = replay->ticks;
        if (ut_spool_defines(replay->spool, event->id, kinds[event->type]))
            return true;
        fail(replay, "an event names something that is not defined");
    }
    return false;
}
