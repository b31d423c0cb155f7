/* The steps of all locations in one order, in which each comes after all that it depends on. A
 * step is two records: its arrival and its departure. */
#ifndef UT_INDEX_GRAPH_H
#define UT_INDEX_GRAPH_H

#include "tool/index/index.h"

#include <pthread.h>

struct ut_graph_block {
    uint64_t offset, size;
    uint64_t base_ns; /* from which its times count */
};

struct ut_graph_facts {
    uint64_t scan, seal; /* of the shards that it was made from, and of its own file */
    uint32_t slot_count;
    bool is_paired; /* every message and collective has found its partners */
    uint64_t faults[UT_FAULTS];
};

/* One thread may read it while another writes it. */
struct ut_graph {
    int fd;
    int error; /* an errno of writing, or 0 */
    bool is_complete;
    struct ut_graph_facts facts;
    struct UT_VECTOR(struct ut_graph_block) blocks;
    pthread_mutex_t lock;
    pthread_cond_t has_grown;
};

/* Opens the stored graph, which is then complete, or else an empty one. */
void ut_graph_open(struct ut_graph *graph, const struct ut_index *index);
void ut_graph_close(struct ut_graph *graph);

/* An arrival can be kept in a slot, from which departures take it. A slot that is added to keeps
 * the latest of its arrivals. */
#define UT_SLOT_USE(slot, adds) ((slot) << 1 | (adds))

struct ut_graph_arrival {
    uint64_t ns;
    uint32_t path;
    struct ut_encoded_work work;
    uint32_t use_count;
    const char *uses; /* numbers */
};

/* Beside the flags of steps. */
enum {
    UT_AWAITS_SLOT = 128, /* the awaited arrival is in one of its slots too */
    UT_HAS_SLOTS = 256,
    UT_HAS_OTHERS = 512,
};

struct ut_graph_departure {
    uint64_t ns; /* of the whole step; the times in `awaited` and `others` count from its start */
    uint32_t flags;
    uint64_t waited_ns;
    enum ut_wait_state kind;
    uint32_t awaited;
    int64_t awaited_after_ns;
    uint64_t entered; /* for those who read backwards */
    uint64_t since;

    uint32_t poll_path;
    struct ut_poll_times polls;
    uint64_t waiting_no_core_ns, later_no_core_ns;
    uint32_t group;       /* of those who have met */
    int64_t met_after_ns; /* when the last of them came */
    uint32_t slot_count, other_count;
    const char *slots;  /* numbers */
    const char *others; /* further arrivals that it depends on: a location and a signed time each */
};

struct ut_graph_writer {
    struct ut_graph *graph;
    struct ut_bytes buffer;
    size_t used;
    uint64_t written, base_ns, now;
};

/* A record starts with its size, or with 0 if that is too large for one byte. */
enum { UT_GRAPH_BLOCK_BYTES = 256 << 10, UT_LONGEST_SIZED_RECORD = 255 };

/* The graph may be NULL, and nothing is to be written then. */
void ut_graph_begin(struct ut_graph_writer *writer, struct ut_graph *graph,
                    const struct ut_index *index);
void ut_graph_next_block(struct ut_graph_writer *writer, size_t size);

UT_INLINE char *ut_graph_begin_record(struct ut_graph_writer *writer, size_t most_bytes,
                                      uint32_t location, bool is_departure)
{
    if (UT_UNLIKELY(writer->used + most_bytes > writer->buffer.size))
        ut_graph_next_block(writer, most_bytes);
    return ut_put_number(writer->buffer.data + writer->used + 1,
                         (uint64_t)location << 1 | is_departure);
}

UT_INLINE void ut_graph_end_record(struct ut_graph_writer *writer, const char *end)
{
    size_t size = (size_t)(end - writer->buffer.data) - writer->used;

    writer->buffer.data[writer->used] = (char)(size <= UT_LONGEST_SIZED_RECORD ? size : 0);
    writer->used += size;
}

/* Completes the graph, and stores it. */
void ut_graph_finish(struct ut_graph_writer *writer, const struct ut_index *index);

