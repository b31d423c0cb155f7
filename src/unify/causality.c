#include "unify/causality.h"

#include "base/hash.h"
#include "unify/messages.h"

#include <stdlib.h>

/* These bound a rank's memory. Past the first, both ends leave out the same messages. */
enum { MOST_ENDS = 1 << 17, MOST_CHANNELS = 1 << 17 };

/* Each round of moves reaches one host further, and gains little if all messages lie in a short
 * part of the job. The margin outweighs rounding. */
enum { MOST_ROUNDS_TO_HALVE = 256, MARGIN_NS = 16 };

/* Two hosts may be off in opposite ways, and more so before the first measurement. */
enum { MOST_ERRORS = 4 };

/* A time in the job is told as one of this many steps. */
enum { STEPS = 1024 };

/* The lowest bit of the key tells a receive from its send. */
struct end {
    uint64_t key, ns;
    uint64_t clock;
};

/* MPI keeps a channel's messages in order, so the nth send belongs to the nth receive. */
static void collect(const struct ut_unified *unified, struct ut_messages *messages, uint64_t one_in,
                    struct ut_bytes *ends)
{
    struct ut_map counts = { 0 };
    struct ut_message message;

    while (ut_messages_next(messages, &message)) {
        uint64_t channel = ut_hash_bytes(0, &message.channel, sizeof message.channel) | 3;
        uint64_t side = channel ^ message.is_receive;
        struct ut_map_slot *count = counts.count < MOST_CHANNELS ? ut_map_obtain(&counts, side)
                                                                 : ut_map_find(&counts, side);
        uint64_t key = count ? ut_hash_word(channel + 4 * count->number++) : 0;
        struct end end = { key << 1 | message.is_receive,
                           ut_timeline_ns(&unified->timeline, message.ticks), unified->clock };

        if (count && ut_hash_word(key) % one_in == 0)
            ut_bytes_put(ends, &end, sizeof end);
    }
    ut_map_free(&counts);
}

/* Moves to `leaving` the ends whose meeting place differs from `rank` in a bit of `mask`. */
static void split(struct ut_bytes *ends, uint32_t rank, uint32_t mask, struct ut_bytes *leaving)
{
    struct end *items = UT_ITEMS(*ends, struct end);
    size_t kept = 0;

    for (size_t i = 0; i < UT_ITEM_COUNT(*ends, struct end); i++) {
        if (((items[i].key >> 1) ^ rank) & mask)
            ut_bytes_put(leaving, &items[i], sizeof *items);
        else
            items[kept++] = items[i];
    }
    ends->size = kept * sizeof *items;
}

static void take_in(const struct ut_transport *transport, uint32_t from, struct ut_bytes *ends)
{
    struct ut_bytes arrived = { 0 };

    ut_tree_receive(transport, from, &arrived);
    ends->failed |= arrived.failed;
    ut_bytes_put(ends, arrived.data, arrived.size);
    ut_bytes_free(&arrived);
}

/* Brings the two ends of each message to one rank, along the edges of a hypercube. */
static void bring_together(const struct ut_transport *transport, struct ut_bytes *ends)
{
    uint32_t rank = transport->rank, corners = 1;

    while (corners <= transport->size / 2)
        corners *= 2;
    if (rank >= corners) {
        ut_tree_send(transport, rank - corners, ends);
        ends->size = 0;
        return;
    }
    if (rank + corners < transport->size)
        take_in(transport, rank + corners, ends);
    for (uint32_t bit = 1; bit < corners; bit *= 2) {
        struct ut_bytes leaving = { 0 };

        split(ends, rank, bit, &leaving);
        if (rank & bit)
            take_in(transport, rank ^ bit, ends);
        ut_tree_send(transport, rank ^ bit, &leaving);
        if (!(rank & bit))
            take_in(transport, rank ^ bit, ends);
        ut_bytes_free(&leaving);
    }
}

static int by_key(const void *one, const void *other)
{
    const struct end *a = one, *b = other;

    return (a->key > b->key) - (a->key < b->key);
}

/* Nanoseconds for one host at the job's start and at its end. */
struct at_ends {
    uint64_t ns[2];
};

struct settling {
    const struct ut_transport *transport;
    const struct ut_bytes *ends;
    uint32_t hosts;
    uint64_t length_ns;
    uint64_t stretch_ns;   /* the most by which the moves change a message's flight */
    uint64_t slack_ns;     /* that a message between hosts must have, once they move */
    struct at_ends *moves; /* by host; linear in between */
    uint64_t *earliest; /* by host: how early its worst receive comes, times STEPS, plus its step */
};

static uint64_t moved(const struct settling *settling, const struct end *end)
{
    const uint64_t *move = settling->moves[end->clock].ns;

    return end->ns + ut_timeline_move_at(move[0], move[1], settling->length_ns, (int64_t)end->ns);
}

/* Collective. */
static struct ut_causality compare(struct settling *settling)
{
    const struct end *items = UT_ITEMS(*settling->ends, struct end);
    uint64_t counts[] = { 0, 0 }, worst_ns = 0, stretch_ns = 0;

