#include "turns.h"

#include "base/must.h"

enum { LATENCY_NS = 1000, BYTES_PER_NS = 10, DOUBTFUL_NS = 5000 };

void note_turn(struct turns *turns, size_t index, uint64_t ns, uint32_t peer, size_t size)
{
    if (index == turns->count) {
        *UT_APPEND(turns) = (struct turn){ (uint32_t)UT_MIN(ns, UINT32_MAX), peer, size, false };
        return;
    }
    turns->items[index].ns = (uint32_t)UT_MIN(ns, turns->items[index].ns);
    turns->items[index].is_timed_again = true;
}

bool has_doubtful_turn(const struct turns *turns)
{
    UT_FOR_EACH(turn, *turns) {
        if (!turn->is_timed_again && turn->ns > DOUBTFUL_NS)
            return true;
    }
    return false;
}

struct progress {
    struct path path; /* the longest that leads to the start of the turn */
    const struct turn *turn;
};

/* Every message holds up both of its ends. */
static void meet(struct progress *one, struct progress *other)
{
    one->path = other->path = (struct path){
        UT_MAX(one->path.messages, other->path.messages) + 1,
        UT_MAX(one->path.ns + one->turn->ns, other->path.ns + other->turn->ns) + LATENCY_NS +
            one->turn->size / BYTES_PER_NS,
    };
    one->turn++;
    other->turn++;
}

struct path longest_path(const struct turns *by_rank, uint32_t ranks)
{
    struct progress *progress = UT_NEW(struct progress, ranks);
    struct ut_ids ready = { 0 };
    struct path longest = { 0 };

    for (uint32_t rank = 0; rank < ranks; rank++) {
        progress[rank].turn = by_rank[rank].items;
        *UT_APPEND(&ready) = rank;
    }
    while (ready.count > 0) {
        uint32_t rank = ready.items[--ready.count], peer;

        while ((peer = progress[rank].turn->peer) != NO_PEER && progress[peer].turn->peer == rank) {
            meet(&progress[rank], &progress[peer]);
            *UT_APPEND(&ready) = peer;
        }
    }
    for (const struct progress *end = progress; end < progress + ranks; end++) {
        if (end->turn->peer != NO_PEER)
            abort();
        longest.messages = UT_MAX(longest.messages, end->path.messages);
        longest.ns = UT_MAX(longest.ns, end->path.ns + end->turn->ns);
    }
    UT_VECTOR_FREE(&ready);
    free(progress);
    return longest;
}
