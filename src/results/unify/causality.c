#include "results/unify/causality.h"

#include "base/hash.h"
#include "results/unify/hypercube.h"
#include "results/unify/messages.h"

/* These bound a rank's memory. Past the first, both ends leave out the same messages. */
enum { MOST_ENDS = 1 << 17, MOST_CHANNELS = 1 << 17 };

/* A sample is part of each larger one, so it can be thinned out once its size is known. */
static bool is_sampled(const struct ut_message_end *end, uint64_t largest_hash)
{
    return ut_hash_word(end->key >> 1) <= largest_hash;
}

static void thin_out(struct ut_bytes *ends, uint64_t one_in)
{
    struct ut_message_end *items = (void *)ends->data;
    size_t kept = 0;

    for (size_t i = 0; i < ends->size / sizeof *items; i++) {
        if (is_sampled(&items[i], UINT64_MAX / one_in))
            items[kept++] = items[i];
    }
    ends->size = kept * sizeof *items;
}

/* MPI keeps a channel's messages in order, so the nth send belongs to the nth receive. Gives of how
 * many messages one has been kept. */
static uint64_t collect(const struct ut_unified_rank *rank, struct ut_messages *messages,
                        struct ut_bytes *ends)
{
    uint64_t seen = 0, one_in = 1, largest_hash = UINT64_MAX;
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

        if (count && is_sampled(&end, largest_hash))
            ut_bytes_put(ends, &end, sizeof end);
        if (++seen % MOST_ENDS == 0) {
            largest_hash = UINT64_MAX / ++one_in;
            thin_out(ends, one_in);
        }
    }
    ut_map_free(&counts);
    return one_in;
}

static uint64_t meeting_place(const void *end)
{
    return ((const struct ut_message_end *)end)->key >> 1;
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
    struct ut_bytes routed = { 0 };
    struct ut_messages messages;

    if (!ut_tree_all(transport,
                     header->gaps & UT_GAP_MISSING ||
                         (header->mode == UT_MODE_TRACE && !(header->gaps & UT_GAP_MESSAGES))))
        return found;

    bool is_open = ut_messages_open(&messages, unified);
    uint64_t one_in = collect(rank, &messages, &routed);

    ut_messages_close(&messages);
    ut_tree_maximum(transport, &one_in, 1);
    thin_out(&routed, one_in);
    ut_hypercube_route(transport, &routed, sizeof(struct ut_message_end), meeting_place);

    struct ut_message_ends ends = { .items = (void *)routed.data,
                                    .count = routed.size / sizeof *ends.items };

    UT_VECTOR_SORT(&ends, by_key);
    if (ut_tree_all(transport, is_open && !routed.failed) &&
        ut_fit_clocks(transport, &ends, unified->counts[UT_KIND_CLOCK], rank->clock,
                      &unified->timeline, &found))
        found.one_in = one_in;
    ut_unified_align(rank);
    ut_bytes_free(&routed);
    return found;
}
