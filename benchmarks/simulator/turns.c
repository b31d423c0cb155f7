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
    size_t turn;
};

/* Passes the rank's next message if its peer is ready for it, and gives that peer, or NO_PEER.
 * Every message holds up both of its ends. */
static uint32_t meet(const struct turns *by_rank, struct progress *progress, uint32_t rank)
{
    struct progress *one = &progress[rank];
    struct turn own = by_rank[rank].items[one->turn];

    if (own.peer == NO_PEER)
        return NO_PEER;

    struct progress *other = &progress[own.peer];
    struct turn theirs = by_rank[own.peer].items[other->turn];

    if (theirs.peer != rank)
        return NO_PEER;
    one->path = other->path = (struct path){
        UT_MAX(one->path.messages, other->path.messages) + 1,
        UT_MAX(one->path.ns + own.ns, other->path.ns + theirs.ns) + LATENCY_NS +
            own.size / BYTES_PER_NS,
    };
    one->turn++;
    other->turn++;
    return own.peer;
}

struct path longest_path(const struct turns *by_rank, uint32_t ranks)
{
    struct progress *progress = UT_NEW(struct progress, ranks);
    struct ut_ids ready = { 0 };
    struct path longest = { 0 };

    for (uint32_t rank = 0; rank < ranks; rank++)
        *UT_APPEND(&ready) = rank;
    while (ready.count > 0) {
        uint32_t rank = ready.items[--ready.count];

        for (uint32_t peer; (peer = meet(by_rank, progress, rank)) != NO_PEER;)
            *UT_APPEND(&ready) = peer;
    }
    for (uint32_t rank = 0; rank < ranks; rank++) {
        struct progress end = progress[rank];

        if (end.turn + 1 != by_rank[rank].count)
            abort();
        longest.messages = UT_MAX(longest.messages, end.path.messages);
        longest.ns = UT_MAX(longest.ns, end.path.ns + UT_LAST(by_rank[rank]).ns);
    }
    UT_VECTOR_FREE(&ready);
    free(progress);
    return longest;
}
