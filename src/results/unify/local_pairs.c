#include "results/unify/local_pairs.h"

#include "results/unify/kept_events.h"
#include "spool/sequences.h"

/* Beside the order of an open request. */
#define IS_SEND (UINT64_C(1) << 63)

struct transfer {
    uint64_t key, position; /* the key is 0 if there is none */
    uint32_t location;
    bool is_end;
    enum ut_trace_part part;
};

struct stream {
    uint32_t location;
    struct ut_parted_event next;
    struct transfer transfer; /* the newest that has begun, and not ended */
    struct ut_parted_events *events;
};

struct walk {
    struct ut_cut *cut;
    bool is_rank, failed;
    void (*take)(const struct ut_sequence_record *record, void *context);
    void *context;
    uint64_t order;
    bool tail_has_starts;                        /* of a receive or a collective */
    struct ut_map open_requests[UT_TRACE_PARTS]; /* id -> order */
    struct ut_map open_transfers;                /* key -> index */
    struct UT_VECTOR(struct transfer) transfers; /* that a thread has not ended by itself at once */
    struct UT_VECTOR(struct stream) streams;
};

static uint64_t *number_in(struct walk *walk, struct ut_map *map, uint64_t key)
{
    static uint64_t unused;
    struct ut_map_slot *slot = key ? ut_map_obtain(map, key) : NULL;

    walk->failed |= key && !slot;
    return slot ? &slot->number : &unused;
}

static void pair_later(struct walk *walk, struct transfer transfer)
{
    struct ut_map_slot *open = ut_map_find(&walk->open_transfers, transfer.key);

    if (open && walk->transfers.items[open->number].is_end != transfer.is_end) {
        walk->transfers.items[open->number].key = 0;
        ut_map_remove(&walk->open_transfers, open);
    } else if (UT_PUSH(&walk->transfers, transfer)) {
        *number_in(walk, &walk->open_transfers, transfer.key) = walk->transfers.count - 1;
    }
}

static void take_transfer(struct walk *walk, struct stream *stream, uint64_t request)
{
    const struct ut_parted_event *next = &stream->next;
    struct transfer transfer = {
        ut_hash_word(ut_hash_word(UT_PAIR(next->part, next->event.id)) + request) | 1,
        next->position, stream->location, next->event.type != UT_EVENT_IO_BEGIN, next->part
    };

    if (!transfer.is_end) {
        if (stream->transfer.key)
            pair_later(walk, stream->transfer);
        stream->transfer = transfer;
    } else if (stream->transfer.key == transfer.key) {
        stream->transfer.key = 0;
    } else {
        pair_later(walk, transfer);
    }
}

static struct ut_sequence_record record_of(const struct walk *walk, const struct stream *stream)
{
    const struct ut_parted_event *next = &stream->next;
    uint64_t key = ut_sequence_of(next->event.type, next->event.id, next->event.payload[0]);

    return (struct ut_sequence_record){
        .key = walk->is_rank || UT_SEQUENCE_KIND(key) == UT_TEAMS ? key : 0,
        .tag = ut_sequence_tag(key, next->event.payload[0]),
        .part = next->part,
        .location = stream->location,
        .position = next->position,
        .start = next->beginning ? next->beginning : next->position,
        .request = ut_request_of(&next->event),
        .order = walk->order,
    };
}

/* Gives whether the event must wait for its turn among those of all threads. */
static bool take_at_once(struct walk *walk, struct stream *stream)
{
    const struct ut_event *event = &stream->next.event;
    bool is_kept = stream->next.part != UT_GAP;

    if (event->type == UT_EVENT_ENTER || event->type == UT_EVENT_LEAVE)
        return false;

    struct ut_sequence_record record = record_of(walk, stream);

    if (is_kept && (record.request || (record.key && event->type != UT_EVENT_TEAM_END)))
        return true;
    walk->order++;
    if (record.key)
        walk->take(&record, walk->context);
    else if (is_kept && event->type == UT_EVENT_THREAD_CREATE)
        *number_in(walk, &walk->cut->threads, event->payload[0] + 1) |= UT_HAS_CREATION;
    else if (is_kept && event->type == UT_EVENT_THREAD_BEGIN)
        *number_in(walk, &walk->cut->threads, event->payload[0] + 1) |= UT_HAS_BEGINNING;
    else if (is_kept && event->type == UT_EVENT_IO_BEGIN)
        take_transfer(walk, stream, event->payload[2]);
    else if (is_kept && (event->type == UT_EVENT_IO_DONE || event->type == UT_EVENT_IO_CANCELLED))
        take_transfer(walk, stream, event->payload[event->type == UT_EVENT_IO_DONE]);
    return false;
}

