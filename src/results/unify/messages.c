#include "results/unify/messages.h"

#include "results/unify/kept_events.h"

#include <stdlib.h>

struct stream {
    struct ut_kept_events *events;
    struct ut_event next;
};

static bool is_receive(const struct ut_event *event)
{
    return event->type == UT_EVENT_RECV || event->type == UT_EVENT_IRECV;
}

static bool advance(struct stream *stream)
{
    struct ut_event *event = &stream->next;

    while (ut_kept_events_next(stream->events, event)) {
        if (is_receive(event) || event->type == UT_EVENT_SEND || event->type == UT_EVENT_ISEND)
            return true;
    }
    return false;
}

static void free_stream(struct stream *stream)
{
    ut_kept_events_free(stream->events);
    free(stream->events);
}

static bool add_stream(struct ut_messages *messages, uint32_t location)
{
    const struct ut_unified *unified = messages->unified;
    struct stream stream = { .events = malloc(sizeof *stream.events) };

    if (!stream.events)
        return false;
    ut_kept_events_start(stream.events, unified->spool, &unified->cut, location);

    struct stream *kept = advance(&stream) ? UT_EXTEND(&messages->streams, 1) : NULL;

    if (kept)
        *kept = stream;
    else
        free_stream(&stream);
    return !messages->streams.failed;
}

bool ut_messages_open(struct ut_messages *messages, const struct ut_unified *unified)
{
    bool is_whole = true;

    *messages = (struct ut_messages){ .unified = unified };
    for (uint32_t i = 0; is_whole && i < unified->spool->locations.count; i++)
        is_whole = add_stream(messages, i);
    return is_whole;
}

static const struct ut_rank_run *runs_of(const struct ut_spool_reader *spool, uint32_t group,
                                         size_t *count)
{
    const struct ut_definition_view *view = &spool->definitions.items[group];

    *count = view->size / sizeof(struct ut_rank_run);
    return (const struct ut_rank_run *)(const void *)view->bytes;
}

static bool has_member(const struct ut_spool_reader *spool, uint32_t group, int64_t rank)
{
    size_t count;
    const struct ut_rank_run *runs = runs_of(spool, group, &count);

    for (size_t i = 0; i < count; i++) {
        int64_t place = runs[i].stride ? (rank - runs[i].first) / runs[i].stride : 0;

        if (place >= 0 && place < runs[i].count && runs[i].first + place * runs[i].stride == rank)
            return true;
    }
    return false;
}

/* A group without runs is the rank itself. */
uint32_t ut_world_rank_of(const struct ut_spool_reader *spool, uint32_t comm, int64_t peer)
{
    const struct ut_definition_key *key = &spool->definitions.items[comm].key;
    bool faces_other =
        key->comm.other_group && has_member(spool, key->comm.group, spool->header->rank);
    size_t count;
    const struct ut_rank_run *runs =
        runs_of(spool, faces_other ? key->comm.other_group : key->comm.group, &count);

    for (size_t i = 0; i < count; peer -= runs[i++].count) {
        if (peer < runs[i].count)
            return (uint32_t)(runs[i].first + peer * runs[i].stride);
    }
    return spool->header->rank;
}

bool ut_messages_next(struct ut_messages *messages, struct ut_message *message)
{
    const struct ut_spool_reader *spool = messages->unified->spool;
    struct stream *streams = messages->streams.items, *earliest = streams;
    size_t count = messages->streams.count;

    if (count == 0)
        return false;
    for (size_t i = 1; i < count; i++)
        earliest = streams[i].next.ticks < earliest->next.ticks ? &streams[i] : earliest;

    const struct ut_event *event = &earliest->next;
    uint32_t peer = ut_world_rank_of(spool, event->id, UT_HIGH(event->payload[0]));

    message->is_receive = is_receive(event);
    message->ticks = event->ticks;
    message->channel.sender = message->is_receive ? peer : spool->header->rank;
    message->channel.receiver = message->is_receive ? spool->header->rank : peer;
    message->channel.comm = ut_unified_ordinal(messages->unified, event->id);
    message->channel.tag = UT_LOW(event->payload[0]);
    if (!advance(earliest)) {
        free_stream(earliest);
        *earliest = streams[count - 1];
        messages->streams.count--;
    }
    return true;
}

void ut_messages_close(struct ut_messages *messages)
{
    for (size_t i = 0; i < messages->streams.count; i++)
        free_stream(&messages->streams.items[i]);
    UT_VECTOR_FREE(&messages->streams);
}
