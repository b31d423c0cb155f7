/* Decides which location goes on next. In general, that is the one whose next event is the
 * earliest. A step whose partners are all there may end before its time. Such steps come from a
 * queue, in rounds. A large round is in the order of the locations, which the processor's caches
 * favour. */
#ifndef UT_INDEX_TURNS_H
#define UT_INDEX_TURNS_H

#include "base/must.h"

#define UT_NO_TURN UINT64_MAX

struct ut_turn {
    uint64_t key;
    uint32_t location;
};

struct ut_turns {
    /* A tournament: each node has the smallest key below it. The leaves are the locations. */
    struct ut_turn *tree;
    uint32_t leaves, locations;
    struct ut_ids changed; /* locations whose keys the nodes above them lack */
    uint32_t *queue;       /* a ring */
    uint32_t first, end, round_end;
    struct ut_turn_marks {
        bool is_changed, is_queued;
    } * marks;
};

void ut_turns_start(struct ut_turns *turns, uint32_t locations);
void ut_turns_free(struct ut_turns *turns);

/* Brings the tournament up to date. The caller then empties the list of changed locations. */
void ut_turns_replay_all(struct ut_turns *turns);

UT_INLINE uint64_t ut_turns_key(const struct ut_turns *turns, uint32_t location)
{
    return turns->tree[(size_t)turns->leaves + location].key;
}

UT_INLINE void ut_turns_set(struct ut_turns *turns, uint32_t location, uint64_t key)
{
    turns->tree[(size_t)turns->leaves + location].key = key;
    if (!turns->marks[location].is_changed)
        turns->changed.items[turns->changed.count++] = location;
    turns->marks[location].is_changed = true;
}

UT_INLINE void ut_turns_enqueue(struct ut_turns *turns, uint32_t location)
{
    if (!turns->marks[location].is_queued)
        turns->queue[turns->end++ & (turns->leaves - 1)] = location;
    turns->marks[location].is_queued = true;
}

/* The location that is so many places behind the queue's first, or else any. */
UT_INLINE uint32_t ut_turns_peek(const struct ut_turns *turns, uint32_t places)
{
    return turns->queue[(turns->first + places) & (turns->leaves - 1)];
}

void ut_turns_begin_round(struct ut_turns *turns);

UT_INLINE uint32_t ut_turns_dequeue(struct ut_turns *turns)
{
    if (UT_UNLIKELY(turns->first == turns->round_end))
        ut_turns_begin_round(turns);

    uint32_t location = turns->queue[turns->first++ & (turns->leaves - 1)];

    turns->marks[location].is_queued = false;
    return location;
}

/* Sets a key if no other has changed, or as one of all that have. */
UT_INLINE void ut_turns_replay(struct ut_turns *turns, uint32_t location, uint64_t key)
{
    struct ut_turn *tree = turns->tree;
    size_t node = (size_t)turns->leaves + location;

    for (tree[node].key = key; node > 1;) {
        uint64_t other_key = tree[node ^ 1].key;
        uint32_t other = tree[node ^ 1].location;
        uint32_t loses = 0 - (uint32_t)(other_key < key); /* a branch would be a guess */

        key = UT_MIN(other_key, key);
        location ^= (location ^ other) & loses;
        node /= 2;
        tree[node] = (struct ut_turn){ key, location };
    }
}

#endif
