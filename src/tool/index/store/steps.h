/* The column of a location's steps. A step is a call that others may wait for or that may wait for
 * them, with the work that has come before it. Its items, such as messages, precede it. */
#ifndef UT_INDEX_STEPS_H
#define UT_INDEX_STEPS_H

#include "tool/index/store/fields.h"
#include "tool/index/store/shard.h"
#include "tool/trace/stream.h"

enum ut_wait_state {
    UT_LATE_SENDER,
    UT_LATE_RECEIVER,
    UT_AT_BARRIER,
    UT_AT_COLLECTIVE,
    UT_AT_LOCK,
    UT_AT_JOIN,
    UT_AT_CONDITION,
    UT_LATE_POST,
    UT_LATE_COMPLETE,
    UT_WAIT_STATES
};

/* When a location came to a step. The location is UT_NONE if the trace does not show it. */
struct ut_arrival {
    uint64_t ns;
    uint32_t location;
};

enum ut_item_type {
    UT_ITEM_END, /* the step itself follows */
    UT_ITEM_SEND,
    UT_ITEM_SEND_DONE,
    UT_ITEM_POST, /* of a receive */
    UT_ITEM_RECEIVE,
    UT_ITEM_CANCEL,
    UT_ITEM_PEEK, /* polls that have waited for a message which a later step receives */
    UT_ITEM_COLLECTIVE_START,
    UT_ITEM_COLLECTIVE_END, /* peer: the root; tag: see ut_collective_tag */
    UT_ITEM_EPOCH_GIVE,     /* tag: the ut_epoch_call that takes it */
    UT_ITEM_EPOCH_TAKE,
    UT_ITEM_WINDOW_LOCK, /* tag: whether it is exclusive */
    UT_ITEM_WINDOW_UNLOCK,
    UT_ITEM_PAUSE,
    UT_ITEM_RESUME,
};

/* The part of an item that may become known only later, and is then written over it. */
struct ut_item_address {
    uint32_t comm; /* UT_NONE if it has never become known */
    uint32_t peer, tag;
    uint32_t has_request;
    uint64_t request;
};

struct ut_item {
    enum ut_item_type type;
    struct ut_item_address address;
    uint64_t bytes;
    /* Of a receive, since the end of the step before; of a send, since its call was entered. */
    uint64_t after_ns;
};

static inline uint32_t ut_collective_tag(uint32_t operation, enum ut_trace_operation kind,
                                         bool holds_all)
{
    return operation << 4 | kind << 1 | holds_all;
}

static inline enum ut_trace_operation ut_collective_kind(uint32_t tag)
{
    return tag >> 1 & 7;
}

static inline bool ut_collective_holds_all(uint32_t tag)
{
    return tag & 1;
}

/* What counts as waiting in a series of polls, if a late message ends it. */
struct ut_poll_times {
    uint64_t ns;
    uint64_t between_ns;  /* the part outside MPI's calls */
    uint64_t deferred_ns; /* the part of that which is time in MPI only if it is waiting */
    uint64_t asleep_ns;   /* a part of deferred_ns */
    uint64_t no_core_inside_ns, no_core_between_ns;
    uint64_t stalled_inside_ns, stalled_between_ns; /* parts of those */
};

/* A stretch of time, of which a thread was without a core or stalled for `ns`. */
struct ut_no_core_span {
    uint64_t from, to, ns;
    uint64_t stalled_ns; /* a part of that */
};

struct ut_no_core_spans UT_VECTOR(struct ut_no_core_span);

enum { UT_MOST_SPANS = 32 };

uint64_t ut_no_core_within(const struct ut_no_core_spans *spans, uint64_t from, uint64_t to);
uint64_t ut_stalled_within(const struct ut_no_core_spans *spans, uint64_t from, uint64_t to);

enum ut_step_flag {
    UT_STEP_HAS_POLLS = 1,
    UT_STEP_HAS_NO_CORE = 2,
    UT_STEP_AWAITS = 4,      /* `kind`, `awaited` and `since` are set */
    UT_STEP_IN_GROUP = 8,    /* all of a group meet in it */
    UT_STEP_OF_THREADS = 16, /* it is not a call of MPI */
    UT_STEP_UNCOUNTED = 32,  /* nobody is charged for waiting in it */
    UT_STEP_FOLLOWS = 64,    /* the location has been idle, and starts with what it awaits */
    UT_STEP_GOES_ON = 128,   /* its waiting does, in the next step */
};

/* Work is a list of pieces: a key, and a signed time. The keys of a path tell whether a sample has
 * found it there, or it is only the innermost that the trace shows. */
#define UT_PIECE_KEY(path, is_sample) (2 * (path) + UT_PATHLESS_KEYS + (is_sample))
#define UT_PIECE_PATH(key) (((key)-UT_PATHLESS_KEYS) / 2)
#define UT_PIECE_IS_SAMPLE(key) (((key)-UT_PATHLESS_KEYS) % 2)

enum { UT_NO_CORE_KEY, UT_STALL_KEY, UT_PATHLESS_KEYS };

struct ut_encoded_work {
    const char *data;
    size_t size;
};

struct ut_step {
    uint64_t entered, left; /* polls count as if they had come right before the call */
    uint32_t path, flags;
    struct ut_encoded_work work;

    uint32_t poll_path;
    struct ut_poll_times polls;
    struct ut_no_core_spans no_core;
    enum ut_wait_state kind;
    struct ut_arrival awaited;
    uint64_t since; /* when the awaited location took the lock; else 0 */
    uint32_t group; /* a barrier of threads, numbered within its process */
    uint64_t round; /* differs each time that the barrier opens */
};

