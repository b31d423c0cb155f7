/* A node's sketch is its span, and the enters and leaves that matter outside it: those without a
 * partner in the node, and those around its sample. Sketches mix just as pieces do. */
#include "tool/tracks/calls.h"

#include "base/amounts.h"
#include "tool/trace/trace.h"

enum { KIND_BITS = 4, STATE_BITS = 4, CHANGE_BITS = 2 };

/* In records. */
enum { WORK_OF_SKETCH = 4, WORK_OF_BLOCK = 200 };

UT_INLINE char *put_piece(char *at, const struct ut_time_piece *piece)
{
    at = ut_put_number(at, piece->ns << CHANGE_BITS | piece->change);
    at = ut_put_number(at, ((uint64_t)piece->path << 1 | piece->is_critical) << KIND_BITS |
                               piece->kind);
    return ut_kind_is_waiting(piece->kind)
               ? ut_put_number(at, (uint64_t)(piece->awaited + 1) << STATE_BITS | piece->wait_state)
               : at;
}

/* Replaces a piece by the one after it. */
UT_INLINE void take_piece(const char **at, struct ut_time_piece *piece)
{
    uint64_t head = ut_take_number(at), state = ut_take_number(at);

    piece->from_ns += piece->ns;
    piece->ns = head >> CHANGE_BITS;
    piece->change = head % (1 << CHANGE_BITS);
    piece->kind = state % (1 << KIND_BITS);
    piece->is_critical = state >> KIND_BITS & 1;
    piece->path = (uint32_t)(state >> (KIND_BITS + 1));
    if (ut_kind_is_waiting(piece->kind)) {
        uint64_t wait = ut_take_number(at);

        piece->wait_state = wait % (1 << STATE_BITS);
        piece->awaited = (uint32_t)(wait >> STATE_BITS) - 1;
    }
}

#define EACH_PIECE(piece, leaf)                                                                    \
    struct ut_time_piece piece = { .from_ns = (leaf)->own.from_ns };                               \
    for (struct ut_encoded left = ut_records_of(leaf);                                             \
         left.at != left.end && (take_piece(&left.at, &(piece)), true);)

void ut_time_piece_put(struct ut_track_writer *writer, const struct ut_time_piece *piece)
{
    struct ut_time_range own = { piece->from_ns, piece->from_ns + piece->ns };

    ut_track_end_record(writer, put_piece(ut_track_room(writer), piece), own, own);
}

static void add_up(const struct ut_node *leaf, struct ut_time_range range, struct ut_totals *totals)
{
    uint64_t of[UT_TIME_KINDS] = { 0 };

    EACH_PIECE(piece, leaf) {
        uint64_t ns = ut_minus(UT_MIN(piece.from_ns + piece.ns, range.to_ns),
                               UT_MAX(piece.from_ns, range.from_ns));
        bool is_entered = piece.change == UT_STACK_GROWS && piece.from_ns >= range.from_ns &&
                          piece.from_ns < range.to_ns;

        if (ns == 0 && !is_entered)
            continue;

        uint64_t *amounts = ut_amounts_of(totals, UT_KEY_OF_PATH(piece.path));

        of[piece.kind] += ns;
        amounts[UT_EXCLUSIVE_NS] += ns;
        amounts[UT_ENTERS] += is_entered;
        amounts[UT_WAITING_NS] += ut_kind_is_waiting(piece.kind) ? ns : 0;
        amounts[UT_CRITICAL_NS] += piece.is_critical ? ns : 0;
    }
    for (unsigned kind = 0; kind < UT_TIME_KINDS; kind++) {
        if (of[kind] > 0)
            ut_amounts_of(totals, kind)[UT_EXCLUSIVE_NS] += of[kind];
    }
}

/* A span while it grows. */
struct mix {
    struct ut_time_span span;
    bool has_sample;
    bool wants_calls;
    struct ut_enters_and_leaves calls;
};

/* A call that has nothing left inside it goes, unless it is open at the sample. */
UT_INLINE void add_change(struct mix *mix, struct ut_enter_or_leave change)
{
    uint64_t instant = mix->span.sample.from_ns;

    if (change.path == UT_NONE && mix->calls.count > 0 && UT_LAST(mix->calls).path != UT_NONE &&
        !(mix->has_sample && UT_LAST(mix->calls).ns <= instant && instant < change.ns))
        mix->calls.count--;
    else
        *UT_NEXT(&mix->calls) = change;
}

