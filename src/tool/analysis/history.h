/* What a location has spent its time on, in bounded memory. The recent past is exact, and the
 * older it gets, the longer are the spans in which it is summed. */
#ifndef UT_HISTORY_H
#define UT_HISTORY_H

#include "tool/analysis/pass.h"

/* Waiting is kept by what has caused it. */
#define UT_WAITING_KEY(delay) (UINT32_C(1) << 31 | (delay))
#define UT_IS_WAITING_KEY(key) ((key) >> 31)
#define UT_DELAY_OF_KEY(key) ((key) & ~UT_WAITING_KEY(0))

/* Of the span, `ns` was spent on the key. Entries of one span follow each other. */
struct ut_history_entry {
    uint64_t from, to;
    float ns;
    uint32_t key;
};

struct ut_history {
    struct UT_VECTOR(struct ut_history_entry) entries;
    size_t limit;          /* at which they are thinned out */
    uint64_t needed_since; /* nobody asks for what is older */
};

/* Shared by all locations. */
struct ut_history_room {
    const uint32_t *timed_keys; /* by the key of a piece: that of its traced path */
    size_t entries;             /* for each location */
    struct UT_VECTOR(struct ut_history_entry) span, kept;
};

void ut_history_room_start(struct ut_history_room *room, const uint32_t *timed_keys,
                           uint32_t locations);
void ut_history_room_free(struct ut_history_room *room);
void ut_history_thin_out(struct ut_history *history, struct ut_history_room *room);

/* The first entry ends at time 0, and stops every search. */
static inline void ut_history_start(struct ut_history *history)
{
    *UT_APPEND(&history->entries) = (struct ut_history_entry){ 0 };
}

UT_INLINE void ut_history_add(struct ut_history *history, uint64_t from, uint64_t to, uint32_t key,
                              float ns)
{
    *UT_NEXT(&history->entries) = (struct ut_history_entry){ from, to, ns, key };
}

/* A history of so many entries stays in the processor's cache. */
enum { UT_SHORT_HISTORY = 24 };

/* Nobody will ask for what is older. */
UT_INLINE void ut_history_forget(struct ut_history *history, uint64_t until)
{
    history->needed_since = until;
    history->limit = history->entries.count >= UT_SHORT_HISTORY &&
                             history->entries.items[UT_SHORT_HISTORY / 2].to <= until
                         ? 0
                         : history->limit;
}

/* The entries that a step is likely to read and to add. */
UT_INLINE void ut_history_prefetch(const struct ut_history *history)
{
    enum { OLD = 7, NEW = 5 };
    const struct ut_history_entry *entries = history->entries.items;

    ut_prefetch(entries + ut_minus(history->entries.count, OLD), (OLD + NEW) * sizeof *entries);
    if (history->entries.count >= UT_SHORT_HISTORY - NEW)
        ut_prefetch(entries + UT_SHORT_HISTORY / 2, sizeof *entries);
}

/* The part of an entry that lies between two times. */
UT_INLINE float ut_history_within(const struct ut_history_entry *entry, uint64_t from, uint64_t to)
{
    if (UT_LIKELY(entry->from >= from && entry->to <= to))
        return entry->ns;
    if (entry->from >= to)
        return 0;
    return entry->ns * (float)(int64_t)(UT_MIN(entry->to, to) - UT_MAX(entry->from, from)) /
           (float)(int64_t)(entry->to - entry->from);
}

/* Runs the statement that follows for each entry that ends after a time, the newest first. */
#define UT_EACH_ENTRY_SINCE(entry, history, since)                                                 \
    for (const struct ut_history_entry *(entry) = &UT_LAST((history)->entries);                    \
         (entry)->to > (since); (entry)--)

#endif
