#include "tool/analysis/history.h"

#include <math.h>

enum { ALL_ENTRIES = 1 << 21, FEWEST_ENTRIES = 256, MOST_ENTRIES = 2048 };

/* Of a location's entries, one part in so many stays exact, and one span may have so many. */
enum { RECENT_PART = 4, SPAN_PART = 48 };

/* A span lasts at most one part in this many of its age, unless it is a single step. */
enum { AGE_PER_SPAN = 2 };

void ut_history_room_start(struct ut_history_room *room, const uint32_t *timed_keys,
                           uint32_t locations)
{
    *room = (struct ut_history_room){
        timed_keys, .entries = UT_MAX(UT_MIN(ALL_ENTRIES / locations, MOST_ENTRIES), FEWEST_ENTRIES)
    };
}

void ut_history_room_free(struct ut_history_room *room)
{
    UT_VECTOR_FREE(&room->span);
    UT_VECTOR_FREE(&room->kept);
}

static int largest_first(const void *one, const void *other)
{
    const struct ut_history_entry *a = one, *b = other;

    return fabsf(a->ns) != fabsf(b->ns) ? UT_COMPARE(fabsf(b->ns), fabsf(a->ns))
                                        : UT_COMPARE(a->key, b->key);
}

static struct ut_history_entry *find_in_span(const struct ut_history_room *room, uint32_t key)
{
    UT_FOR_EACH(entry, room->span) {
        if (entry->key == key)
            return entry;
    }
    return NULL;
}

/* The smallest frames go to their traced path, and the smallest of the rest are forgotten. */
static void shorten_span(struct ut_history_room *room, size_t most)
{
    size_t count = room->span.count;

    UT_VECTOR_SORT(&room->span, largest_first);
    room->span.count = most / 2;
    for (size_t i = most / 2; i < count; i++) {
        struct ut_history_entry entry = room->span.items[i], *same;

        entry.key = UT_IS_WAITING_KEY(entry.key) ? entry.key : room->timed_keys[entry.key];
        if ((same = find_in_span(room, entry.key)))
            same->ns += entry.ns;
        else if (room->span.count < most)
            room->span.items[room->span.count++] = entry;
    }
}

/* Sums the newest entries before `end` into one span, and gives the first of them. */
static size_t sum_span(struct ut_history_room *room, const struct ut_history_entry *entries,
                       size_t end, uint64_t now)
{
    uint64_t to = entries[end - 1].to, from = entries[end - 1].from;
    uint64_t earliest = UT_MIN(ut_minus(to, ut_minus(now, to) / AGE_PER_SPAN), from);
    size_t most = room->entries / SPAN_PART;

    room->span.count = 0;
    for (; end > 1 && entries[end - 1].from >= earliest; end--) {
        struct ut_history_entry *same = find_in_span(room, entries[end - 1].key);

        from = UT_MIN(from, entries[end - 1].from);
        if (same)
            same->ns += entries[end - 1].ns;
        else
            *UT_NEXT(&room->span) = entries[end - 1];
        if (room->span.count == 2 * most)
            shorten_span(room, most);
    }
    if (room->span.count > most)
        shorten_span(room, most);
    UT_FOR_EACH(entry, room->span)
        *UT_NEXT(&room->kept) = (struct ut_history_entry){ from, to, entry->ns, entry->key };
    return end;
}

void ut_history_thin_out(struct ut_history *history, struct ut_history_room *room)
{
    struct ut_history_entry *entries = history->entries.items;
    size_t count = history->entries.count, recent = count, first = 1;

    while (recent > 1 && count - recent < room->entries / RECENT_PART &&
           entries[recent - 1].to > history->needed_since)
        recent--;
    room->kept.count = 0;
    for (size_t end = recent; entries[end - 1].to > history->needed_since;)
        end = sum_span(room, entries, end, entries[count - 1].to);
    while (room->kept.count > 0)
        entries[first++] = room->kept.items[--room->kept.count];
    memmove(entries + first, entries + recent, (count - recent) * sizeof *entries);
    history->entries.count = first + count - recent;
    history->limit = UT_MAX(room->entries - room->entries / 8, history->entries.count * 3 / 2);
}
