#include "tool/index/link/turns.h"

/* If one in so many locations is concerned, it is quicker to go through all. */
enum { MANY_PART = 8 };

void ut_turns_start(struct ut_turns *turns, uint32_t locations)
{
    for (*turns = (struct ut_turns){ .leaves = 1, .locations = locations };
         turns->leaves < locations;)
        turns->leaves *= 2;
    turns->tree = UT_NEW(struct ut_turn, 2 * (size_t)turns->leaves);
    turns->queue = UT_NEW(uint32_t, turns->leaves);
    turns->marks = UT_NEW(struct ut_turn_marks, locations);
    ut_must(UT_EXTEND(&turns->changed, turns->leaves));
    turns->changed.count = 0;
    for (size_t node = 1; node < 2 * (size_t)turns->leaves; node++)
        turns->tree[node] = (struct ut_turn){ UT_NO_TURN, (uint32_t)(node - turns->leaves) };
}

void ut_turns_free(struct ut_turns *turns)
{
    free(turns->tree);
    free(turns->queue);
    free(turns->marks);
    UT_VECTOR_FREE(&turns->changed);
}

void ut_turns_begin_round(struct ut_turns *turns)
{
    uint32_t place = turns->first;

    turns->round_end = turns->end;
    if ((size_t)(turns->end - place) * MANY_PART <= turns->locations)
        return;
    for (uint32_t location = 0; place != turns->end; location++) {
        turns->queue[place & (turns->leaves - 1)] = location;
        place += turns->marks[location].is_queued;
    }
}

void ut_turns_replay_all(struct ut_turns *turns)
{
    struct ut_turn *tree = turns->tree;
    bool has_many = turns->changed.count * MANY_PART > turns->leaves;

    UT_FOR_EACH(location, turns->changed) {
        turns->marks[*location].is_changed = false;
        if (!has_many)
            ut_turns_replay(turns, *location, ut_turns_key(turns, *location));
    }
    for (size_t node = turns->leaves; has_many && --node > 0;)
        tree[node] = tree[2 * node + (tree[2 * node + 1].key < tree[2 * node].key)];
}