struct ut_graph_reader {
    struct ut_graph *graph;
    struct ut_bytes buffer;
    const char *at, *end;
    uint64_t base_ns;
    size_t next_block;
};

/* Waits for the block if the graph is being written. False if there is none. */
bool ut_graph_read_block(struct ut_graph_reader *reader, size_t number);

/* The rest of the record is then to be taken. */
UT_INLINE bool ut_graph_next(struct ut_graph_reader *reader, uint32_t *location, bool *is_departure)
{
    if (UT_UNLIKELY(reader->at == reader->end) && !ut_graph_read_block(reader, reader->next_block))
        return false;
    reader->at++;

    uint64_t head = ut_take_number(&reader->at);

    *location = (uint32_t)(head >> 1);
    *is_departure = head & 1;
    return true;
}

UT_INLINE void ut_graph_take_arrival(struct ut_graph_reader *reader,
                                     struct ut_graph_arrival *arrival)
{
    const char *at = reader->at;

    arrival->ns = reader->base_ns + (uint64_t)ut_take_signed(&at);
    arrival->path = (uint32_t)ut_take_number(&at);
    arrival->work.size = ut_take_number(&at);
    arrival->work.data = at;
    at += arrival->work.size;
    arrival->use_count = (uint32_t)ut_take_number(&at);
    arrival->uses = at;
    for (uint32_t i = 0; i < arrival->use_count; i++)
        ut_take_number(&at);
    reader->at = at;
}

/* Fields whose flag is not set keep their values, except for the counts and times. */
UT_INLINE void ut_graph_take_departure(struct ut_graph_reader *reader,
                                       struct ut_graph_departure *departure)
{
    const char *at = reader->at;
    uint32_t flags = departure->flags = (uint32_t)ut_take_number(&at);

    departure->ns = ut_take_number(&at);
    departure->waited_ns = departure->waiting_no_core_ns = departure->later_no_core_ns = 0;
    departure->slot_count = departure->other_count = 0;
    if (flags & UT_STEP_AWAITS) {
        departure->kind = (enum ut_wait_state)(unsigned char)*at++;
        departure->awaited = ut_take_id(&at);
        departure->waited_ns = ut_take_number(&at);
        departure->awaited_after_ns = (int64_t)departure->waited_ns + ut_take_signed(&at);
        departure->entered = reader->base_ns + (uint64_t)ut_take_signed(&at);
        departure->since = departure->kind == UT_AT_LOCK ? ut_take_number(&at) : 0;
    }
    if (flags & UT_HAS_SLOTS) {
        departure->slot_count = (uint32_t)ut_take_number(&at);
        departure->slots = at;
        for (uint32_t i = 0; i < departure->slot_count; i++)
            ut_take_number(&at);
    }
    if (flags & UT_STEP_IN_GROUP) {
        departure->group = (uint32_t)ut_take_number(&at);
        departure->met_after_ns = ut_take_signed(&at);
    }
    if (UT_UNLIKELY(flags & UT_HAS_OTHERS)) {
        departure->other_count = (uint32_t)ut_take_number(&at);
        departure->others = at;
        for (uint32_t i = 0; i < 2 * departure->other_count; i++)
            ut_take_number(&at);
    }
    if (UT_UNLIKELY(flags & UT_STEP_HAS_POLLS)) {
        const char *polls = at;

        departure->poll_path = (uint32_t)ut_take_number(&polls);
        ut_poll_times_take(&polls, &departure->polls);
        at = polls;
    }
    if (UT_UNLIKELY(flags & UT_STEP_HAS_NO_CORE)) {
        departure->waiting_no_core_ns = ut_take_number(&at);
        departure->later_no_core_ns = ut_take_number(&at);
    }
    reader->at = at;
}

/* Runs the statement that follows for each piece of work, which it must take from `at`. */
#define UT_WHILE_PIECES(at, work)                                                                  \
    for (const char *(at) = (work).data; (at) < (work).data + (work).size;)

#endif