    memset(settling->earliest, 0, settling->hosts * sizeof *settling->earliest);
    for (size_t i = 1; i < UT_ITEM_COUNT(*settling->ends, struct end); i++) {
        const struct end *send = &items[i - 1], *receive = &items[i];

        if ((send->key ^ receive->key) != 1)
            continue;

        uint64_t sent = moved(settling, send), received = moved(settling, receive);
        uint64_t *earliest = &settling->earliest[receive->clock];
        uint64_t step = receive->ns / (settling->length_ns / STEPS + 1);

        stretch_ns = UT_MAX(stretch_ns,
                            (uint64_t)llabs((int64_t)(received - receive->ns - (sent - send->ns))));
        sent += send->clock != receive->clock ? settling->slack_ns : 0;
        counts[0]++;
        if (received < sent) {
            counts[1]++;
            worst_ns = UT_MAX(worst_ns, sent - received);
            *earliest = UT_MAX(*earliest, (sent - received) * STEPS + step);
        }
    }
    ut_tree_sum(settling->transport, counts, UT_COUNT_OF(counts));

    uint64_t maxima[] = { worst_ns, stretch_ns };

    ut_tree_maximum(settling->transport, maxima, UT_COUNT_OF(maxima));
    settling->stretch_ns = maxima[1];
    return (
        struct ut_causality){ .checked = counts[0], .reversed = counts[1], .worst_ns = maxima[0] };
}

/* Collective. Each host makes the smallest move that puts its worst receive right, which is the
 * relaxation method for linear inequalities. Returns the largest move so far. */
static uint64_t move_hosts(struct settling *settling)
{
    struct at_ends least = { { UINT64_MAX, UINT64_MAX } };
    uint64_t largest = 0;

    ut_tree_maximum(settling->transport, settling->earliest, settling->hosts);
    for (uint32_t host = 0; host < settling->hosts; host++) {
        uint64_t early = settling->earliest[host] / STEPS, step = settling->earliest[host] % STEPS;
        uint64_t weights[] = { STEPS - step, step };

        for (int end = 0; end < 2; end++) {
            uint64_t *move = &settling->moves[host].ns[end];

            if (early > 0)
                *move += (early + MARGIN_NS) * STEPS * weights[end] /
                         (weights[0] * weights[0] + step * step);
            least.ns[end] = UT_MIN(least.ns[end], *move);
        }
    }
    /* What all hosts have moved alike changes nothing. */
    for (uint32_t host = 0; host < settling->hosts; host++) {
        for (int end = 0; end < 2; end++) {
            settling->moves[host].ns[end] -= least.ns[end];
            largest = UT_MAX(largest, settling->moves[host].ns[end]);
        }
    }
    return largest;
}

static struct ut_causality settle(struct ut_unified *unified, struct settling *settling)
{
    struct ut_causality unmoved = compare(settling), found = unmoved;
    const uint64_t *own = settling->moves[unified->clock].ns;
    uint64_t largest = 0, goal_ns = unmoved.worst_ns / 2;

    settling->slack_ns = MARGIN_NS;
    for (int round = 0; found.reversed > 0; round++) {
        largest = move_hosts(settling);
        found = compare(settling);
        if (round == MOST_ROUNDS_TO_HALVE ||
            settling->stretch_ns > MOST_ERRORS * unified->timeline.clock_error_ns)
            return unmoved;
        if (found.worst_ns <= goal_ns) {
            goal_ns = found.worst_ns / 2;
            round = 0;
        }
    }
    ut_timeline_move(&unified->timeline, own[0], own[1], largest);
    return found;
}

struct ut_causality ut_causality_check(struct ut_unified *unified,
                                       const struct ut_transport *transport)
{
    const struct ut_spool_header *header = unified->spool->header;
    struct ut_causality found = { 0 };
    struct ut_bytes ends = { 0 };
    struct ut_messages messages;

    if (!ut_tree_all(transport,
                     header->gaps & UT_GAP_MISSING ||
                         (header->mode == UT_MODE_TRACE && !(header->gaps & UT_GAP_MESSAGES))))
        return found;

    bool is_open = ut_messages_open(&messages, unified);
    uint64_t one_in = 1 + messages.count / MOST_ENDS;
    uint32_t hosts = unified->counts[UT_KIND_CLOCK];
    struct at_ends *room = calloc(hosts, 2 * sizeof *room);

    ut_tree_maximum(transport, &one_in, 1);
    collect(unified, &messages, one_in, &ends);
    ut_messages_close(&messages);
    bring_together(transport, &ends);
    if (ends.size > 0)
        qsort(ends.data, UT_ITEM_COUNT(ends, struct end), sizeof(struct end), by_key);
    if (ut_tree_all(transport, is_open && room && !ends.failed) && room) {
        struct settling settling = { transport,     &ends,
                                     hosts,         unified->timeline.job_length_ns,
                                     .moves = room, (uint64_t *)(room + hosts) };

        found = settle(unified, &settling);
        found.one_in = one_in;
    }
    free(room);
    ut_bytes_free(&ends);
    return found;
}
