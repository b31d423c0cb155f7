/* A node's sketch is one of its messages. */
#include "tool/tracks/messages.h"

/* Messages that stay under way for long could lead a query into every leaf. */
enum { MOST_LEAVES_OUTSIDE = 256 };

char *ut_message_end_encode(char *at, const struct ut_message_end *end, uint64_t base_ns)
{
    at = ut_put_number(at, ut_offset_between(base_ns, end->ns));
    at = ut_put_number(at, ut_offset_between(end->ns, end->other_ns));
    at = ut_put_number(at, (uint64_t)(end->other + 1) << 1 | end->is_send);
    return ut_put_number(ut_put_number(at, end->tag), UT_MIN(end->bytes, UT_LARGEST_NUMBER));
}

void ut_message_end_decode(const char **at, struct ut_message_end *end)
{
    end->ns = ut_time_at_offset(end->ns, ut_take_number(at));
    end->other_ns = ut_time_at_offset(end->ns, ut_take_number(at));

    uint64_t other = ut_take_number(at);

    end->other = (uint32_t)(other >> 1) - 1;
    end->is_send = other & 1;
    end->tag = (uint32_t)ut_take_number(at);
    end->bytes = ut_take_number(at);
}

#define EACH_END(message, encoded)                                                                 \
    struct ut_message_end message = { 0 };                                                         \
    for (struct ut_encoded left = (encoded);                                                       \
         left.at != left.end && (ut_message_end_decode(&left.at, &(message)), true);)

static struct ut_time_range reach_of(const struct ut_message_end *end)
{
    return (struct ut_time_range){ UT_MIN(end->ns, end->other_ns), UT_MAX(end->ns, end->other_ns) };
}

void ut_message_end_put(struct ut_track_writer *writer, const struct ut_message_end *end)
{
    ut_track_end_record(writer, ut_message_end_encode(ut_track_room(writer), end, writer->last_ns),
                        (struct ut_time_range){ end->ns, end->ns }, reach_of(end));
}

static void sketch(const struct ut_node *node, struct ut_bytes *bytes)
{
    uint64_t chosen = ut_hash_word(ut_hash_word(node->own.to_ns + node->level)) % node->count;
    struct ut_encoded children = node->new_children;
    struct ut_node child;
    char record[UT_MOST_RECORD_BYTES + UT_NUMBER_BYTES];

    if (node->level > 0) {
        while (ut_node_take(&children, &child) && chosen >= child.count)
            chosen -= child.count;
        ut_bytes_put(bytes, child.sketch.at, (size_t)(child.sketch.end - child.sketch.at));
        return;
    }

    EACH_END(end, ut_records_of(node)) {
        if (chosen-- == 0)
            ut_bytes_put(bytes, record, (size_t)(ut_message_end_encode(record, &end, 0) - record));
    }
}

static void count_message(struct ut_totals *totals, uint64_t key, uint64_t bytes)
{
    uint64_t *amounts = ut_amounts_of(totals, key);

    amounts[UT_MESSAGE_COUNT]++;
    amounts[UT_MESSAGE_BYTES] += bytes;
}

static void add_up(const struct ut_node *leaf, struct ut_time_range range, struct ut_totals *totals)
{
    EACH_END(end, ut_records_of(leaf)) {
        if (!end.is_send || end.ns < range.from_ns || end.ns >= range.to_ns)
            continue;
        count_message(totals, ut_size_class_of(end.bytes), end.bytes);
        if (end.other != UT_NONE)
            count_message(totals, UT_KEY_OF_RECEIVER(end.other), end.bytes);
    }
}

const struct ut_track_type ut_messages_track = { sketch, add_up };

struct reader {
    struct ut_time_range range;
    uint64_t stride;
    uint32_t leaves_outside;
    struct ut_message_ends *ends;
};

/* Takes an end that stands for `weight` of them, with a chance to match. */
static void offer(struct reader *reader, const struct ut_message_end *end, uint64_t weight)
{
    uint64_t random = ut_hash_word(ut_hash_word(end->ns + 1) + end->other + weight);

    if (random % reader->stride < weight && ut_ranges_meet(reach_of(end), reader->range))
        *UT_NEXT(reader->ends) = *end;
}

static bool read_node(void *context, const struct ut_node *node)
{
    struct reader *reader = context;
    bool is_sketched =
        node->count <= reader->stride && ut_range_is_within(node->own, reader->range);

    if (!ut_ranges_meet(node->reach, reader->range))
        return false;
    if (!ut_ranges_meet(node->own, reader->range)) {
        if (reader->leaves_outside == MOST_LEAVES_OUTSIDE)
            return false;
        reader->leaves_outside += node->level == 0;
    }

    struct ut_encoded records = is_sketched ? node->sketch : ut_records_of(node);

    EACH_END(end, records)
        offer(reader, &end, is_sketched ? node->count : 1);
    return !is_sketched;
}

void ut_messages_read(struct ut_track track, struct ut_time_range range, uint64_t stride,
                      struct ut_message_ends *ends)
{
    ut_track_visit(track, read_node, &(struct reader){ range, .stride = stride, .ends = ends });
}
