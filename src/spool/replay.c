#include "spool/replay.h"

#include "base/files.h"
#include "spool/checksums.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define SHAPE(type, words, kind) { words, kind },
static const struct {
    uint8_t words, kind;
} shapes[] = { UT_EVENT_LIST(SHAPE) };

void ut_replay_start(struct ut_replay *replay, const struct ut_spool_reader *spool,
                     uint32_t location)
{
    memset(replay, 0, offsetof(struct ut_replay, window));
    replay->spool = spool;
    replay->location = &spool->locations.items[location];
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

    memcpy(replay->window.words, location->window->words, replay->end * sizeof(uint32_t));
    atomic_thread_fence(memory_order_acquire);
    return atomic_load(&location->live->position) / UT_WINDOW_WORDS == replay->sequence;
}

static bool read_slot(struct ut_replay *replay, uint64_t slot)
{
    const char *path = replay->spool->journal_path;
    int fd = path ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW)
                  : replay->spool->journal_fd;
    size_t size = offsetof(struct ut_spool_window, words) + replay->end * sizeof(uint32_t);
    uint64_t offset = slot * sizeof replay->window;
    bool is_read = ut_read_at(fd, &replay->window, size, offset);

    /* A checksum covers the whole window, which may have events later than a checkpoint. */
    if (is_read && replay->window.checksum && size < sizeof replay->window)
        is_read = ut_read_at(fd, (char *)&replay->window + size, sizeof replay->window - size,
                             offset + size);
    if (path && fd >= 0)
        close(fd);
    return is_read;
}

static bool read_flushed_window(struct ut_replay *replay)
{
    struct ut_spool_window *window = &replay->window;
    uint64_t slot = replay->sequence == 0 ? replay->location->live->first_slot : replay->slot;

    if (!read_slot(replay, slot))
        return fail(replay, "the journal is missing or cut short");
    if (window->location != replay->location->live->index || window->sequence != replay->sequence ||
        (window->checksum && window->checksum != ut_window_checksum(window)))
        return fail(replay, "the journal is damaged");
    replay->slot = window->next_slot;
    replay->flushed = window->flushed;
    return true;
}

static bool load_window(struct ut_replay *replay)
{
    uint64_t start = replay->sequence * UT_WINDOW_WORDS;

    if (start >= replay->location->position)
        return false;
    replay->next = 0;
    replay->end = UT_MIN(replay->location->position - start, UT_WINDOW_WORDS);

    bool loaded =
        (replay->end < UT_WINDOW_WORDS && replay->location->window && copy_newest_window(replay)) ||
        read_flushed_window(replay);

    replay->sequence++;
    return loaded;
}

static void decode_short(struct ut_replay *replay, struct ut_event *event)
{
    uint32_t word = replay->window.words[replay->next++];

    event->type = word & UT_WORD_LEAVE ? UT_EVENT_LEAVE : UT_EVENT_ENTER;
    event->id = (word >> 2) % UT_SHORT_IDS;
    replay->ticks += word >> 16;
}

/* False if the event is not one to hand out. */
static bool decode_long(struct ut_replay *replay, struct ut_event *event)
{
    const uint32_t *words = &replay->window.words[replay->next];
    unsigned type = words[0] % UT_WORD_VOID >> 1;
    uint64_t position = (replay->sequence - 1) * UT_WINDOW_WORDS + replay->next;

    if (type >= UT_EVENT_TYPES ||
        UT_LONG_EVENT_WORDS(shapes[type].words) > replay->end - replay->next)
        return fail(replay, "the journal is damaged");
    event->type = type;
    event->id = words[0] >> 8;
    memcpy(event->payload, &words[UT_LONG_EVENT_WORDS(0)], shapes[type].words * sizeof(uint64_t));
    replay->next += UT_LONG_EVENT_WORDS(shapes[type].words);
    replay->ticks += words[1];

    if (type == UT_EVENT_WINDOW_END)
        replay->next = replay->end;
    else if (type == UT_EVENT_TIME)
        replay->ticks = UT_MAX(replay->ticks, event->payload[0]);
    return type != UT_EVENT_WINDOW_END && type != UT_EVENT_TIME && !(words[0] & UT_WORD_VOID) &&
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
        return ut_spool_defines(replay->spool, event->id, shapes[event->type].kind) ||
               fail(replay, "an event names something that is not defined");
    }
    return false;
}