enum {
    UT_ITEM_HAS_REQUEST = 16,
    UT_ITEM_IS_RAW = 32,
    UT_ITEM_HAS_TIME = 64,
    UT_ITEM_TYPE_MASK = 15
};
enum {
    UT_ITEM_HEAD_BYTES = 2, /* its type with those flags, and its size */
    UT_MOST_ITEM_BYTES =
        UT_ITEM_HEAD_BYTES + 6 * UT_MOST_FIELD_BYTES, /* and of a step before its work */
    UT_MOST_PIECE_BYTES = 2 * UT_MOST_FIELD_BYTES,
    UT_MOST_TAIL_BYTES = (18 + 4 * UT_MOST_SPANS) * UT_MOST_FIELD_BYTES
};

UT_INLINE void ut_item_put(struct ut_column_writer *column, const struct ut_item *item)
{
    const struct ut_item_address *address = &item->address;
    bool has_time = item->type == UT_ITEM_RECEIVE || item->after_ns > 0;
    char *at = ut_column_room(column, UT_MOST_ITEM_BYTES);

    at[0] = (char)(item->type | (address->has_request ? UT_ITEM_HAS_REQUEST : 0) |
                   (has_time ? UT_ITEM_HAS_TIME : 0));
    at = ut_put_reference(ut_put_reference(at + UT_ITEM_HEAD_BYTES, address->comm), address->peer);
    at = ut_put_count(at, address->tag);
    if (address->has_request)
        at = ut_put_amount(at, address->request);
    if (item->type == UT_ITEM_SEND || item->type == UT_ITEM_RECEIVE)
        at = ut_put_amount(at, item->bytes);
    if (has_time)
        at = ut_put_amount(at, item->after_ns);
    column->at[1] = (char)(at - column->at);
    column->at = at;
}

/* Gives the position of the item's address, for ut_column_patch. */
uint64_t ut_item_put_unknown(struct ut_column_writer *column, enum ut_item_type type);

/* The column must have UT_MOST_ITEM_BYTES at hand. */
UT_INLINE void ut_item_take(struct ut_column_reader *column, struct ut_item *item)
{
    struct ut_item_address *address = &item->address;
    const char *at = column->at + UT_ITEM_HEAD_BYTES;
    unsigned head = (unsigned char)*column->at, type = head & UT_ITEM_TYPE_MASK;

    item->type = type;
    if (UT_UNLIKELY(head & UT_ITEM_IS_RAW)) {
        memcpy(address, at, sizeof *address);
        column->at = at + sizeof *address;
        return;
    }
    address->comm = ut_take_reference(&at);
    address->peer = ut_take_reference(&at);
    address->tag = (uint32_t)ut_take_count(&at);
    address->has_request = head & UT_ITEM_HAS_REQUEST;
    if (head & UT_ITEM_HAS_REQUEST)
        address->request = ut_take_amount(&at);
    if (type == UT_ITEM_SEND || type == UT_ITEM_RECEIVE)
        item->bytes = ut_take_amount(&at);
    item->after_ns = head & UT_ITEM_HAS_TIME ? ut_take_amount(&at) : 0;
    column->at = at;
}

UT_INLINE void ut_item_skip(struct ut_column_reader *column)
{
    column->at += column->at[1];
}

struct ut_piece {
    uint32_t key;
    int64_t ns;
};

char *ut_step_put_tail(char *at, const struct ut_step *step);
void ut_step_take_tail(const char **at, struct ut_step *step);

/* This and ut_step_take are given the end of the step before. The pieces stand for `step->work`. */
UT_INLINE void ut_step_put(struct ut_column_writer *column, const struct ut_step *step,
                           const struct ut_piece *pieces, size_t count, uint64_t after)
{
    uint32_t flags = step->flags;
    bool is_wide = count * UT_MOST_PIECE_BYTES >= UT_WIDE_COUNT;
    char *at = ut_column_room(column, UT_MOST_ITEM_BYTES + count * UT_MOST_PIECE_BYTES +
                                          (flags ? UT_MOST_TAIL_BYTES : 0));

    *at++ = UT_ITEM_END;
    *at++ = (char)flags;
    at = ut_put_amount(ut_put_amount(at, step->entered - after), step->left - step->entered);

    char *size = ut_put_count(at, step->path), *work = at = ut_put_count_as(size, 0, is_wide);

    for (size_t i = 0; i < count; i++) {
        if (pieces[i].ns != 0)
            at = ut_put_amount(ut_put_count(at, pieces[i].key), (uint64_t)pieces[i].ns);
    }
    ut_put_count_as(size, (size_t)(at - work), is_wide);
    column->at = UT_UNLIKELY(flags) ? ut_step_put_tail(at, step) : at;
}

/* A step's work lasts until the column is read again, and its spans are the caller's to free. */
UT_INLINE void ut_step_take(struct ut_column_reader *column, struct ut_step *step, uint64_t after)
{
    const char *at = column->at + 1;
    uint32_t flags = step->flags = (unsigned char)*at++;

    step->entered = after += ut_take_amount(&at);
    step->left = after + ut_take_amount(&at);
    step->path = (uint32_t)ut_take_count(&at);

    size_t size = step->work.size = ut_take_count(&at);

    column->at = at;
    ut_column_has(column, size + (flags ? UT_MOST_TAIL_BYTES : 0));
    step->work.data = column->at;
    column->at += size;
    if (UT_UNLIKELY(flags))
        ut_step_take_tail(&column->at, step);
}

char *ut_poll_times_put(char *at, const struct ut_poll_times *times);
void ut_poll_times_take(const char **at, struct ut_poll_times *times);

#endif
