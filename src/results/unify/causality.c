#include "results/unify/causality.h"

#include "base/hash.h"
#include "results/unify/messages.h"

/* These bound a rank's memory. Past the first, both ends leave out the same messages. */
enum { MOST_ENDS = 1 << 17, MOST_CHANNELS = 1 << 17 };

/* MPI keeps a channel's messages in order, so the nth send belongs to the nth receive. */
static void collect(const struct ut_unified_rank *rank, struct ut_messages *messages,
                    uint64_t one_in, struct ut_message_ends *ends)
{
    struct ut_map counts = { 0 };
    struct ut_message message;

    while (ut_messages_next(messages, &message)) {
        uint64_t channel = ut_hash_bytes(0, &message.channel, sizeof message.channel) | 3;
        uint64_t side = channel ^ message.is_receive;
        struct ut_map_slot *count = counts.count < MOST_CHANNELS ? ut_map_obtain(&counts, side)
                                                                 : ut_map_find(&counts, side);
        uint64_t key = count ? ut_hash_word(channel + 4 * count->number++) : 0;
        struct ut_message_end end = {
            key << 1 | message.is_receive,
            ut_timeline_ns(&rank->processes.items->timeline, message.ticks), rank->clock
        };

        if (count && ut_hash_word(key) % one_in == 0)
            UT_PUSH(ends, end);
    }
    ut_map_free(&counts);
}

/* Moves to `leaving` the ends whose meeting place differs from `rank` in a bit of `mask`. */
static void split(struct ut_message_ends *ends, uint32_t rank, uint32_t mask,
                  struct ut_message_ends *leaving)
{
    struct ut_message_end *items = ends->items;
    size_t kept = 0;

    for (size_t i = 0; i < ends->count; i++) {
        if (((items[i].key >> 1) ^ rank) & mask)
            UT_PUSH(leaving, items[i]);
        else
            items[kept++] = items[i];
    }
    ends->count = kept;
}

static void take_in(const struct ut_transport *transport, uint32_t from,
                    struct ut_message_ends *ends)
{
    struct ut_bytes arrived = { 0 };

    ut_tree_receive(transport, from, &arrived);
    ends->failed |= arrived.failed;
    UT_PUSH_ALL(ends, arrived.data, arrived.size / sizeof *ends->items);
    ut_bytes_free(&arrived);
}

/* Brings the two ends of each message to one rank, along the edges of a hypercube. */
static void bring_together(const struct ut_transport *transport, struct ut_message_ends *ends)
{
    uint32_t rank = transport->rank, corners = 1;

    while (corners <= transport->size / 2)
        corners *= 2;
    if (rank >= corners) {
        ut_tree_send(transport, rank - corners, UT_BYTES_OF(*ends));
        ends->count = 0;
        return;
    }
    if (rank + corners < transport->size)
        take_in(transport, rank + corners, ends);
    for (uint32_t bit = 1; bit < corners; bit *= 2) {
        struct ut_message_ends leaving = { 0 };

        split(ends, rank, bit, &leaving);
        if (rank & bit)
            take_in(transport, rank ^ bit, ends);
        ut_tree_send(transport, rank ^ bit, UT_BYTES_OF(leaving));
        if (!(rank & bit))
            take_in(transport, rank ^ bit, ends);
        UT_VECTOR_FREE(&leaving);
    }
}

static int by_key(const void *one, const void *other)
{
    const struct ut_message_end *a = one, *b = other;

    return UT_COMPARE(a->key, b->key);
}

struct ut_causality ut_causality_check(struct ut_unified_rank *rank,
                                       const struct ut_transport *transport)
{
    struct ut_unified *unified = rank->processes.items;
    const struct ut_spool_header *header = unified->spool->header;
    struct ut_causality found = { 0 };
    struct ut_message_ends ends = { 0 };
    struct ut_messages messages;

    if (!ut_tree_all(transport,
                     header->gaps & UT_GAP_MISSING ||
                         (header->mode == UT_MODE_TRACE && !(header->gaps & UT_GAP_MESSAGES))))
        return found;

    bool is_open = ut_messages_open(&messages, unified);
    uint64_t one_in = 1 + messages.count / MOST_ENDS;

    ut_tree_maximum(transport, &one_in, 1);
    collect(rank, &messages, one_in, &ends);
    ut_messages_close(&messages);
    bring_together(transport, &ends);
    UT_VECTOR_SORT(&ends, by_key);
    if (ut_tree_all(transport, is_open && !ends.failed) &&
        ut_fit_clocks(transport, &ends, unified->counts[UT_KIND_CLOCK], rank->clock,
                      &unified->timeline, &found))
        found.one_in = one_in;
    ut_unified_align(rank);
    UT_VECTOR_FREE(&ends);
    return found;
}