/* Lengthens the span, and gives whether the new part is to supply its sample. Hashing the time
 * chooses alike in every query, and does not fall into step with a loop. */
UT_INLINE bool lengthen(struct mix *mix, uint64_t from_ns, uint64_t ns, uint32_t level)
{
    struct ut_time_span *span = &mix->span;
    uint64_t random = ut_hash_word(ut_hash_word(from_ns + level + 1)) >> 11;

    span->is_mixed |= span->ns > 0 && ns > 0;
    span->from_ns = span->ns > 0 ? span->from_ns : from_ns;
    span->ns += ns;
    return (double)(int64_t)random * 0x1p-53 * (double)(int64_t)span->ns < (double)(int64_t)ns;
}

static void replace_sample(struct mix *mix, const struct ut_time_piece *sample)
{
    size_t count = mix->calls.count;

    mix->span.sample = *sample;
    mix->has_sample = true;
    mix->calls.count = 0;
    for (size_t i = 0; i < count; i++)
        add_change(mix, mix->calls.items[i]);
}

/* Outside the range, only the enters and leaves count. */
UT_INLINE void add_piece(struct mix *mix, const struct ut_time_piece *piece, bool is_inside)
{
    if (is_inside) {
        if (lengthen(mix, piece->from_ns, piece->ns, 0))
            replace_sample(mix, piece);
        mix->span.of[piece->kind] += piece->ns;
        mix->span.of[UT_ON_CRITICAL_PATH] += piece->is_critical ? piece->ns : 0;
    }
    if (mix->wants_calls && piece->change != UT_STACK_STAYS)
        add_change(mix,
                   (struct ut_enter_or_leave){
                       piece->from_ns, piece->change == UT_STACK_SHRINKS ? UT_NONE : piece->path });
}

static void add_sketch(struct mix *mix, const struct ut_node *node, bool is_inside)
{
    const char *at = node->sketch.at;
    uint64_t kinds = ut_take_number(&at), ns = node->own.from_ns;
    struct ut_time_piece sample = { .from_ns = ns + ut_take_number(&at) };

    take_piece(&at, &sample);
    if (is_inside && lengthen(mix, ns, node->own.to_ns - ns, node->level + 1))
        replace_sample(mix, &sample);
    mix->span.is_mixed |= is_inside;
    for (; kinds != 0; kinds &= kinds - 1) {
        uint64_t amount = ut_take_number(&at);

        mix->span.of[__builtin_ctzll(kinds)] += is_inside ? amount : 0;
    }
    while (mix->wants_calls && at < node->sketch.end) {
        ns += ut_take_number(&at);
        add_change(mix, (struct ut_enter_or_leave){ ns, (uint32_t)ut_take_number(&at) - 1 });
    }
}

static void sketch(const struct ut_node *node, struct ut_bytes *bytes)
{
    struct mix mix = { .span.sample.from_ns = node->own.from_ns, .wants_calls = true };
    struct ut_encoded children = node->new_children;
    uint64_t kinds = 0, ns = node->own.from_ns;
    char sample[UT_MOST_RECORD_BYTES];

    EACH_PIECE(piece, node)
        add_piece(&mix, &piece, true);
    for (struct ut_node child; ut_node_take(&children, &child);)
        add_sketch(&mix, &child, true);
    for (unsigned kind = 0; kind <= UT_TIME_KINDS; kind++)
        kinds |= (uint64_t)(mix.span.of[kind] > 0) << kind;
    ut_bytes_put_number(bytes, kinds);
    ut_bytes_put_number(bytes, mix.span.sample.from_ns - ns);
    ut_bytes_put(bytes, sample, (size_t)(put_piece(sample, &mix.span.sample) - sample));
    for (; kinds != 0; kinds &= kinds - 1)
        ut_bytes_put_number(bytes, mix.span.of[__builtin_ctzll(kinds)]);
    UT_FOR_EACH(change, mix.calls) {
        ut_bytes_put_number(bytes, change->ns - ns);
        ut_bytes_put_number(bytes, (uint32_t)(change->path + 1));
        ns = change->ns;
    }
    UT_VECTOR_FREE(&mix.calls);
}

const struct ut_track_type ut_calls_track = { sketch, add_up };