static bool starts_request(enum ut_event_type type)
{
    return type == UT_EVENT_ISEND || type == UT_EVENT_IRECV_POSTED ||
           type == UT_EVENT_ICOLLECTIVE_POSTED;
}

static void follow_request(struct walk *walk, enum ut_event_type type,
                           struct ut_sequence_record *record)
{
    struct ut_map *requests = &walk->open_requests[record->part];
    struct ut_map_slot *open = ut_map_find(requests, record->request);

    if (starts_request(type)) {
        *number_in(walk, requests, record->request) =
            record->order | (type == UT_EVENT_ISEND ? IS_SEND : 0);
    } else if (!open) {
        record->order = 0;
        record->is_overtaken = walk->tail_has_starts;
        *number_in(walk, &walk->cut->requests[record->part], record->request) =
            record->key ? UT_START_AT_END : UT_DROP;
    } else if (type != UT_EVENT_REQUEST_TESTED) {
        record->order = open->number;
        ut_map_remove(requests, open);
    }
}

static void take_in_turn(struct walk *walk, const struct stream *stream)
{
    enum ut_event_type type = stream->next.event.type;
    struct ut_sequence_record record = record_of(walk, stream);

    walk->order++;
    if (record.request)
        follow_request(walk, type, &record);
    if (record.key)
        walk->take(&record, walk->context);
    walk->tail_has_starts |= record.part == UT_TAIL && type != UT_EVENT_SEND &&
                             type != UT_EVENT_ISEND && (!record.request || starts_request(type));
}

/* At its end, a stream lets go of its large buffer. */
static bool advance(struct walk *walk, struct stream *stream)
{
    while (ut_parted_events_next(stream->events, &stream->next)) {
        if (take_at_once(walk, stream))
            return true;
    }
    if (stream->transfer.key)
        pair_later(walk, stream->transfer);
    ut_parted_events_free(stream->events);
    free(stream->events);
    return false;
}

static void add_stream(struct walk *walk, const struct ut_spool_reader *spool, uint32_t location)
{
    struct stream *stream = UT_EXTEND(&walk->streams, 1);

    if (stream && (stream->events = malloc(sizeof *stream->events))) {
        stream->location = location;
        ut_parted_events_start(stream->events, spool, walk->cut, location);
        walk->streams.count -= !advance(walk, stream);
    } else {
        walk->streams.count -= stream != NULL;
        walk->failed = true;
    }
}

static void merge_streams(struct walk *walk)
{
    while (walk->streams.count > 0) {
        struct stream *earliest = walk->streams.items;

        UT_FOR_EACH(stream, walk->streams)
            earliest = stream->next.event.ticks < earliest->next.event.ticks ? stream : earliest;
        take_in_turn(walk, earliest);
        if (!advance(walk, earliest))
            *earliest = walk->streams.items[--walk->streams.count];
    }
}

/* What has not ended in the tail was under way when the job was killed, and stays. */
static void edit_unpaired(struct walk *walk)
{
    struct ut_cut *cut = walk->cut;

    UT_EACH_SLOT(open, walk->open_requests[UT_HEAD])
        *number_in(walk, &cut->requests[UT_HEAD], open->key) =
            open->number & IS_SEND ? UT_END_AT_START : UT_DROP;
    UT_FOR_EACH(transfer, walk->transfers) {
        if (transfer->key && (transfer->is_end || transfer->part == UT_HEAD))
            *number_in(walk, &cut->positions.items[transfer->location], transfer->position) =
                UT_DROP;
    }
}

bool ut_local_pairs_settle(struct ut_unified *unified,
                           void (*take)(const struct ut_sequence_record *record, void *context),
                           void *context)
{
    struct ut_cut *cut = &unified->cut;
    struct walk walk = { cut, unified->number == 0, .take = take, context, .order = 1 };
    size_t locations = unified->spool->locations.count;

    if (cut->positions.count < locations && !UT_EXTEND(&cut->positions, locations))
        return false;
    for (uint32_t i = 0; i < locations; i++)
        add_stream(&walk, unified->spool, i);
    merge_streams(&walk);
    edit_unpaired(&walk);
    walk.failed |= walk.transfers.failed;
    for (size_t i = 0; i < UT_TRACE_PARTS; i++)
        ut_map_free(&walk.open_requests[i]);
    ut_map_free(&walk.open_transfers);
    UT_VECTOR_FREE(&walk.transfers);
    UT_VECTOR_FREE(&walk.streams);
    return !walk.failed;
}
