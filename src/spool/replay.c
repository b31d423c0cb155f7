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
    replay->sequence++;
    return loaded;
}

static void decode_short(struct ut_replay *replay, struct ut_event *event)
{
    uint32_t word = replay->window.words[replay->next++];

    event->type = ut_short_event_type(word);
    event->id = ut_short_event_id(word);
    replay->ticks += word >> 16;
}

/* False if the event is not one to hand out. */
static bool decode_long(struct ut_replay *replay, struct ut_event *event)
{
    const uint32_t *words = &replay->window.words[replay->next];
    enum ut_event_type type = ut_long_event_type(words[0]);
    unsigned payload_words = ut_payload_words(type);
    uint64_t position = (replay->sequence - 1) * UT_WINDOW_WORDS + replay->next;

    if (UT_LONG_EVENT_WORDS(payload_words) > replay->end - replay->next)
        return fail(replay, "the journal is damaged");
    event->type = type;
    event->id = ut_long_event_id(words[0]);
    memcpy(event->payload, &words[UT_LONG_EVENT_WORDS(0)], payload_words * sizeof(uint64_t));
    replay->next += UT_LONG_EVENT_WORDS(payload_words);
    replay->ticks += words[1];

    if (type == UT_EVENT_WINDOW_END)
        replay->next = replay->end;
    else if (type == UT_EVENT_TIME)
        replay->ticks = UT_MAX(replay->ticks, event->payload[0]);
    return type != UT_EVENT_WINDOW_END && type != UT_EVENT_TIME &&
           (!(words[0] & UT_WORD_VOID) || ut_replay_is_in_recap(replay)) &&
           !ut_map_find(&replay->location->retracted, position + 1);
}

bool ut_replay_next(struct ut_replay *replay, struct ut_event *event)
{
    while (!replay->problem && (replay->next < replay->end || load_window(replay))) {
        if (replay->window.words[replay->next] & UT_WORD_SHORT)
            decode_short(replay, event);
        else if (!decode_long(replay, event))
            continue;
        event->ticks = replay->ticks;
        return ut_spool_defines(replay->spool, event->id, kinds[event->type]) ||
               fail(replay, "an event names something that is not defined");
    }
    return false;
}