struct lane_reader {
    struct ut_lane *lane;
    struct ut_resolution resolution;
    uint32_t most_depth, depth;
    struct mix mix;
    uint64_t mix_until; /* what begins from then on starts a new span */
};

static void end_span(struct lane_reader *reader)
{
    struct mix *mix = &reader->mix;

    if (mix->span.ns > 0) {
        *UT_NEXT(&reader->lane->spans) = mix->span;
        mix->span = (struct ut_time_span){ 0 };
    }
    UT_FOR_EACH(change, mix->calls) {
        if ((change->path == UT_NONE ? --reader->depth : reader->depth++) < reader->most_depth)
            *UT_NEXT(&reader->lane->calls) = *change;
    }
    mix->has_sample = false;
    mix->calls.count = 0;
}

UT_INLINE bool overlaps(const struct lane_reader *reader, uint64_t from_ns, uint64_t to_ns)
{
    return ut_ranges_meet((struct ut_time_range){ from_ns, to_ns }, reader->resolution.range);
}

/* Cells lie at multiples of their length, so panning does not change the spans. */
UT_INLINE void make_way(struct lane_reader *reader, uint64_t from_ns, uint64_t ns)
{
    uint64_t cell_ns = reader->resolution.cell_ns;

    if (from_ns < reader->mix_until && ns < cell_ns)
        return;
    end_span(reader);
    reader->mix_until = ns >= cell_ns ? 0 : from_ns - from_ns % cell_ns + cell_ns;
}

static bool read_node(void *context, const struct ut_node *node)
{
    struct lane_reader *reader = context;
    uint64_t ns = node->own.to_ns - node->own.from_ns;
    bool is_inside = overlaps(reader, node->own.from_ns, node->own.to_ns);

    if (!is_inside || ns < reader->resolution.cell_ns) {
        if (is_inside)
            make_way(reader, node->own.from_ns, ns);
        if (is_inside || reader->mix.wants_calls)
            add_sketch(&reader->mix, node, is_inside);
        reader->lane->work += WORK_OF_SKETCH;
        return false;
    }
    reader->lane->work += node->level > 0 ? WORK_OF_BLOCK : node->count;
    if (node->level > 0)
        return true;

    EACH_PIECE(piece, node) {
        is_inside = overlaps(reader, piece.from_ns, piece.from_ns + piece.ns);
        if (is_inside)
            make_way(reader, piece.from_ns, piece.ns);
        add_piece(&reader->mix, &piece, is_inside);
    }
    return false;
}

void ut_lane_read(struct ut_lane *lane, struct ut_track track, struct ut_resolution resolution,
                  uint32_t depth)
{
    struct lane_reader reader = { lane, resolution, depth, .mix.wants_calls = depth > 0 };

    lane->spans.count = lane->calls.count = 0;
    lane->work = WORK_OF_BLOCK;
    ut_track_visit(track, read_node, &reader);
    end_span(&reader);
    UT_VECTOR_FREE(&reader.mix.calls);
}

void ut_lane_free(struct ut_lane *lane)
{
    UT_VECTOR_FREE(&lane->spans);
    UT_VECTOR_FREE(&lane->calls);
}

struct search {
    struct ut_track track;
    struct ut_time_range range; /* ends at what has been found */
    const bool *is_wanted;
    struct ut_totals totals;
};

static bool search_node(void *context, const struct ut_node *node)
{
    struct search *search = context;

    if (node->own.to_ns < search->range.from_ns || node->own.from_ns >= search->range.to_ns)
        return false;
    if (node->level == 0) {
        EACH_PIECE(piece, node) {
            if (piece.change == UT_STACK_GROWS && search->is_wanted[piece.path] &&
                piece.from_ns >= search->range.from_ns)
                search->range.to_ns = UT_MIN(search->range.to_ns, piece.from_ns);
        }
        return false;
    }
    ut_totals_clear(&search->totals);
    ut_node_add_totals(search->track, node, &search->totals);
    UT_FOR_EACH(total, search->totals.list) {
        if (total->amounts[UT_ENTERS] > 0 && search->is_wanted[total->key - UT_KEY_OF_PATH(0)])
            return true;
    }
    return false;
}

uint64_t ut_calls_find_enter(struct ut_track track, struct ut_time_range range,
                             const bool *is_wanted)
{
    struct search search = { track, range, .is_wanted = is_wanted };

    ut_track_visit(track, search_node, &search);
    ut_totals_free(&search.totals);
    return search.range.to_ns;
}
