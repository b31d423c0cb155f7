/* One location's events, decoded some way ahead. They nest properly, whatever the file says. */
#ifndef UT_TRACE_STREAM_H
#define UT_TRACE_STREAM_H

#include "tool/trace/trace.h"

/* OTF2 tells what a request or a fork is only at its end. If that end is near enough,
 * it is copied into the beginning, which then `is_known`. */
enum ut_trace_type {
    UT_TRACE_MARK,  /* only shows that the location lives */
    UT_TRACE_ENTER, /* id: region; source and stack, or UT_NONE; request: a pthread barrier, or 0 */
    UT_TRACE_LEAVE,
    UT_TRACE_SEND, /* id: communicator; peer, tag, sent; a request if it has one */
    UT_TRACE_SEND_DONE,
    UT_TRACE_RECEIVE_POSTED,
    UT_TRACE_RECEIVE, /* as for a send, with `received` in place of `sent` */
    UT_TRACE_CANCELLED,
    UT_TRACE_COLLECTIVE_BEGIN,
    UT_TRACE_COLLECTIVE_END, /* id: communicator; operation, the root as peer, sent, received */
    UT_TRACE_EPOCH_SYNC,  /* id: window; peer: one of its group; tag: whether it has synchronised */
    UT_TRACE_WINDOW_LOCK, /* id: window; peer, or UT_NONE for all; tag: whether it is exclusive */
    UT_TRACE_WINDOW_UNLOCK,
    UT_TRACE_ACQUIRE, /* request: the lock */
    UT_TRACE_RELEASE,
    UT_TRACE_THREAD_GIVES, /* request: what the other thread takes; at a creation or an end */
    UT_TRACE_THREAD_TAKES,
    UT_TRACE_FORK, /* id, if it is known: the team that it starts */
    UT_TRACE_TEAM, /* id: the archive's own for the team that begins */
    UT_TRACE_PAUSE,
    UT_TRACE_RESUME,
    UT_TRACE_CUT,        /* a pause that lasts to the end */
    UT_TRACE_VALUE,      /* id: metric */
    UT_TRACE_OFF_CORE,   /* no_core_ns or asleep_ns, which has just ended; id: whether it is a stall
                          */
    UT_TRACE_ACCESS,     /* to another rank's window: sent, received */
    UT_TRACE_READ_BEGIN, /* of a file; id: its handle; request */
    UT_TRACE_WRITE_BEGIN,
    UT_TRACE_IO_END,    /* id: the handle; request; sent: the bytes that it has moved */
    UT_TRACE_FILE_USED, /* id: a handle that is opened, moved or closed */
};

/* Who cannot leave a collective before whom. */
enum ut_trace_operation {
    UT_TRACE_BARRIER_OF_RANKS,
    UT_TRACE_ALL_TO_ALL,
    UT_TRACE_FROM_ROOT,
    UT_TRACE_TO_ROOT,
    UT_TRACE_LOOSE,
};

struct ut_trace_event {
    uint64_t time; /* in ticks; a listener is shown nanoseconds */
    uint8_t type, operation;
    bool has_request, is_known;
    uint32_t id;
    union {
        struct {
            uint32_t peer, tag;
        };
        struct {
            uint32_t source, stack;
        };
    };
    union {
        uint64_t sent;
        double value;
        uint64_t no_core_ns;
    };
    union {
        uint64_t received;
        uint64_t since; /* when the time began for which a value is the rate */
        uint64_t asleep_ns;
    };
    uint64_t request;
};

/* A stream's last events are held back, since later ones may still explain them. */
enum { UT_LOOKAHEAD = 64, UT_EVENTS_AT_ONCE = 512, UT_NOTED_REQUESTS = 64 };

/* What an enter's attributes tell of where the call was made. */
struct ut_caller {
    uint32_t source, stack;
};

#define UT_NO_CALLER ((struct ut_caller){ UT_NONE, UT_NONE })

/* What shows only at the end of a file, when its events have been handed on. They should not have
 * been, so all must then be read again with this knowledge. */
enum ut_file_flaw {
    UT_FILE_SOUND,   /* as far as is known */
    UT_FILE_CUT,     /* although it seems to end with its mark; only its whole chunks count */
    UT_FILE_ALTERED, /* it differs from its checksum, so none of it counts */
};

/* What each of the streams that are read side by side may use. */
struct ut_reading {
    size_t buffer_bytes;
    bool keeps_files_open;
};

struct ut_stream {
    struct ut_trace *trace;
    struct ut_trace_location *location;
    struct ut_parser *parser; /* one of these two feeds it; both are NULL at its end */
    struct ut_otf2_reader *otf2_reader;
    enum ut_file_flaw flaw;
    struct ut_trace_event *events;
    uint32_t next, count, capacity;
    uint64_t dropped; /* events before events[0] */
    uint64_t last_ticks;
    uint64_t off_core_ns[UT_OFF_CORE_KINDS]; /* so far */
    const char *program;                     /* or NULL */

    struct ut_ids open; /* regions */
    size_t left_early;  /* the depth of a region that was left before those inside it, or 0 */
    bool is_damaged;
    /* Where open operations begin, counted in events from the stream's start. */
    uint64_t fork;
    uint64_t requests[UT_NOTED_REQUESTS]; /* by their hash */
};

/* A stream that cannot be opened has no events. */
void ut_stream_open(struct ut_stream *stream, struct ut_trace *view, uint32_t location,
                    struct ut_reading reading, enum ut_file_flaw known);

/* Decodes until it has so many events, or all. Those before `next` are gone then. */
void ut_stream_fill(struct ut_stream *stream, uint32_t wanted);

static inline bool ut_stream_has_more(const struct ut_stream *stream)
{
    return stream->parser || stream->otf2_reader;
}

void ut_stream_close(struct ut_stream *stream);

/* For decode.c, which turns OTF2's records into events. */
void ut_stream_grow(struct ut_stream *stream);
void ut_stream_end_crossed(struct ut_stream *stream);
void ut_stream_leave_out_of_order(struct ut_stream *stream, uint64_t ticks, uint32_t region);

UT_INLINE struct ut_trace_event *ut_stream_add(struct ut_stream *stream, enum ut_trace_type type,
                                               uint64_t ticks)
{
    if (UT_UNLIKELY(stream->count == stream->capacity))
        ut_stream_grow(stream);
    stream->last_ticks = UT_MAX(stream->last_ticks, ticks);
    stream->events[stream->count] =
        (struct ut_trace_event){ .time = stream->last_ticks, .type = (uint8_t)type };
    return &stream->events[stream->count++];
}

UT_INLINE void ut_stream_enter(struct ut_stream *stream, uint64_t ticks, uint32_t region,
                               struct ut_caller caller)
{
    if (UT_UNLIKELY(stream->left_early))
        ut_stream_end_crossed(stream);

    struct ut_trace_event *event = ut_stream_add(stream, UT_TRACE_ENTER, ticks);

    event->id = region;
    event->source = caller.source;
    event->stack = caller.stack;
    *UT_NEXT(&stream->open) = region;
}

UT_INLINE void ut_stream_leave(struct ut_stream *stream, uint64_t ticks, uint32_t region)
{
    if (UT_UNLIKELY(stream->left_early || stream->open.count == 0 ||
                    UT_LAST(stream->open) != region)) {
        ut_stream_leave_out_of_order(stream, ticks, region);
        return;
    }
    stream->open.count--;
    ut_stream_add(stream, UT_TRACE_LEAVE, ticks)->id = region;
}

#endif
